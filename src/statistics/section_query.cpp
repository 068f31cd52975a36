// The statistics of sections, and the lookup of a section by its path.
#include "statistics/query.hpp"

#include <bitset>

namespace nvprof::detail {

Query::Query(Statistics& statistics) noexcept
    : statistics_(statistics),
      samples_(statistics.get_model().memory),
      matches_(statistics.get_model().memory),
      item_times_(statistics.get_model().memory) {}

bool Query::is_once(SectionSet sections) const noexcept {
  NVPROF_ASSERT(!sections.empty());
  return statistics_.get_section(sections[0]).kind == SectionKind::once;
}

std::uint32_t Query::get_frame_count(SectionSet sections) const noexcept {
  return is_once(sections) ? 1 : statistics_.get_window().get_frame_count();
}

template <class Visit>
void Query::for_each_sample(SectionSet sections, Visit visit) const {
  if (is_once(sections)) {
    std::uint64_t end_frame = 0;
    for (const SectionIndex index : sections) {
      end_frame = std::max(end_frame, statistics_.get_call_history(index).get_end_frame());
    }
    for (const SectionIndex index : sections) {
      const CallHistory& history = statistics_.get_call_history(index);
      if (!statistics_.has_once_sample(index)) continue;
      visit(FrameCalls{.frame = end_frame - 1,
                       .sum = history.get_totals(),
                       .longest_ticks = static_cast<double>(history.get_longest_ticks())});
    }
    return;
  }
  for (const SectionIndex index : sections) {
    const CallHistory& history = statistics_.get_call_history(index);
    for (std::uint32_t age = history.count_samples(statistics_.get_window()); age-- > 0;) {
      visit(history.get_frame_calls(age));
    }
  }
}

void Query::gather_cpu_samples(SectionSet sections, std::uint64_t CallTotals::* member) noexcept {
  samples_.clear();
  for_each_sample(sections, [&](const FrameCalls& calls) {
    samples_.add({.frame = calls.frame, .value = static_cast<double>(calls.sum.*member)});
  });
}

std::optional<Timing> Query::summarize_ticks(std::uint32_t frame_count) noexcept {
  return to_timing(
      samples_.summarize(frame_count, statistics_.get_model().clock.get_ns_per_tick()));
}

std::optional<Timing> Query::get_cpu_timing(SectionSet sections) noexcept {
  gather_cpu_samples(sections, &CallTotals::ticks);
  return summarize_ticks(get_frame_count(sections));
}

std::optional<CpuMeans> Query::get_cpu_means(SectionIndex index) const noexcept {
  const CallHistory& history = statistics_.get_call_history(index);
  CallTotals sum = history.get_totals();
  double frame_count = 1;
  if (is_once({&index, 1})) {
    if (!statistics_.has_once_sample(index)) return std::nullopt;
  } else {
    const Window window = statistics_.get_window();
    const std::uint32_t count = history.count_samples(window);
    if (count == 0) return std::nullopt;
    sum = history.sum_newest(count);
    frame_count = window.get_frame_count();
  }
  return CpuMeans{.cpu_ms = to_ms(static_cast<double>(sum.ticks)) / frame_count,
                  .self_ms = to_ms(static_cast<double>(sum.self_ticks)) / frame_count,
                  .calls = static_cast<double>(sum.calls) / frame_count};
}

double Query::get_cpu_p99_ms(SectionIndex index) noexcept {
  const CallHistory& history = statistics_.get_call_history(index);
  const Window window = statistics_.get_window();
  const std::uint32_t count = history.count_samples(window);
  if (LargestSamples::can_find_p99(count)) {
    return to_ms(static_cast<double>(
        statistics_.get_row(index).largest_samples.update_p99_ticks(history, window, count)));
  }
  const std::optional<Timing> timing = get_cpu_timing({&index, 1});
  return timing ? timing->p99_ms : invalid_sample;
}

std::optional<double> Query::get_longest_call_ms(SectionSet sections) const noexcept {
  double longest = -1;
  for_each_sample(
      sections, [&](const FrameCalls& calls) { longest = std::max(longest, calls.longest_ticks); });
  return longest >= 0 ? std::optional(to_ms(longest)) : std::nullopt;
}

std::optional<Timing> Query::get_elapsed_timing(SectionSet sections) noexcept {
  std::optional<std::uint64_t> once_frame;
  if (is_once(sections)) {
    for_each_sample(sections, [&](const FrameCalls& calls) { once_frame = calls.frame; });
  }
  bool has_suspension = false;
  const auto for_each_suspension = [&](auto visit) {
    for (const SectionIndex index : sections) {
      const Row& row = statistics_.get_row(index);
      row.values.for_each(statistics_.get_window(), visit);
      if (once_frame && row.once.suspended_ticks != 0) {
        visit(Sample{.frame = *once_frame, .value = row.once.suspended_ticks});
      }
    }
  };
  for_each_suspension([&](const Sample& /*sample*/) { has_suspension = true; });
  if (!has_suspension) return std::nullopt;
  gather_cpu_samples(sections, &CallTotals::ticks);
  for_each_suspension([&](const Sample& sample) { samples_.add(sample); });
  return summarize_ticks(get_frame_count(sections));
}

std::uint32_t Query::invalidate_dropped_frames(std::uint32_t queue) noexcept {
  std::uint32_t count = 0;
  const Series& dropped = statistics_.get_gpu_queues()[queue].dropped;
  dropped.for_each(statistics_.get_gpu_window(queue), [&](const Sample& sample) {
    samples_.add({.frame = sample.frame, .value = invalid_sample});
    ++count;
  });
  return count;
}

std::optional<Timing> Query::summarize_queue(std::uint32_t queue, double ns_per_unit) noexcept {
  invalidate_dropped_frames(queue);
  return to_timing(
      samples_.summarize(statistics_.get_gpu_window(queue).get_frame_count(), ns_per_unit));
}

bool Query::is_current(SectionIndex index, const OnceValue& once) const noexcept {
  if (once.run == 0) return false;
  if (statistics_.get_call_history(index).get_totals().calls != 0)
    return statistics_.has_once_sample(index);
  const SectionIndex root = statistics_.get_section(index).once_root;
  return root == no_section || once.run >= statistics_.get_row(root).once.run;
}

std::optional<Timing> Query::get_gpu_timing(SectionSet sections, std::uint32_t queue) noexcept {
  samples_.clear();
  std::optional<Sample> once;
  for (const SectionIndex index : sections) {
    const SectionTrack* track = find_track(statistics_.get_row(index).gpu_tracks, queue);
    if (track == nullptr) continue;
    samples_.add(track->series, statistics_.get_gpu_window(queue));
    if (is_current(index, track->once)) track->once.add_to(once);
  }
  if (!once) return summarize_queue(queue, 1);
  samples_.add(*once);
  return to_timing(samples_.summarize(1, 1));
}

std::optional<double> Query::get_gpu_per_frame_ms(SectionIndex index) noexcept {
  for (const SectionTrack* track = statistics_.get_row(index).gpu_tracks; track != nullptr;
       track = track->next) {
    const Window window = statistics_.get_gpu_window(track->queue);
    double sum = 0;
    bool has_sample = false;
    track->series.for_each(window, [&](const Sample& sample) {
      sum += sample.value;
      has_sample = true;
    });
    statistics_.get_gpu_queues()[track->queue].dropped.for_each(
        window, [&](const Sample& /*sample*/) { sum = invalid_sample; });
    if (has_sample && !is_invalid(sum)) return ns_to_ms(sum / window.get_frame_count());
    if (const auto timing = get_gpu_timing({&index, 1}, track->queue)) return timing->per_frame_ms;
  }
  return std::nullopt;
}

Totals Query::get_totals_since_reset(SectionSet sections) const noexcept {
  std::uint64_t ticks = 0;
  std::uint64_t shortest = no_shortest_ticks;
  std::uint64_t longest = 0;
  Totals result;
  for (const SectionIndex index : sections) {
    const CallHistory& history = statistics_.get_call_history(index);
    result.count += history.get_totals().calls;
    ticks += history.get_totals().ticks;
    shortest = std::min(shortest, history.get_shortest_ticks());
    longest = std::max(longest, history.get_longest_ticks());
  }
  result.total_ms = to_ms(static_cast<double>(ticks));
  if (shortest != no_shortest_ticks) {
    result.min_ms = to_ms(static_cast<double>(shortest));
    result.max_ms = to_ms(static_cast<double>(longest));
  }
  return result;
}

GpuQueueName Query::get_queue_name(std::uint32_t queue) const {
  const QueueLabel& label = statistics_.get_model().gpu_queues.get_label(queue);
  return {label.api.text, label.name.text};
}

void Query::add_gpu_stats(SectionSet sections, SectionStats& stats) {
  std::bitset<max_gpu_queues> visited_queues;
  for (const SectionIndex index : sections) {
    for (const SectionTrack* track = statistics_.get_row(index).gpu_tracks; track != nullptr;
         track = track->next) {
      if (visited_queues[track->queue]) continue;
      visited_queues[track->queue] = true;
      if (const std::optional<Timing> timing = get_gpu_timing(sections, track->queue)) {
        add_queue_timing(stats, get_queue_name(track->queue), *timing);
      }
    }
  }
}

SectionStats Query::get_section_stats(SectionSet sections) {
  SectionStats stats;
  stats.cpu = get_cpu_timing(sections);
  gather_cpu_samples(sections, &CallTotals::self_ticks);
  stats.self = summarize_ticks(get_frame_count(sections));
  stats.elapsed = get_elapsed_timing(sections);
  add_gpu_stats(sections, stats);
  stats.counters = list_section_counters(sections);
  stats.longest_call_ms = get_longest_call_ms(sections);
  stats.since_reset = get_totals_since_reset(sections);
  stats.single_shot = is_once(sections);
  for (const SectionIndex index : sections) {
    if (const auto means = get_cpu_means(index)) stats.calls_per_frame += means->calls;
    stats.estimated = stats.estimated || (statistics_.get_row(index).traits & trait_estimated) != 0;
    stats.wait = stats.wait || (statistics_.get_row(index).traits & trait_wait) != 0;
  }
  return stats;
}

void Query::append_history(SectionIndex index, std::vector<CpuSample>& cpu,
                           std::vector<Sample>& gpu) {
  const SectionSet sections{&index, 1};
  for_each_sample(sections, [&](const FrameCalls& calls) {
    cpu.push_back({calls.frame, to_ms(static_cast<double>(calls.sum.ticks)),
                   to_ms(static_cast<double>(calls.sum.self_ticks)), calls.sum.calls});
  });
  const SectionTrack* track = statistics_.get_row(index).gpu_tracks;
  while (track != nullptr && !get_gpu_timing(sections, track->queue)) track = track->next;
  if (track == nullptr) return;
  for (const Sample& sample : samples_.get_samples()) {
    gpu.push_back({.frame = sample.frame, .value = ns_to_ms(sample.value)});
  }
}

void Query::begin_path_lookup() noexcept {
  matches_.clear();
  for (SectionIndex root = statistics_.get_first_root(); root != no_section;
       root = statistics_.get_row(root).next) {
    if (!matches_.push(root)) return matches_.clear();
  }
}

void Query::match_path_component(std::string_view name) noexcept {
  const std::uint64_t hash = hash_text(name.data(), name.size());
  Model& model = statistics_.get_model();
  const Lock lock(model.mutex);
  for (SectionIndex& match : matches_) match = model.sections.find_child(match, hash);
  const auto is_unlisted = [this](SectionIndex index) { return !statistics_.is_listed(index); };
  matches_.set_end(std::ranges::remove_if(matches_, is_unlisted).begin());
}

std::optional<SectionStats> Query::finish_path_lookup() {
  if (matches_.empty() || statistics_.get_section(matches_[0]).kind == SectionKind::root) {
    return std::nullopt;
  }
  // Single-shot and rolling samples cannot be summed. If the path has both kinds, use the rolling
  // sections.
  const auto is_rolling = [this](SectionIndex index) { return !is_once({&index, 1}); };
  const SectionIndex* rolling_end = std::partition(matches_.begin(), matches_.end(), is_rolling);
  if (rolling_end != matches_.begin()) {
    matches_.set_end(rolling_end);
  } else {  // Use only the latest run, on whichever thread it was.
    const auto get_run_end_frame = [this](SectionIndex index) {
      return std::max(
          statistics_.get_call_history(statistics_.get_section(index).once_root).get_end_frame(),
          statistics_.get_call_history(index).get_end_frame());
    };
    std::uint64_t latest_end_frame = 0;
    for (const SectionIndex index : matches_)
      latest_end_frame = std::max(latest_end_frame, get_run_end_frame(index));
    const auto is_replaced = [&](SectionIndex index) {
      return get_run_end_frame(index) != latest_end_frame;
    };
    matches_.set_end(std::ranges::remove_if(matches_, is_replaced).begin());
  }
  if (matches_[0] == SectionTable::overflow &&
      get_totals_since_reset({matches_.begin(), 1}).count == 0) {
    return std::nullopt;
  }
  return get_section_stats(matches_);
}

}  // namespace nvprof::detail
