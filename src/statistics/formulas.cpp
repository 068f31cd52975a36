#include "statistics/formulas.hpp"

namespace nvprof::detail {

std::optional<Timing> to_timing(const std::optional<ValueStats>& stats) noexcept {
  if (!stats) return std::nullopt;
  return Timing{.last_ms = ns_to_ms(stats->last),
                .mean_ms = ns_to_ms(stats->mean),
                .min_ms = ns_to_ms(stats->minimum),
                .max_ms = ns_to_ms(stats->maximum),
                .p50_ms = ns_to_ms(stats->p50),
                .p95_ms = ns_to_ms(stats->p95),
                .p99_ms = ns_to_ms(stats->p99),
                .per_frame_ms = ns_to_ms(stats->per_frame),
                .samples = stats->samples,
                .last_frame = stats->last_frame};
}

FrameStats make_frame_stats(const Timing& interval, double slowest_percent_ms) noexcept {
  FrameStats stats;
  stats.interval = interval;
  stats.slowest_percent_ms = slowest_percent_ms;
  if (interval.mean_ms > 0) {
    stats.fps = 1000 / interval.mean_ms;
    stats.low_percent_fps = 1000 / slowest_percent_ms;
  }
  return stats;
}

CounterStats make_counter_stats(const ValueStats& values, bool is_gauge, double total) noexcept {
  CounterStats stats{values, is_gauge, is_gauge ? 0 : total};
  // A gauge is unknown, not zero, in the frames before its first value.
  if (is_gauge) stats.per_frame = stats.mean;
  return stats;
}

void add_queue_timing(SectionStats& stats, GpuQueueName queue, const Timing& timing) {
  if (stats.gpu) {
    stats.other_queues.push_back({.queue = std::move(queue), .gpu = timing});
  } else {
    stats.gpu = timing;
    stats.gpu_queue = std::move(queue);
  }
}

Totals make_item_totals(std::uint64_t count, const ItemTimes& times) noexcept {
  if (count == 0) return {};
  // An item that finishes during `end_frame` may be counted one frame after its times, so there can
  // be a count without extremes.
  const double mean_ns = times.total_ns / static_cast<double>(count);
  const bool has_extremes = times.shortest_ns != ItemTimes::none;
  return {.count = count,
          .total_ms = ns_to_ms(times.total_ns),
          .min_ms = ns_to_ms(has_extremes ? times.shortest_ns : mean_ns),
          .max_ms = ns_to_ms(has_extremes ? times.longest_ns : mean_ns)};
}

ItemTiming make_item_timing(std::uint64_t count, const ItemTimes& times) noexcept {
  NVPROF_ASSERT(count != 0);
  const Totals totals = make_item_totals(count, times);
  const double mean_ms = ns_to_ms(times.total_ns / static_cast<double>(count));
  return {.count = count,
          .total_ms = totals.total_ms,
          .min_ms = totals.min_ms.value_or(mean_ms),
          .mean_ms = mean_ms,
          .max_ms = totals.max_ms.value_or(mean_ms),
          .p50_ms = mean_ms,
          .p95_ms = mean_ms,
          .p99_ms = mean_ms,
          .estimated = true};
}

std::optional<double> estimate_window_ms(std::uint64_t frame_count, std::uint64_t interval_count,
                                         double interval_sum_ms) noexcept {
  if (interval_count == 0) return std::nullopt;
  const double window_ms =
      interval_sum_ms * (static_cast<double>(frame_count) / static_cast<double>(interval_count));
  return window_ms > 0 ? std::optional(window_ms) : std::nullopt;
}

void set_item_rates(ItemStats& stats, std::uint64_t count, double total_wait_ns,
                    double window_ms) noexcept {
  stats.per_second = 1000 * static_cast<double>(count) / window_ms;
  stats.mean_depth = ns_to_ms(total_wait_ns) / window_ms;  // Little's law.
}

}  // namespace nvprof::detail
