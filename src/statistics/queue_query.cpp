// The statistics of the items of work queues and GPU queues.
#include "statistics/query.hpp"

namespace nvprof::detail {

ItemStats Query::get_item_stats(const ItemHistory& history, Window window,
                                bool with_percentiles) noexcept {
  SampleTotals intervals;
  statistics_.get_interval_ticks().for_each(statistics_.get_window(), [&](const Sample& sample) {
    if (!is_invalid(sample.value)) intervals.add(sample);
  });
  const std::optional<double> window_ms =
      estimate_window_ms(window.get_frame_count(), intervals.count, to_ms(intervals.sum));
  return history.get_stats(window, window_ms, with_percentiles ? &item_times_ : nullptr);
}

WorkQueueStats Query::get_work_queue_stats(const WorkQueueHistory& queue) {
  const Window window = statistics_.get_window();
  const ItemFrame sum = queue.items.sum_frames(window);
  WorkQueueStats stats{get_item_stats(queue.items, window, true), std::string(queue.name)};
  stats.depth = queue.items.get_final_depth(window);
  stats.max_depth = sum.depth;
  stats.found_full = sum.found_full;
  stats.found_full_since_reset = queue.items.get_totals().found_full;
  return stats;
}

std::vector<WorkQueueStats> Query::list_work_queues() {
  std::vector<WorkQueueStats> queues;
  for (const WorkQueueHistory& queue : statistics_.get_work_queues()) {
    if (!queue.name.empty()) queues.push_back(get_work_queue_stats(queue));
  }
  return queues;
}

std::optional<WorkQueueStats> Query::find_work_queue(std::string_view name) {
  for (const WorkQueueHistory& queue : statistics_.get_work_queues()) {
    if (!queue.name.empty() && queue.name == name) return get_work_queue_stats(queue);
  }
  return std::nullopt;
}

}  // namespace nvprof::detail
