// Pipeline statistics queries. `QueryPages` stores, resets and reads them with the timestamps.
#pragma once

#include <algorithm>

#include "query_pages.hpp"

namespace nvprof::detail {

/// Returns the counters that commands on a queue family with `flags` can change.
constexpr CounterSet get_family_counters(VkQueueFlags flags) noexcept {
  constexpr CounterSet compute = set_of(PipelineStatistic::compute_invocations);
  return ((flags & VK_QUEUE_GRAPHICS_BIT) != 0 ? all_pipeline_statistics & ~compute : 0) |
         ((flags & VK_QUEUE_COMPUTE_BIT) != 0 ? compute : 0);
}

constexpr CounterSet get_allowed_counters(VulkanCounting counting) noexcept {
  constexpr CounterSet invocations = set_of(PipelineStatistic::fragment_invocations) |
                                     set_of(PipelineStatistic::compute_invocations);
  if (counting == VulkanCounting::all) return all_pipeline_statistics;
  return counting == VulkanCounting::invocations ? invocations : 0;
}

class VulkanStatistics final : public GpuCounterQueries {
 public:
  VulkanStatistics(QueryPages& pages, const VulkanFunctions& vk) noexcept
      : pages_(pages), vk_(vk) {}

  Error check(PipelineStatistic /*statistic*/) const noexcept override {
    const char* reason = vk_.statistics_unsupported_reason;
    return reason != nullptr ? Error("Vulkan: ", reason) : Error();
  }

  bool prepare(GpuSlots block, CounterSet counters) noexcept override {
    return pages_.prepare_counters(block, counters);
  }

  CounterSet begin(void* target, GpuSlot slot, CounterSet counters) noexcept override {
    vk_.vkCmdBeginQuery(static_cast<VkCommandBuffer>(target), pages_.get_pool(slot, counters),
                        slot % vulkan_page_slots, 0);
    return counters;
  }

  CounterSet end(void* target, GpuSlot slot, CounterSet counters) noexcept override {
    vk_.vkCmdEndQuery(static_cast<VkCommandBuffer>(target), pages_.get_pool(slot, counters),
                      slot % vulkan_page_slots);
    return counters;
  }

  GpuReadStatus read(const GpuRead& request, const std::uint8_t* queried,
                     GpuCounts* counts) noexcept override {
    // All queries of a list have the same counters.
    const CounterSet counters = *std::max_element(queried, queried + request.slots.count);
    if (counters == 0) return GpuReadStatus::ready;
    // lavapipe leaves the availability word of an unavailable query unwritten.
    std::uint64_t words[gpu_block_slots * QueryPages::get_word_count(all_pipeline_statistics)]{};
    const GpuReadStatus status = pages_.read_results(request, counters, words);
    const std::uint64_t* word = words;
    for (std::uint32_t slot = 0; slot < request.slots.count && status == GpuReadStatus::ready;
         ++slot) {
      for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
        if (has_counter(counters, index)) counts[slot][index] = *word++;
      }
      if (*word++ == 0) counts[slot].fill(gpu_no_count);
    }
    return status;
  }

 private:
  QueryPages& pages_;
  const VulkanFunctions& vk_;
};

}  // namespace nvprof::detail
