#include "analysis/causes.hpp"

#include <algorithm>

namespace nvprof::detail {

CauseFinder::CauseFinder(const FrameReader& reader, std::uint32_t queue, std::uint64_t frame,
                         std::uint64_t reference_end, double min_extra_ms) noexcept
    : reader_(reader), queue_(queue), frame_(frame), min_extra_ms_(min_extra_ms) {
  static_assert(max_reference_frames + lasting_frames + hitch_frames_before <= min_history_frames);
  for (std::uint64_t earlier =
           reference_end - std::min<std::uint64_t>(reference_end, max_reference_frames);
       earlier < reference_end; ++earlier) {
    const double frame_ms =
        queue == no_queue ? reader.get_interval_ms(earlier) : reader.get_covered_ms(queue, earlier);
    if (!is_invalid(frame_ms)) reference_frames_[reference_count_++] = earlier;
  }
}

template <class GetTime>
double CauseFinder::get_extra_ms(GetTime get_time_ms) const noexcept {
  std::array<double, max_reference_frames> times{};
  std::size_t count = 0;
  for (std::size_t index = 0; index < reference_count_; ++index) {
    const double time = get_time_ms(reference_frames_[index]);
    if (!is_invalid(time)) times[count++] = time;
  }
  const double current_ms = get_time_ms(frame_);
  if (is_invalid(current_ms)) return 0;
  if (count == 0) return current_ms;
  std::nth_element(times.data(), times.data() + (count - 1) / 2, times.data() + count);
  return current_ms - times[(count - 1) / 2];
}

// Returns the extra time that it attributed to section `index` and its descendants.
double CauseFinder::attribute_extra_time(SectionIndex index, Causes& causes) const noexcept {
  double attributed_ms = 0;
  reader_.for_each_child(
      index, [&](SectionIndex child) { attributed_ms += attribute_extra_time(child, causes); });
  const auto get_time_ms = [&](std::uint64_t frame) {
    return reader_.get_time_ms(index, queue_, frame).value_or(0);
  };
  const double time = get_time_ms(frame_);
  if (is_invalid(time) || time <= 0 || time < min_extra_ms_) return attributed_ms;
  const double unattributed_ms = get_extra_ms(get_time_ms) - attributed_ms;
  if (unattributed_ms <= 0 || unattributed_ms < min_extra_ms_) return attributed_ms;
  const bool wait = (reader_.get_statistics().get_row(index).traits & trait_wait) != 0;
  causes.insert({.path = get_section_path(reader_, index),
                 .where = get_location(reader_, index, queue_),
                 .section = reader_.get_section_ref(index),
                 .frame = frame_,
                 .time_ms = time,
                 .extra_ms = unattributed_ms,
                 .wait = wait && queue_ == no_queue});
  return attributed_ms + unattributed_ms;
}

void CauseFinder::find_causes(SectionIndex root, Causes& causes) const noexcept {
  reader_.for_each_child(root, [&](SectionIndex top) { attribute_extra_time(top, causes); });
}

// A scope that stays open across frames has no sample, so its children are summed instead.
double CauseFinder::sum_child_times(SectionIndex parent, std::uint64_t frame) const noexcept {
  double sum = 0;
  reader_.for_each_child(parent, [&](SectionIndex child) {
    const std::optional<CpuTime> time = reader_.get_cpu_time(child, frame);
    sum += time ? time->ms : sum_child_times(child, frame);
  });
  return sum;
}

double CauseFinder::get_extra_uncovered_ms() const noexcept {
  return get_extra_ms([this](std::uint64_t frame) {
    return std::max(
        0.0, reader_.get_interval_ms(frame) - sum_child_times(SectionTable::frame_root, frame));
  });
}

double CauseFinder::get_extra_covered_ms() const noexcept {
  return get_extra_ms(
      [this](std::uint64_t frame) { return reader_.get_covered_ms(queue_, frame); });
}

}  // namespace nvprof::detail
