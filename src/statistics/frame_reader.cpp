#include "statistics/frame_reader.hpp"

namespace nvprof::detail {

std::optional<double> find_frame_value(const Series& series, std::uint64_t frame) noexcept {
  const Ring<Sample>& ring = series.get_ring();
  if (ring.size() == 0 || ring.get_by_age(0).frame < frame) return std::nullopt;
  // Binary search by age. The sample is at age `high` if every later frame has a sample, and newer
  // otherwise.
  auto high = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(ring.size() - 1, ring.get_by_age(0).frame - frame));
  for (std::uint32_t low = 0; low < high && ring.get_by_age(high).frame < frame;) {
    const std::uint32_t middle = low + (high - low) / 2;
    if (ring.get_by_age(middle).frame > frame) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return ring.get_by_age(high).frame == frame ? std::optional(ring.get_by_age(high).value)
                                              : std::nullopt;
}

std::optional<CpuTime> FrameReader::get_cpu_time(SectionIndex index,
                                                 std::uint64_t frame) const noexcept {
  const CallHistory& history = statistics_.get_call_history(index);
  if (history.get_end_frame() <= frame) return std::nullopt;
  CallTotals sum = history.get_totals();
  if (statistics_.get_section(index).kind == SectionKind::once) {
    if (history.get_end_frame() != frame + 1) return std::nullopt;
  } else {
    const std::uint32_t count =
        history.count_samples({.first = frame, .end = history.get_end_frame()});
    if (count == 0 || history.get_frame(count - 1) != frame) return std::nullopt;
    sum = count == 1 ? history.sum_newest(1)
                     : history.sum_newest(count) - history.sum_newest(count - 1);
  }
  return CpuTime{.ms = to_ms(static_cast<double>(sum.ticks)),
                 .self_ms = to_ms(static_cast<double>(sum.self_ticks))};
}

std::optional<double> FrameReader::get_time_ms(SectionIndex index, std::uint32_t queue,
                                               std::uint64_t frame) const noexcept {
  if (queue == no_queue) {
    const std::optional<CpuTime> time = get_cpu_time(index, frame);
    return time ? std::optional(time->ms) : std::nullopt;
  }
  const SectionTrack* track = find_track(statistics_.get_row(index).gpu_tracks, queue);
  if (track == nullptr) return std::nullopt;
  if (track->once.run != 0 && track->once.sample.frame == frame)
    return ns_to_ms(track->once.sample.value);
  if (find_frame_value(statistics_.get_gpu_queues()[queue].dropped, frame)) return invalid_sample;
  const std::optional<double> ns = find_frame_value(track->series, frame);
  return ns ? std::optional(ns_to_ms(*ns)) : std::nullopt;
}

double FrameReader::get_interval_ms(std::uint64_t frame) const noexcept {
  return to_ms(find_frame_value(statistics_.get_interval_ticks(), frame).value_or(invalid_sample));
}

double FrameReader::get_work_ms(std::uint64_t frame) const noexcept {
  return to_ms(find_frame_value(statistics_.get_work_ticks(), frame).value_or(invalid_sample));
}

double FrameReader::get_covered_ms(std::uint32_t queue, std::uint64_t frame) const noexcept {
  return ns_to_ms(find_frame_value(statistics_.get_gpu_queues()[queue].covered_ns, frame)
                      .value_or(invalid_sample));
}

FrameTimes FrameReader::get_frame_times(std::uint64_t frame) const noexcept {
  FrameTimes result{frame, to_optional_value(get_interval_ms(frame)),
                    to_optional_value(get_work_ms(frame)), std::nullopt};
  for (std::uint32_t queue = 0; queue < statistics_.get_gpu_queues().size(); ++queue) {
    result.gpu_ms = std::max(result.gpu_ms, to_optional_value(get_covered_ms(queue, frame)));
  }
  return result;
}

std::optional<SectionIndex> FrameReader::resolve_section_ref(SectionRef section) const noexcept {
  const SectionIndex index = get_section_index(section.handle);
  const bool found = section.profiler_id == statistics_.get_model().profiler_id &&
                     statistics_.is_listed(index) &&
                     statistics_.get_model().sections.is_alive(section.handle);
  return found ? std::optional(index) : std::nullopt;
}

}  // namespace nvprof::detail
