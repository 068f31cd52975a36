// Turns the totals in a thread's tree into samples of sections.
#pragma once

#include "cpu/thread_tree.hpp"

namespace nvprof::detail {

/// Reads one thread tree on behalf of the collecting thread. It is a short-lived view, and
/// `Model::mutex` must be held for its whole lifetime. Its three jobs are in three files: linking
/// nodes to sections, maintaining the list of active nodes, and making samples.
class TreeCollector {
 public:
  /// Constructs a view of `tree`. If `counted` is false, the samples are only collected in order to
  /// be discarded, as at a reset.
  explicit TreeCollector(ThreadTree& tree, bool counted = true) noexcept;

  /// Returns whether no other thread can write the tree: its owner is the caller, or has exited.
  bool is_uncontended() const noexcept { return uncontended_; }
  std::uint64_t get_epoch_tag() const noexcept { return epoch_tag_; }

  // section_linking.cpp

  /// Returns the section of `node`, adding it if necessary, or `no_section` past a limit.
  SectionIndex resolve_section(TreeNode& node) noexcept;

  /// Returns the section that a child of `parent` with `spec` has or would have, in the same way.
  SectionIndex resolve_child_section(TreeNode& parent, const NodeSpec& spec) noexcept;

  /// Invalidates the tree's links if its thread has become, or stopped being, the frame thread.
  void update_frame_role() noexcept {
    if (tree_.is_frame_tree() == tree_.was_frame_tree) return;
    tree_.was_frame_tree = !tree_.was_frame_tree;
    tree_.link_epoch.fetch_add(1, std::memory_order_relaxed);
  }

  // active_list.cpp

  /// Links the active nodes again if their sections have changed, and adds the activated ones.
  void update_active_nodes() noexcept {
    update_frame_role();
    const std::uint32_t link_epoch = tree_.link_epoch.load(std::memory_order_acquire);
    if (std::exchange(tree_.active_epoch, link_epoch) != link_epoch) relink_active_nodes();
    if (tree_.has_activated_nodes()) add_activated_nodes();
  }

  /// Starts the tree's next epoch, and deactivates idle nodes every 16 frames. If `reset_shortest`
  /// is set, it also resets each node's shortest call duration.
  void finish_frame(bool reset_shortest) noexcept;

  /// Collects the calls of the single-shot sections only.
  void collect_once_sections() noexcept;

  // tree_collector.cpp

  /// Appends the calls that `active` has had since the last collection to `Model::batch`.
  void collect_calls(ActiveNode& active) noexcept;

 private:
  bool is_once(const ActiveNode& active) const noexcept;
  void update_first_once_index(const ActiveNode& active) noexcept;
  void link_node(ActiveNode& active) noexcept;
  void relink_active_nodes() noexcept;
  void add_activated_nodes() noexcept;
  void deactivate_idle_nodes() noexcept;
  void remove_active_node(ActiveNode& active) noexcept;

  /// Counts the new calls of `active` as lost, for when there is no memory for their sample.
  void discard_calls(ActiveNode& active) noexcept;
  void add_calls(CallSample sample, std::uint64_t suspended_ticks) noexcept;
  void add_counts(TreeNode& node, const CallSample& calls, CounterDeltas& deltas) noexcept;

  ThreadTree& tree_;
  Model& model_;
  const std::uint64_t frame_;
  const std::uint64_t epoch_tag_;
  const std::uint32_t counter_count_;  ///< The number of selected thread counters.
  const bool counted_;
  const bool uncontended_;
};

/// Returns the section of `node`, adding it if necessary, or zero past a limit. Takes the mutex.
SectionHandle link_section(ThreadTree& tree, TreeNode& node) noexcept;

/// Returns whether a new child of `parent` with `spec` would get a section, and adds that section.
/// Takes `Model::mutex`.
bool try_create_section(ThreadTree& tree, TreeNode& parent, const NodeSpec& spec) noexcept;

/// Returns the section of a node in the calling thread's tree. Only the first call takes a lock.
inline SectionHandle get_node_section(ThreadTree& tree, TreeNode& node) noexcept {
  const bool linked = node.link_epoch.load(std::memory_order_acquire) ==
                      tree.link_epoch.load(std::memory_order_relaxed);
  const SectionHandle handle = node.section.load(std::memory_order_acquire);
  return linked && tree.model.sections.is_alive(handle) ? handle : link_section(tree, node);
}

}  // namespace nvprof::detail
