#include "cpu/thread_tree.hpp"

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

Node blank_node;

namespace {

Node* const blank_table[1] = {&blank_node};

/// With eight entries per node, about 94% of nodes are in their first entry, the only one that the
/// inline path checks.
constexpr std::size_t entries_per_node = 8;

/// Sets how many scopes ahead a node is prefetched. Eight empty scopes take about as long as
/// fetching a cache line from another core.
constexpr std::size_t prefetch_distance = 8;

void set_prefetch_hint(Node& earlier, const Node& upcoming) {
  earlier.upcoming = &upcoming;
  earlier.upcoming_key = static_cast<std::uint32_t>(upcoming.key);
}

}  // namespace

ThreadTree::ThreadTree(ThreadRegistry& owner, const ThreadName& thread_name,
                       std::uint32_t tree_number) noexcept
    : registry(owner),
      model(owner.model),
      trace(owner.trace),
      number(tree_number),
      name(thread_name),
      active_nodes(model.memory),
      orphans(model.memory),
      next_sweep_frame(model.frame.get_index() + idle_frames),
      nodes_(model.memory),
      table_(model.memory) {
  profiler_id = model.profiler_id;
  current = &root_;
  table = blank_table;
  // A task that was suspended while its profiler was destroyed holds handles of freed nodes, and
  // this root may reuse such an address. With itself as parent, ending that call is harmless.
  root_.parent = &root_;
  root_.seed = mix_hash(1);
  overflow_.seed = mix_hash(2);
  overflow_.role = NodeRole::overflow;
  overflow_.totals.slow_path_flags.store(flag_inactive);
}

ThreadTree::~ThreadTree() {
  trace.seal_chunk(trace_writer);
  for (TreeNode* node : nodes_) destroy(node);
}

bool ThreadTree::try_count_unchecked_node() noexcept {
  constexpr std::uint32_t max_unchecked = 1024;
  const std::uint64_t frame = model.frame.get_index();
  if (std::exchange(growth_frame_, frame) != frame) unchecked_nodes_ = 0;
  if (unchecked_nodes_ == max_unchecked || model.sections.is_full()) return false;
  ++unchecked_nodes_;
  return true;
}

TreeNode* ThreadTree::add(TreeNode& parent, const NodeSpec& spec, bool has_section) noexcept {
  const bool full = holds_value(spec.role)
                        ? value_nodes_ >= max_counters
                        : nodes_.size() - value_nodes_ >= std::size_t{has_section ? 4U : 2U} *
                                                              model.sections.get_max_sections();
  if (full || parent.depth >= max_depth) return nullptr;

  StoredName copy;
  if (!copy.assign(model.memory, spec.name.text, spec.name.size, !has_section)) return nullptr;
  TreeNode* node = reserve_node() ? model.memory.create<TreeNode>() : nullptr;
  if (node == nullptr) {
    copy.release(model.memory);
    return nullptr;
  }
  if (spec.name.size > max_name_bytes) model.problems.add(Problem::long_name);

  node->key = get_node_key(parent, spec);
  node->seed = mix_hash(node->key);
  node->parent = &parent;
  node->totals.slow_path_flags.store(flag_inactive);
  node->name = copy;
  node->name_hash = spec.name.hash;
  node->explicit_section = spec.explicit_section;
  node->depth = parent.depth + 1;
  node->role = spec.role;
  node->repeats = static_cast<std::uint8_t>(parent.repeats + (spec.repeats ? 1 : 0));
  if (node->repeats > 1) ++recursion_nodes_;
  node->last_frame = model.frame.get_index();
  ++parent.children;
  if (holds_value(spec.role)) ++value_nodes_;
  if (nodes_.size() < prefetch_distance) {
    set_prefetch_hint(*node, *node);
  } else {
    set_prefetch_hint(*nodes_[nodes_.size() - prefetch_distance], *node);
    set_prefetch_hint(*node,
                      *nodes_[nodes_.size() % prefetch_distance]);  // The next frame's first nodes.
  }
  nodes_.push_reserved(node);
  node_count_.store(nodes_.size(), std::memory_order_relaxed);
  insert(*node);
  return node;
}

bool ThreadTree::reserve_node() noexcept {
  if (!nodes_.reserve_additional(1)) return false;
  if (nodes_.size() * entries_per_node < table_.size()) return true;
  Vector<Node*> larger(model.memory);
  if (!larger.resize(std::max<std::size_t>(256, 2 * table_.size()))) return false;
  table_.swap(larger);
  rebuild_table();
  return true;
}

void ThreadTree::rebuild_table() noexcept {
  std::ranges::fill(table_, &blank_node);
  table = table_.begin();
  mask = table_.size() - 1;
  for (TreeNode* node : nodes_) insert(*node);
}

void ThreadTree::insert(TreeNode& node) noexcept {
  NVPROF_ASSERT(nodes_.size() < table_.size());
  std::uint64_t index = node.key;
  while (table_[index & mask] != &blank_node) ++index;
  table_[index & mask] = &node;
}

void ThreadTree::destroy(TreeNode* node) noexcept {
  if (holds_value(node->role)) --value_nodes_;
  if (node->repeats > 1) --recursion_nodes_;
  node->name.release(model.memory);
  model.memory.destroy(node->counts.load(std::memory_order_relaxed));
  model.memory.destroy(node);
}

bool ThreadTree::is_expired(const TreeNode& node, std::uint64_t frame) const noexcept {
  // A node without children is open if it is the innermost call or the open overflow node's parent.
  const bool open = &node == current || (current == &overflow_ && &node == overflow_.parent);
  return !open && node.children == 0 && node.active_index == not_active &&
         (node.totals.slow_path_flags.load_relaxed() & flag_inactive) != 0 &&
         node.totals.sequence.load_relaxed() == node.last_collected.sequence &&
         frame - node.last_frame >= idle_frames;
}

void ThreadTree::free_idle_nodes() noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  const std::uint64_t frame = model.frame.get_index();
  std::uint64_t oldest = frame;
  for (std::size_t index = nodes_.size(); index-- > 0;) {
    TreeNode*& node = nodes_[index];
    if (is_expired(*node, frame)) {
      --node->get_parent()->children;
      destroy(node);
      node = nullptr;
    } else if (node->active_index == not_active && node->children == 0) {
      oldest = std::min(oldest, node->last_frame);
    }
  }
  next_sweep_frame = std::max(oldest + idle_frames, frame + idle_frames / 8);
  const std::size_t before = nodes_.size();
  nodes_.set_end(std::remove(nodes_.begin(), nodes_.end(), nullptr));
  node_count_.store(nodes_.size(), std::memory_order_relaxed);
  if (nodes_.size() != before) rebuild_table();
}

void ThreadTree::activate_node(TreeNode& node) noexcept {
  node.totals.slow_path_flags.clear_bits(flag_inactive);
  // The release publishes the node's fixed fields, and its ancestors', to the collector.
  node.next_activated = activated_.load(std::memory_order_relaxed);
  while (!activated_.compare_exchange_weak(node.next_activated, &node, std::memory_order_release,
                                           std::memory_order_relaxed)) {
  }
}

TreeNode* ThreadTree::pop_activated_nodes() noexcept {
  TreeNode* newest = activated_.exchange(nullptr, std::memory_order_acquire);
  TreeNode* oldest = nullptr;
  while (newest != nullptr) {
    TreeNode* next = newest->next_activated;
    newest->next_activated = oldest;
    oldest = newest;
    newest = next;
  }
  return oldest;
}

}  // namespace nvprof::detail
