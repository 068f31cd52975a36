#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "output/export_writers.hpp"
#include "series.hpp"

namespace nvprof::frames {

/// Collects the data that the HTML page draws: the frame times, and the calls and GPU spans of the
/// longest frames. Its memory is bounded for a capture of any length.
class Timeline {
 public:
  /// Classifies a slice. `sliceKinds` in page/tracks.js has the same order.
  enum class Kind : std::uint8_t { cpu, wait, gpu, unaligned_gpu };

  /// Holds one CPU call or GPU span.
  struct Slice {
    double begin_ns;
    double duration_ns;
    std::uint64_t track;
    std::uint64_t frame = 0;  ///< Only set for a GPU span.
    std::uint32_t section;
    Kind kind;
  };

  /// Holds the times of one counted frame.
  struct Frame {
    FramePosition frame_position;
    double end_ns;
    double interval_ns;
    double work_ns;
  };

  /// Sets the `name` of the track whose `tid` is `track`.
  void set_track_name(std::uint64_t track, std::string_view name);
  /// Adds `call` to the open frame.
  void add_call(const Slice& call);
  /// Adds `span`, which may arrive before or after the frames that display it.
  void add_gpu_span(const Slice& span);
  /// Ends the open frame. Its calls are retained if `frame` is among the longest.
  void add_frame(const Frame& frame);
  /// Discards the calls of the open frame, which is partial or skipped.
  void discard_frame() { calls_ = {}; }
  /// Plots `covered_ns` as a queue's GPU time in a frame that has been added.
  void add_gpu_time(FramePosition frame_position, double covered_ns);

  /// Writes the members of the page's `timeline` object to `json`. `get_section_name` maps a
  /// `Slice::section` to its name.
  void write_json(detail::JsonWriter& json,
                  const std::function<std::string_view(std::uint32_t)>& get_section_name);

 private:
  /// Retains the longest of the slices added, and counts the rest.
  struct LongestSlices {
    void add(const Slice& slice);
    void trim();

    std::vector<Slice> retained;
    std::uint64_t omitted_count = 0;
  };

  struct WorstFrame {
    bool includes_span(const Slice& span) const noexcept;

    Frame frame;
    LongestSlices calls;
    LongestSlices spans;
  };

  /// Holds the maximum times of consecutive frames.
  struct Point {
    void merge(const Point& other) noexcept;

    std::uint64_t frame = 0;  ///< The frame with the longest interval.
    std::optional<double> interval_ns = std::nullopt;
    std::optional<double> work_ns = std::nullopt;
    std::optional<double> gpu_ns = std::nullopt;
    std::uint64_t first_frame = frame;
  };

  void add_point(std::uint64_t position, const Point& point);

  std::map<std::uint64_t, std::string> track_names_;
  LongestSlices calls_;
  std::deque<Slice> recent_spans_;
  std::vector<WorstFrame> worst_frames_;  ///< Longest first.
  std::vector<Point> points_;
  unsigned log2_frames_per_point_ = 0;
};

}  // namespace nvprof::frames
