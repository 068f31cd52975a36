// The statistics of frame counters, gauges and section counters.
#include "statistics/query.hpp"

namespace nvprof::detail {

std::optional<CounterStats> Query::get_counter_stats(SectionIndex index) noexcept {
  const Row& row = statistics_.get_row(index);
  const Window window = statistics_.get_window();
  samples_.assign(row.values, window);
  const std::optional<ValueStats> values = samples_.summarize(window.get_frame_count(), 1);
  if (!values) return std::nullopt;
  const bool is_gauge = statistics_.get_section(index).kind == SectionKind::gauge;
  return make_counter_stats(*values, is_gauge, is_gauge ? 0 : row.counter.total);
}

std::optional<CounterStats> Query::find_counter(std::string_view name) noexcept {
  matches_.clear();
  matches_.push_or_drop(SectionTable::counters_root);
  match_path_component(name);
  return matches_.empty() ? std::nullopt : get_counter_stats(matches_[0]);
}

std::uint32_t Query::count_active_frames(SectionSet sections, std::uint32_t queue,
                                         Window window) noexcept {
  if (queue == no_queue) {
    if (sections.size() == 1)
      return statistics_.get_call_history(sections[0]).count_samples(window);
    gather_cpu_samples(sections, &CallTotals::calls);
    return samples_.remove_invalid();
  }
  samples_.clear();
  for (const SectionIndex index : sections) {
    const SectionTrack* track = find_track(statistics_.get_row(index).gpu_tracks, queue);
    if (track == nullptr) continue;
    // A frame with an invalid time still counts as active, so its value is replaced.
    track->series.for_each(
        window, [&](const Sample& sample) { samples_.add({.frame = sample.frame, .value = 0}); });
  }
  invalidate_dropped_frames(queue);
  return samples_.remove_invalid();
}

bool Query::is_current_count(SectionIndex index, const SectionTrack& track) const noexcept {
  const Row& row = statistics_.get_row(index);
  const SectionTrack* gpu_track = find_track(row.gpu_tracks, track.queue);
  return is_current(index, track.once) &&
         track.once.run == (gpu_track != nullptr ? gpu_track->once.run : row.once.run);
}

double Query::gather_counts(SectionSet sections, std::uint32_t queue,
                            std::uint32_t counter) noexcept {
  const bool is_cpu = queue == no_queue;
  const Window window = is_cpu ? statistics_.get_window() : statistics_.get_gpu_window(queue);
  const std::uint32_t active_frame_count = count_active_frames(sections, queue, window);
  samples_.clear();
  std::optional<Sample> once;
  for (const SectionIndex index : sections) {
    const SectionTrack* track =
        find_track(statistics_.get_row(index).counter_tracks, queue, counter);
    if (track == nullptr) continue;
    samples_.add(track->series, window);
    if (is_current_count(index, *track)) track->once.add_to(once);
  }
  if (once) {
    samples_.add(*once);
    samples_.remove_invalid();
    return 1;
  }
  const std::uint32_t dropped_count = is_cpu ? 0 : invalidate_dropped_frames(queue);
  return get_active_fraction(active_frame_count, samples_.remove_invalid(),
                             window.get_frame_count() - dropped_count);
}

std::optional<double> Query::get_count_per_frame(SectionIndex index,
                                                 const SectionTrack& track) noexcept {
  const double active_fraction = gather_counts({&index, 1}, track.queue, track.counter);
  return samples_.get_mean().transform([=](double mean) { return mean * active_fraction; });
}

SectionCounter Query::make_section_counter(std::uint32_t counter, std::uint32_t queue,
                                           ValueStats values, double active_fraction) const {
  const CounterLabel& label = statistics_.get_model().counters.get_label(counter);
  values.per_frame = values.mean * active_fraction;
  return {values, label.name.text, label.unit,
          queue != no_queue ? std::optional(get_queue_name(queue)) : std::nullopt};
}

std::vector<SectionCounter> Query::list_section_counters(SectionSet sections) {
  std::vector<SectionCounter> counters;
  for (std::size_t position = 0; position < sections.size(); ++position) {
    for (const SectionTrack* track = statistics_.get_row(sections[position]).counter_tracks;
         track != nullptr; track = track->next) {
      const auto has_same_track = [&](SectionIndex index) {
        return find_track(statistics_.get_row(index).counter_tracks, track->queue,
                          track->counter) != nullptr;
      };
      if (std::ranges::any_of(sections.first(position), has_same_track)) continue;
      const double active_fraction = gather_counts(sections, track->queue, track->counter);
      if (const std::optional<ValueStats> values = samples_.summarize(1, 1)) {
        counters.push_back(
            make_section_counter(track->counter, track->queue, *values, active_fraction));
      }
    }
  }
  return counters;
}

}  // namespace nvprof::detail
