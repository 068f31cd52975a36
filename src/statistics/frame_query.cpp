// The statistics of whole frames, on the CPU and on each GPU queue.
#include "statistics/frame_reader.hpp"
#include "statistics/query.hpp"

namespace nvprof::detail {

std::optional<Timing> Query::get_interval_timing() noexcept {
  samples_.assign(statistics_.get_interval_ticks(), statistics_.get_window());
  return summarize_ticks(statistics_.get_window().get_frame_count());
}

FrameStats Query::get_frame_pacing() noexcept {
  const std::optional<Timing> interval = get_interval_timing();
  if (!interval) return {};
  return make_frame_stats(*interval, ns_to_ms(samples_.get_largest_percent_mean()));
}

FrameStats Query::get_frame_stats() noexcept {
  FrameStats stats = get_frame_pacing();
  samples_.assign(statistics_.get_work_ticks(), statistics_.get_window());
  stats.work = summarize_ticks(statistics_.get_window().get_frame_count());
  return stats;
}

std::optional<Timing> Query::get_covered_timing(std::uint32_t queue) noexcept {
  samples_.assign(statistics_.get_gpu_queues()[queue].covered_ns,
                  statistics_.get_gpu_window(queue));
  return summarize_queue(queue, 1);
}

std::optional<Timing> Query::get_span_timing(std::uint32_t queue) noexcept {
  samples_.assign(statistics_.get_gpu_queues()[queue].span_ns, statistics_.get_gpu_window(queue));
  return summarize_queue(queue, 1);
}

GpuQueueStats Query::get_gpu_queue_stats(std::uint32_t queue) {
  const QueueHistory& history = statistics_.get_gpu_queues()[queue];
  const Window window = statistics_.get_gpu_window(queue);
  GpuQueueStats stats;
  stats.queue = get_queue_name(queue);
  stats.covered = get_covered_timing(queue);
  stats.span = get_span_timing(queue);
  stats.submissions = get_item_stats(history.submissions, window, true);

  samples_.clear();
  history.span_ns.for_each(window, [&](const Sample& span) {
    const double covered_ns =
        find_frame_value(history.covered_ns, span.frame).value_or(invalid_sample);
    samples_.add({.frame = span.frame, .value = get_gpu_gap_ns(span.value, covered_ns)});
  });
  stats.gaps = summarize_queue(queue, 1);

  if (is_invalid(history.alignment_error_ns)) {
    // Submissions are not counted while the clocks are not aligned, so their rates are unknown.
    stats.submissions.per_second.reset();
    stats.submissions.mean_depth.reset();
  } else {
    stats.alignment_error_ms = ns_to_ms(history.alignment_error_ns);
    samples_.assign(history.start_ticks, window);
    stats.start = summarize_queue(queue, statistics_.get_model().clock.get_ns_per_tick());
  }
  return stats;
}

std::vector<GpuQueueStats> Query::list_gpu_queues() {
  std::vector<GpuQueueStats> queues;
  for (std::uint32_t queue = 0; queue < statistics_.get_gpu_queues().size(); ++queue) {
    if (statistics_.get_gpu_queues()[queue].used) queues.push_back(get_gpu_queue_stats(queue));
  }
  return queues;
}

}  // namespace nvprof::detail
