// The counters that this machine can sample. Drivers are loaded at run time, so the command does
// not depend on any.
#pragma once

#include <array>

#include "counter_list.hpp"
#include "nvprof/pipeline_statistics.hpp"

namespace nvprof::frames {

/// Returns the thread counters, followed by the pipeline statistics of each device.
std::vector<CounterList> list_machine_counters();

/// Tells which pipeline statistics a device supports.
struct DeviceSupport {
  std::string name;
  /// Why the device has no pipeline statistics or could not be queried; empty on success.
  std::string unavailable_reason;
  /// Why each statistic is unsupported; empty if it is supported.
  std::array<std::string, pipeline_statistic_count> unsupported_reasons = {};
};

/// The maximum number of devices that are listed for one API.
constexpr int max_devices = 64;

/// Queries each Vulkan device. Throws `Failure` if there is none.
std::vector<DeviceSupport> query_vulkan_devices();
/// Queries each EGL device through OpenGL. Throws `Failure` if there is none.
std::vector<DeviceSupport> query_gl_devices();

}  // namespace nvprof::frames
