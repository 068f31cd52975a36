#pragma once

#include "cpu/active_node.hpp"
#include "cpu/thread_registry.hpp"

namespace nvprof::detail {

// Bits of `Cursor::mode` besides `mode_off`. Each sends new scopes to the slow path.

/// The clock is not the cycle counter, a marker tool is attached, or the thread is exiting.
constexpr std::uint32_t mode_library_only = 2;
constexpr std::uint32_t mode_stale = 4;     ///< A profiler was destroyed, or orphans were reported.
constexpr std::uint32_t mode_cleanup = 8;   ///< It has orphans to abandon or a chunk to seal.
constexpr std::uint32_t mode_traced = 32;   ///< Each call is written to the trace buffer.
constexpr std::uint32_t mode_sweep = 16;    ///< Idle nodes are due to be freed.
constexpr std::uint32_t mode_counted = 64;  ///< Counters are sampled at both ends of each call.

/// Holds one thread's call tree in one profiler. Only the owning thread changes its nodes and its
/// stack. After that thread exits, a new thread with the same name can reuse the tree.
class ThreadTree : public Cursor {
 public:
  ThreadTree(ThreadRegistry& owner, const ThreadName& thread_name,
             std::uint32_t tree_number) noexcept;
  ~ThreadTree();

  TreeNode& get_top_node() const noexcept { return *static_cast<TreeNode*>(current); }
  TreeNode& get_root() noexcept { return root_; }
  TreeNode& get_overflow_node() noexcept { return overflow_; }
  bool has_open_calls() const noexcept { return current != &root_; }
  std::size_t get_node_count() const noexcept {
    return node_count_.load(std::memory_order_relaxed);
  }

  bool is_frame_tree() const noexcept {
    return registry.frame_tree.load(std::memory_order_relaxed) == this;
  }

  bool has_many_recursion_nodes() const noexcept { return recursion_nodes_ >= 512; }

  NVPROF_INLINE TreeNode* find(const TreeNode& parent, const NodeSpec& spec) const noexcept;

  /// Returns whether a node may be added without checking that it gets a section, and counts it
  /// toward the frame's limit of such nodes.
  bool try_count_unchecked_node() noexcept;

  /// Adds a child of `parent` for `spec`, or returns null past a limit. With `has_section`, the
  /// node may use the last 1/16 of the memory cap, which `Memory::allocate_bulk` leaves free.
  TreeNode* add(TreeNode& parent, const NodeSpec& spec, bool has_section) noexcept;

  /// Frees the nodes that have been idle for `idle_frames`. Requires `Model::mutex`.
  void free_idle_nodes() noexcept;

  /// Queues `node` for the collector's active list. It is lock-free; only the owner may call it.
  void activate_node(TreeNode& node) noexcept;

  /// Removes and returns the queued nodes, oldest first, linked by `next_activated`.
  TreeNode* pop_activated_nodes() noexcept;
  bool has_activated_nodes() const noexcept {
    return activated_.load(std::memory_order_relaxed) != nullptr;
  }

  ThreadRegistry& registry;
  Model& model;
  TraceBuffer& trace;
  const std::uint32_t number;  ///< Unique in the profiler, starting at 1.

  // Only the owning thread uses these.
  TraceWriter trace_writer;
  ThreadTree* next_of_thread = nullptr;
  std::uint32_t open_waits = 0;
  std::uint32_t orphaned_calls = 0;
  std::uint64_t wait_begin_ticks = 0;
  std::uint64_t root_split_frame = 0;
  std::uint64_t random_state = 0;

  // Guarded by `Model::mutex`.
  ThreadTree* next_in_registry = nullptr;
  const void* owner_thread = nullptr;  ///< Null once that thread has exited.
  ThreadName name;
  Vector<ActiveNode> active_nodes;
  Vector<ScopeHandle> orphans;  ///< The handles that other threads ended but did not find.
  bool was_frame_tree = false;
  std::atomic<std::uint32_t> link_epoch{1};  ///< Incremented to invalidate the nodes' sections.
  std::size_t first_once_index = 0;          ///< No earlier active node is single-shot.
  std::uint32_t active_epoch = 1;
  std::uint64_t next_sweep_frame;

 private:
  bool reserve_node() noexcept;
  void rebuild_table() noexcept;
  void insert(TreeNode& node) noexcept;
  void destroy(TreeNode* node) noexcept;
  bool is_expired(const TreeNode& node, std::uint64_t frame) const noexcept;

  TreeNode root_;
  TreeNode overflow_;
  Vector<TreeNode*> nodes_;  ///< Parents come before their children.
  Vector<Node*> table_;
  std::uint32_t value_nodes_ = 0;
  std::uint32_t unchecked_nodes_ = 0;
  std::uint64_t growth_frame_ = 0;
  std::uint32_t recursion_nodes_ = 0;
  std::atomic<std::size_t> node_count_{0};  ///< `nodes_.size()`, for the collector.
  std::atomic<TreeNode*> activated_{nullptr};
};

template <class Predicate>
void ThreadRegistry::destroy_trees_if(Predicate should_destroy) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  for (ThreadTree** link = &first_tree_; *link != nullptr;) {
    if (should_destroy(**link)) {
      destroy_tree(*link);
    } else {
      link = &(*link)->next_in_registry;
    }
  }
}

template <class Visit>
void ThreadRegistry::for_each_tree(Visit visit) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  for (ThreadTree* tree = first_tree_; tree != nullptr; tree = tree->next_in_registry) visit(*tree);
}

/// Fills free table entries, and is the current node of a thread that has no tree.
extern Node blank_node;

/// Returns the node with `key` in the table of `cursor`, or null.
inline Node* probe_table(const Cursor& cursor, std::uint64_t key) noexcept {
  for (std::uint64_t index = key;; ++index) {
    Node* node = cursor.table[index & cursor.mask];
    if (node == &blank_node) return nullptr;
    if (node->key == key) return node;
  }
}

/// Returns the table key of the child of `parent` for `spec`. Only a normal node without an
/// explicit parent has the key that the inline path computes, so that path finds no other kind.
NVPROF_INLINE std::uint64_t get_node_key(const TreeNode& parent, const NodeSpec& spec) {
  // A parent that splits has an inverted seed, so that the inline path misses its children.
  const std::uint64_t seed = parent.as_parent.call != 0 ? ~parent.seed : parent.seed;
  const std::uint64_t normal_key = seed + spec.name.hash;
  if (spec.role == NodeRole::normal && spec.explicit_section == 0) return normal_key;
  return normal_key +
         mix_hash(mix_hash(spec.explicit_section) + static_cast<std::uint64_t>(spec.role));
}

NVPROF_INLINE TreeNode* ThreadTree::find(const TreeNode& parent,
                                         const NodeSpec& spec) const noexcept {
  return static_cast<TreeNode*>(probe_table(*this, get_node_key(parent, spec)));
}

}  // namespace nvprof::detail
