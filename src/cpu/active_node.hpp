// Reads the totals of active nodes, which are those that had calls recently.
#pragma once

#include "cpu/tree_node.hpp"

namespace nvprof::detail {

/// Holds what the collector needs of a node that ran recently, in a dense array.
struct ActiveNode {
  TreeNode* node;
  CollectedTotals last_collected;
  SectionIndex section = no_section;
  /// The low bits of `last_collected.sequence` at the last review. It is odd before the first.
  std::uint32_t reviewed_sequence = 1;
  bool deactivating = false;      ///< The node has `flag_inactive`, and leaves at the next review.
  bool is_timed_rolling = false;  ///< It is linked to a rolling section and has only timed calls.
  bool direct = false;            ///< The direct path has accepted it since it was last linked.
};

/// Limits the retries of a sequence lock. The collector does not wait for an owner that is updating
/// the totals; the calls are attributed to a later frame instead.
constexpr int max_read_attempts = 200;

inline bool has_calls(const ActiveNode& active) noexcept {
  return active.node->totals.sequence.load_relaxed() != active.last_collected.sequence;
}

constexpr std::uint64_t epoch_step = longest_tagged_ticks + 1;

inline std::size_t get_epoch_slot(std::uint64_t epoch_tag) {
  return (epoch_tag >> epoch_shift) & 1U;
}

/// Returns the duration in `tagged`, or zero if its epoch is not that of `epoch_tag`.
inline std::uint64_t get_epoch_ticks(std::uint64_t tagged, std::uint64_t epoch_tag) {
  return tagged - epoch_tag <= longest_tagged_ticks ? tagged - epoch_tag : 0;
}

/// Receives the totals that only the batched collection path reads.
struct OptionalTotals {
  std::uint64_t suspended_ticks = 0;  ///< Cumulative, not a difference.
  CounterDeltas* deltas = nullptr;    ///< Receives the section counters, unless it is null.
};

/// Writes the calls of `active` since the last collection to `sample`. `Uncontended` means that no
/// other thread can write the totals. Returns false if the owner was updating them at each attempt.
template <bool Uncontended>
NVPROF_INLINE bool read_new_calls(ActiveNode& active, std::uint64_t epoch_tag, CallSample& sample,
                                  OptionalTotals* optional_totals) {
  const NodeTotals& totals = active.node->totals;
  const CollectedTotals before = active.last_collected;
  for (int attempt = 0; attempt < max_read_attempts; ++attempt) {
    const CollectedTotals now{totals.sequence.load(), totals.ticks.load(), totals.self_ticks.load(),
                              totals.longest[get_epoch_slot(epoch_tag)].load()};
    const std::uint64_t shortest = totals.shortest.load();
    std::uint64_t longest = get_epoch_ticks(now.longest, epoch_tag);
    if constexpr (!Uncontended) {
      if (optional_totals != nullptr) {
        optional_totals->suspended_ticks = totals.suspended_ticks.load();
        const NodeCounters* counts = active.node->counts.load(std::memory_order_acquire);
        if (counts != nullptr && optional_totals->deltas != nullptr)
          counts->read(*optional_totals->deltas);
      }
      // A call that ended just after the last collection read these totals has the previous epoch.
      const std::uint64_t previous_epoch_longest =
          totals.longest[get_epoch_slot(epoch_tag - epoch_step)].load();
      if (now.sequence % 2 != 0 || totals.sequence.load() != now.sequence) continue;
      if (previous_epoch_longest != before.longest)
        longest =
            std::max(longest, get_epoch_ticks(previous_epoch_longest, epoch_tag - epoch_step));
    }
    sample.section = active.section;
    sample.calls = (now.sequence - before.sequence) / 2;
    sample.ticks = now.ticks - before.ticks;
    sample.self_ticks = now.self_ticks - before.self_ticks;
    sample.longest = longest;
    sample.shortest = shortest;
    active.last_collected.sequence = now.sequence;
    active.last_collected.ticks = now.ticks;
    active.last_collected.self_ticks = now.self_ticks;
    active.last_collected.longest = now.longest;
    return true;
  }
  // The owner may stay preempted for any number of frames. Linking the node again in each frame
  // prevents its section from being freed as idle.
  active.is_timed_rolling = active.direct = false;
  return false;
}

}  // namespace nvprof::detail
