// Lists the metrics by which two captures are compared.
#include "capture_statistics.hpp"
#include "output/export_writers.hpp"

namespace nvprof::frames {

using detail::SectionTable;

ComparisonMetric CaptureStatistics::make_gpu_metric(std::vector<std::string> names,
                                                    std::uint32_t queue_index, Track& track) {
  return {.names = std::move(names),
          .time_kind = "GPU",
          .queue = detail::get_full_name(analyzer_.query.get_queue_name(queue_index)),
          .estimate = track.estimate_mean(get_valid_frame_count(queue_index))};
}

bool CaptureStatistics::append_metrics(std::vector<ComparisonMetric>& metrics, SectionIndex parent,
                                       std::vector<std::string>& names) {
  bool has_wait = false;
  reader_.for_each_child(parent, [&](SectionIndex index) {
    names.emplace_back(reader_.get_name(index));
    const Row row = find_or_add_row(index);  // A copy, because the recursion can grow `rows_`.
    const std::size_t cpu_metric_index = metrics.size();
    if (row.values != nullptr) {
      metrics.push_back({names, "CPU", {}, row.values->estimate_mean(frame_count_)});
    }
    for (const auto& [queue_index, track] : row.gpu_tracks) {
      metrics.push_back(make_gpu_metric(names, queue_index, *track));
    }
    const bool includes_wait =
        append_metrics(metrics, index, names) ||
        (reader_.get_statistics().get_row(index).traits & detail::trait_wait) != 0;
    if (row.values != nullptr) metrics[cpu_metric_index].includes_wait = includes_wait;
    has_wait = has_wait || includes_wait;
    names.pop_back();
  });
  return has_wait;
}

std::vector<ComparisonMetric> CaptureStatistics::list_metrics() {
  std::vector<ComparisonMetric> metrics{{{}, "interval", {}, interval_.estimate_mean(frame_count_)},
                                        {{}, "work", {}, work_.estimate_mean(frame_count_)}};
  for (const auto& [queue_index, queue] : gpu_queues_) {
    metrics.push_back(make_gpu_metric({}, queue_index, *queue.covered));
  }
  reader_.for_each_root([&](SectionIndex root) {
    std::vector<std::string> names(1);
    if (root != SectionTable::frame_root) names[0] = reader_.get_name(root);
    append_metrics(metrics, root, names);
  });
  return metrics;
}

}  // namespace nvprof::frames
