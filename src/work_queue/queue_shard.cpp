#include "work_queue/queue_shard.hpp"

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

ItemTimes QueueShard::Times::collect_times(const Clock& clock,
                                           std::uint64_t& collected_total) noexcept {
  const auto ns = [&](std::uint64_t ticks) { return clock.to_ns(static_cast<double>(ticks)); };
  const std::uint64_t now = total.load(std::memory_order_acquire);
  const std::uint64_t inverted = inverted_shortest.exchange(0, std::memory_order_relaxed);
  return {.total_ns = ns(now - std::exchange(collected_total, now)),
          .shortest_ns = inverted != 0 ? ns(~inverted) : ItemTimes::none,
          .longest_ns = ns(longest.exchange(0, std::memory_order_relaxed))};
}

void QueueShard::collect(const Clock& clock, ItemFrame& frame,
                         Vector<ItemSample>* samples) noexcept {
  const std::uint64_t full = found_full.load(std::memory_order_acquire);
  frame.found_full += full - std::exchange(collected_full_, full);

  // Read the ring's position first, so that every item in the ring is also in the finished count.
  const std::uint32_t written = write_index_.load(std::memory_order_acquire);
  const std::uint64_t finished = finished_.load(std::memory_order_acquire);
  if (finished != collected_finished_) {
    frame.count += finished - std::exchange(collected_finished_, finished);
    frame.wait.add(wait_.collect_times(clock, collected_wait_));
    frame.run.add(run_.collect_times(clock, collected_run_));
  }

  std::uint32_t read = read_index_.load(std::memory_order_relaxed);
  NVPROF_ASSERT(written - read <= capacity);
  if (read == written) return;
  if (samples != nullptr && samples->reserve_additional(written - read)) {
    const auto ns = [&](std::uint64_t ticks) {
      return static_cast<float>(clock.to_ns(get_signed_difference(ticks, 0)));
    };
    for (; read != written; ++read) {
      const Entry& entry = entries_[read % capacity];
      samples->push_reserved({.wait_ns = ns(entry.wait_ticks),
                              .run_ns = ns(entry.run_ticks),
                              .weight = 1U << halvings_[read % capacity]});
    }
  }
  read_index_.store(written, std::memory_order_release);
}

}  // namespace nvprof::detail
