#pragma once

#include "model/model.hpp"
#include "trace/trace_buffer.hpp"

namespace nvprof::detail {

/// Produces GPU samples that arrive after their frame: a GPU device or a task linker.
class GpuResultSource {
 public:
  /// Appends the results that are available to `Model::batch`, without waiting for the GPU.
  virtual void poll() noexcept = 0;

  /// Appends the results that it still buffers for frames before `frame_end`, because a capture of
  /// those frames is ending.
  virtual void flush(std::uint64_t /*frame_end*/) noexcept {}

 protected:
  GpuResultSource() = default;
  ~GpuResultSource() = default;

 private:
  friend class GpuRegistry;
  GpuResultSource* next_source_ = nullptr;
};

/// Lists the GPU result sources of one profiler. `FrameState::mutex` guards the list.
class GpuRegistry {
 public:
  GpuRegistry(Model& profiler_model, TraceBuffer& trace_buffer) noexcept
      : model(profiler_model), trace(trace_buffer) {}

  /// Registers `source`, which must stay alive until `remove_source`. Both take the mutex.
  void add_source(GpuResultSource& source) noexcept {
    const Lock lock(model.frame.mutex);
    source.next_source_ = std::exchange(first_source_, &source);
  }

  void remove_source(const GpuResultSource& source) noexcept {
    const Lock lock(model.frame.mutex);
    GpuResultSource** link = &first_source_;
    while (*link != nullptr && *link != &source) link = &(*link)->next_source_;
    if (*link == &source) *link = source.next_source_;
  }

  /// Calls `visit(source)` for each source, newest first. Requires the mutex.
  template <class Visit>
  void for_each_source(Visit visit) const noexcept {
    NVPROF_ASSERT(model.frame.mutex.is_locked_by_caller());
    for (auto* source = first_source_; source != nullptr; source = source->next_source_) {
      visit(*source);
    }
  }

  bool has_sources() const noexcept { return first_source_ != nullptr; }

  Model& model;
  TraceBuffer& trace;

 private:
  GpuResultSource* first_source_ = nullptr;
};

}  // namespace nvprof::detail
