// Slow-path operations on a thread's stack of open calls.
#pragma once

#include "cpu/node_selection.hpp"

namespace nvprof::detail {

/// Returns the calling thread's tree after performing its pending maintenance, or null if nothing
/// is to be recorded. If there is no memory for a tree, it counts `if_no_memory`.
ThreadTree* get_recording_tree(std::optional<Problem> if_no_memory = std::nullopt) noexcept;

/// Pushes the node for a new call with `spec` and returns it, without reading the clock. Returns
/// null if the call is folded into the innermost call instead.
TreeNode* push_call(ThreadTree& tree, const NodeSpec& spec) noexcept;

inline bool is_counted(const ThreadTree& tree) noexcept {
  return (tree.mode.load_relaxed() & mode_counted) != 0;
}

/// Returns the handle for the call of `node`, with `library_handle_bit` unless it can end inline.
inline ScopeHandle make_scope_handle(const ThreadTree& tree, const TreeNode& node,
                                     bool needs_slow_path) noexcept {
  const bool inline_end = !needs_slow_path && node.role == NodeRole::normal &&
                          (tree.mode.load_relaxed() & (mode_library_only | mode_traced)) == 0;
  return get_scope_handle(&node) | (inline_end ? 0 : library_handle_bit);
}

struct OpenCall {
  ThreadTree* tree = nullptr;
  TreeNode* node = nullptr;
};

/// Finds the call `scope_handle` in the calling thread's trees. If it is in none, this counts an
/// unbalanced end, reports the orphan to the other threads and returns null pointers.
OpenCall locate_call(ScopeHandle scope_handle) noexcept;

/// Records the call of `node` as ending at `now`, and abandons the calls that are open inside it.
void close_call(ThreadTree& tree, TreeNode& node, std::uint64_t now) noexcept;

/// Releases `tree` if it has no open call and its profiler was destroyed or its thread is exiting.
void release_tree_if_unneeded(const ThreadTree& tree) noexcept;

/// Pops the innermost call without recording it, and adds `ticks` to its parent's child time.
void pop_call(ThreadTree& tree, std::uint64_t now, std::uint64_t ticks) noexcept;

/// Pops the innermost call without recording it, and counts it as `problem`.
void abandon_top_call(ThreadTree& tree, Problem problem) noexcept;

/// Marks the call `scope_handle`, if `tree` has it, to be abandoned once it is the innermost call.
void mark_orphaned(ThreadTree& tree, ScopeHandle scope_handle) noexcept;

/// Abandons the call `scope_handle`, which will never be ended.
void abandon_call(ScopeHandle scope_handle) noexcept;

/// Sets the self time for the untimed calls of `node` from a timed call of `ticks`, minus the clock
/// read that they do not make. The result may be negative: clamping it would bias the sum.
inline void estimate_untimed_calls(const ThreadTree& tree, TreeNode& node,
                                   std::uint64_t ticks) noexcept {
  node.estimated_self = ticks - node.child_ticks - tree.model.clock.get_read_cost_ticks();
}

inline void begin_wait(ThreadTree& tree, TreeNode& node, std::uint64_t now) noexcept {
  node.call.waiting = true;
  if (tree.open_waits++ == 0) tree.wait_begin_ticks = now;
}

/// Returns the ticks of the open wait of `tree`, up to `now`, that lie in the current frame.
std::uint64_t get_wait_ticks_in_frame(const ThreadTree& tree, std::uint64_t now) noexcept;

/// Makes the collector link the nodes of `tree` to their sections again.
inline void invalidate_links(ThreadTree& tree) noexcept {
  tree.link_epoch.fetch_add(1, std::memory_order_release);
}

inline void add_trait(ThreadTree& tree, TreeNode& node, std::uint32_t trait) noexcept {
  const std::uint32_t traits = node.totals.traits.load_relaxed();
  if ((traits & trait) != 0) return;
  node.totals.traits.store(traits | trait);
  if (node.totals.sequence.load_relaxed() != 0) invalidate_links(tree);
}

}  // namespace nvprof::detail
