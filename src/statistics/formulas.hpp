// The formulas behind the reported statistics. Both the live queries and the whole-capture
// statistics of `nvprof-frames` call these, so a number has the same definition in both.
#pragma once

#include <algorithm>
#include <limits>

#include "model/work_queue_samples.hpp"
#include "nvprof/snapshot.hpp"

namespace nvprof::detail {

/// Returns the nearest rank of percentile `percent` among `count` values. Rank 1 is the smallest.
constexpr std::uint64_t get_nearest_rank(std::uint64_t count, std::uint64_t percent) noexcept {
  return (count * percent + 99) / 100;
}

/// Returns how many of `count` intervals make up the slowest 1%, rounded up.
constexpr std::uint64_t get_slowest_percent_count(std::uint64_t count) noexcept {
  return get_nearest_rank(count, 1);
}

/// Returns `value`, or nothing if it is `invalid_sample`.
inline std::optional<double> to_optional_value(double value) noexcept {
  return is_invalid(value) ? std::nullopt : std::optional(value);
}

/// The count, sum and extremes of a sequence of valid samples.
struct SampleTotals {
  /// Adds `sample`, which must be valid, as the newest of the sequence.
  void add(const Sample& sample) noexcept {
    ++count;
    sum += sample.value;
    minimum = std::min(minimum, sample.value);
    maximum = std::max(maximum, sample.value);
    last = sample;
  }

  std::uint64_t count = 0;
  double sum = 0;
  double minimum = std::numeric_limits<double>::max();
  double maximum = std::numeric_limits<double>::lowest();
  Sample last;
};

/// Builds the statistics of the samples in `totals`, or nothing if there is no sample.
/// `frame_count` includes frames without a sample and excludes frames with an invalid one.
/// `get_value_at_rank` is called once for each percentile, with ranks that do not decrease.
template <class GetValue>
std::optional<ValueStats> make_value_stats(const SampleTotals& totals, std::uint64_t frame_count,
                                           GetValue get_value_at_rank) {
  if (totals.count == 0) return std::nullopt;
  return ValueStats{.last = totals.last.value,
                    .mean = totals.sum / static_cast<double>(totals.count),
                    .minimum = totals.minimum,
                    .maximum = totals.maximum,
                    .p50 = get_value_at_rank(get_nearest_rank(totals.count, 50)),
                    .p95 = get_value_at_rank(get_nearest_rank(totals.count, 95)),
                    .p99 = get_value_at_rank(get_nearest_rank(totals.count, 99)),
                    .per_frame = totals.sum / static_cast<double>(frame_count),
                    .samples = static_cast<std::uint32_t>(totals.count),
                    .last_frame = totals.last.frame};
}

/// Converts `stats` from nanoseconds to milliseconds.
std::optional<Timing> to_timing(const std::optional<ValueStats>& stats) noexcept;

/// Builds frame statistics without `work`: the FPS from `interval`, and the 1% low from
/// `slowest_percent_ms`, the mean of the slowest 1% of intervals.
FrameStats make_frame_stats(const Timing& interval, double slowest_percent_ms) noexcept;

/// Builds the statistics of a frame counter or gauge from its per-frame `values`. `total`, the sum
/// since the last reset, is ignored if `is_gauge` is set.
CounterStats make_counter_stats(const ValueStats& values, bool is_gauge, double total) noexcept;

/// Returns the factor that converts the mean of a section counter's `sample_count` samples to a
/// mean over `frame_count` frames. The section ran in `active_frame_count` frames, and is assumed
/// to have had the mean value in those of them that have no sample.
inline double get_active_fraction(std::uint64_t active_frame_count, std::uint64_t sample_count,
                                  std::uint64_t frame_count) noexcept {
  return static_cast<double>(std::max(active_frame_count, sample_count)) /
         static_cast<double>(std::max({frame_count, sample_count, std::uint64_t{1}}));
}

/// Adds a section's `timing` on `queue` to `stats`: as `gpu` for the first queue, and to
/// `other_queues` for later ones.
void add_queue_timing(SectionStats& stats, GpuQueueName queue, const Timing& timing);

/// Returns the part of a GPU frame's `span_ns` that is outside its `covered_ns`.
constexpr double get_gpu_gap_ns(double span_ns, double covered_ns) noexcept {
  return span_ns - covered_ns;
}

/// Converts the `times` of `count` queue items to `Totals`.
Totals make_item_totals(std::uint64_t count, const ItemTimes& times) noexcept;

/// Builds the timing of `count` queue items, at least one, from their `times`. The percentiles are
/// set to the mean and flagged as estimated, for the caller to replace.
ItemTiming make_item_timing(std::uint64_t count, const ItemTimes& times) noexcept;

/// Returns the duration of `frame_count` frames at the mean of `interval_count` intervals that sum
/// to `interval_sum_ms`. The counts differ where a GPU queue lags or an interval is invalid.
/// Returns nothing unless the duration is positive.
std::optional<double> estimate_window_ms(std::uint64_t frame_count, std::uint64_t interval_count,
                                         double interval_sum_ms) noexcept;

/// Sets `per_second` and `mean_depth` of `stats` for `count` items that finished within
/// `window_ms` and together waited for `total_wait_ns`.
void set_item_rates(ItemStats& stats, std::uint64_t count, double total_wait_ns,
                    double window_ms) noexcept;

}  // namespace nvprof::detail
