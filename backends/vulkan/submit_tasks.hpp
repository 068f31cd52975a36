#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "nvprof/detail/utf8.hpp"
#include "nvprof/device_tasks.hpp"
#include "vulkan_functions.hpp"

namespace nvprof::detail {

constexpr std::uint32_t max_vulkan_queues = 64;

/// Reports each timed submission as a device task, once `start` has been called.
class SubmitTasks final : public TaskSource {
 public:
  SubmitTasks(GpuProvider& provider, const VulkanFunctions& vk) noexcept
      : provider_(provider), vk_(vk) {}

  /// Starts linking. Call it before the device is opened, so that `end_frame` links the results
  /// that it has just read.
  Error start(Profiler& profiler) noexcept {
    // A video family may have a 32-bit counter, which would limit every task to two seconds.
    for (const VkQueueFamilyProperties& family : vk_.families) {
      if (is_graphics_or_compute(family) && family.timestampValidBits != 0) {
        valid_bits_ = std::min(valid_bits_, family.timestampValidBits);
      }
    }
    // Ids are never reused, and the host may report a submission long after it has executed.
    return linker_.init(profiler, *this,
                        {.api = "Vulkan",
                         .valid_bits = valid_bits_,
                         .ns_per_tick = static_cast<double>(vk_.properties.limits.timestampPeriod),
                         .max_early_ms = ~std::uint32_t{0},
                         .max_streams = max_vulkan_queues});
  }

  /// Gives `queue` a stream of tasks, unless its timestamps are narrower than the tasks' clock.
  void add_queue(GpuQueue queue, const GpuQueueInfo& info) noexcept {
    if (info.valid_bits < valid_bits_) return;
    auto& text = stream_names_[static_cast<std::size_t>(queue)];
    constexpr char suffix[] = " submits";
    const std::string_view prefix = truncate_utf8(info.name, text.size() - sizeof(suffix));
    std::ranges::copy(suffix, std::ranges::copy(prefix, text.begin()).out);
  }

  void report_submission(const GpuList& list, GpuQueue queue,
                         const VulkanSubmitInfo& info) noexcept {
    const bool is_linked =
        linker_.is_running() && stream_names_[static_cast<std::size_t>(queue)][0] != '\0';
    const std::uint64_t id = is_linked ? last_id_.fetch_add(1, std::memory_order_relaxed) + 1 : 0;
    if (list.submitted(queue, id) && is_linked)
      linker_.launched({id, info.section, {}, {info.name}});
  }

  void report_execution(std::uint64_t id, GpuQueue queue, std::uint64_t first_tick,
                        std::uint64_t last_tick) noexcept {
    linker_.finished({id, {}, {0, static_cast<std::uint64_t>(queue)}, first_tick, last_tick});
  }

 private:
  bool read_clock(std::uint64_t& ticks) noexcept override {
    return provider_.read_clock({}, ticks);
  }
  const char* stream_name(TaskStream stream) noexcept override {
    return stream_names_[static_cast<std::size_t>(stream.stream)].data();
  }
  const char* device_name(std::uint32_t /*device*/) noexcept override {
    return vk_.properties.deviceName;
  }

  GpuProvider& provider_;
  const VulkanFunctions& vk_;
  std::uint32_t valid_bits_ = 64;
  std::array<std::array<char, 64>, max_vulkan_queues> stream_names_{};
  std::atomic<std::uint64_t> last_id_{0};
  TaskLinker linker_;  ///< Declared last, because its destructor reads the names.
};

}  // namespace nvprof::detail
