#pragma once

#include "capture/file_job.hpp"
#include "cpu/thread_registry.hpp"
#include "gpu/gpu_registry.hpp"

namespace nvprof::detail {

/// Controls a profiler's capture and its flight recorder, which share the `TraceBuffer`. A frame
/// never waits for a file: no function holds `FrameState::mutex` while it opens, writes or joins.
class Captures {
 public:
  /// Constructs an idle controller for the events of `threads` and the results of `gpu`.
  Captures(ThreadRegistry& threads, const GpuRegistry& gpu) noexcept
      : model_(threads.model),
        trace_(threads.trace),
        threads_(threads),
        gpu_(gpu),
        hitch_path_(model_.memory) {}

  /// Validates `options`, creates the file `path` and starts a capture.
  Error start_capture(const char* path, const CaptureOptions& options) noexcept;
  /// Stops the capture and waits until its file is closed. Returns the write error, if any.
  Error stop_capture() noexcept;
  /// Pauses or resumes the capture. During its delay, `paused` selects the state that follows.
  void set_paused(bool paused) noexcept;

  /// Validates `options` and starts retaining recent events in memory.
  Error start_flight_recorder(const FlightRecorderOptions& options) noexcept;
  /// Creates the file `path` and starts saving the retained events in the background.
  Error save_flight_recording(const char* path) noexcept;
  /// Saves a pending hitch, waits for all saves and stops the recorder. Returns the last save
  /// error.
  Error stop_flight_recorder() noexcept;

  /// Returns the state of the current or last capture, and of the flight recorder.
  CaptureStatus get_status() noexcept;

  /// Advances both sessions after a frame that ended at `now`. `last_hitch_frame` is the frame of
  /// the latest hitch, if known. Requires `FrameState::mutex`.
  void end_frame(std::uint64_t now, std::optional<std::uint64_t> last_hitch_frame) noexcept {
    NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
    if (trace_.is_open()) advance_sessions(now, last_hitch_frame);
  }

  /// Returns and clears the request to trace every gauge's value. A gauge is normally traced only
  /// when it is set, so a new file or a reused chunk would lack it. Requires `FrameState::mutex`.
  bool consume_gauge_request() noexcept {
    NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
    return std::exchange(gauges_requested_, false);
  }

 private:
  struct CaptureSession {
    FileJob* job = nullptr;
    CaptureState state = CaptureState::none;
    bool paused = false;
    std::size_t buffer_bytes = 0;
    std::uint64_t state_begin_ticks = 0;  ///< When `state` was last set.
    double delay_ns = 0;
    std::optional<double> remaining_ns;
    std::optional<std::uint64_t> frame_limit;
    std::uint64_t frame_count = 0;
    /// Frames before this one are accounted for in `frame_count`.
    std::uint64_t counted_to_frame = 0;
    std::uint64_t frame_end = 0;  ///< One past the last frame that ended while running.
    std::uint32_t remaining_gpu_wait_frames = 0;
    std::uint64_t initial_dropped_count = 0;
  };

  struct FlightRecorder {
    bool recording = false;
    double window_ns = 0;
    std::size_t buffer_bytes = 0;
    std::uint64_t started_ticks = 0;
    std::uint32_t remaining_hitch_saves = 0;
    std::uint64_t first_unsaved_frame = 0;
    std::optional<std::uint64_t> pending_hitch_frame;
    FileJob* job = nullptr;
    std::uint32_t saved_count = 0;
    Error error;
  };

  void advance_sessions(std::uint64_t now, std::optional<std::uint64_t> last_hitch_frame) noexcept;
  void advance_capture(std::uint64_t now) noexcept;
  void advance_flight_recorder(std::optional<std::uint64_t> last_hitch_frame) noexcept;
  void set_capture_state(CaptureState state, std::uint64_t now) noexcept;
  void finish_capture(std::uint64_t now) noexcept;
  void update_trace_buffer() noexcept;
  double get_elapsed_ns(std::uint64_t now) const noexcept;
  std::uint64_t get_flight_origin_ticks() const noexcept;
  void start_hitch_save() noexcept;
  void complete_flight_save(FileJob& job) noexcept;
  void wait_for_flight_save() noexcept;

  Model& model_;
  TraceBuffer& trace_;
  ThreadRegistry& threads_;
  const GpuRegistry& gpu_;
  /// Serializes the host's calls. Lock it before `FrameState::mutex`, which guards the members
  /// below.
  Mutex control_mutex_;
  CaptureSession capture_;
  FlightRecorder flight_;
  /// Is set while a host call owns `flight_.job`, so that `end_frame` neither starts nor reaps a
  /// save.
  bool host_is_saving_ = false;
  bool gauges_requested_ = false;
  CaptureStatus last_capture_status_;
  /// Holds `hitch_path_prefix`, with spare capacity for the frame number and the extension.
  Vector<char> hitch_path_;
};

}  // namespace nvprof::detail
