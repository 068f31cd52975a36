#pragma once

#include <condition_variable>
#include <expected>
#include <span>

#include "capture/event_writer.hpp"

namespace nvprof::detail {

/// Writes one capture file from the `TraceBuffer` on a background thread.
class FileJob {
 public:
  /// Holds a running job, which the caller must `join` and `destroy`, or the reason for the
  /// failure.
  using StartResult = std::expected<FileJob*, Error>;

  /// Creates the file `path` and starts writing the events that `trace` receives from now on.
  /// `options` supplies the filter and the flush interval.
  static StartResult start_capture(Model& model, TraceBuffer& trace, const char* path,
                                   const CaptureOptions& options) noexcept;

  /// Starts saving to `path` the frames in `trace` that ended since `from_ticks`. The job finishes
  /// by itself. With `defer_open`, the background thread also opens the file.
  static StartResult start_flight_save(Model& model, TraceBuffer& trace, const char* path,
                                       std::uint64_t from_ticks, bool defer_open) noexcept;

  /// Asks the thread to write the remaining events and close the file. It does not wait.
  void request_finish() noexcept;

  /// Returns whether the job has finished or failed.
  bool is_done() const noexcept { return is_done_.load(std::memory_order_acquire); }

  /// Returns the reason for the failure, if any. Requires `is_done`.
  const Error& get_error() const noexcept {
    NVPROF_ASSERT(is_done());
    return file_.get_error();
  }
  /// Returns the bytes written so far. Any thread may call it.
  std::uint64_t get_bytes_written() const noexcept { return file_.get_bytes_written(); }

  /// Calls `request_finish` and waits for the thread. In a forked child, which does not have that
  /// thread, it neither waits nor touches the file.
  void join() noexcept;

  /// Frees the job. Requires a preceding `join`.
  void destroy() noexcept;

 private:
  struct FrameRange {
    std::uint64_t first;
    std::uint64_t end;
  };

  FileJob(Model& model, TraceBuffer& trace, TraceReader reader,
          std::uint64_t origin_ticks) noexcept;
  ~FileJob() = default;

  static FileJob* create(Model& model, TraceBuffer& trace, TraceReader reader,
                         std::uint64_t origin_ticks) noexcept;
  /// Opens `path` unless `defer_open` is set, and starts the thread. `job` is null if its
  /// allocation failed, and is destroyed on failure.
  static StartResult start_thread(FileJob* job, TraceReader reader, const char* path,
                                  bool defer_open) noexcept;
  void run_writer_loop() noexcept;
  void write_unread_events() noexcept;
  /// Writes the events in `thread_ranges` up to and including `last_frame`.
  void write_thread_events(std::span<TraceRange> thread_ranges, std::uint64_t last_frame) noexcept;
  void apply_flight_window(std::span<const TraceRange> collector_ranges) noexcept;
  void write_collector_event(const TraceSlot* event, TraceState state,
                             std::span<TraceRange> thread_ranges) noexcept;
  /// Returns whether events that were recorded in `state` belong in this file.
  bool should_write(TraceState state) const noexcept;
  bool has_written_frame(std::uint64_t frame) const noexcept;

  Model& model_;
  TraceBuffer& trace_;
  const TraceReader reader_;
  const std::uint64_t origin_ticks_;
  const std::uint64_t owner_process_id_ = get_process_id();
  Memory memory_;
  JsonFile file_;
  EventWriter writer_;
  Vector<char> deferred_path_;
  Vector<TraceRange> ranges_;
  /// Lists the recently written frames, so that their late GPU results are written too.
  Vector<FrameRange> written_frames_;
  const Diagnostics initial_diagnostics_;
  const std::uint64_t initial_dropped_count_;
  std::uint32_t flush_interval_ms_ = 0;
  std::uint64_t first_frame_ = 0;
  std::uint64_t events_since_mark_read_ = 0;
  /// Is set if thread events have been written since the last frame event.
  bool has_unframed_events_ = false;

  BackgroundThread thread_;
  bool is_joinable_ = false;
  /// Guards `finish_requested_`.
  std::mutex mutex_;
  std::condition_variable finish_condition_;
  bool finish_requested_ = false;
  std::atomic<bool> is_done_{false};
};

}  // namespace nvprof::detail
