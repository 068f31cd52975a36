#pragma once

#include <cstdint>

#include "nvprof/detail/api.hpp"

NVPROF_BEGIN_NAMESPACE

/// Identifies a section, for example as the parent of a scope elsewhere. It may be copied to any
/// thread and stored indefinitely. If it is empty or its section was freed, it specifies no parent.
struct SectionRef {
  std::uint64_t handle = 0;
  std::uint32_t profiler_id = 0;
};

NVPROF_END_NAMESPACE
