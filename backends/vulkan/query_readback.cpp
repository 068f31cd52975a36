// Brings query results to the host without waiting, in one of two ways.
//
// Pool readback: the host calls vkGetQueryPoolResults. This needs no barrier or copy, but the pool
// holds the results of one execution only.
//
// Copy readback: the buffer ends by saving its results in mapped memory and resetting its queries,
// so it can be submitted again at any time. The results of its two latest executions are retained:
//
//     queries -> incoming;  finished -> started;  latest -> previous
//     barrier
//     rotated started -> finished;  incoming -> latest
//
// The copies on one side of the barrier may run in any order, and while the host is reading.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <initializer_list>

#include "query_pages.hpp"

namespace nvprof::detail {
namespace {

constexpr VkQueryResultFlags result_flags =
    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

/// The contents of a list's tag.
struct Readback {
  // NOLINTNEXTLINE(performance-enum-size): the tag has no padding.
  enum class Kind : std::uint32_t { pool, pool_after_event, copy };

  Kind kind;
  GpuSlot slot;  ///< The list's first slot for `copy`; otherwise that of its last timestamp.
};

/// Consecutive queries of one pool, whose results go to consecutive slots of one page.
struct QueryRange {
  GpuSlots slots;
  GpuSlot result_slot;
  CounterSet counters;
};

/// Calls `visit(QueryRange)` for the timestamps of `set`, and then for its pipeline statistics.
template <class Visit>
void for_each_range(const GpuList& list, GpuSlotSet set, Visit visit) {
  const auto split_at_pages = [&](GpuSlots slots, GpuSlot result_slot, CounterSet counters = 0) {
    while (slots.count != 0) {
      const auto index = std::max(slots.first % vulkan_page_slots, result_slot % vulkan_page_slots);
      const std::uint32_t count = std::min(slots.count, vulkan_page_slots - index);
      visit(QueryRange{{slots.first, count}, result_slot, counters});
      slots = {slots.first + count, slots.count - count};
      result_slot += count;
    }
  };
  list.for_each_result(set, split_at_pages);
  list.for_each_query_run(set, split_at_pages);
}

/// Reads memory that the GPU may be writing. Such reads stay in program order.
template <class T>
T load_acquire(const T& value) {
#ifdef NVPROF_GNU_BUILTINS
  return __atomic_load_n(&value, __ATOMIC_ACQUIRE);
#else
  const T copy = *static_cast<const volatile T*>(&value);
  std::atomic_thread_fence(std::memory_order_acquire);
  return copy;
#endif
}

}  // namespace

bool QueryPages::record_reset(VkCommandBuffer buffer, const GpuList& list,
                              GpuSlotSet set) const noexcept {
  bool has_resets = false;
  for_each_range(list, set, [&](const QueryRange& range) {
    vk_.vkCmdResetQueryPool(buffer, get_pool(range.slots.first, range.counters),
                            range.slots.first % vulkan_page_slots, range.slots.count);
    has_resets = true;
  });
  return has_resets;
}

std::uint64_t QueryPages::record_pool_readback(VkCommandBuffer buffer, const GpuList& list,
                                               bool resets_own_queries) const noexcept {
  Readback readback{Readback::Kind::pool, 0};
  list.for_each_result(GpuSlotSet::written, [&](GpuSlots slots, GpuSlot /*result_slot*/) {
    readback.slot = slots.first + slots.count - 1;
  });
  // Until its reset has executed, a query is uninitialized or has the result of its last use.
  if (resets_own_queries) {
    readback.kind = Readback::Kind::pool_after_event;
    vk_.vkResetEvent(config_.device, get_event(readback.slot));
    vk_.vkCmdSetEvent(buffer, get_event(readback.slot), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
  }
  return std::bit_cast<std::uint64_t>(readback);
}

std::uint64_t QueryPages::record_copy_readback(VkCommandBuffer buffer, const GpuList& list,
                                               GpuSlot first_slot) const noexcept {
  const auto copy_results = [&](const QueryRange& range, VkQueryResultFlags flags) {
    vk_.vkCmdCopyQueryPoolResults(buffer, get_pool(range.slots.first, range.counters),
                                  range.slots.first % vulkan_page_slots, range.slots.count,
                                  get_store(range.result_slot, range.counters).buffer,
                                  get_offset(Region::incoming, range.result_slot, range.counters),
                                  get_word_count(range.counters) * sizeof(std::uint64_t), flags);
  };
  for_each_range(list, GpuSlotSet::written, [&](const QueryRange& range) {
    copy_results(range, result_flags | VK_QUERY_RESULT_WAIT_BIT);
  });
  // Waiting for a query that was never written, as in a secondary buffer that the host included but
  // did not execute, would hang the GPU. The list's last timestamp follows all of these queries.
  for (const GpuSlotSet set : {GpuSlotSet::used, GpuSlotSet::included}) {
    for_each_range(list, set, [&](const QueryRange& range) {
      if (set == GpuSlotSet::included || range.counters != 0) copy_results(range, result_flags);
      // With this value, the availability words do not differ between regions in `read_copy`.
      for (const Region region : {Region::incoming, Region::latest}) {
        std::fill_n(get_words(region, range.result_slot, range.counters),
                    range.slots.count * get_word_count(range.counters), 1);
      }
    });
    record_reset(buffer, list, set);
  }

  // The first range is in the execution counter's buffer, so one command copies both.
  const auto copy_region = [&](Region from, Region to,
                               std::initializer_list<VkBufferCopy> counter_copies) {
    VkBufferCopy copies[3];
    VkBufferCopy* results = std::ranges::copy(counter_copies, copies).out;
    for (const GpuSlotSet set : {GpuSlotSet::used, GpuSlotSet::included}) {
      for_each_range(list, set, [&](const QueryRange& range) {
        *results = {get_offset(from, range.result_slot, range.counters),
                    get_offset(to, range.result_slot, range.counters),
                    range.slots.count * get_word_count(range.counters) * sizeof(std::uint64_t)};
        VkBuffer storage = get_store(range.result_slot, range.counters).buffer;
        vk_.vkCmdCopyBuffer(buffer, storage, storage,
                            static_cast<std::uint32_t>(results + 1 - copies), copies);
        results = copies;
      });
    }
  };
  constexpr VkDeviceSize element = sizeof(std::uint32_t);
  constexpr VkDeviceSize ring = ring_size * element;
  const VkDeviceSize finished = get_counter_offset(first_slot / gpu_block_slots % page_blocks);
  const VkDeviceSize started = finished + offsetof(ExecutionCounter, started);
  // The count starts at element 1. The block's previous owner may have been read before its copy to
  // element 0 ran, and that copy must not clear this counter.
  *reinterpret_cast<ExecutionCounter*>(get_store(first_slot, 0).mapped + finished) = {{0, 1}, {}};

  copy_region(Region::latest, Region::previous, {{finished, started, ring}});
  const VkMemoryBarrier barrier{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
      VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  vk_.vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT,
                           VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                           &barrier, 0, nullptr, 0, nullptr);
  copy_region(Region::incoming, Region::latest,
              {{started + ring - element, finished, element},
               {started, finished + element, ring - element}});
  return std::bit_cast<std::uint64_t>(Readback{Readback::Kind::copy, first_slot});
}

GpuReadStatus QueryPages::read_results(const GpuRead& request, CounterSet counters,
                                       std::uint64_t* words) const noexcept {
  const auto [kind, slot] = std::bit_cast<Readback>(request.list_tag);
  if (kind == Readback::Kind::copy) return read_copy(request, slot, counters, words);
  if (kind == Readback::Kind::pool_after_event &&
      vk_.vkGetEventStatus(config_.device, get_event(slot)) != VK_EVENT_SET) {
    return GpuReadStatus::pending;
  }
  GpuReadStatus status = read_pool(request.slots, counters, words);
  if (status != GpuReadStatus::invalid) return status;
  // Some queries are never written. Once the last timestamp is available, no more will be. The core
  // reads pipeline statistics only after that.
  if (counters != 0) return GpuReadStatus::ready;
  status = read_pool({slot, 1}, 0, words);
  if (status == GpuReadStatus::invalid) return GpuReadStatus::pending;
  if (status == GpuReadStatus::ready) status = read_pool(request.slots, counters, words);
  return status == GpuReadStatus::invalid ? GpuReadStatus::ready : status;
}

/// Returns `invalid` if any of the queries is unavailable.
GpuReadStatus QueryPages::read_pool(GpuSlots slots, CounterSet counters,
                                    std::uint64_t* words) const noexcept {
  const std::size_t stride = get_word_count(counters) * sizeof(std::uint64_t);
  const VkResult result = vk_.vkGetQueryPoolResults(
      config_.device, get_pool(slots.first, counters), slots.first % vulkan_page_slots, slots.count,
      slots.count * stride, words, stride, result_flags);
  if (result == VK_SUCCESS) return GpuReadStatus::ready;
  if (result == VK_NOT_READY) return GpuReadStatus::invalid;
  return result == VK_ERROR_DEVICE_LOST ? GpuReadStatus::device_lost : GpuReadStatus::pending;
}

GpuReadStatus QueryPages::read_copy(const GpuRead& request, GpuSlot counter_slot,
                                    CounterSet counters, std::uint64_t* words) const noexcept {
  const auto& counter = *reinterpret_cast<const ExecutionCounter*>(
      get_store(counter_slot, 0).mapped +
      get_counter_offset(counter_slot / gpu_block_slots % page_blocks));
  const auto has_value = [](const std::uint32_t* ring, std::uint64_t value) {
    return load_acquire(ring[(value + 1) % ring_size]) != 0;
  };
  if (has_value(counter.finished, request.execution)) return GpuReadStatus::pending;
  std::uint64_t finished = request.execution + 1;
  while (!has_value(counter.finished, finished)) {
    // The ring is being rotated, or counts a submission that has not been reported yet.
    if (++finished > request.executions) return GpuReadStatus::pending;
  }
  // A third execution may overwrite `previous` before it changes `started`.
  const bool is_latest = finished == request.execution + 1;
  if (!is_latest && request.executions > request.execution + 2) return GpuReadStatus::lost;
  const bool next_started = has_value(counter.started, finished);
  if (!is_latest && next_started) return GpuReadStatus::pending;

  const auto load_word = [&](Region region, std::size_t index) {
    return load_acquire(get_words(region, request.slots.first, counters)[index]);
  };
  for (std::size_t index = 0; index < request.slots.count * get_word_count(counters); ++index) {
    const std::uint64_t previous = words[index] = load_word(Region::previous, index);
    if (!is_latest) continue;
    const std::uint64_t latest = words[index] = load_word(Region::latest, index);
    const std::uint64_t incoming = load_word(Region::incoming, index);
    // The copy to `latest` is not ordered with `finished`. A word that it has not reached still
    // equals `previous`, and one that the next execution has already replaced equals `incoming`.
    if (previous != incoming && latest == (next_started ? incoming : previous)) {
      return GpuReadStatus::pending;
    }
  }
  const bool is_unchanged =
      has_value(counter.started, finished) == next_started && has_value(counter.finished, finished);
  return is_unchanged ? GpuReadStatus::ready : GpuReadStatus::pending;
}

}  // namespace nvprof::detail
