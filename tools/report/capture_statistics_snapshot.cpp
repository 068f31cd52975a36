// Builds a `Snapshot` whose window is the whole capture.
#include "capture_statistics.hpp"
#include "statistics/thread_snapshots.hpp"

namespace nvprof::frames {

using detail::ns_to_ms;
using detail::SectionKind;
using detail::SectionTable;

ItemStats CaptureStatistics::get_item_stats(const ItemTracks& items, std::uint64_t frame_count) {
  const auto summarize = [&](Track& track, std::optional<ItemTiming>& timing, Totals& since_reset) {
    const detail::SampleTotals& totals = track.get_totals();
    const std::optional<Timing> percentiles = track.get_timing(totals.count);
    if (!percentiles) return;
    const detail::ItemTimes times{
        .total_ns = totals.sum, .shortest_ns = totals.minimum, .longest_ns = totals.maximum};
    since_reset = detail::make_item_totals(totals.count, times);
    timing = detail::make_item_timing(totals.count, times);
    timing->p50_ms = percentiles->p50_ms;
    timing->p95_ms = percentiles->p95_ms;
    timing->p99_ms = percentiles->p99_ms;
    timing->estimated = section_pool_.get_percentile_error() != 0;
  };
  ItemStats stats;
  summarize(*items.wait, stats.wait, stats.wait_since_reset);
  summarize(*items.run, stats.run, stats.run_since_reset);
  const detail::SampleTotals& intervals = interval_.get_totals();
  const std::optional<double> window_ms =
      detail::estimate_window_ms(frame_count, intervals.count, ns_to_ms(intervals.sum));
  if (stats.wait && window_ms) {
    detail::set_item_rates(stats, stats.wait->count, items.wait->get_totals().sum, *window_ms);
  }
  return stats;
}

std::vector<SectionCounter> CaptureStatistics::list_section_counters(const Row& row) {
  std::vector<SectionCounter> counters;
  for (const auto& [key, track] : row.counter_tracks) {
    const auto [counter, queue_index] = key;
    const std::uint64_t sample_count = track->get_totals().count;
    const std::optional<ValueStats> values = track->get_stats(sample_count);
    if (!values) continue;
    const Track* times = row.find_time_track(queue_index);
    const double active_fraction =
        detail::get_active_fraction(times != nullptr ? times->get_count_with_invalid() : 0,
                                    sample_count, get_valid_frame_count(queue_index));
    counters.push_back(
        analyzer_.query.make_section_counter(counter, queue_index, *values, active_fraction));
  }
  return counters;
}

SectionStats CaptureStatistics::get_section_stats(SectionIndex index) {
  // The live query supplies what does not depend on the window: the totals, the traits, and all
  // statistics of a single-shot section.
  SectionStats stats = analyzer_.query.get_section_stats({&index, 1});
  if (stats.single_shot) return stats;
  const Row& row = find_or_add_row(index);
  stats.elapsed = row.elapsed != nullptr ? row.elapsed->get_timing(frame_count_) : std::nullopt;
  if (row.values != nullptr) {
    stats.cpu = row.values->get_timing(frame_count_);
    stats.self = row.self != nullptr ? row.self->get_timing(frame_count_) : stats.cpu;
    stats.calls_per_frame =
        static_cast<double>(stats.since_reset.count) / static_cast<double>(frame_count_);
    stats.longest_call_ms = ns_to_ms(row.longest_ns);
  }
  stats.counters = list_section_counters(row);
  stats.gpu.reset();
  stats.other_queues.clear();
  for (const auto& [queue_index, track] : row.gpu_tracks) {
    if (const auto timing = track->get_timing(get_valid_frame_count(queue_index))) {
      detail::add_queue_timing(stats, analyzer_.query.get_queue_name(queue_index), *timing);
    }
  }
  return stats;
}

Snapshot CaptureStatistics::make_snapshot() {
  NVPROF_ASSERT(!pending_frame_);
  Snapshot snapshot;
  snapshot.first_frame = first_frame_;
  snapshot.frame_count = static_cast<std::uint32_t>(frame_count_);
  if (const std::optional<Timing> interval = interval_.get_timing(frame_count_)) {
    snapshot.frame = detail::make_frame_stats(*interval, interval_.get_slowest_percent_ms());
  }
  snapshot.frame.work = work_.get_timing(frame_count_);

  const Row& overflow = find_or_add_row(SectionTable::overflow);
  const bool has_overflow = overflow.values != nullptr || !overflow.gpu_tracks.empty();
  snapshot.threads = detail::make_thread_snapshots(
      reader_, has_overflow, [this](SectionSnapshot& section, SectionIndex index) {
        section.stats = get_section_stats(index);
      });
  reader_.for_each_child(SectionTable::counters_root, [&](SectionIndex index) {
    Track& track = ensure_track(find_or_add_row(index).values);
    const bool is_gauge = reader_.get_statistics().get_section(index).kind == SectionKind::gauge;
    if (const std::optional<ValueStats> values = track.get_stats(frame_count_)) {
      snapshot.counters.push_back(
          {.name = std::string(reader_.get_name(index)),
           .stats = detail::make_counter_stats(*values, is_gauge, track.get_totals().sum),
           .history = {}});
    }
  });
  for (const auto& [queue_index, queue] : gpu_queues_) {
    const std::uint64_t frame_count = queue.get_valid_frame_count();
    const GpuQueueStats stats{
        .queue = analyzer_.query.get_queue_name(queue_index),
        .covered = queue.covered->get_timing(frame_count),
        .span = queue.span->get_timing(frame_count),
        .gaps = queue.gaps->get_timing(frame_count),
        .start = queue.start->get_timing(frame_count),
        .alignment_error_ms = std::nullopt,
        .submissions = get_item_stats(queue.submissions, queue.resolved_frame_count)};
    snapshot.gpu_queues.push_back({stats, {}});
  }
  for (const auto& [name, items] : work_queues_) {
    snapshot.work_queues.push_back({get_item_stats(items, frame_count_), name});
  }
  snapshot.hitches = analyzer_.hitches.get_hitches();
  snapshot.hitch_count = analyzer_.hitches.get_total_count();
  return snapshot;
}

}  // namespace nvprof::frames
