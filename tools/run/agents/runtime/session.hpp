// The capture session of a profiled process.
#pragma once

#include <string>

namespace nvprof::agent {

/// Returns the path of this process's capture. The process's `Profiler` must exist.
const std::string& get_capture_path() noexcept;

}  // namespace nvprof::agent
