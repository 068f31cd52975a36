#pragma once

#include "base/clock.hpp"
#include "base/mutex.hpp"
#include "model/counter_registry.hpp"
#include "model/frame_state.hpp"
#include "model/gpu_queue_registry.hpp"
#include "model/problem_counters.hpp"
#include "model/sample_batch.hpp"

namespace nvprof::detail {

/// Holds the data that the producers and the consumers of one profiler's samples share. Producers
/// (threads, GPU devices, work queues) add sections and append samples to `batch`; the statistics
/// consume the batch. The model calls neither side.
///
/// Locks are taken in this order: `FrameState::mutex`, the process's list of profilers, the
/// statistics, a GPU device or the counter selection, `Model::mutex`, the trace buffer.
class Model {
 public:
  /// Destroys the object that contains a model, once its last reference is released.
  using Deleter = void (*)(Model& model) noexcept;

  /// Constructs a model with one reference. `config` must be valid. `deleter` may be null if no
  /// reference is ever released.
  Model(const Config& config, const Allocator& allocator, Deleter deleter) noexcept;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// Returns the base memory cap that `config` asks for, or that its window and section limit need.
  static std::size_t get_memory_cap_bytes(const Config& config) noexcept;

  /// Keeps the profiler's state alive. Threads, GPU devices and work queues each hold a reference,
  /// because they may outlive the `Profiler`.
  void add_reference() noexcept { reference_count_.fetch_add(1, std::memory_order_relaxed); }
  void release_reference() noexcept {
    if (reference_count_.fetch_sub(1, std::memory_order_acq_rel) == 1) deleter_(*this);
  }

  /// Counts `Problem::gpu_unavailable` and stores `error` as its latest cause. Takes `mutex`.
  void report_gpu_error(const Error& error) noexcept;

  /// Returns the diagnostics since the profiler was created. Takes `mutex`.
  Diagnostics get_lifetime_diagnostics() noexcept;

  /// Returns the diagnostics since `clear_diagnostics`. The statistics' lock guards both functions.
  Diagnostics get_diagnostics() noexcept;
  void clear_diagnostics() noexcept;

  const std::uint32_t profiler_id;  ///< Unique in the process, and never zero.
  const Clock clock;
  Memory memory;
  ProblemCounters problems;
  FrameState frame;
  std::atomic<bool> enabled{true};  ///< The value of `Profiler::set_enabled`.
  std::atomic<bool> closed{false};  ///< Whether the `Profiler` has been destroyed.

  Mutex mutex;  ///< Guards the members below, and the collector's fields of each thread tree.
  SectionTable sections;
  SampleBatch batch;  ///< The samples that the statistics have not consumed yet.
  GpuQueueRegistry gpu_queues{memory, mutex};
  CounterRegistry counters{memory, mutex};
  std::uint64_t retired_calls = 0;  ///< The total calls of the sections that were removed as idle.

 private:
  const Deleter deleter_;
  std::atomic<std::uint32_t> reference_count_{1};
  ProblemCounts cleared_counts_{};
  Error gpu_error_;
};

}  // namespace nvprof::detail
