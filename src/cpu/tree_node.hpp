#pragma once

#include "cpu/node_counters.hpp"
#include "model/sample_batch.hpp"

namespace nvprof::detail {

// Bits of `NodeTotals::slow_path_flags`.

/// Makes the next call queue the node for the collector's active list.
constexpr std::uint32_t flag_inactive = 1;
/// Makes each call restart the numbering of the node's split children.
constexpr std::uint32_t flag_splits = 2;

/// Marks a `ScopeHandle` whose call must end on the general slow path.
constexpr ScopeHandle library_handle_bit = 1;
/// Marks a call that needs the slow path only to be written to the trace buffer.
constexpr ScopeHandle traced_handle_bit = 4;
/// Marks a timed call of a sampled scope, whose end updates the estimate for untimed calls.
constexpr ScopeHandle sample_handle_bit = 8;
constexpr ScopeHandle handle_bits =
    library_handle_bit | untimed_handle_bit | traced_handle_bit | sample_handle_bit;

enum class NodeRole : std::uint8_t {
  root,
  normal,
  once,
  last_recursion,  ///< Absorbs deeper calls of its name or, as "(recursion)", of any open name.
  overflow,        ///< Absorbs the calls that get no node, and all calls inside them.
  resumed,         ///< Continues a suspended call of `explicit_section`.
  counter,
  gauge,
};

inline bool holds_value(NodeRole role) noexcept {
  return role == NodeRole::counter || role == NodeRole::gauge;
}

/// Holds the properties that distinguish a node from its siblings.
struct NodeSpec {
  Name name;
  NodeRole role = NodeRole::normal;
  /// Holds the explicit parent from NVPROF_SCOPE_UNDER or, for a resumed call, its own section.
  SectionHandle explicit_section = 0;
  bool repeats = false;  ///< An ancestor has the same name.
};

/// Holds the state of an open call that only the slow path uses. It is reset when the call ends.
struct SlowPathState {
  ScopeHandle resumed_handle = 0;  ///< For a resumed call, the handle that its scope guard has.
  std::uint64_t suspended_ticks = 0;
  std::uint64_t resumed_at = 0;
  std::uint64_t folded_calls = 0;  ///< Nested calls without a node, which count toward this one.
  /// Holds the attachment to restore at the end, if the call switched the thread to another
  /// profiler.
  std::optional<std::uint32_t> previous_attachment;
  bool waiting = false;
  bool sampled = false;
  bool counted = false;   ///< `NodeCounters::begin` has read the counters.
  bool orphaned = false;  ///< It has ended on another thread.
};

/// Locates a point among a parent's calls and the segments that `split` divides them into. A parent
/// stores its current position, and a child the position at which it last ran.
struct SplitPosition {
  /// Zero for a parent that has never split, or a child that has not run since.
  std::uint32_t call = 0;
  std::uint32_t segment = 0;
};

/// Holds a node's totals as of the last collection.
struct CollectedTotals {
  std::uint64_t sequence = 0;
  std::uint64_t ticks = 0;
  std::uint64_t self_ticks = 0;
  std::uint64_t longest = 0;  ///< With its epoch's tag.
};

constexpr std::uint32_t not_active = ~std::uint32_t{0};

/// Extends the inline path's `Node` with the fields that only the library uses.
struct TreeNode : Node {
  TreeNode* get_parent() const noexcept { return static_cast<TreeNode*>(parent); }
  Name get_name() const noexcept { return {name.text, name.size, name_hash}; }

  // Fixed at creation.
  StoredName name;
  std::uint64_t name_hash = 0;
  SectionHandle explicit_section = 0;
  std::uint32_t depth = 0;
  NodeRole role = NodeRole::root;
  std::uint8_t repeats = 0;  ///< The number of names on its path that repeat an ancestor's.

  // Only the owning thread uses these.
  std::uint32_t children = 0;
  bool is_suspendable = false;
  std::uint32_t ordinal = 0;
  SplitPosition as_parent;
  SplitPosition as_child;
  SlowPathState call;
  const void* registered_name = nullptr;  ///< The marker tool's handle for `name`.
  TreeNode* next_activated = nullptr;
  std::atomic<NodeCounters*> counts{nullptr};  ///< The collector reads it too.

  // The collector writes these under `Model::mutex`. The owner may read the first two without it.
  std::atomic<SectionHandle> section{0};
  std::atomic<std::uint32_t> link_epoch{0};
  std::uint32_t active_index = not_active;
  CollectedTotals last_collected;  ///< Valid while the node is not in the active list.
  std::uint64_t collected_suspended_ticks = 0;
  std::uint64_t last_frame = 0;
};

}  // namespace nvprof::detail
