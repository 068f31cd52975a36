#pragma once

#include "cpu/counter_sampler.hpp"
#include "model/model.hpp"
#include "trace/trace_buffer.hpp"

namespace nvprof::detail {

class ThreadTree;

/// Owns the thread trees of one profiler, and the settings that apply to all of them.
class ThreadRegistry {
 public:
  ThreadRegistry(Model& profiler_model, TraceBuffer& trace_buffer) noexcept;

  /// Returns a tree for the calling thread, which has none in this profiler, or null without
  /// memory. It reuses the tree of an exited thread with the same `name`, so that memory follows
  /// the number of threads that are alive at once. Requires `Model::mutex`.
  ThreadTree* acquire_tree(const ThreadName& name, const void* thread_id) noexcept;

  /// Destroys each tree for which `should_destroy(tree)` is true. Such a tree must have no owner.
  /// Requires `Model::mutex`.
  template <class Predicate>
  void destroy_trees_if(Predicate should_destroy) noexcept;

  /// Calls `visit(tree)` for each tree. Requires `Model::mutex`.
  template <class Visit>
  void for_each_tree(Visit visit) noexcept;

  /// Sets or clears `bits` in the `Cursor::mode` of each tree. Requires `Model::mutex`.
  void set_mode_bits(std::uint32_t bits, bool value) noexcept;

  /// Switches recording on or off for all threads. Takes `Model::mutex`.
  void set_enabled(bool enabled) noexcept;

  /// Selects whether threads write their calls to the trace buffer. Requires `FrameState::mutex`.
  void set_tracing(bool tracing) noexcept;
  bool is_tracing() const noexcept { return is_tracing_.load(std::memory_order_relaxed); }

  Model& model;
  TraceBuffer& trace;
  const bool has_marker_tool;
  CounterSampler counter_sampler{*this};

  /// The tree of the thread that last called `begin_frame`.
  std::atomic<ThreadTree*> frame_tree{nullptr};
  /// The time that `frame_tree` has spent in wait scopes that ended during the open frame.
  std::atomic<std::uint64_t> frame_wait_ticks{0};
  /// Numbers gauge updates across threads, so that the collector can find the latest.
  std::atomic<std::uint64_t> gauge_update_count{0};
  /// Links the process's list of profilers, whose lock guards it.
  ThreadRegistry* next_registry = nullptr;

 private:
  /// Unlinks and destroys the tree that `link` points to.
  void destroy_tree(ThreadTree*& link) noexcept;

  std::atomic<bool> is_tracing_{false};
  ThreadTree* first_tree_ = nullptr;
  std::uint32_t tree_count_ = 0;
  std::uint32_t last_tree_number_ = 0;
};

}  // namespace nvprof::detail
