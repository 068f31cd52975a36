#pragma once

#include "gpu/counts.hpp"
#include "vulkan/fake_host.hpp"

namespace test {

constexpr nvprof::VulkanBufferInfo make_counting_info(Family family = graphics,
                                                      bool one_time = false) {
  return {
      .queue_family = family, .one_time_submit = one_time, .counting = nvprof::VulkanCounting::all};
}

/// Returns the counts of `units` shading units on the graphics queue.
inline Counts get_expected_counts(double units) {
  return make_counts(3 * units, units, 100 * units, 64 * units);
}

inline void add_shading_scope(Recording& recording, std::string_view name, std::uint64_t units) {
  NVPROF_VK_SCOPE_DYNAMIC(recording.timed, name);
  recording.buffer->add_shading(units);
}

}  // namespace test
