#include "cpu/thread_registry.hpp"

#include "cpu/markers.hpp"
#include "cpu/thread_tree.hpp"

namespace nvprof::detail {

ThreadRegistry::ThreadRegistry(Model& profiler_model, TraceBuffer& trace_buffer) noexcept
    : model(profiler_model), trace(trace_buffer), has_marker_tool(get_marker_tool() != nullptr) {}

ThreadTree* ThreadRegistry::acquire_tree(const ThreadName& name, const void* thread_id) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  ThreadTree** link = &first_tree_;
  while (*link != nullptr && ((*link)->owner_thread != nullptr || (*link)->is_frame_tree() ||
                              (*link)->name.get_view() != name.get_view())) {
    link = &(*link)->next_in_registry;
  }
  if (*link == nullptr) {
    *link = model.memory.create<ThreadTree>(*this, name, last_tree_number_ + 1);
    if (*link == nullptr) return nullptr;
    ++last_tree_number_;
    model.memory.set_thread_count(++tree_count_);
  }
  ThreadTree& tree = **link;
  tree.owner_thread = thread_id;
  tree.orphans.clear();
  tree.mode.store((!model.clock.is_cycle_counter() || has_marker_tool ? mode_library_only : 0) |
                  (model.enabled.load() ? 0 : mode_off) | (is_tracing() ? mode_traced : 0) |
                  (counter_sampler.size() != 0 ? mode_counted : 0));
  return &tree;
}

void ThreadRegistry::destroy_tree(ThreadTree*& link) noexcept {
  ThreadTree* tree = std::exchange(link, link->next_in_registry);
  NVPROF_ASSERT(tree->owner_thread == nullptr);
  ThreadTree* expected = tree;
  frame_tree.compare_exchange_strong(expected, nullptr);
  model.memory.destroy(tree);
  model.memory.set_thread_count(--tree_count_);
}

void ThreadRegistry::set_mode_bits(std::uint32_t bits, bool value) noexcept {
  for_each_tree(
      [=](ThreadTree& tree) { value ? tree.mode.set_bits(bits) : tree.mode.clear_bits(bits); });
}

void ThreadRegistry::set_enabled(bool enabled) noexcept {
  const Lock lock(model.mutex);
  model.enabled.store(enabled);
  set_mode_bits(mode_off, !enabled);
}

void ThreadRegistry::set_tracing(bool tracing) noexcept {
  NVPROF_ASSERT(model.frame.mutex.is_locked_by_caller());
  const Lock lock(model.mutex);
  if (is_tracing_.exchange(tracing) == tracing) return;
  if (model.frame.is_open()) trace.mark_partial(model.frame.get_index());
  set_mode_bits(mode_traced, tracing);
  // Only its owner may seal a thread's chunk, which it does at its next scope.
  if (!tracing) set_mode_bits(mode_cleanup, true);
}

}  // namespace nvprof::detail
