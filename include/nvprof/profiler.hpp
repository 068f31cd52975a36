#pragma once

#include <initializer_list>
#include <string_view>

#include "nvprof/capture.hpp"
#include "nvprof/config.hpp"
#include "nvprof/overlay.hpp"
#include "nvprof/rows.hpp"
#include "nvprof/scope.hpp"
#include "nvprof/snapshot.hpp"

namespace nvprof::detail {
class SharedProfiler;
class ProfilerState;
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

/// Collects scopes into frames and keeps rolling statistics. All member functions are thread-safe.
/// Returned results use the standard allocator; all other memory comes from `set_allocator`.
///
/// A thread records into the oldest live Profiler unless it is attached to another. Other threads
/// may be inside scopes while a Profiler is created or destroyed.
class NVPROF_API Profiler {
 public:
  /// Creates a profiler with `config`. Call `setup_error` to check the result.
  explicit Profiler(const Config& config = {}) noexcept NVPROF_IF_DISABLED();
  /// Stops the capture and the flight recorder, and frees the statistics.
  ~Profiler() NVPROF_IF_DISABLED();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// Returns the first `Config` field that was replaced by its default, or an out-of-memory error,
  /// in which case this Profiler records nothing.
  Error setup_error() const noexcept NVPROF_IF_DISABLED({});

  /// Begins a frame, attaches the calling thread to this profiler and makes it the frame thread.
  void begin_frame() noexcept NVPROF_IF_DISABLED();

  /// Ends the frame, and collects the calls that ended since the previous frame and the GPU results
  /// that are ready. It never waits for the GPU, nor for a reader while there is memory to queue
  /// the frame. If the frame was nested in another profiler's frame, the thread is attached to that
  /// profiler again.
  void end_frame() noexcept NVPROF_IF_DISABLED();

  /// Ends the open frame, if any, and begins the next at the same instant.
  void next_frame() noexcept NVPROF_IF_DISABLED();

  /// Returns the index of the open frame or, between frames, of the next one. The first is 0.
  std::uint64_t frame_index() const noexcept NVPROF_IF_DISABLED(0);

  /// Directs the calling thread's new scopes to this profiler. Open scopes end where they began.
  void attach_thread() noexcept NVPROF_IF_DISABLED();

  /// Sets whether the profiler records. While `enabled` is false, new scopes do nothing, frames are
  /// not counted, and the statistics do not change.
  void set_enabled(bool enabled) noexcept NVPROF_IF_DISABLED();
  /// Returns whether the profiler records.
  bool enabled() const noexcept NVPROF_IF_DISABLED(false);

  /// Clears the statistics and diagnostics, and excludes the open frame, if any, and the next
  /// `warmup_frames` frames. Single-shot sections and the values of gauges are retained.
  void reset(std::uint32_t warmup_frames = 0) noexcept NVPROF_IF_DISABLED();

  /// Resizes the rolling window to `frames` and retains the samples that fit. After an error
  /// nothing has changed.
  Error set_window(std::uint32_t frames) noexcept NVPROF_IF_DISABLED({});

  /// Makes every section measure the counters of `source` that are listed in `names`, replacing the
  /// previous selection from that source. An unknown or unavailable name is an error, after which
  /// nothing has changed.
  [[nodiscard]] Error select_counters(CounterSource& source,
                                      std::initializer_list<std::string_view> names) noexcept
      NVPROF_IF_DISABLED({});
  /// Selects counters of `source` in the same way, from an array of `count` `names`.
  [[nodiscard]] Error select_counters(CounterSource& source, const std::string_view* names,
                                      std::size_t count) noexcept NVPROF_IF_DISABLED({});

  /// Collects the GPU results that are ready, without waiting. `end_frame` does this too; call it
  /// to get results while no frames run.
  void poll_gpu() noexcept NVPROF_IF_DISABLED();

  /// Returns the statistics of the section at `path`, such as "Update/Physics", summed over all
  /// threads, or nothing if there is no such section. An idle section has empty timings.
  std::optional<SectionStats> find(std::string_view path) const NVPROF_IF_DISABLED({});

  /// Finds a section whose `path` is given as a list, for names that contain '/'.
  std::optional<SectionStats> find(std::initializer_list<std::string_view> path) const
      NVPROF_IF_DISABLED({});
  /// Finds a section whose path is an array of `count` `names`.
  std::optional<SectionStats> find(const std::string_view* names, std::size_t count) const
      NVPROF_IF_DISABLED({});

  /// Returns the counter or gauge called `name`, or nothing if it has no sample in the window.
  std::optional<CounterStats> find_counter(std::string_view name) const NVPROF_IF_DISABLED({});

  /// Returns the profiler's cost per frame, or nothing during the first few frames or if
  /// `Config::clock_ns` is set.
  std::optional<OwnCost> own_cost() const noexcept NVPROF_IF_DISABLED({});

  /// Returns the frame intervals, work times and frame rate of the window.
  FrameStats frame_stats() const NVPROF_IF_DISABLED({});
  /// Returns the statistics of each GPU queue.
  std::vector<GpuQueueStats> gpu_queues() const NVPROF_IF_DISABLED({});
  /// Returns the counts of lost data and API misuse since the last reset, and the memory in use.
  Diagnostics diagnostics() const noexcept NVPROF_IF_DISABLED({});
  /// Returns a consistent copy of all results, including their histories.
  Snapshot snapshot() const NVPROF_IF_DISABLED({});

  /// Returns the statistics as a table for a fixed-width font, laid out according to `options`. It
  /// is ASCII apart from names, and each line ends in '\n'.
  std::string overlay(const OverlayOptions& options = {}) const NVPROF_IF_DISABLED({});

  /// Writes the same table to `text`, reusing its storage, so it allocates nothing in steady state.
  void overlay(std::string& text, const OverlayOptions& options = {}) const NVPROF_IF_DISABLED();

  // Returns what limits the frame rate. See docs/analysis.md.

  Verdict verdict() const noexcept NVPROF_IF_DISABLED({});

  /// Sets the `rule` that classifies frames as hitches. After an error nothing has changed.
  Error set_hitch_rule(const HitchRule& rule) noexcept NVPROF_IF_DISABLED({});

  /// Returns the latest and the worst hitches since the last reset, oldest first.
  std::vector<Hitch> hitches() const NVPROF_IF_DISABLED({});
  /// Returns the number of hitches since the last reset, including those that are not retained.
  std::uint64_t hitch_count() const noexcept NVPROF_IF_DISABLED(0);

  /// Sets a budget of `limit_ms` from the next frame on. `metric` determines what `name` refers to,
  /// which need not exist yet. A new limit restarts the budget's statistics, and an empty
  /// `limit_ms` removes the budget.
  Error set_budget(std::string_view name, Metric metric, std::optional<double> limit_ms) noexcept
      NVPROF_IF_DISABLED({});
  /// Returns the statistics of the budget for `name` and `metric`, or nothing if none is set.
  std::optional<BudgetStats> find_budget(std::string_view name, Metric metric) const
      NVPROF_IF_DISABLED({});
  /// Returns the statistics of all budgets.
  std::vector<BudgetStats> budgets() const NVPROF_IF_DISABLED({});

  /// Sets the `handler` that is called for budget overruns and hitches. The previous handler may
  /// still be running on a thread that is ending a frame.
  Error set_alert_handler(const AlertHandler& handler) noexcept NVPROF_IF_DISABLED({});

  /// Returns the statistics of the `WorkQueue` called `name`, from the end of its first frame on.
  std::optional<WorkQueueStats> find_work_queue(std::string_view name) const NVPROF_IF_DISABLED({});
  /// Returns the statistics of all work queues.
  std::vector<WorkQueueStats> work_queues() const NVPROF_IF_DISABLED({});

  /// Stores the current window as the baseline for comparisons. The window must hold
  /// `min_comparison_frames`. `reset` retains the baseline. After an error nothing has changed.
  Error mark_baseline() noexcept NVPROF_IF_DISABLED({});
  /// Discards the baseline.
  void clear_baseline() noexcept NVPROF_IF_DISABLED();

  /// Compares the frame times and all sections with the baseline. Returns nothing without one.
  std::optional<Comparison> comparison() const NVPROF_IF_DISABLED({});
  /// Compares only the frame times with the baseline, which costs less than `comparison`.
  std::optional<FrameComparison> frame_comparison() const noexcept NVPROF_IF_DISABLED({});
  /// Compares only `section` with the baseline. The result is empty if either does not exist.
  SectionDifference difference(SectionRef section) const noexcept NVPROF_IF_DISABLED({});

  // Queries for user interfaces. A `result` parameter is overwritten, and its storage is reused.

  /// Writes the sections that are not idle, and their ancestors, to `result`.
  void rows(std::vector<SectionRow>& result) const NVPROF_IF_DISABLED();

  /// Returns the summary of `section`, in a time that does not depend on the number of sections. It
  /// is empty if the section no longer exists.
  Headline headline(SectionRef section) const noexcept NVPROF_IF_DISABLED({});
  /// Returns the statistics of `section` in its own thread tree, or nothing if it no longer exists.
  std::optional<SectionStats> stats(SectionRef section) const NVPROF_IF_DISABLED({});
  /// Writes the CPU and GPU samples of `section` in the window to `result`, oldest first.
  void history(SectionRef section, SectionHistory& result) const NVPROF_IF_DISABLED();

  /// Writes the times of each frame of the window to `result`, oldest first.
  void frame_history(std::vector<FrameTimes>& result) const NVPROF_IF_DISABLED();

  /// Returns the section times of `frame`, or nothing unless that frame is in the window or among
  /// the `frames` of a retained hitch.
  std::optional<FrameBreakdown> breakdown(std::uint64_t frame) const NVPROF_IF_DISABLED({});

  /// Returns the statistics and histories of the frame counters and gauges.
  std::vector<CounterSnapshot> counters() const NVPROF_IF_DISABLED({});

  // Captures. See docs/captures.md. Paths are UTF-8.

  /// Creates the file at `path` and starts a thread that writes a capture with `options` to it.
  /// Only one capture runs at a time.
  [[nodiscard]] Error start_capture(const std::string& path,
                                    const CaptureOptions& options = {}) noexcept
      NVPROF_IF_DISABLED({});

  /// Stops the capture, waits until its file is complete and returns any write error. It does
  /// nothing without a capture.
  Error stop_capture() noexcept NVPROF_IF_DISABLED({});
  /// Pauses the capture. Its file stays open.
  void pause_capture() noexcept NVPROF_IF_DISABLED();
  /// Resumes a paused capture.
  void resume_capture() noexcept NVPROF_IF_DISABLED();

  /// Starts retaining the most recent events in memory, as `options` specifies.
  [[nodiscard]] Error start_flight_recorder(const FlightRecorderOptions& options = {}) noexcept
      NVPROF_IF_DISABLED({});

  /// Creates the file at `path` and writes the flight recorder's history to it in the background.
  /// It fails while another save is running.
  [[nodiscard]] Error save_flight_recording(const std::string& path) noexcept
      NVPROF_IF_DISABLED({});

  /// Stops the flight recorder, waits for its saves and returns the last error among them.
  Error stop_flight_recorder() noexcept NVPROF_IF_DISABLED({});

  /// Returns the progress and errors of the capture and the flight recorder.
  CaptureStatus capture_status() const noexcept NVPROF_IF_DISABLED({});

 private:
  friend class GpuDevice;
  friend class WorkQueue;
  friend class detail::SharedProfiler;
  detail::ProfilerState* state_ = nullptr;
};

NVPROF_END_NAMESPACE
