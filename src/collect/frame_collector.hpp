#pragma once

#include "cpu/thread_registry.hpp"
#include "gpu/gpu_registry.hpp"
#include "statistics/statistics.hpp"
#include "work_queue/queue_counters.hpp"

namespace nvprof::detail {

/// Measures frames and, at the end of each, collects the samples of all producers: threads, GPU
/// result sources and work queues. Each function requires `FrameState::mutex`.
class FrameCollector {
 public:
  FrameCollector(ThreadRegistry& threads, GpuRegistry& gpu, WorkQueueRegistry& work_queues,
                 std::uint32_t warmup_frames) noexcept
      : model_(threads.model),
        threads_(threads),
        gpu_(gpu),
        work_queues_(work_queues),
        warmup_end_frame_(warmup_frames) {}

  /// Opens a frame and makes the caller the frame thread. The frame begins at the tick `now` if one
  /// is given, and otherwise when this function returns.
  void begin_frame(std::optional<std::uint64_t> now) noexcept;

  /// Closes the frame at the tick `now` and appends it, with the samples that are ready, to
  /// `Model::batch`. A caller that holds the statistics' lock passes `statistics`; most calls are
  /// then added to them directly, unless an earlier frame is still waiting in the batch.
  void end_frame(std::uint64_t now, Statistics* statistics) noexcept;

  /// Applies `Profiler::set_enabled`. A frame counts if recording is on for any part of it.
  void on_enabled_changed(bool enabled) noexcept;

  /// Applies `Profiler::reset`: discards the calls that have ended, and the open frame if there is
  /// one. Returns the number of frames, from the current one, that the statistics must skip.
  std::uint32_t reset(std::uint32_t warmup_frames) noexcept;

  /// Appends the GPU results that are ready to `Model::batch`.
  void poll_gpu() noexcept;

 private:
  FrameSample measure_frame(std::uint64_t now) noexcept;
  void collect_frame(FrameSample sample, Statistics* statistics) noexcept;
  void collect_tree(ThreadTree& tree, bool counted, Statistics* statistics) noexcept;
  /// Excludes the time until the next `begin_frame` from that frame's interval.
  void forget_previous_frame() noexcept;
  /// Attaches the frame thread to the profiler whose frame was open around this one, if any.
  void restore_outer_frame() noexcept;

  Model& model_;
  ThreadRegistry& threads_;
  GpuRegistry& gpu_;
  WorkQueueRegistry& work_queues_;
  std::uint64_t warmup_end_frame_;  ///< Calls in earlier frames must not affect the statistics.
  bool counted_ = false;
  std::uint64_t begin_ticks_ = 0;
  std::optional<std::uint64_t> previous_end_ticks_;
  bool previous_has_no_gap_ = false;       ///< See `FrameSample::previous_gap_ticks`.
  const void* registered_name_ = nullptr;  ///< The marker tool's handle for "Frame".
  const void* frame_thread_ = nullptr;
  std::uint32_t outer_profiler_id_ = 0;
};

/// Appends the single-shot calls that have ended, on any thread, to `Model::batch`. It takes
/// `Model::mutex`, and does not need `FrameState::mutex`.
void collect_once_sections(ThreadRegistry& threads) noexcept;

}  // namespace nvprof::detail
