#include "timeline.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "statistics/frame_reader.hpp"

namespace nvprof::frames {
namespace {

constexpr std::size_t worst_frame_count = 8;
constexpr std::size_t max_slices = 2000;
constexpr std::size_t max_points = 4096;
constexpr std::size_t max_track_names = 65536;

std::optional<double> to_optional_ms(std::optional<double> ns) {
  return ns.transform([](double value) { return detail::ns_to_ms(value); });
}

}  // namespace

void Timeline::LongestSlices::add(const Slice& slice) {
  retained.push_back(slice);
  if (retained.size() == 4 * max_slices) trim();
}

void Timeline::LongestSlices::trim() {
  if (retained.size() <= max_slices) return;
  std::ranges::nth_element(retained, retained.begin() + max_slices, std::ranges::greater(),
                           &Slice::duration_ns);
  omitted_count += retained.size() - max_slices;
  retained.resize(max_slices);
}

// Overlapping spans of other frames are included, because earlier GPU work may have delayed this
// frame.
bool Timeline::WorstFrame::includes_span(const Slice& span) const noexcept {
  return span.frame == frame.frame_position.frame ||
         (span.kind == Kind::gpu && span.begin_ns < frame.end_ns &&
          span.begin_ns + span.duration_ns > frame.end_ns - frame.interval_ns);
}

void Timeline::Point::merge(const Point& other) noexcept {
  if (other.interval_ns > interval_ns) frame = other.frame;
  interval_ns = std::max(interval_ns, other.interval_ns);
  work_ns = std::max(work_ns, other.work_ns);
  gpu_ns = std::max(gpu_ns, other.gpu_ns);
}

void Timeline::set_track_name(std::uint64_t track, std::string_view name) {
  if (track_names_.size() < max_track_names) track_names_[track] = name.substr(0, max_name_bytes);
}

void Timeline::add_call(const Slice& call) { calls_.add(call); }

void Timeline::add_gpu_span(const Slice& span) {
  if (recent_spans_.size() == 4 * max_slices) recent_spans_.pop_front();
  recent_spans_.push_back(span);
  for (WorstFrame& worst : worst_frames_) {
    if (worst.includes_span(span)) worst.spans.add(span);
  }
}

void Timeline::add_point(std::uint64_t position, const Point& point) {
  if (position >> log2_frames_per_point_ == max_points) {
    for (std::size_t index = 0; index < max_points / 2; ++index) {
      points_[index] = points_[2 * index];
      points_[index].merge(points_[2 * index + 1]);
    }
    points_.resize(max_points / 2);
    ++log2_frames_per_point_;
  }
  const auto index = static_cast<std::size_t>(position >> log2_frames_per_point_);
  NVPROF_ASSERT(index <= points_.size());
  if (index == points_.size()) points_.push_back(point);
  points_[index].merge(point);
}

void Timeline::add_frame(const Frame& frame) {
  add_point(frame.frame_position.position,
            {.frame = frame.frame_position.frame,
             .interval_ns = detail::to_optional_value(frame.interval_ns),
             .work_ns = detail::to_optional_value(frame.work_ns)});
  const auto insert_position = std::ranges::find_if(worst_frames_, [&](const WorstFrame& worst) {
    return worst.frame.interval_ns < frame.interval_ns;
  });
  if (!detail::is_invalid(frame.interval_ns) &&
      (insert_position != worst_frames_.end() || worst_frames_.size() < worst_frame_count)) {
    WorstFrame& added =
        *worst_frames_.insert(insert_position, {.frame = frame, .calls = calls_, .spans = {}});
    for (const Slice& span : recent_spans_) {
      if (added.includes_span(span)) added.spans.add(span);
    }
    if (worst_frames_.size() > worst_frame_count) worst_frames_.pop_back();
  }
  calls_.retained.clear();
  calls_.omitted_count = 0;
}

void Timeline::add_gpu_time(FramePosition frame_position, double covered_ns) {
  add_point(frame_position.position,
            {.frame = frame_position.frame, .gpu_ns = detail::to_optional_value(covered_ns)});
}

void Timeline::write_json(detail::JsonWriter& json,
                          const std::function<std::string_view(std::uint32_t)>& get_section_name) {
  json.write_integer("frames_per_point", std::uint64_t{1} << log2_frames_per_point_);
  json.write_array("points", [&] {
    for (const Point& point : points_) {
      json.write_array({}, [&] {
        json.write_integer({}, point.frame);
        for (const auto& ns : {point.interval_ns, point.work_ns, point.gpu_ns})
          json.write_number({}, to_optional_ms(ns));
        json.write_integer({}, point.first_frame);
      });
    }
  });

  std::set<std::uint64_t> tracks;
  std::set<std::uint32_t> sections;
  json.write_array("worst", [&] {
    for (WorstFrame& worst : worst_frames_) {
      json.write_object({}, [&] {
        const Frame& frame = worst.frame;
        json.write_integer("frame", frame.frame_position.frame);
        json.write_number("interval_ms", to_optional_ms(frame.interval_ns));
        json.write_array("slices", [&] {
          for (LongestSlices* slices : {&worst.calls, &worst.spans}) {
            slices->trim();
            for (const Slice& slice : slices->retained) {
              tracks.insert(slice.track);
              sections.insert(slice.section);
              json.write_array({}, [&] {
                json.write_number({}, slice.begin_ns - (frame.end_ns - frame.interval_ns));
                json.write_number({}, slice.duration_ns);
                json.write_integer({}, slice.track);
                json.write_integer({}, slice.section);
                json.write_integer({}, std::to_underlying(slice.kind));
                json.write_integer({}, slice.frame);
              });
            }
          }
        });
        json.write_integer("left_out", worst.calls.omitted_count + worst.spans.omitted_count);
      });
    }
  });
  json.write_object("tracks", [&] {
    for (const std::uint64_t track : tracks)
      json.write_text(std::to_string(track), track_names_[track]);
  });
  json.write_object("sections", [&] {
    for (const std::uint32_t section : sections)
      json.write_text(std::to_string(section), get_section_name(section));
  });
}

}  // namespace nvprof::frames
