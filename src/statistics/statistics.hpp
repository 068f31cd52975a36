#pragma once

#include <span>

#include "model/model.hpp"
#include "statistics/item_history.hpp"
#include "statistics/row.hpp"

namespace nvprof::detail {

/// The per-frame results of one GPU queue.
struct QueueHistory {
  bool used = false;                    ///< The queue has had a sample or a progress report.
  std::uint64_t resolved_end = 0;       ///< All frames before this one are complete.
  std::uint64_t last_progress_end = 0;  ///< The CPU window's end when `resolved_end` last changed.
  double alignment_error_ns = invalid_sample;  ///< Invalid while the clocks are not aligned.
  Series covered_ns;
  Series span_ns;
  Series start_ticks;
  Series dropped;  ///< Has a sample for each frame whose section samples are all invalid.
  ItemHistory submissions;
};

/// The per-frame results of one work queue.
struct WorkQueueHistory {
  std::string_view name;  ///< Empty until the queue's first frame.
  ItemHistory items;
};

/// The minimum number of frames stored, even with a shorter window. Hitch analysis reads them.
constexpr std::uint32_t min_history_frames = 32;

/// The rolling-window samples of one profiler. Its owner serializes all access.
class Statistics {
 public:
  Statistics(Model& model, const Config& config) noexcept;
  ~Statistics() { release(); }
  Statistics(const Statistics&) = delete;
  Statistics& operator=(const Statistics&) = delete;

  /// Allocates the permanent rows and the frame series. Returns false if an allocation fails.
  [[nodiscard]] bool init() noexcept;

  // Adding samples. `ingest_batch` calls these in the required order.

  /// Adds rows for the sections below `section_end`. If the allocation fails, the calls of sections
  /// without a row are added to the overflow row.
  void reserve_rows(SectionIndex section_end) noexcept {
    if (section_end > rows_.size() && call_histories_.reserve(section_end) &&
        rows_.resize(section_end)) {
      static_cast<void>(call_histories_.resize(section_end));
    }
  }

  /// Adds `frame` with its `calls` and `values`. Returns false if the frame is not counted or is
  /// part of the warm-up; such a frame only lists rows and updates gauges.
  bool add_frame(const FrameSample& frame, std::span<const CallSample> calls,
                 std::span<const ValueSample> values) noexcept;

  /// Adds `sample` to its single-shot section, replacing the sample of any other run.
  void add_once(const OnceSample& sample) noexcept;

  /// Adds `samples` to their sections' GPU tracks.
  void add_gpu_spans(std::span<const GpuSample> samples) noexcept;

  /// Adds `sample` to its queue. Returns false during the warm-up or if an allocation fails.
  bool add_gpu_frame(const GpuFrameSample& sample) noexcept;

  /// Adds the submission `sample` to its queue and returns it as a frame of one item. Returns
  /// nothing during the warm-up or if an allocation fails.
  std::optional<ItemFrame> add_gpu_delay(const GpuDelaySample& sample) noexcept;

  /// Stores the resolved frames and the clock alignment error of the queue of `progress`.
  void set_gpu_progress(const GpuProgress& progress) noexcept;

  /// Adds `samples` to their sections' counter tracks.
  void add_counts(std::span<const CountSample> samples) noexcept;

  /// Adds a work queue's frame `sample` and its sampled `items`. Returns false during the warm-up
  /// or if an allocation fails.
  bool add_work_items(const WorkQueueSample& sample, std::span<const ItemSample> items) noexcept;

  // For the direct path of `end_frame`, which appends to the call histories itself.

  /// Returns whether the call history of section `index` exists and has storage.
  bool has_call_history(SectionIndex index) noexcept {
    return index < call_histories_.size() && call_histories_[index].get_ring().has_storage();
  }

  /// Returns the call histories, by section index.
  std::span<CallHistory> get_call_histories() noexcept { return call_histories_; }

  // Maintenance.

  /// Frees the samples of some idle sections, and removes such sections if the section table is
  /// near its capacity. Most calls return at once. Locks `Model::mutex`.
  void reclaim_idle_rows() noexcept;

  /// Clears all rolling samples and totals, and ignores the next `warmup_frames` frames.
  void reset(std::uint32_t warmup_frames) noexcept;

  /// Resizes the window to `frames`. Returns false, with the old size, if an allocation fails.
  [[nodiscard]] bool set_window(std::uint32_t frames) noexcept;

  /// Frees all rows and samples permanently.
  void release() noexcept;

  // Reading.

  /// Returns the frames that CPU statistics cover.
  Window get_window() const noexcept;

  /// Returns the frames of the window that `queue` has resolved. If its results arrive more than a
  /// window late, returns only the frame that it resolved last.
  Window get_gpu_window(std::uint32_t queue) const noexcept;

  /// Returns the model whose sections these statistics describe.
  Model& get_model() const noexcept { return model_; }

  /// Returns the name, kind and parent of section `index`.
  const Section& get_section(SectionIndex index) const noexcept { return model_.sections[index]; }

  /// Returns whether section `index` appears in results: it or a descendant has had a sample.
  bool is_listed(SectionIndex index) const noexcept {
    return index < rows_.size() && rows_[index].is_listed;
  }

  /// Returns the number of rows, listed or not.
  SectionIndex get_row_count() const noexcept { return static_cast<SectionIndex>(rows_.size()); }

  /// Returns the row of section `index`, which must be below `get_row_count`.
  Row& get_row(SectionIndex index) noexcept { return rows_[index]; }

  /// Returns the CPU samples of section `index`, which must be below `get_row_count`.
  const CallHistory& get_call_history(SectionIndex index) const noexcept {
    return call_histories_[index];
  }

  /// Returns whether single-shot section `index` has a CPU sample that no later run has replaced.
  bool has_once_sample(SectionIndex index) const noexcept;

  /// Returns the root of the frame thread's tree. `Row::next` links the other trees' roots.
  SectionIndex get_first_root() const noexcept { return root_list_.first_child; }

  /// Returns the GPU queues' results, by queue index.
  const Vector<QueueHistory>& get_gpu_queues() const noexcept { return gpu_queues_; }

  /// Returns the work queues' results, by queue index.
  const Vector<WorkQueueHistory>& get_work_queues() const noexcept { return work_queues_; }

  /// Returns a number that increases whenever a row is listed or unlisted.
  std::uint64_t get_listing_version() const noexcept { return listing_version_; }

  /// Returns a mask with bit `n` set if section counter `n` had a sample during the window, or has
  /// had a single-shot sample.
  std::uint64_t get_sampled_counter_mask() const noexcept;

  /// Returns each frame's interval.
  const Series& get_interval_ticks() const noexcept { return interval_ticks_; }

  /// Returns each frame's work time.
  const Series& get_work_ticks() const noexcept { return work_ticks_; }

 private:
  /// A series holds one frame beyond the window: a GPU frame that is not yet complete.
  static constexpr std::uint32_t series_margin = 1;

  /// The conditions under which `reclaim_idle_rows` next scans a group of rows. One suffices.
  struct ReclaimSchedule {
    std::uint64_t next_frame = 0;
    /// A bit for each `SectionKind` with idle rows. The scan is due if one nears its capacity.
    std::uint32_t idle_kinds = 0;
  };

  std::uint32_t get_history_frames() const noexcept {
    return std::max(window_frames_, min_history_frames);
  }
  std::uint32_t get_series_capacity() const noexcept {
    return get_history_frames() + series_margin;
  }

  /// Allocates the call history's ring for section `index` and its rolling ancestors. Ancestors
  /// come first: child samples arrive first, so at the memory cap a parent would otherwise have no
  /// history. Returns false if an allocation fails.
  bool allocate_call_ring(SectionIndex index) noexcept;
  void add_calls(const CallSample& sample, std::uint64_t frame) noexcept;

  /// Adds `sample` to `frame`. For a frame that is not counted, `frame` is empty.
  void add_value(const ValueSample& sample, std::optional<std::uint64_t> frame) noexcept;

  /// Returns the track for `sample` in the list `tracks`, or null if an allocation fails.
  SectionTrack* find_or_add_track(SectionTrack* Row::* tracks, const CountSample& sample) noexcept;

  /// Adds `sample` to its track in the list `tracks`. Returns false if the sample is lost.
  bool add_to_track(SectionTrack* Row::* tracks, const CountSample& sample) noexcept;
  NVPROF_INLINE bool add_to_series(Series& series, std::uint64_t frame, double value) noexcept {
    return series.add(memory_, get_series_capacity(), frame, value);
  }

  /// Returns the history of GPU queue `index`, or null if an allocation fails.
  QueueHistory* find_or_add_gpu_queue(std::uint32_t index) noexcept;

  /// Links row `index` and its ancestors into their tree. Returns false if one has no row.
  bool list_row(SectionIndex index) noexcept;

  /// Unlinks row `index`, frees its samples, and resets it for another section.
  void unlist_row(SectionIndex index) noexcept;
  Row& get_parent_row(SectionIndex index) noexcept;

  /// Returns the frame from which row `index` counts as idle, or nothing if it is free or
  /// permanent.
  std::optional<std::uint64_t> get_expiry_frame(SectionIndex index) const noexcept;
  bool is_idle(SectionIndex index) const noexcept;

  /// Reclaims row `index` if it is idle, and then each idle ancestor that has no child left.
  void reclaim_row(SectionIndex index) noexcept;
  ReclaimSchedule reclaim_group(std::size_t group) noexcept;
  void release_samples(SectionIndex index) noexcept;

  template <class Visit>
  void for_each_item_history(Visit visit) noexcept;

  /// Calls `visit(ring, margin)` for each ring. `margin` is its capacity beyond the window.
  template <class Visit>
  void for_each_ring(Visit visit) noexcept;

  Model& model_;
  Memory& memory_;
  std::uint32_t window_frames_;
  std::uint64_t end_frame_ = 0;        ///< The latest counted frame plus one.
  std::uint64_t first_counted_frame_;  ///< The first frame after the last reset and its warm-up.
  /// Earlier samples had already left the window when it was last resized.
  std::uint64_t first_retained_frame_ = 0;
  /// In frames before this one, a track may have lost a sample to a failed allocation.
  std::uint64_t lost_sample_end_frame_ = 0;
  /// For each section counter, `end_frame_` at its latest sample.
  std::array<std::uint64_t, max_section_counters> counter_end_frames_{};
  std::uint64_t next_reclaim_frame_ = 0;
  std::size_t reclaim_group_index_ = 0;
  std::uint64_t listing_version_ = 0;

  /// Separate from `rows_` for cache locality: a typical frame writes only these.
  Vector<CallHistory> call_histories_;
  Vector<Row> rows_;
  Vector<ReclaimSchedule> reclaim_schedules_;  ///< One for each group of rows.
  Row root_list_;                              ///< Its children are the thread trees' roots.
  Vector<SectionIndex> gauges_;                ///< The gauges that have a value.
  Vector<QueueHistory> gpu_queues_;
  Vector<WorkQueueHistory> work_queues_;
  Series interval_ticks_;
  Series work_ticks_;
};

}  // namespace nvprof::detail
