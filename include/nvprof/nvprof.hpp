// The Profiler, its results and the scope macros. Files that only mark scopes include scope.hpp.
#pragma once

#include "nvprof/profiler.hpp"
#include "nvprof/scope.hpp"
#include "nvprof/work_queue.hpp"

#define NVPROF_VERSION_MAJOR 0
#define NVPROF_VERSION_MINOR 2
#define NVPROF_VERSION_PATCH 0
