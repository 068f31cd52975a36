#include "nvprof/task.hpp"

#include "cpu/call_tracing.hpp"
#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"
#include "cpu/tree_collector.hpp"

namespace nvprof::detail {
namespace {

/// Pops the innermost call and returns the state that `resume_call` needs.
SuspendedCall suspend_top_call(ThreadTree& tree, std::uint64_t now, bool outermost) {
  TreeNode& node = tree.get_top_node();
  const bool untimed = node.start == untimed_start;
  const std::uint64_t active = untimed ? node.child_ticks : now - node.start;
  const SuspendedCall call{
      .section = {.handle = get_node_section(tree, node), .profiler_id = tree.profiler_id},
      .name_hash = node.name_hash,
      .scope_handle =
          node.call.resumed_handle != 0 ? node.call.resumed_handle : get_scope_handle(&node),
      .active_ticks = active,
      .child_ticks = node.child_ticks,
      .suspended_ticks = node.call.suspended_ticks - now,
      .estimated_self = node.estimated_self,
      .folded_calls = node.call.folded_calls,
      .untimed = untimed,
      .waiting = node.call.waiting};
  // A suspended call ends in another node and yields no estimate, so time every call from now on.
  node.is_suspendable = true;
  node.untimed_calls_left = 0;
  if (is_traced(tree) && !untimed && !is_negative_duration(active)) {
    trace_call(tree, node, node.call.resumed_handle != 0 ? node.call.resumed_at : node.start, now,
               TraceKind::part);
  }
  // The task's active time is child time of the scheduler's scope. The task's own scopes get their
  // child time when their children end.
  pop_call(tree, now, outermost && !is_negative_duration(active) ? active : 0);
  return call;
}

/// Pushes `call` on the stack of `tree`, with its start shifted to exclude the suspension.
void resume_call(ThreadTree& tree, const SuspendedCall& call, std::uint64_t now, bool outermost) {
  // The hash finds the original name that the marker tool has registered. The text is never shown.
  Name name = NVPROF_LITERAL("(resumed)");
  name.hash = call.name_hash;
  TreeNode* node = push_call(
      tree, {.name = name, .role = NodeRole::resumed, .explicit_section = call.section.handle});
  if (node == nullptr) return;
  node->start = call.untimed ? untimed_start : now - call.active_ticks;
  node->child_ticks = call.child_ticks;
  node->estimated_self = call.estimated_self;
  node->call.resumed_handle = call.scope_handle;
  node->call.resumed_at = now;
  node->call.suspended_ticks = call.suspended_ticks + now;
  node->call.folded_calls = call.folded_calls;
  if (node->role == NodeRole::resumed && (call.untimed || call.waiting))
    add_trait(tree, *node, call.waiting ? trait_wait : trait_estimated);
  if (call.waiting) begin_wait(tree, *node, now);
  // The call's end adds its whole duration to the parent's child time, so subtract the part that
  // ran before this resumption.
  if (outermost) node->parent->child_ticks -= call.active_ticks;
}

}  // namespace
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

struct TaskScopesAccess {
  static detail::SuspendedCall* get_calls(TaskScopes& task) noexcept {
    return task.heap_calls_ != nullptr ? task.heap_calls_ : task.inline_calls_;
  }

  static void release(TaskScopes& task) noexcept {
    if (task.heap_calls_ == nullptr) return;
    const std::size_t bytes = task.capacity_ * sizeof(detail::SuspendedCall);
    task.allocator_.release(task.allocator_.user, task.heap_calls_, bytes,
                            detail::Memory::get_alignment(bytes));
  }

  static bool reserve(TaskScopes& task, std::uint32_t count, const Allocator& allocator) noexcept {
    if (count <= task.capacity_) return true;
    const std::size_t bytes = std::size_t{2} * count * sizeof(detail::SuspendedCall);
    void* memory = allocator.allocate(allocator.user, bytes, detail::Memory::get_alignment(bytes));
    if (memory == nullptr) return false;
    release(task);
    task.heap_calls_ = static_cast<detail::SuspendedCall*>(memory);
    task.capacity_ = 2 * count;
    task.allocator_ = allocator;
    return true;
  }

  static void record_scheduler_scope(TaskScopes& task, const detail::ThreadTree* tree) noexcept {
    task.profiler_id_ = tree != nullptr ? tree->profiler_id : 0;
    task.scheduler_scope_ = tree != nullptr ? detail::get_scope_handle(tree->current) : 0;
  }
};

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `inline_calls_` is written before it is
// read.
TaskScopes::TaskScopes() noexcept {
  TaskScopesAccess::record_scheduler_scope(*this, detail::get_active_tree());
}

TaskScopes::~TaskScopes() { TaskScopesAccess::release(*this); }

void TaskScopes::suspend() noexcept {
  if (std::exchange(suspended_, true)) return;
  call_count_ = 0;
  detail::ThreadTree* tree = detail::get_active_tree();
  if (tree == nullptr) return;

  // If the task did not start in this tree, all of the tree's open calls belong to the task.
  const bool same_tree = tree->profiler_id == profiler_id_;
  std::uint32_t count = 0;
  const detail::TreeNode* node = &tree->get_top_node();
  for (; node != &tree->get_root() && detail::get_scope_handle(node) != scheduler_scope_;
       node = node->get_parent())
    ++count;
  if (same_tree && detail::get_scope_handle(node) != scheduler_scope_) return;

  if (!TaskScopesAccess::reserve(*this, count, tree->model.memory.get_allocator())) {
    tree->model.problems.add(Problem::out_of_memory);
    for (; count != 0; --count) detail::abandon_top_call(*tree, Problem::unended_scope);
  }
  const std::uint64_t now = tree->model.clock.now();
  call_count_ = count;
  for (; count != 0; --count) {
    TaskScopesAccess::get_calls(*this)[count - 1] =
        detail::suspend_top_call(*tree, now, count == 1);
  }
}

void TaskScopes::resume() noexcept {
  if (!std::exchange(suspended_, false)) return;
  detail::ThreadTree* tree = detail::get_active_tree();
  if (call_count_ == 0) return TaskScopesAccess::record_scheduler_scope(*this, tree);

  const detail::SuspendedCall* calls = TaskScopesAccess::get_calls(*this);
  const std::uint32_t task_profiler_id = calls[0].section.profiler_id;
  std::optional<std::uint32_t> previous_attachment;
  if (tree != nullptr && tree->profiler_id != task_profiler_id) {
    previous_attachment = detail::get_thread_state().attached_id;
    tree = detail::attach(task_profiler_id);
  }
  if (tree != nullptr && tree->profiler_id != task_profiler_id) {  // That profiler was destroyed.
    detail::reattach(*previous_attachment);
    return TaskScopesAccess::record_scheduler_scope(*this, detail::get_active_tree());
  }
  TaskScopesAccess::record_scheduler_scope(*this, tree);
  if (tree == nullptr) return;

  const std::uint64_t now = tree->model.clock.now();
  for (std::uint32_t index = 0; index < call_count_; ++index) {
    detail::resume_call(*tree, calls[index], now, index == 0);
    if (index == 0 && previous_attachment)
      tree->get_top_node().call.previous_attachment = previous_attachment;
  }
}

NVPROF_END_NAMESPACE
