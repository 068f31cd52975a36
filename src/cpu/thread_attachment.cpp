#include "cpu/thread_attachment.hpp"

#include "base/singleton.hpp"
#include "cpu/call_tracing.hpp"
#include "cpu/calls.hpp"
#include "cpu/markers.hpp"
#include "nvprof/detail/utf8.hpp"

namespace nvprof::detail {
namespace {

/// Limits the orphaned calls that wait for one thread to check them. Further ones are ignored.
constexpr std::size_t max_orphans = 1024;

/// The id of `ProfilerList::oldest`, or zero. It can be read without the list's lock.
std::atomic<std::uint32_t> oldest_id{0};

/// Lists the process's live profilers, oldest first. Its functions require `mutex`.
struct ProfilerList {
  void publish_change() const {
    oldest_id.store(oldest != nullptr ? oldest->model.profiler_id : 0);
    no_tree.mode.store(oldest != nullptr ? mode_stale : mode_off);
  }

  /// Returns the calling thread's profiler, and clears an attachment to a destroyed one.
  ThreadRegistry* find_attached() const {
    NVPROF_ASSERT(mutex.is_locked_by_caller());
    std::uint32_t& id = get_thread_state().attached_id;
    for (auto* registry = oldest; registry != nullptr; registry = registry->next_registry) {
      if (registry->model.profiler_id == id) return registry;
    }
    id = 0;
    return oldest;
  }

  /// Calls `visit(tree)` for each tree, in any profiler, whose thread is alive.
  template <class Visit>
  void for_each_owned_tree(Visit visit) const {
    NVPROF_ASSERT(mutex.is_locked_by_caller());
    for (auto* registry = oldest; registry != nullptr; registry = registry->next_registry) {
      const Lock lock(registry->model.mutex);
      registry->for_each_tree([&](ThreadTree& tree) {
        if (tree.owner_thread != nullptr) visit(tree);
      });
    }
  }

  Mutex mutex;
  ThreadRegistry* oldest = nullptr;
};

bool is_unowned(const ThreadTree& tree) { return tree.owner_thread == nullptr; }

void on_thread_exit();

/// Removes the tree at `link` from the calling thread's list. The registry collects its remaining
/// calls and may give it to a new thread.
void release_tree(ThreadTree*& link) {
  ThreadTree& tree = *link;
  Model& model = tree.model;
  while (tree.has_open_calls()) abandon_top_call(tree, Problem::unended_scope);
  // During a capture the next owner continues the chunk.
  if (!is_traced(tree)) tree.trace.seal_chunk(tree.trace_writer);
  link = tree.next_of_thread;
  save_trees_for_exit(on_thread_exit);
  if (abi2_cursor() == &tree) set_cursor(no_tree);
  if (get_thread_state().trees == nullptr) release_ranges(get_thread_state());
  {
    const Lock lock(model.mutex);
    tree.owner_thread = nullptr;
    if (model.closed.load()) tree.registry.destroy_trees_if(is_unowned);
  }
  model.release_reference();
}

void on_thread_exit() {
  ThreadState& thread = get_thread_state();
  thread.exited = true;
  while (thread.trees != nullptr) release_tree(thread.trees);
}

/// Adds a tree of `registry` to the calling thread's list. Returns null without memory.
ThreadTree* add_own_tree(ThreadRegistry& registry) {
  ThreadState& thread = get_thread_state();
  const Lock lock(registry.model.mutex);
  ThreadTree* tree = registry.acquire_tree(thread.name, get_thread_id());
  if (tree == nullptr) return nullptr;
  registry.model.add_reference();
  restore_saved_trees();
  tree->next_of_thread = std::exchange(thread.trees, tree);
  save_trees_for_exit(on_thread_exit);
  // No exit handler may follow, so each scope's end must check whether to release the tree.
  if (thread.exited) tree->mode.set_bits(mode_library_only);
  return tree;
}

ThreadTree* join_profiler() {
  auto& profilers = get_singleton<ProfilerList>();
  const Lock lock(profilers.mutex);
  ThreadRegistry* registry = profilers.find_attached();
  if (registry == nullptr) return nullptr;
  ThreadTree* tree = find_own_tree(registry->model.profiler_id);
  return tree != nullptr ? tree : add_own_tree(*registry);
}

ThreadTree* find_attached_tree() {
  const std::uint32_t attached_id = get_thread_state().attached_id;
  return find_own_tree(attached_id != 0 ? attached_id : oldest_id.load());
}

/// Points the calling thread's cursor at its tree in the attached profiler, creating the tree.
ThreadTree* select_attached_tree() {
  ThreadTree* tree = find_attached_tree();
  if (tree == nullptr && oldest_id.load() != 0) tree = join_profiler();
  set_cursor(tree != nullptr ? *tree : no_tree);
  return tree;
}

/// Handles `mode_stale`: marks the reported orphans and releases the trees of destroyed profilers.
ThreadTree* refresh_trees() {
  for (ThreadTree* tree = get_thread_state().trees; tree != nullptr; tree = tree->next_of_thread) {
    const Lock lock(tree->model.mutex);
    tree->mode.clear_bits(mode_stale);
    for (const ScopeHandle scope_handle : tree->orphans) mark_orphaned(*tree, scope_handle);
    tree->orphans.clear();
  }
  release_unneeded_trees();
  return select_attached_tree();
}

}  // namespace

ThreadTree* get_active_tree() noexcept {
  Cursor* cursor = abi2_cursor();
  const std::uint32_t mode = cursor->mode.load_relaxed();
  if (cursor->profiler_id == 0 && mode == mode_off) return nullptr;
  return cursor == &no_tree || (mode & mode_stale) != 0 ? refresh_trees()
                                                        : static_cast<ThreadTree*>(cursor);
}

ThreadTree* attach(std::uint32_t profiler_id) noexcept {
  get_thread_state().attached_id = profiler_id;
  ThreadTree* tree = select_attached_tree();
  return tree != nullptr && (tree->mode.load_relaxed() & mode_stale) != 0 ? refresh_trees() : tree;
}

void reattach(std::uint32_t profiler_id) noexcept {
  get_thread_state().attached_id = profiler_id;
  ThreadTree* tree = find_attached_tree();
  set_cursor(tree != nullptr ? *tree : no_tree);
}

ThreadTree* find_own_tree(std::uint32_t profiler_id) noexcept {
  ThreadTree* tree = get_thread_state().trees;
  while (tree != nullptr && tree->profiler_id != profiler_id) tree = tree->next_of_thread;
  return tree != nullptr && !tree->model.closed.load() ? tree : nullptr;
}

void release_unneeded_trees() noexcept {
  ThreadState& thread = get_thread_state();
  for (ThreadTree** link = &thread.trees; *link != nullptr;) {
    const ThreadTree& tree = **link;
    if (!tree.has_open_calls() && (thread.exited || tree.model.closed.load())) {
      release_tree(*link);
    } else {
      link = &(*link)->next_of_thread;
    }
  }
}

void rename_thread(const Name& name) noexcept {
  ThreadState& thread = get_thread_state();
  ThreadName new_name{};
  const std::string_view text = truncate_utf8({name.text, name.size}, sizeof(new_name.text) - 1);
  if (text == thread.name.get_view()) return;
  new_name.size = static_cast<std::uint8_t>(text.copy(new_name.text, text.size()));
  thread.name = new_name;
  if (const MarkerTool* tool = get_marker_tool()) tool->name_thread(new_name.text);

  for (ThreadTree** link = &thread.trees; *link != nullptr;) {
    ThreadTree& tree = **link;
    if (!tree.has_open_calls() && !tree.is_frame_tree()) {
      release_tree(*link);  // The calls that it has recorded keep the old name.
      continue;
    }
    const Lock lock(tree.model.mutex);
    tree.name = new_name;
    tree.trace.seal_chunk(tree.trace_writer);  // A chunk carries one thread name.
    invalidate_links(tree);
    link = &tree.next_of_thread;
  }
}

void count_if_tree_missing(Problem problem) noexcept {
  if (abi2_cursor() != &no_tree || oldest_id.load() == 0) return;
  auto& profilers = get_singleton<ProfilerList>();
  const Lock lock(profilers.mutex);
  ThreadRegistry* registry = profilers.find_attached();
  if (registry != nullptr && registry->model.enabled.load()) registry->model.problems.add(problem);
}

void report_orphan(ScopeHandle scope_handle) noexcept {
  auto& profilers = get_singleton<ProfilerList>();
  const void* caller = get_thread_id();
  const Lock lock(profilers.mutex);
  profilers.for_each_owned_tree([&](ThreadTree& tree) {
    if (tree.owner_thread == caller || tree.orphans.size() >= max_orphans) return;
    tree.orphans.push_or_drop(scope_handle);
    tree.mode.set_bits(mode_stale);
  });
}

void register_profiler(ThreadRegistry& registry) noexcept {
  auto& profilers = get_singleton<ProfilerList>();
  const Lock lock(profilers.mutex);
  registry.frame_tree.store(add_own_tree(registry));
  ThreadRegistry** link = &profilers.oldest;
  while (*link != nullptr) link = &(*link)->next_registry;
  *link = &registry;
  profilers.publish_change();
}

void unregister_profiler(ThreadRegistry& registry) noexcept {
  {
    auto& profilers = get_singleton<ProfilerList>();
    const Lock lock(profilers.mutex);
    registry.model.closed.store(true);
    profilers.for_each_owned_tree([](ThreadTree& tree) { tree.mode.set_bits(mode_stale); });
    ThreadRegistry** link = &profilers.oldest;
    while (*link != &registry) link = &(*link)->next_registry;
    *link = registry.next_registry;
    profilers.publish_change();
  }
  {
    const Lock lock(registry.model.mutex);
    registry.destroy_trees_if(is_unowned);
  }
  release_unneeded_trees();
}

}  // namespace nvprof::detail
