// Accumulates the deltas of the selected counters over a node's calls.
#pragma once

#include "cpu/counter_sampler.hpp"

namespace nvprof::detail {

class ThreadTree;
struct TreeNode;

/// Holds the sum of a counter's deltas, and the number of calls for which it was read.
struct CounterDelta {
  std::uint64_t amount = 0;
  std::uint64_t calls = 0;
};

/// Holds a `CounterDelta` for each slot of the selection with the number `selection`.
struct CounterDeltas {
  std::uint32_t selection = 0;
  std::array<CounterDelta, max_selected_counters> slots{};
};

/// Holds a node's counter totals. It is allocated at the node's first call with counters selected.
class NodeCounters {
 public:
  // Reads the counters at the beginning of the innermost call, `node`. For the owning thread.
  static void begin(ThreadTree& tree, TreeNode& node) noexcept;
  /// Reads the counters at the end of that call. The owner must then call `accumulate_calls` under
  /// the node's sequence lock.
  static NodeCounters& end(ThreadTree& tree, TreeNode& node) noexcept;
  void accumulate_calls(std::uint64_t calls) noexcept;

  // Copies the cumulative totals to `deltas`. The collector must then validate the sequence lock.
  void read(CounterDeltas& deltas) const noexcept;
  /// Converts `deltas` from the totals that `read` returned to the change since the last
  /// collection.
  void subtract_last_collected(CounterDeltas& deltas) noexcept;

 private:
  static void sample(ThreadTree& tree, TreeNode& node, ScopeEdge edge,
                     CounterReading& reading) noexcept;

  CounterReading call_;  ///< The open call's initial reading; after `end`, its deltas.
  Shared<std::uint32_t> selection_;
  std::array<Shared<std::uint64_t>, max_selected_counters> amounts_;
  std::array<Shared<std::uint64_t>, max_selected_counters> calls_;
  CounterDeltas last_collected_;
};

}  // namespace nvprof::detail
