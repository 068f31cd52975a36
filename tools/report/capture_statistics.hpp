#pragma once

#include <map>

#include "analysis/analyzer.hpp"
#include "series.hpp"

namespace nvprof::frames {

using detail::SectionIndex;

/// A section's index and a section counter's index.
using CountKey = std::pair<SectionIndex, std::uint32_t>;

/// The deltas of section counters in one frame.
using FrameCounts = std::map<CountKey, double>;

/// The results of one GPU queue in one frame.
struct GpuFrame {
  std::map<SectionIndex, double> sections;  ///< Each section's time in nanoseconds.
  FrameCounts counts;
  std::optional<detail::GpuFrameSample> frame_sample;  ///< The times of the whole frame.
};

/// A mean time per frame by which two captures are compared.
struct ComparisonMetric {
  /// The thread's name, which is empty for the frame thread, followed by the section's path. A
  /// metric of the whole frame has no names.
  std::vector<std::string> names;
  std::string time_kind;                         ///< "interval", "work", "CPU" or "GPU".
  std::string queue;                             ///< Empty unless the time is a GPU time.
  std::optional<detail::MeanEstimate> estimate;  ///< Empty if there are too few frames.
  bool includes_wait = false;                    ///< The section or a descendant is a marked wait.
};

/// Statistics over a whole capture of any length. It copies each frame's samples from the replay's
/// `detail::Statistics`, which retains only the few frames that hitch analysis needs.
class CaptureStatistics {
 public:
  /// Reads samples through `analyzer`. Section data is limited to `budget_bytes`, and frame data
  /// to half as much again.
  CaptureStatistics(detail::Analyzer& analyzer, AggregationMode mode, std::size_t budget_bytes);

  /// Adds the one counted frame of `batch`. Call it after `ingest_batch`.
  void add_frame(const detail::SampleBatch& batch);

  /// Adds the `results` of GPU queue `queue_index` for `frame`.
  void add_gpu_frame(std::uint32_t queue_index, FramePosition frame, const GpuFrame& results);

  /// Adds the counter deltas `counts` of `frame`. `queue_index` is `no_queue` for the CPU.
  void add_counts(std::uint32_t queue_index, FramePosition frame, const FrameCounts& counts);

  /// Adds a submission to GPU queue `queue_index` that waited `wait_ns` and ran `run_ns`.
  void add_submission(std::uint32_t queue_index, double wait_ns, double run_ns);

  /// Returns the index of the work queue called `name`, adding it if it is new. Throws
  /// `InvalidEvent` beyond `max_work_queues`.
  std::size_t add_work_queue(std::string_view name);

  /// Adds an item of work queue `queue_index` that waited `wait_ns` and ran `run_ns`.
  void add_item(std::size_t queue_index, double wait_ns, double run_ns);

  /// Records that GPU queue `queue_index` has resolved the first `frame_count` counted frames.
  void set_resolved_frame_count(std::uint32_t queue_index, std::uint64_t frame_count);

  /// Returns the number of frames added.
  std::uint64_t get_frame_count() const noexcept { return frame_count_; }

  /// Returns a bound on the relative error of any percentile, which is zero while they are exact.
  double get_percentile_error() const noexcept;

  /// Adds the last frame's interval. Call it once, after the last frame.
  void finish();

  /// Computes all statistics, without histories or a verdict. Call `finish` first.
  Snapshot make_snapshot();

  /// Lists the metrics of the frame and of each section. Call `finish` first.
  std::vector<ComparisonMetric> list_metrics();

 private:
  /// The tracks of a section, frame counter or gauge. Each is null until its first sample.
  struct Row {
    Track* values = nullptr;   ///< A section's CPU times, or a counter's or gauge's values.
    Track* self = nullptr;     ///< Null as long as it equals `values`.
    Track* elapsed = nullptr;  ///< Null until a call is suspended.
    std::vector<std::pair<std::uint32_t, Track*>> gpu_tracks;  ///< By queue, in order of first use.
    /// By counter and queue.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Track*> counter_tracks;
    double longest_ns = 0;

    /// Returns the track of the section's times on `queue_index`, which may be `no_queue`, or null.
    Track* find_time_track(std::uint32_t queue_index) const;
  };

  struct ItemTracks {
    void add(double wait_ns, double run_ns) const {
      wait->add({}, wait_ns);
      run->add({}, run_ns);
    }

    Track* wait;
    Track* run;
  };

  struct QueueTracks {
    Track* covered;
    Track* span;
    Track* gaps;
    Track* start;
    ItemTracks submissions;
    std::uint64_t dropped_frame_count = 0;
    std::uint64_t resolved_frame_count = 0;

    std::uint64_t get_valid_frame_count() const noexcept {
      return resolved_frame_count - dropped_frame_count;
    }
  };

  Row& find_or_add_row(SectionIndex index);
  QueueTracks& find_or_add_queue(std::uint32_t index);

  /// Returns `*track`, creating it first if `track` is null.
  Track& ensure_track(Track*& track);
  ItemTracks create_item_tracks();
  void add_calls(SectionIndex index, FramePosition frame);

  /// Adds the interval of `pending_frame_`, extended by `gap_ns`.
  void flush_interval(double gap_ns);

  /// Returns the number of frames that count on `queue_index`, which may be `no_queue`.
  std::uint64_t get_valid_frame_count(std::uint32_t queue_index);
  ItemStats get_item_stats(const ItemTracks& items, std::uint64_t frame_count);
  SectionStats get_section_stats(SectionIndex index);
  std::vector<SectionCounter> list_section_counters(const Row& row);

  /// Returns a "GPU" metric called `names` from `track`, which has times on `queue_index`.
  ComparisonMetric make_gpu_metric(std::vector<std::string> names, std::uint32_t queue_index,
                                   Track& track);

  /// Appends the metrics of all descendants of `parent`, whose path is `names`, to `metrics`.
  /// Returns whether any descendant is a marked wait.
  bool append_metrics(std::vector<ComparisonMetric>& metrics, SectionIndex parent,
                      std::vector<std::string>& names);

  detail::Analyzer& analyzer_;
  const detail::FrameReader& reader_;
  /// Separate from `section_pool_`, so that many sections do not coarsen the frame percentiles.
  TrackPool frame_pool_;
  TrackPool section_pool_;
  Track& interval_;
  Track& work_;
  /// The newest frame. The next frame's `previous_gap_ticks` may still extend its interval.
  std::optional<detail::FrameSample> pending_frame_;
  std::uint64_t frame_count_ = 0;
  std::uint64_t first_frame_ = 0;
  std::vector<Row> rows_;
  std::map<std::uint32_t, QueueTracks> gpu_queues_;
  std::vector<std::pair<std::string, ItemTracks>> work_queues_;
};

}  // namespace nvprof::frames
