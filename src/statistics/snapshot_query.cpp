// Copies of all statistics, with their histories.
#include "statistics/query.hpp"
#include "statistics/thread_snapshots.hpp"

namespace nvprof::detail {

std::vector<Sample> Query::copy_samples_ms() const {
  std::vector<Sample> history(samples_.get_samples().begin(), samples_.get_samples().end());
  for (Sample& sample : history) sample.value = ns_to_ms(sample.value);
  return history;
}

std::vector<CounterSnapshot> Query::list_counters() {
  std::vector<CounterSnapshot> counters;
  const FrameReader reader(statistics_);
  reader.for_each_child(SectionTable::counters_root, [&](SectionIndex index) {
    if (const std::optional<CounterStats> stats = get_counter_stats(index)) {
      const std::span<const Sample> samples = samples_.get_samples();
      counters.push_back({.name = std::string(reader.get_name(index)),
                          .stats = *stats,
                          .history = std::vector<Sample>(samples.begin(), samples.end())});
    }
  });
  return counters;
}

Snapshot Query::make_snapshot() {
  Snapshot snapshot;
  snapshot.first_frame = statistics_.get_window().first;
  snapshot.frame_count = statistics_.get_window().get_frame_count();
  snapshot.frame = get_frame_stats();  // Leaves the work times in `samples_`.
  snapshot.work_history = copy_samples_ms();
  if (get_interval_timing()) snapshot.interval_history = copy_samples_ms();

  const bool has_overflow =
      statistics_.get_call_history(SectionTable::overflow).get_totals().calls != 0;
  snapshot.threads = make_thread_snapshots(
      FrameReader(statistics_), has_overflow, [this](SectionSnapshot& section, SectionIndex index) {
        section.stats = get_section_stats({&index, 1});
        section.history.reserve(section.stats.cpu ? section.stats.cpu->samples : 0);
        append_history(index, section.history, section.gpu_history);
      });

  snapshot.counters = list_counters();
  snapshot.work_queues = list_work_queues();
  for (std::uint32_t queue = 0; queue < statistics_.get_gpu_queues().size(); ++queue) {
    if (!statistics_.get_gpu_queues()[queue].used) continue;
    snapshot.gpu_queues.push_back({get_gpu_queue_stats(queue), {}});
    if (get_covered_timing(queue)) snapshot.gpu_queues.back().covered_history = copy_samples_ms();
  }
  snapshot.diagnostics = statistics_.get_model().get_diagnostics();
  return snapshot;
}

}  // namespace nvprof::detail
