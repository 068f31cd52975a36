#include "cpu/calls.hpp"

#include "cpu/call_tracing.hpp"
#include "cpu/markers.hpp"
#include "cpu/thread_attachment.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

TreeNode* find_call(ThreadTree& tree, ScopeHandle scope_handle) {
  const ScopeHandle address = scope_handle & ~handle_bits;
  for (TreeNode* node = &tree.get_top_node(); node != &tree.get_root(); node = node->get_parent()) {
    const ScopeHandle node_handle =
        node->call.resumed_handle != 0 ? node->call.resumed_handle : get_scope_handle(node);
    if (node_handle == address && !node->call.orphaned) return node;
  }
  return nullptr;
}

/// Clears and returns the slow-path state of `node`, and closes its marker range and its wait. The
/// caller restores the thread's attachment.
NVPROF_INLINE SlowPathState pop_slow_path_state(ThreadTree& tree, TreeNode& node,
                                                std::uint64_t now) {
  const SlowPathState slow_path = std::exchange(node.call, SlowPathState{});
  if (tree.registry.has_marker_tool) close_range(&node);
  if (slow_path.orphaned) --tree.orphaned_calls;
  if (slow_path.waiting && --tree.open_waits == 0 && tree.is_frame_tree()) {
    // Only the frame thread writes it.
    std::atomic<std::uint64_t>& wait_ticks = tree.registry.frame_wait_ticks;
    wait_ticks.store(
        wait_ticks.load(std::memory_order_relaxed) + get_wait_ticks_in_frame(tree, now),
        std::memory_order_relaxed);
  }
  return slow_path;
}

void restore_attachment(const SlowPathState& slow_path) {
  if (slow_path.previous_attachment) reattach(*slow_path.previous_attachment);
}

NVPROF_INLINE void record_timed_call(ThreadTree& tree, TreeNode& node,
                                     const SlowPathState& slow_path, std::uint64_t ticks) {
  NodeCounters* const counts = slow_path.counted ? &NodeCounters::end(tree, node) : nullptr;
  const std::uint64_t self = ticks - node.child_ticks;
  if (slow_path.sampled) estimate_untimed_calls(tree, node, ticks);
  if (ticks > longest_tagged_ticks) add_trait(tree, node, trait_long_call);
  if (is_traced(tree)) {
    trace_call(tree, node, slow_path.resumed_handle != 0 ? slow_path.resumed_at : node.start,
               node.start + ticks, slow_path.waiting ? TraceKind::wait : TraceKind::call);
  }
  pop_to_parent(tree, *node.parent, ticks);
  accumulate_calls(tree, node, 1 + slow_path.folded_calls, [&](NodeTotals& totals) {
    add_to_total(totals.ticks, ticks);
    add_to_total(totals.self_ticks, self);
    add_extremes(tree, totals, ticks, std::min(ticks, longest_tagged_ticks));
    add_to_total(totals.suspended_ticks, slow_path.suspended_ticks);
    if (counts != nullptr) counts->accumulate_calls(1 + slow_path.folded_calls);
  });
}

/// Performs the maintenance that the `mode_cleanup` and `mode_sweep` bits of `mode` request.
void clean_up_tree(ThreadTree& tree, std::uint32_t mode) {
  if ((mode & mode_cleanup) != 0) {
    while (tree.get_top_node().call.orphaned) abandon_top_call(tree, Problem::unended_scope);
    if (tree.orphaned_calls == 0) tree.mode.clear_bits(mode_cleanup);
    if (!is_traced(tree)) tree.trace.seal_chunk(tree.trace_writer);
  }
  if ((mode & mode_sweep) != 0 && tree.model.mutex.try_lock()) {
    const Lock lock(tree.model.mutex, std::adopt_lock);
    tree.mode.clear_bits(mode_sweep);
    tree.free_idle_nodes();
  }
}

}  // namespace

OpenCall locate_call(ScopeHandle scope_handle) noexcept {
  for (ThreadTree* tree = get_thread_state().trees; tree != nullptr; tree = tree->next_of_thread) {
    if (TreeNode* node = find_call(*tree, scope_handle)) return {tree, node};
  }
  if (ThreadTree* tree = get_active_tree()) tree->model.problems.add(Problem::unbalanced_end);
  report_orphan(scope_handle);
  return {};
}

void close_call(ThreadTree& tree, TreeNode& node, std::uint64_t now) noexcept {
  while (&tree.get_top_node() != &node) abandon_top_call(tree, Problem::unended_scope);
  const bool untimed = node.start == untimed_start;
  if (!untimed && is_negative_duration(now - node.start)) {
    return abandon_top_call(tree, Problem::clock_went_back);
  }
  const SlowPathState slow_path = pop_slow_path_state(tree, node, now);
  if (untimed) {
    close_untimed_call(tree, node, *node.parent);
  } else {
    record_timed_call(tree, node, slow_path, now - node.start);
  }
  restore_attachment(slow_path);
}

void handle_slow_path_flags(Cursor& cursor, Node& node) noexcept {
  auto& tree_node = static_cast<TreeNode&>(node);
  const std::uint32_t flags = node.totals.slow_path_flags.load();
  if ((flags & flag_inactive) != 0) static_cast<ThreadTree&>(cursor).activate_node(tree_node);
  if ((flags & flag_splits) != 0) restart_split_numbering(tree_node);
}

void release_tree_if_unneeded(const ThreadTree& tree) noexcept {
  if (!tree.has_open_calls() &&
      (tree.model.closed.load(std::memory_order_relaxed) ||
       ((tree.mode.load_relaxed() & mode_library_only) != 0 && get_thread_state().exited))) {
    release_unneeded_trees();
  }
}

ThreadTree* get_recording_tree(std::optional<Problem> if_no_memory) noexcept {
  ThreadTree* tree = get_active_tree();
  if (tree == nullptr) {
    if (if_no_memory) count_if_tree_missing(*if_no_memory);
    return nullptr;
  }
  const std::uint32_t mode = tree->mode.load_relaxed();
  if (NVPROF_UNLIKELY((mode & (mode_cleanup | mode_sweep)) != 0)) clean_up_tree(*tree, mode);
  return (mode & mode_off) == 0 ? tree : nullptr;
}

TreeNode* push_call(ThreadTree& tree, const NodeSpec& spec) noexcept {
  TreeNode* node = select_node(tree, spec);
  if (node != nullptr) {
    push_node(tree, *node);
    if (tree.registry.has_marker_tool) {
      const bool overflow = node->role == NodeRole::overflow;
      open_range(node, overflow ? NVPROF_LITERAL("(overflow)") : node->get_name(),
                 node->registered_name);
    }
  } else {
    ++tree.get_top_node().call.folded_calls;
  }
  return node;
}

void pop_call(ThreadTree& tree, std::uint64_t now, std::uint64_t ticks) noexcept {
  NVPROF_ASSERT(tree.has_open_calls());
  TreeNode& node = tree.get_top_node();
  restore_attachment(pop_slow_path_state(tree, node, now));
  pop_to_parent(tree, *node.parent, ticks);
  if (node.as_parent.call != 0) restart_split_numbering(node);
}

void abandon_top_call(ThreadTree& tree, Problem problem) noexcept {
  const TreeNode& node = tree.get_top_node();
  tree.model.problems.add(problem, 1 + node.call.folded_calls);
  // Its children have been recorded, so exclude their time from the parent's self time.
  pop_call(tree, tree.wait_begin_ticks, node.child_ticks);
}

void mark_orphaned(ThreadTree& tree, ScopeHandle scope_handle) noexcept {
  if (TreeNode* node = find_call(tree, scope_handle)) {
    node->call.orphaned = true;
    ++tree.orphaned_calls;
    tree.mode.set_bits(mode_cleanup);
  }
}

void abandon_call(ScopeHandle scope_handle) noexcept {
  for (ThreadTree* tree = get_thread_state().trees; tree != nullptr; tree = tree->next_of_thread) {
    if (find_call(*tree, scope_handle) == nullptr) continue;
    mark_orphaned(*tree, scope_handle);
    clean_up_tree(*tree, mode_cleanup);
    return release_tree_if_unneeded(*tree);
  }
  report_orphan(scope_handle);
}

std::uint64_t get_wait_ticks_in_frame(const ThreadTree& tree, std::uint64_t now) noexcept {
  const std::uint64_t total_ticks = now - tree.wait_begin_ticks;
  const std::uint64_t frame_ticks = now - tree.model.frame.get_begin_ticks();
  return is_negative_duration(total_ticks) || is_negative_duration(frame_ticks)
             ? 0
             : std::min(total_ticks, frame_ticks);
}

}  // namespace nvprof::detail
