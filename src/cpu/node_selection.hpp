#pragma once

#include "cpu/thread_tree.hpp"

namespace nvprof::detail {

/// Returns `name`, or "(unnamed)" after counting `Problem::empty_name` if it is empty.
Name validate_name(Model& model, const Name& name) noexcept;

/// Returns the child of `parent` for `spec`, adding it if necessary, or null past a limit.
TreeNode* find_or_add_node(ThreadTree& tree, TreeNode& parent, const NodeSpec& spec) noexcept;

/// Returns the node for a new call with `spec` under the innermost call. Returns the overflow node
/// past a limit, and null if the call is to be folded into the innermost call.
TreeNode* select_node(ThreadTree& tree, NodeSpec spec) noexcept;

/// Starts a new segment in the innermost call, as `nvprof::split` requests.
void split_children(ThreadTree& tree) noexcept;

/// Restarts the numbering of the children of `parent`, for its next call.
void restart_split_numbering(TreeNode& parent) noexcept;

}  // namespace nvprof::detail
