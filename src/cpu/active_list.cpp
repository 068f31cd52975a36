// Maintains a tree's list of active nodes, so that `end_frame` only reads nodes that ran recently.
#include "cpu/call_tracing.hpp"
#include "cpu/tree_collector.hpp"

namespace nvprof::detail {
namespace {

/// A node without a call between two reviews gets `flag_inactive`, which makes its owner activate
/// it at its next call. It stays in the list until the following review, in case the owner was
/// recording a call while the flag was set.
constexpr std::uint64_t frames_between_reviews = 16;
constexpr std::size_t no_active_index = ~std::size_t{0};
constexpr std::size_t tolerated_idle_nodes = 64;

void reset_extremes(NodeTotals& totals) {
  totals.shortest.store(no_shortest_ticks);
  for (Shared<std::uint64_t>& longest : totals.longest) longest.store(0);
}

}  // namespace

bool TreeCollector::is_once(const ActiveNode& active) const noexcept {
  return active.section != no_section && model_.sections[active.section].kind == SectionKind::once;
}

void TreeCollector::update_first_once_index(const ActiveNode& active) noexcept {
  if (!is_once(active)) return;
  tree_.first_once_index = std::min<std::size_t>(tree_.first_once_index, active.node->active_index);
}

void TreeCollector::link_node(ActiveNode& active) noexcept {
  active.section = resolve_section(*active.node);
  update_first_once_index(active);
  active.direct = false;
  active.is_timed_rolling = active.section != no_section && !is_traced_by_sums(*active.node) &&
                            (active.node->totals.traits.load_relaxed() & trait_long_call) == 0 &&
                            model_.sections[active.section].kind == SectionKind::rolling;
}

void TreeCollector::relink_active_nodes() noexcept {
  for (ActiveNode& active : tree_.active_nodes) {
    active.is_timed_rolling = active.direct =
        false;  // `collect_calls` links it when it next has calls.
    if (has_calls(active)) {
      link_node(active);
    } else {
      active.section = no_section;
      active.node->totals.shortest.store(no_shortest_ticks);
    }
  }
}

void TreeCollector::add_activated_nodes() noexcept {
  for (TreeNode* next = tree_.pop_activated_nodes(); next != nullptr;) {
    TreeNode& node = *std::exchange(next, next->next_activated);
    ActiveNode entry{.node = &node, .last_collected = node.last_collected};
    if (node.active_index != not_active) {
      tree_.active_nodes[node.active_index].deactivating = false;
    } else if (tree_.active_nodes.push(entry)) {
      node.active_index = static_cast<std::uint32_t>(tree_.active_nodes.size() - 1);
      link_node(tree_.active_nodes.back());
    } else {
      discard_calls(entry);
      node.last_collected = entry.last_collected;
      node.totals.slow_path_flags.set_bits(flag_inactive);
    }
  }
}

void TreeCollector::deactivate_idle_nodes() noexcept {
  for (std::size_t index = tree_.active_nodes.size(); index-- > 0;) {
    ActiveNode& active = tree_.active_nodes[index];
    const auto sequence = static_cast<std::uint32_t>(active.last_collected.sequence);
    if (std::exchange(active.reviewed_sequence, sequence) != sequence || has_calls(active))
      continue;
    if (std::exchange(active.deactivating, true)) {
      remove_active_node(active);
    } else {
      active.node->totals.slow_path_flags.set_bits(flag_inactive);
    }
  }
}

void TreeCollector::remove_active_node(ActiveNode& active) noexcept {
  TreeNode& node = *active.node;
  node.last_collected = active.last_collected;
  node.last_frame = frame_;
  node.totals.shortest.store(no_shortest_ticks);
  active = tree_.active_nodes.back();
  active.node->active_index = node.active_index;
  if (active.node != &node) update_first_once_index(active);
  node.active_index = not_active;
  tree_.active_nodes.pop();
}

void TreeCollector::finish_frame(bool reset_shortest) noexcept {
  if ((epoch_tag_ >> epoch_shift) % frames_between_reviews == 0) deactivate_idle_nodes();
  tree_.epoch_tag.store(epoch_tag_ + epoch_step);
  if (reset_shortest) {
    for (const ActiveNode& active : tree_.active_nodes) {
      active.node->totals.shortest.store(no_shortest_ticks);
    }
  }
  if (frame_ < tree_.next_sweep_frame) return;
  tree_.next_sweep_frame = frame_ + idle_frames / 8;
  // A sweep takes the lock on the owner's thread. A few idle nodes are not worth that, so a program
  // in steady state never sweeps.
  const std::size_t max_idle_nodes =
      std::min<std::size_t>(tolerated_idle_nodes, model_.sections.get_max_sections() / 2);
  if (tree_.get_node_count() > tree_.active_nodes.size() + max_idle_nodes) {
    tree_.mode.set_bits(mode_sweep);
  }
}

void TreeCollector::collect_once_sections() noexcept {
  update_active_nodes();
  std::size_t index = std::exchange(tree_.first_once_index, no_active_index);
  while (index < tree_.active_nodes.size()) {
    ActiveNode& active = tree_.active_nodes[index];
    const bool once = is_once(active);
    if (once && has_calls(active)) collect_calls(active);
    if (once) reset_extremes(active.node->totals);
    if (once && uncontended_) {  // No call is being recorded, so the node can be removed at once.
      active.node->totals.slow_path_flags.set_bits(flag_inactive);
      remove_active_node(active);
    } else {
      update_first_once_index(active);
      ++index;
    }
  }
}

}  // namespace nvprof::detail
