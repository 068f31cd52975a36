// Selects the node for a call, handling empty names, recursion, splits and overflow.
#include "cpu/node_selection.hpp"

#include "cpu/tree_collector.hpp"

namespace nvprof::detail {
namespace {

/// Restarts the numbering of top-level splits in each frame, because the root has no calls.
void update_root_split(ThreadTree& tree) {
  const std::uint64_t frame = tree.model.frame.get_index();
  if (std::exchange(tree.root_split_frame, frame) != frame)
    restart_split_numbering(tree.get_root());
}

/// Returns how many earlier segments of the open call of `parent` had a child with the name of
/// `first`, the unnumbered node. Each `split` call starts a segment.
std::uint32_t get_split_ordinal(const TreeNode& parent, TreeNode& first) {
  const SplitPosition position = parent.as_parent;
  if (first.as_child.call != position.call) {
    // Before the parent's first split ever, children took the inline path, which updates only
    // `start`. Use that to detect whether this child ran in the first segment.
    const bool ran_inline = position.call == 1 && first.totals.sequence.load_relaxed() != 0 &&
                            !is_negative_duration(first.start - parent.start);
    first.ordinal = ran_inline ? 1 : 0;
  } else if (first.as_child.segment != position.segment) {
    ++first.ordinal;
  }
  first.as_child = position;
  return first.ordinal;
}

/// Adjusts `spec` for a new node whose name may already be on the stack. Returns false if the call
/// must be folded into `parent`. Without a limit, mutual recursion would add a row for each path.
bool apply_recursion_limit(const ThreadTree& tree, const TreeNode& parent, NodeSpec& spec) {
  constexpr Name shared_row = NVPROF_LITERAL("(recursion)");
  std::uint32_t direct_depth = 0;
  const TreeNode* ancestor = &parent;
  for (; ancestor->role != NodeRole::root && ancestor->name_hash == spec.name.hash;
       ancestor = ancestor->get_parent())
    ++direct_depth;
  while (direct_depth == 0 && ancestor->role != NodeRole::root &&
         ancestor->name_hash != spec.name.hash)
    ancestor = ancestor->get_parent();
  spec.repeats = direct_depth != 0 || ancestor->role != NodeRole::root;
  if (!spec.repeats) return true;

  if (parent.role == NodeRole::last_recursion &&
      (direct_depth != 0 || parent.name_hash == shared_row.hash))
    return false;
  const bool is_near_capacity = parent.repeats != 0 && tree.has_many_recursion_nodes();
  if (is_near_capacity && direct_depth == 0) spec.name = shared_row;
  if (is_near_capacity || direct_depth + 1 >= max_recursion_rows)
    spec.role = NodeRole::last_recursion;
  return true;
}

}  // namespace

void restart_split_numbering(TreeNode& parent) noexcept {
  if (++parent.as_parent.call == 0) parent.as_parent.call = 2;
  parent.as_parent.segment = 0;
}

Name validate_name(Model& model, const Name& name) noexcept {
  if (name.size != 0) return name;
  model.problems.add(Problem::empty_name);
  return NVPROF_LITERAL("(unnamed)");
}

// If the node would exceed the unchecked allowance, add it only if it gets a section. A flood of
// new names thus cannot use up the memory that the nodes of existing sections need.
TreeNode* find_or_add_node(ThreadTree& tree, TreeNode& parent, const NodeSpec& spec) noexcept {
  TreeNode* node = tree.find(parent, spec);
  if (node == nullptr && tree.try_count_unchecked_node()) node = tree.add(parent, spec, false);
  if (node == nullptr && parent.depth < max_depth && try_create_section(tree, parent, spec))
    node = tree.add(parent, spec, true);
  return node;
}

TreeNode* select_node(ThreadTree& tree, NodeSpec spec) noexcept {
  TreeNode& parent = tree.get_top_node();
  if (parent.role == NodeRole::overflow) return nullptr;
  TreeNode* node = tree.find(parent, spec);
  if (node == nullptr && spec.role != NodeRole::resumed) {
    spec.name = validate_name(tree.model, spec.name);
    const bool is_normal = spec.role == NodeRole::normal && spec.explicit_section == 0;
    if (is_normal && !apply_recursion_limit(tree, parent, spec)) return nullptr;
  }
  if (node == nullptr) node = find_or_add_node(tree, parent, spec);

  if (node != nullptr && parent.as_parent.call != 0 && spec.role != NodeRole::resumed) {
    if (parent.role == NodeRole::root) update_root_split(tree);
    if (const std::uint32_t earlier_segments = get_split_ordinal(parent, *node)) {
      const NumberedName numbered(spec.name, earlier_segments + 1);
      spec.name = numbered.get_name();
      node = find_or_add_node(tree, parent, spec);
    }
  }
  if (node != nullptr) return node;
  tree.get_overflow_node().parent = &parent;
  return &tree.get_overflow_node();
}

void split_children(ThreadTree& tree) noexcept {
  TreeNode& parent = tree.get_top_node();
  if (parent.as_parent.call == 0) {
    parent.as_parent.call = 1;
    parent.seed = ~parent.seed;
    parent.totals.slow_path_flags.set_bits(flag_splits);
    if (parent.role == NodeRole::root) {
      parent.start = tree.model.frame.get_begin_ticks();
      tree.root_split_frame = tree.model.frame.get_index();
    }
  }
  if (parent.role == NodeRole::root) update_root_split(tree);
  ++parent.as_parent.segment;
}

}  // namespace nvprof::detail
