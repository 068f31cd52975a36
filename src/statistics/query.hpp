#pragma once

#include <span>
#include <string_view>

#include "statistics/sample_set.hpp"
#include "statistics/statistics.hpp"

namespace nvprof::detail {

/// Sections whose samples are summed frame by frame: the same path in one or more thread trees.
/// They are all rolling or all single-shot.
using SectionSet = std::span<const SectionIndex>;

/// A section's means per frame.
struct CpuMeans {
  double cpu_ms;
  double self_ms;
  double calls;
};

/// Computes results over the window of a `Statistics`. It has scratch buffers, so the caller must
/// hold the lock of the statistics. A function that returns an optional returns nothing if there is
/// no valid sample.
class Query {
 public:
  explicit Query(Statistics& statistics) noexcept;

  /// Returns the statistics that this reads.
  Statistics& get_statistics() const noexcept { return statistics_; }

  /// Copies all statistics with their histories. The results of analysis are left empty.
  Snapshot make_snapshot();

  // Frames.

  /// Computes the statistics of the frame interval and the work time.
  FrameStats get_frame_stats() noexcept;

  /// Computes the same as `get_frame_stats`, except `work`.
  FrameStats get_frame_pacing() noexcept;

  // Looking up a section by its path, in all thread trees at once.

  /// Starts a lookup at the root of each thread tree.
  void begin_path_lookup() noexcept;

  /// Moves the lookup to the children called `name`. Locks `Model::mutex`.
  void match_path_component(std::string_view name) noexcept;

  /// Computes the summed statistics of the sections that the lookup has reached.
  std::optional<SectionStats> finish_path_lookup();

  // Sections.

  /// Computes all statistics of `sections`.
  SectionStats get_section_stats(SectionSet sections);

  /// Appends the samples of section `index` to `cpu`, and those of its first queue to `gpu`.
  void append_history(SectionIndex index, std::vector<CpuSample>& cpu, std::vector<Sample>& gpu);

  /// Computes the means of section `index` without iterating over its samples.
  std::optional<CpuMeans> get_cpu_means(SectionIndex index) const noexcept;

  /// Computes the 99th percentile of the CPU time of section `index`, or returns `invalid_sample`.
  double get_cpu_p99_ms(SectionIndex index) noexcept;

  /// Computes the CPU time of `sections`.
  std::optional<Timing> get_cpu_timing(SectionSet sections) noexcept;

  /// Finds the longest single call of `sections`.
  std::optional<double> get_longest_call_ms(SectionSet sections) const noexcept;

  /// Computes the GPU time of `sections` on `queue`.
  std::optional<Timing> get_gpu_timing(SectionSet sections, std::uint32_t queue) noexcept;

  /// Computes the GPU time per frame of section `index` on the first queue that ran it. This is
  /// cheaper than `get_gpu_timing` unless the window has invalid samples.
  std::optional<double> get_gpu_per_frame_ms(SectionIndex index) noexcept;

  // Counters.

  /// Computes the statistics of the frame counter or gauge `index`.
  std::optional<CounterStats> get_counter_stats(SectionIndex index) noexcept;

  /// Computes the statistics of the frame counter or gauge called `name`.
  std::optional<CounterStats> find_counter(std::string_view name) noexcept;

  /// Copies the statistics and history of each frame counter and gauge that has a sample.
  std::vector<CounterSnapshot> list_counters();

  /// Computes the delta per frame of `track`, one of the counter tracks of section `index`.
  std::optional<double> get_count_per_frame(SectionIndex index, const SectionTrack& track) noexcept;

  /// Builds the result of section counter `counter` on `queue` from `values`, and sets its
  /// `per_frame` from `active_fraction`, a result of `get_active_fraction`.
  SectionCounter make_section_counter(std::uint32_t counter, std::uint32_t queue, ValueStats values,
                                      double active_fraction) const;

  // Queues.

  /// Computes the statistics of each GPU queue that has been used.
  std::vector<GpuQueueStats> list_gpu_queues();

  /// Returns the API and name of GPU queue `queue`.
  GpuQueueName get_queue_name(std::uint32_t queue) const;

  /// Computes the covered time of GPU queue `queue`.
  std::optional<Timing> get_covered_timing(std::uint32_t queue) noexcept;

  /// Computes the time from the first begin to the last end of the frames of GPU queue `queue`.
  std::optional<Timing> get_span_timing(std::uint32_t queue) noexcept;

  /// Computes the statistics of each work queue that has had a frame.
  std::vector<WorkQueueStats> list_work_queues();

  /// Computes the statistics of the work queue called `name`.
  std::optional<WorkQueueStats> find_work_queue(std::string_view name);

  /// Computes the statistics of `history` over `window`. Percentiles need a sort, so they are
  /// computed only if `with_percentiles` is set.
  ItemStats get_item_stats(const ItemHistory& history, Window window,
                           bool with_percentiles) noexcept;

 private:
  /// Calls `visit` with the `FrameCalls` of each of `sections` in the window, oldest first. A
  /// single-shot section has one sample, which may be older than the window.
  template <class Visit>
  void for_each_sample(SectionSet sections, Visit visit) const;

  bool is_once(SectionSet sections) const noexcept;

  /// Returns the number of frames over which `sections` are averaged.
  std::uint32_t get_frame_count(SectionSet sections) const noexcept;
  double to_ms(double ticks) const noexcept { return statistics_.get_model().clock.to_ms(ticks); }

  /// Fills `samples_` with `member` of each CPU sample of `sections`.
  void gather_cpu_samples(SectionSet sections, std::uint64_t CallTotals::* member) noexcept;

  /// Summarizes `samples_`, which are in ticks, over `frame_count` frames.
  std::optional<Timing> summarize_ticks(std::uint32_t frame_count) noexcept;

  /// Summarizes `samples_` over the window of `queue`, without its dropped frames. `ns_per_unit`
  /// converts the samples to nanoseconds.
  std::optional<Timing> summarize_queue(std::uint32_t queue, double ns_per_unit) noexcept;

  /// Invalidates the frames that `queue` dropped in `samples_`, and returns their number.
  std::uint32_t invalidate_dropped_frames(std::uint32_t queue) noexcept;

  /// Copies `samples_`, converted from nanoseconds to milliseconds.
  std::vector<Sample> copy_samples_ms() const;

  std::optional<Timing> get_interval_timing() noexcept;
  std::optional<Timing> get_elapsed_timing(SectionSet sections) noexcept;
  Totals get_totals_since_reset(SectionSet sections) const noexcept;
  void add_gpu_stats(SectionSet sections, SectionStats& stats);

  /// Returns whether `once`, of section `index`, has a sample that no later run has replaced.
  bool is_current(SectionIndex index, const OnceValue& once) const noexcept;

  /// Returns whether the single-shot sample of the counter track `track` is from the same run as
  /// the time that section `index` reports.
  bool is_current_count(SectionIndex index, const SectionTrack& track) const noexcept;

  /// Counts the frames of `window` in which `sections` ran on `queue`, except dropped frames.
  std::uint32_t count_active_frames(SectionSet sections, std::uint32_t queue,
                                    Window window) noexcept;

  /// Fills `samples_` with the valid deltas of `counter` on `queue` in `sections`, and returns
  /// their `get_active_fraction`.
  double gather_counts(SectionSet sections, std::uint32_t queue, std::uint32_t counter) noexcept;
  std::vector<SectionCounter> list_section_counters(SectionSet sections);

  GpuQueueStats get_gpu_queue_stats(std::uint32_t queue);
  WorkQueueStats get_work_queue_stats(const WorkQueueHistory& queue);

  Statistics& statistics_;
  SampleSet samples_;                ///< The samples behind the latest result.
  Vector<SectionIndex> matches_;     ///< The sections that the path lookup has reached.
  Vector<WeightedTime> item_times_;  ///< Scratch for item percentiles.
};

}  // namespace nvprof::detail
