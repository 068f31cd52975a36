// Query pools, and the two ways in which their results reach the host. See query_readback.cpp.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <mutex>

#include "../common/device_memory.hpp"
#include "vulkan_functions.hpp"

namespace nvprof::detail {

/// The number of queries in each pool. Some drivers allow no more.
constexpr std::uint32_t vulkan_page_slots = 4096;

class QueryPages {
 public:
  QueryPages(GpuDevice& device, const VulkanConfig& config, const VulkanFunctions& vk) noexcept;

  /// Destroys the Vulkan objects. The destructor does not, because the device may be gone by then.
  void destroy_objects() const noexcept;

  /// Creates the page of `slot` unless it exists.
  Error create_page(GpuSlot slot) noexcept;

  /// Creates the pipeline statistics queries of `block`, and resets them if the host can.
  bool prepare_counters(GpuSlots block, CounterSet counters) noexcept;

  /// Returns the pool of `slot` for `counters`, or its timestamp pool if `counters` is empty.
  VkQueryPool get_pool(GpuSlot slot, CounterSet counters = 0) const noexcept {
    return get_store(slot, counters).pool;
  }

  void reset_on_host(GpuSlots slots, CounterSet counters = 0) const noexcept {
    vk_.reset_query_pool(config_.device, get_pool(slots.first, counters),
                         slots.first % vulkan_page_slots, slots.count);
  }

  /// Records the reset of the queries in `set`. Returns whether there were any.
  bool record_reset(VkCommandBuffer buffer, const GpuList& list, GpuSlotSet set) const noexcept;

  /// Prepares `list` to be read from its pools, and returns its tag. `resets_own_queries` says
  /// whether `buffer` resets any of the queries that it writes.
  std::uint64_t record_pool_readback(VkCommandBuffer buffer, const GpuList& list,
                                     bool resets_own_queries) const noexcept;

  /// Records the copy of the results of `list`, whose first slot is `first_slot`, to mapped memory,
  /// and the reset of its queries. Returns its tag.
  std::uint64_t record_copy_readback(VkCommandBuffer buffer, const GpuList& list,
                                     GpuSlot first_slot) const noexcept;

  /// Returns the size of one result in 64-bit words: the value or values, then the availability.
  static constexpr std::size_t get_word_count(CounterSet counters) noexcept {
    return counters == 0 ? 2 : static_cast<std::size_t>(std::popcount(counters)) + 1;
  }

  /// Writes the result of each slot of `request` to `words`, without waiting.
  GpuReadStatus read_results(const GpuRead& request, CounterSet counters,
                             std::uint64_t* words) const noexcept;

 private:
  static constexpr std::uint32_t page_blocks = vulkan_page_slots / gpu_block_slots;
  static constexpr std::uint32_t ring_size = 64;
  static_assert(ring_size > gpu_max_unread_executions + 1);

  /// The arrays of results in a store's buffer, in order. A timestamp store's buffer continues with
  /// an `ExecutionCounter` for each block.
  enum class Region : std::uint8_t { incoming, latest, previous, execution_counters };

  /// Counts the executions of a list as the index of the only nonzero element of a ring, because
  /// transfer commands can rotate but cannot add.
  struct ExecutionCounter {
    std::uint32_t finished[ring_size];
    std::uint32_t started[ring_size];  ///< Equals `finished` while the next execution is copying.
  };

  /// A query pool and the mapped buffer that its results are copied to.
  struct Store {
    VkQueryPool pool = VK_NULL_HANDLE;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    std::byte* mapped = nullptr;
  };

  struct Page {
    /// Indexed by `CounterSet`. The first is for timestamps; the others are created on demand.
    std::array<Store, all_pipeline_statistics + 1> stores{};
    std::array<VkEvent, page_blocks> events{};  ///< One for each block, unless the host can reset.
  };

  const Store& get_store(GpuSlot slot, CounterSet counters) const noexcept {
    return pages_.get_page(slot).stores[counters];
  }
  VkEvent get_event(GpuSlot slot) const noexcept {
    return pages_.get_page(slot).events[slot / gpu_block_slots % page_blocks];
  }
  static constexpr VkDeviceSize get_offset(Region region, GpuSlot slot,
                                           CounterSet counters) noexcept {
    return (static_cast<VkDeviceSize>(region) * vulkan_page_slots + slot % vulkan_page_slots) *
           get_word_count(counters) * sizeof(std::uint64_t);
  }
  std::uint64_t* get_words(Region region, GpuSlot slot, CounterSet counters) const noexcept {
    return reinterpret_cast<std::uint64_t*>(get_store(slot, counters).mapped +
                                            get_offset(region, slot, counters));
  }
  static constexpr VkDeviceSize get_counter_offset(std::uint32_t block_in_page) noexcept {
    return get_offset(Region::execution_counters, 0, 0) + block_in_page * sizeof(ExecutionCounter);
  }

  template <class Create, class Info, class Handle>
  Error create_object(const char* name, Create create, const Info& info,
                      Handle& handle) const noexcept;
  Error create_store(Store& store, CounterSet counters) const noexcept;
  void destroy_store(const Store& store) const noexcept;
  void destroy_page(const Page& page) const noexcept;

  GpuReadStatus read_pool(GpuSlots slots, CounterSet counters, std::uint64_t* words) const noexcept;
  GpuReadStatus read_copy(const GpuRead& request, GpuSlot counter_slot, CounterSet counters,
                          std::uint64_t* words) const noexcept;

  const VulkanConfig& config_;
  const VulkanFunctions& vk_;
  PageTable<Page, vulkan_page_slots> pages_;
  std::mutex counters_mutex_;  ///< Guards the creation of pipeline statistics stores.
};

}  // namespace nvprof::detail
