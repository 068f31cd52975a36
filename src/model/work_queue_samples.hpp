// The samples that work queues pass to the statistics, alongside the `SampleBatch`.
#pragma once

#include <string_view>

#include "model/sample_batch.hpp"

namespace nvprof::detail {

/// Holds the total and the extremes of the waiting or running times of a set of items.
struct ItemTimes {
  static constexpr double none = std::numeric_limits<double>::max();

  void add(const ItemTimes& other) noexcept {
    total_ns += other.total_ns;
    shortest_ns = std::min(shortest_ns, other.shortest_ns);
    longest_ns = std::max(longest_ns, other.longest_ns);
  }

  double total_ns = 0;
  double shortest_ns = none;
  double longest_ns = 0;
};

/// Holds the totals of a queue's items that finished in one frame.
struct ItemFrame {
  /// Merges `other`, which has further items of this frame or those of a later frame.
  void add(const ItemFrame& other) noexcept {
    count += other.count;
    wait.add(other.wait);
    run.add(other.run);
    found_full += other.found_full;
    depth = std::max(depth, other.depth);
  }

  std::uint64_t frame = 0;
  std::uint64_t count = 0;
  ItemTimes wait;
  ItemTimes run;
  std::uint64_t found_full = 0;
  std::uint64_t depth = 0;  ///< The items that were waiting when the frame ended.
};

/// Holds one item's times for the percentiles. It represents `weight` items.
struct ItemSample {
  float wait_ns;
  float run_ns;
  std::uint32_t weight;
};

/// Describes one frame of a queue. Its `ItemSample`s are the batch's entries from the previous
/// sample's `items_end` up to its own.
struct WorkQueueSample {
  std::uint32_t queue;
  std::string_view name;  ///< Valid for as long as the profiler.
  ItemFrame items;
  std::size_t items_end;
};

struct WorkQueueBatch {
  explicit WorkQueueBatch(Memory& memory) noexcept : frames(memory), items(memory) {}

  void swap(WorkQueueBatch& other) noexcept {
    frames.swap(other.frames);
    items.swap(other.items);
  }

  void clear() noexcept {
    frames.clear();
    items.clear();
  }

  Vector<WorkQueueSample> frames;
  Vector<ItemSample> items;
};

}  // namespace nvprof::detail
