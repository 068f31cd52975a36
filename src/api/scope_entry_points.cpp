// The slow-path entry points that nvprof/detail/record.hpp calls.
#include "api/profiler_state.hpp"
#include "cpu/call_tracing.hpp"
#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"

namespace nvprof::detail {
namespace {

/// Starts timing the call of `node`. It reads the clock last, to exclude the setup from the call.
NVPROF_INLINE ScopeHandle start_call(ThreadTree& tree, TreeNode& node, bool needs_slow_path) {
  // Counters cost too much for a sampled scope, and are meaningless for the overflow row.
  const bool counted =
      NVPROF_UNLIKELY(is_counted(tree)) && !node.call.sampled && node.role != NodeRole::overflow;
  if (counted) NodeCounters::begin(tree, node);
  const ScopeHandle scope_handle = make_scope_handle(tree, node, needs_slow_path || counted);
  node.start = tree.model.clock.now();
  return scope_handle;
}

void begin_once_run(ThreadTree& tree, TreeNode& node) {
  const SectionHandle handle = link_section(tree, node);
  if (handle == 0) return;
  Section& section = tree.model.sections[get_section_index(handle)];
  if (section.once_root == get_section_index(handle))
    section.run.fetch_add(1, std::memory_order_relaxed);
}

/// Returns the number of calls to leave untimed, uniformly distributed with a mean of `period - 1`.
/// A fixed gap could alias with the host's loop.
std::uint32_t choose_untimed_gap(ThreadTree& tree, std::uint32_t period) {
  const std::uint64_t choices = 2 * std::uint64_t{std::clamp(period, 1U, 1U << 30U)} - 1;
  return static_cast<std::uint32_t>(((mix_hash(++tree.random_state) >> 32U) * choices) >> 32U);
}

/// Pushes and returns the normal node for `name_hash`, if it exists and `mode` requires at most
/// tracing. Returns null otherwise.
NVPROF_INLINE TreeNode* push_existing_node(Cursor& cursor, std::uint32_t mode,
                                           std::uint64_t name_hash) {
  Node* node = (mode & ~mode_traced) == mode_inline
                   ? probe_table(cursor, cursor.current->seed + name_hash)
                   : nullptr;
  if (node == nullptr) return nullptr;
  push_node(cursor, *node);
  prefetch_upcoming(cursor, *node);
  return static_cast<TreeNode*>(node);
}

/// Pushes a call of `name` in the thread's current tree. The node is null if it is not to be timed.
NVPROF_INLINE OpenCall push_normal_call(const Name& name) {
  Cursor& cursor = get_thread_cursor();
  if (TreeNode* node = push_existing_node(cursor, cursor.mode.load_relaxed(), name.hash))
    return {&static_cast<ThreadTree&>(cursor), node};
  ThreadTree* tree = get_recording_tree(Problem::section_overflow);
  return {tree, tree != nullptr ? push_call(*tree, {name}) : nullptr};
}

/// Pushes a call of `name` in the profiler and under the section that `parent` identifies.
OpenCall push_call_under(const Name& name, NodeRole role, SectionRef parent) {
  std::optional<std::uint32_t> previous_attachment;
  ThreadTree* tree = get_active_tree();
  if (tree != nullptr && parent.profiler_id != 0 && parent.profiler_id != tree->profiler_id) {
    previous_attachment = get_thread_state().attached_id;
    attach(parent.profiler_id);
  }
  tree = get_recording_tree(Problem::section_overflow);
  TreeNode* node =
      tree != nullptr
          ? push_call(*tree, {.name = name,
                              .role = role,
                              .explicit_section =
                                  parent.profiler_id == tree->profiler_id ? parent.handle : 0})
          : nullptr;
  if (node != nullptr) {
    node->call.previous_attachment = previous_attachment;
  } else if (previous_attachment) {
    reattach(*previous_attachment);
  }
  return {tree, node};
}

bool is_single_shot(const ThreadTree& tree, const TreeNode& node) {
  const SectionTable& sections = tree.model.sections;
  return node.role == NodeRole::once ||
         (node.role == NodeRole::resumed && sections.is_alive(node.explicit_section) &&
          sections[get_section_index(node.explicit_section)].kind == SectionKind::once);
}

/// Closes the call of `node`. A single-shot call is published at once, as no frame may follow it.
NVPROF_INLINE void end_call(ThreadTree& tree, TreeNode& node, std::uint64_t now) {
  close_call(tree, node, now);
  if (NVPROF_LIKELY(!is_single_shot(tree, node))) return;
  collect_once_sections(tree.registry);
  static_cast<ProfilerState&>(tree.model).publish_batch();
}

NVPROF_INLINE void end_traced_call(ThreadTree& tree) {
  const std::uint64_t now = read_cycle_counter();
  TreeNode& top = tree.get_top_node();
  if (NVPROF_LIKELY(is_traced(tree) && now - top.start <= longest_tagged_ticks))
    trace_call(tree, top, top.start, now, TraceKind::call);
  close_timed_call(tree, top, now);
}

NVPROF_INLINE void end_timed_sample(ThreadTree& tree) {
  const std::uint64_t now = read_cycle_counter();
  TreeNode& top = tree.get_top_node();
  if (NVPROF_UNLIKELY(now - top.start > longest_tagged_ticks)) return end_call(tree, top, now);
  top.call.sampled = false;
  estimate_untimed_calls(tree, top, now - top.start);
  close_timed_call(tree, top, now);
}

}  // namespace

void close_in_library(Cursor& cursor, std::uint64_t now) noexcept {
  auto& tree = static_cast<ThreadTree&>(cursor);
  if (tree.has_open_calls()) end_call(tree, tree.get_top_node(), now);
}

ScopeHandle begin_in_library(const char* text, std::size_t size, std::uint64_t hash) noexcept {
  // Most calls get here because of a hash collision in the table, or because they are traced.
  Cursor& cursor = get_thread_cursor();
  const std::uint32_t mode = cursor.mode.load_relaxed();
  if (TreeNode* node = push_existing_node(cursor, mode, hash)) {
    node->start = read_cycle_counter();
    return get_scope_handle(node) | (mode == mode_traced ? traced_handle_bit : 0);
  }
  const auto [tree, node] = push_normal_call({text, size, hash});
  return node != nullptr ? start_call(*tree, *node, false) : 0;
}

ScopeHandle begin_special_scope(const Name& name, ScopeKind kind, SectionRef parent) noexcept {
  const bool waits = kind == ScopeKind::wait;
  const auto [tree, node] =
      waits && parent.profiler_id == 0
          ? push_normal_call(name)
          : push_call_under(name, kind == ScopeKind::once ? NodeRole::once : NodeRole::normal,
                            parent);
  if (node == nullptr) return 0;
  if (node->role == NodeRole::once) begin_once_run(*tree, *node);
  if (waits && node->role != NodeRole::overflow) add_trait(*tree, *node, trait_wait);
  const ScopeHandle scope_handle =
      start_call(*tree, *node, waits || node->call.previous_attachment);
  if (waits) begin_wait(*tree, *node, node->start);
  return scope_handle;
}

ScopeHandle begin_sampled_in_library(const Name& name, std::uint32_t period) noexcept {
  const auto [tree, node] = push_normal_call(name);
  if (node == nullptr) return 0;
  if (node->role == NodeRole::normal && period > 1 && !node->is_suspendable) {
    if (node->untimed_calls_left != 0) {
      --node->untimed_calls_left;
      node->start = untimed_start;
      return make_scope_handle(*tree, *node, false) | untimed_handle_bit;
    }
    node->untimed_calls_left = choose_untimed_gap(*tree, period);
    node->call.sampled = true;
    add_trait(*tree, *node, trait_estimated);
    if (tree->mode.load_relaxed() == mode_inline) {
      node->start = read_cycle_counter();
      return get_scope_handle(node) | sample_handle_bit;
    }
  }
  return start_call(*tree, *node, true);
}

void end_in_library(ScopeHandle scope_handle) noexcept {
  Cursor& cursor = get_thread_cursor();
  // The flags are zero unless `scope_handle` is the innermost call. A root, which is its own
  // parent, is not a call.
  const ScopeHandle flags = (scope_handle & ~handle_bits) == get_scope_handle(cursor.current) &&
                                    cursor.current->parent != cursor.current
                                ? scope_handle & handle_bits
                                : 0;
  if (NVPROF_LIKELY(flags == traced_handle_bit))
    return end_traced_call(static_cast<ThreadTree&>(cursor));
  if (flags == sample_handle_bit && cursor.mode.load_relaxed() == mode_inline) {
    return end_timed_sample(static_cast<ThreadTree&>(cursor));
  }
  const bool on_top = flags == library_handle_bit &&
                      static_cast<TreeNode*>(cursor.current)->call.resumed_handle == 0;
  const auto [tree, node] =
      on_top ? OpenCall{static_cast<ThreadTree*>(&cursor), static_cast<TreeNode*>(cursor.current)}
             : locate_call(scope_handle);
  if (node == nullptr) return;
  end_call(*tree, *node, node->start == untimed_start ? 0 : tree->model.clock.now());
  release_tree_if_unneeded(*tree);
}

ScopeHandle next_in_library(ScopeHandle scope_handle, const Name& name) noexcept {
  const auto [old_tree, old_node] = scope_handle != 0 ? locate_call(scope_handle) : OpenCall{};
  if (old_node == nullptr) return begin_in_library(name.text, name.size, name.hash);
  const std::uint32_t profiler_id = old_tree->profiler_id;
  const std::uint64_t now = old_tree->model.clock.now();
  end_call(*old_tree, *old_node, now);

  const auto [tree, node] = push_normal_call(name);
  if (node == nullptr) return 0;
  if (tree->profiler_id != profiler_id || is_counted(*tree)) return start_call(*tree, *node, false);
  node->start = now;
  return make_scope_handle(*tree, *node, false);
}

}  // namespace nvprof::detail
