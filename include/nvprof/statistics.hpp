// The results of a profiler. docs/statistics.md defines each number. An unknown value is an empty
// optional, never zero.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nvprof/counters.hpp"
#include "nvprof/section_ref.hpp"

NVPROF_BEGIN_NAMESPACE

/// Summarizes the samples in the window. A sample is the sum of one frame's calls.
struct Timing {
  double last_ms = 0;
  double mean_ms = 0;
  double min_ms = 0;
  double max_ms = 0;
  double p50_ms = 0;  ///< Percentiles are nearest-rank.
  double p95_ms = 0;
  double p99_ms = 0;
  double per_frame_ms = 0;  ///< The sum divided by the number of frames in the window.
  std::uint32_t samples = 0;
  std::uint64_t last_frame = 0;
};

/// Summarizes the individual calls since the last reset.
struct Totals {
  std::uint64_t count = 0;
  double total_ms = 0;
  std::optional<double> min_ms;
  std::optional<double> max_ms;
};

/// Identifies a GPU queue by its API and its name.
struct GpuQueueName {
  std::string api;
  std::string name;
};

/// Holds a section's GPU time on one queue.
struct QueueTiming {
  GpuQueueName queue;
  Timing gpu;
};

/// Identifies a section in a depth-first list of all thread trees, the frame thread's first.
struct RowLabel {
  SectionRef section;
  std::string name;
  std::string thread;                 ///< Empty for the frame thread.
  std::uint32_t depth = 0;            ///< Zero at the top level.
  std::optional<std::size_t> parent;  ///< An index into the same list.
  bool estimated = false;
  bool wait = false;
  bool single_shot = false;
};

/// Holds the same statistics as `Timing`, in a counter's own unit.
struct ValueStats {
  double last = 0;
  double mean = 0;
  double minimum = 0;
  double maximum = 0;
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
  double per_frame = 0;
  std::uint32_t samples = 0;
  std::uint64_t last_frame = 0;
};

/// Summarizes the deltas of a selected counter in a section, including its children.
struct SectionCounter : ValueStats {
  std::string name;
  CounterUnit unit = CounterUnit::count;
  std::optional<GpuQueueName> queue;  ///< The GPU queue, or empty for a CPU counter.
};

/// Holds all statistics of one section.
struct SectionStats {
  /// Returns the first of `counters` that is called `name`, or null if there is none.
  const SectionCounter* counter(std::string_view name) const noexcept {
    for (const SectionCounter& candidate : counters) {
      if (candidate.name == name) return &candidate;
    }
    return nullptr;
  }

  std::optional<Timing> cpu;
  std::optional<Timing> self;  ///< CPU time minus that of direct children.
  /// CPU time plus the time spent suspended. Present only if a call in the window was suspended.
  std::optional<Timing> elapsed;

  std::optional<Timing> gpu;  ///< On `gpu_queue`, the first queue that ran the section.
  GpuQueueName gpu_queue;
  std::vector<QueueTiming> other_queues;  ///< Times of different queues are never added.

  double calls_per_frame = 0;             ///< For a single-shot section, the calls of its run.
  std::optional<double> longest_call_ms;  ///< In the window.
  Totals since_reset;

  bool estimated = false;    ///< From a sampled scope.
  bool wait = false;         ///< From NVPROF_WAIT.
  bool single_shot = false;  ///< From NVPROF_ONCE, or inside one.

  std::vector<SectionCounter> counters;  ///< Those with a sample in the window.
};

/// Holds the statistics of a frame counter or gauge.
struct CounterStats : ValueStats {
  bool gauge = false;
  double total = 0;  ///< A counter's sum since the last reset; zero for a gauge.
};

/// Summarizes the frames in the window.
struct FrameStats {
  std::optional<Timing> interval;  ///< From one `end_frame` to the next.
  std::optional<Timing> work;      ///< From `begin_frame` to `end_frame`, minus wait scopes.
  std::optional<double> fps;       ///< Frames divided by their time, not a mean of rates.
  /// Holds the mean of the slowest 1% of the intervals, or the slowest one in a short window.
  std::optional<double> slowest_percent_ms;
  /// Holds the "1% low", which is `slowest_percent_ms` as a frame rate.
  std::optional<double> low_percent_fps;
};

/// Holds the profiler's own cost per frame, summed over all threads.
struct OwnCost {
  double scopes = 0;  ///< Calls per frame, without those of sampled scopes.
  /// Estimates the time for each scope's two readings of the clock and of the selected thread
  /// counters, with warm caches. It excludes the time in a GPU driver or an NVTX tool.
  double scopes_ms = 0;
  double end_frame_ms = 0;  ///< Measured, including the polling of GPU results.
};

/// Names what limits the frame rate.
enum class Bound : std::uint8_t {
  unknown,  ///< There are no GPU times, which the other values require.
  cpu,
  gpu,
  paced,  ///< The CPU and the GPU both have headroom, as with vsync or a limiter.
};

/// Returns the display name of `bound`.
constexpr const char* describe(Bound bound) noexcept {
  constexpr const char* names[] = {"unknown", "CPU-bound", "GPU-bound", "paced"};
  return names[static_cast<std::size_t>(bound)];
}

/// Describes the typical frame of the window. Times are medians, so hitches do not affect them.
struct Verdict {
  Bound bound = Bound::unknown;
  std::optional<double> interval_ms;
  std::optional<double> cpu_ms;           ///< The frame's work, without marked waits.
  std::optional<double> gpu_ms;           ///< The covered time of the busiest queue.
  std::optional<double> cpu_headroom_ms;  ///< The interval minus `cpu_ms`.
  std::optional<double> gpu_headroom_ms;
};

/// Summarizes the waiting or running times of the items that finished in the window.
struct ItemTiming {
  std::uint64_t count = 0;
  double total_ms = 0;
  double min_ms = 0;
  double mean_ms = 0;
  double max_ms = 0;
  double p50_ms = 0;  ///< Percentiles are nearest-rank.
  double p95_ms = 0;
  double p99_ms = 0;
  bool estimated = false;  ///< The percentiles are from a random subset of the items.
};

/// Summarizes the jobs of a `WorkQueue`, or the submissions to a GPU queue.
struct ItemStats {
  std::optional<ItemTiming> wait;    ///< From enqueued or submitted to started.
  std::optional<ItemTiming> run;     ///< From started to finished.
  std::optional<double> per_second;  ///< Items finished.
  std::optional<double> mean_depth;  ///< Their waiting time divided by the window's time.
  Totals wait_since_reset;
  Totals run_since_reset;
};

/// Holds the statistics of a `WorkQueue`.
struct WorkQueueStats : ItemStats {
  std::string name;
  std::uint64_t depth = 0;       ///< The items that were waiting when the last frame ended.
  std::uint64_t max_depth = 0;   ///< The largest `depth` of any frame in the window.
  std::uint64_t found_full = 0;  ///< In the window.
  std::uint64_t found_full_since_reset = 0;
};

/// Summarizes one GPU queue's frames. Overlapping spans count once.
struct GpuQueueStats {
  GpuQueueName queue;
  std::optional<Timing> covered;  ///< Time inside at least one span.
  std::optional<Timing> span;     ///< From the first begin to the last end.
  std::optional<Timing> gaps;     ///< `span` minus `covered`.
  /// Measures from `begin_frame` to the frame's first span. Empty while the clocks are not aligned.
  std::optional<Timing> start;
  /// Bounds the error of `start`. Empty while the clocks are not aligned.
  std::optional<double> alignment_error_ms;
  /// Summarizes each submission, or each frame of a stream, while the clocks are aligned.
  ItemStats submissions;
};

NVPROF_END_NAMESPACE
