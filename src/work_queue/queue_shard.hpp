#pragma once

#include <array>
#include <atomic>

#include "model/work_queue_samples.hpp"

namespace nvprof::detail {

/// Holds one thread's events on one queue. With a single writer, an event is a few stores to cache
/// lines that other threads read once a frame. Totals are cumulative, and the collector computes
/// differences.
///
/// `SingleWriter` is false for the shard that threads share if they cannot have their own.
class alignas(64) QueueShard {
 public:
  using Total = std::atomic<std::uint64_t>;

  /// Adds `amount` to `total` and returns the sum. The release store publishes earlier events too.
  template <bool SingleWriter>
  static std::uint64_t add(Total& total, std::uint64_t amount) noexcept {
    if constexpr (!SingleWriter) return total.fetch_add(amount, std::memory_order_release) + amount;
    const std::uint64_t sum = total.load(std::memory_order_relaxed) + amount;
    total.store(sum, std::memory_order_release);
    return sum;
  }

  template <bool SingleWriter>
  void add_finished_item(std::uint64_t wait_ticks, std::uint64_t run_ticks) noexcept {
    wait_.add<SingleWriter>(wait_ticks);
    run_.add<SingleWriter>(run_ticks);
    const std::uint64_t ordinal = add<SingleWriter>(finished_, 1);
    // If another thread is writing the shared shard's ring, omit this item from the percentiles.
    if (!SingleWriter && ring_locked_.exchange(true, std::memory_order_acquire)) return;
    store_sample(ordinal, wait_ticks, run_ticks);
    if (!SingleWriter) ring_locked_.store(false, std::memory_order_release);
  }

  /// Adds the events since the last call to `frame`, and appends item samples to `samples` unless
  /// that is null or cannot grow.
  void collect(const Clock& clock, ItemFrame& frame, Vector<ItemSample>* samples) noexcept;

  Total enqueued_count{0};
  Total dequeued_count{0};  ///< Started or cancelled.
  Total found_full{0};
  QueueShard* next = nullptr;

 private:
  static constexpr std::uint32_t capacity = 1024;
  static constexpr std::uint32_t full_rate_capacity = 512;
  static constexpr std::uint32_t samples_per_halving = 32;

  struct Times {
    template <bool SingleWriter>
    void add(std::uint64_t ticks) noexcept {
      QueueShard::add<SingleWriter>(total, ticks);
      store_max<SingleWriter>(longest, ticks);
      store_max<SingleWriter>(inverted_shortest, ~ticks);
    }

    /// Raises `extreme` to `value`. The collector concurrently resets extremes to zero; in either
    /// order, the value counts toward this frame or the next.
    template <bool SingleWriter>
    static void store_max(Total& extreme, std::uint64_t value) noexcept {
      std::uint64_t old = extreme.load(std::memory_order_relaxed);
      if constexpr (SingleWriter) {
        if (value > old) extreme.store(value, std::memory_order_relaxed);
      } else {
        while (value > old && !extreme.compare_exchange_weak(old, value)) {
        }
      }
    }

    ItemTimes collect_times(const Clock& clock, std::uint64_t& collected_total) noexcept;

    Total total{0};
    Total longest{0};
    Total inverted_shortest{0};
  };

  struct Entry {
    std::uint64_t wait_ticks;
    std::uint64_t run_ticks;
  };

  /// Stores an item in the ring. As the ring fills, a decreasing random fraction of the items is
  /// stored with increasing weight, so that the late items of a burst are represented too.
  void store_sample(std::uint64_t ordinal, std::uint64_t wait_ticks,
                    std::uint64_t run_ticks) noexcept {
    const std::uint32_t written = write_index_.load(std::memory_order_relaxed);
    const std::uint32_t used_count = written - read_index_.load(std::memory_order_acquire);
    const std::uint32_t halvings =
        used_count < full_rate_capacity
            ? 0
            : 1 + (used_count - full_rate_capacity) / samples_per_halving;
    if (halvings != 0 && (used_count == capacity || mix_hash(ordinal) % (1U << halvings) != 0))
      return;
    entries_[written % capacity] = {wait_ticks, run_ticks};
    halvings_[written % capacity] = static_cast<std::uint8_t>(halvings);
    write_index_.store(written + 1, std::memory_order_release);
  }

  Total finished_{0};
  Times wait_;
  Times run_;
  std::atomic<std::uint32_t> write_index_{0};
  std::atomic<std::uint32_t> read_index_{0};
  std::atomic<bool> ring_locked_{false};

  // The totals as of the last collection. Only the collector uses them.
  std::uint64_t collected_finished_ = 0;
  std::uint64_t collected_full_ = 0;
  std::uint64_t collected_wait_ = 0;
  std::uint64_t collected_run_ = 0;

  std::array<Entry, capacity> entries_{};
  std::array<std::uint8_t, capacity> halvings_{};
};

}  // namespace nvprof::detail
