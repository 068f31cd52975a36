#pragma once

#include <map>
#include <memory>

#include "capture_statistics.hpp"
#include "json_parser.hpp"
#include "replay_state.hpp"
#include "timeline.hpp"

namespace nvprof::frames {

/// Limits the sections of a report. Further sections go to the overflow row.
constexpr std::uint32_t max_report_sections = 32768;

/// Selects which frames a replay counts and which results it retains.
struct ReplayOptions {
  AggregationMode aggregation_mode = AggregationMode::percentiles;
  bool timeline = false;
  std::uint64_t skip_frames = 0;
  std::optional<double> hitch_ms;
  /// Limits the memory for section samples. Beyond it, percentiles become approximate.
  std::size_t sample_bytes = std::size_t{64} << 20U;
};

/// Holds a capture's header, and the counts of what its statistics exclude.
struct CaptureMetadata {
  Fields header;
  std::vector<std::string> devices;
  bool cut_off = true;
  std::uint64_t partial_frames = 0;
  std::uint64_t skipped_frames = 0;
  std::uint64_t unframed_calls = 0;  ///< Calls after the last frame event.
  std::uint64_t unknown_events = 0;  ///< Events of an unknown kind that refer to a section.
  std::uint64_t dropped_events = 0;
  std::vector<Loss> losses;
  std::string gpu_error;
  bool too_many_sections = false;
  double percentile_error = 0;
};

/// Computes a capture's statistics by feeding its events to a `ReplayState`.
class Replay {
 public:
  /// Reads `source` to its end, as `options` specifies. Throws `Failure` for invalid input.
  Replay(const ByteSource& source, const ReplayOptions& options);

  /// Returns the capture's header and exclusions.
  const CaptureMetadata& get_metadata() const noexcept { return metadata_; }
  /// Returns the number of counted frames, which excludes partial and skipped ones.
  std::uint64_t get_frame_count() const noexcept { return capture_statistics_.get_frame_count(); }

  /// Returns the statistics of all counted frames, without histories. Requires
  /// `AggregationMode::percentiles`.
  Snapshot get_snapshot();

  /// Returns the overlay's line for each hitch in the snapshot.
  std::vector<std::string> format_hitch_lines() const;

  /// Returns the times that `compare` matches between captures. Requires
  /// `AggregationMode::comparison`.
  std::vector<ComparisonMetric> get_measures() { return capture_statistics_.list_metrics(); }

  /// Writes the page's timeline data to `json`. Requires `ReplayOptions::timeline`.
  void write_timeline(detail::JsonWriter& json);

 private:
  /// Identifies the section, counter or work queue that an event's `sec` refers to.
  struct Target {
    enum class Kind : std::uint8_t { undefined, root, section, value, queue };
    Kind kind = Kind::undefined;
    std::uint32_t index = detail::no_section;  ///< `no_section` if a limit was exceeded.
  };

  struct QueueItem {
    std::uint32_t queue;
    double wait_ns;
    double run_ns;
  };

  /// Buffers a GPU queue's results for each frame until both they and the CPU frame are complete.
  struct GpuQueue {
    std::uint32_t index = 0;
    std::map<std::uint64_t, GpuFrame> pending_frames;
    std::multimap<std::uint64_t, QueueItem> submissions;  ///< By frame.
    /// One past the last frame whose results are complete.
    std::uint64_t complete_end = 0;
    /// One past the last frame that has been added to the statistics.
    std::uint64_t flushed_end = 0;
    std::optional<std::uint64_t> max_latency_frames;
  };

  /// Is the run number of single-shot GPU results, because the file does not say which CPU run
  /// recorded them.
  static constexpr std::uint32_t latest_run = ~std::uint32_t{0};

  void process_event(const Event& event);
  void process_metadata(const Event& event);
  void define_section(const Fields& args);
  Target get_target(std::uint64_t id) const;
  std::uint32_t get_section_index(const Fields& fields, Target::Kind kind) const;
  bool is_single_shot(SectionIndex index) const;
  void process_call(const Event& event, std::string_view category);
  void process_sum(const Fields& args);
  void add_calls(detail::CallSample sample);
  void add_once_sample(const detail::CallSample& sample);
  void process_suspension(const Fields& args);
  void process_value(const Event& event);
  void process_queue_item(const Event& event);
  void process_frame(const Event& event);
  /// Adds `batch_` to the statistics and clears it.
  void flush_batch();
  void finish_replay();

  // In replay_gpu.cpp.
  void define_gpu_queue(const Fields& args);
  GpuQueue& get_gpu_queue(const Fields& args);
  void process_gpu_span(const Event& event);
  void add_gpu_span(const Fields& args, SectionIndex section, double ns);
  void process_gpu_frame(const Fields& args);
  void process_gpu_delay(const Fields& args);
  void flush_gpu_frames(GpuQueue& queue);
  void finish_gpu_queue(GpuQueue& queue);
  /// Returns the number of counted frames before `frame`.
  std::uint64_t count_frames_before(std::uint64_t frame) const;
  bool is_frame_counted(std::uint64_t frame) const {
    return count_frames_before(frame + 1) != count_frames_before(frame);
  }

  // In replay_counters.cpp.
  void define_counter(const Fields& args);
  void process_count(const Fields& args);
  void flush_once_counts();

  const ReplayOptions options_;
  std::unique_ptr<ReplayState> state_;
  detail::SampleBatch batch_;
  CaptureStatistics capture_statistics_;
  Timeline timeline_;
  CaptureMetadata metadata_;
  std::vector<Target> targets_;  ///< By `sec`.
  std::uint64_t definition_count_ = 0;
  std::map<std::uint64_t, std::uint32_t> counters_;  ///< By the file's id.

  // The open frame.
  std::vector<detail::CallSample> calls_;
  std::vector<std::uint32_t> call_indices_;  ///< Maps a section to its index in `calls_`. Valid
                                             ///< only if that sample's section matches.
  std::map<SectionIndex, double> values_;
  std::vector<QueueItem> items_;
  FrameCounts counts_;
  std::map<CountKey, detail::OnceValue> once_counts_;

  /// Holds single-shot calls until their outermost section ends. The key is that section, then the
  /// call's own.
  std::map<std::pair<SectionIndex, SectionIndex>, detail::OnceSample> pending_once_samples_;
  std::uint32_t once_run_count_ = 0;

  std::uint64_t frame_end_ = 0;  ///< The last frame's number plus one.
  std::uint64_t value_order_ = 0;
  std::vector<FramePosition>
      run_starts_;  ///< The first frame of each contiguous range of counted frames.
  std::map<std::uint64_t, GpuQueue> gpu_queues_;
};

}  // namespace nvprof::frames
