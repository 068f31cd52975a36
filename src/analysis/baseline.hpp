#pragma once

#include "analysis/difference.hpp"
#include "nvprof/error.hpp"
#include "statistics/frame_reader.hpp"

namespace nvprof::detail {

/// Stores the mean times of the window at one moment, for comparison with later frames. It does no
/// work per frame.
class Baseline {
 public:
  explicit Baseline(const FrameReader& reader) noexcept;

  /// Replaces the baseline with the current window. Fails if the window has fewer than
  /// `min_comparison_frames` frames or memory is exhausted.
  Error store_window() noexcept;
  /// Removes the baseline and frees its memory.
  void clear() noexcept;
  bool is_marked() const noexcept { return frame_count_ != 0; }

  /// Compares the frame times since the baseline with it. Requires `is_marked()`.
  FrameComparison compare_frames() noexcept;
  /// Compares the times of section `index` in the same way. Requires `is_marked()`.
  SectionDifference compare(SectionIndex index) noexcept;

 private:
  struct SectionBaseline {
    SectionHandle section = 0;
    std::optional<MeanEstimate> cpu;
    std::optional<MeanEstimate> gpu;
    std::uint32_t queue = no_queue;
  };

  /// Returns the part of the window of `queue` (`no_queue`: the CPU) that starts at `first_frame`.
  Window get_window_from(std::uint64_t first_frame, std::uint32_t queue) const noexcept;

  /// Estimates the mean of `get_time_ms(frame)` over `window`, skipping invalid values.
  template <class GetTime>
  std::optional<MeanEstimate> estimate_series(Window window, GetTime get_time_ms) noexcept;
  std::optional<MeanEstimate> estimate_section(SectionIndex index, std::uint32_t queue,
                                               std::uint64_t first_frame) noexcept;
  std::optional<MeanEstimate> estimate_covered(std::uint32_t queue,
                                               std::uint64_t first_frame) noexcept;
  /// Returns the first queue on which section `index` has a sample in the window, or `no_queue`.
  std::uint32_t find_active_queue(SectionIndex index) const noexcept;

  const FrameReader& reader_;
  Statistics& statistics_;
  std::uint32_t frame_count_ = 0;
  std::uint64_t end_frame_ = 0;
  std::optional<MeanEstimate> interval_;
  std::optional<MeanEstimate> work_;
  Vector<std::optional<MeanEstimate>> covered_;  ///< Indexed by queue.
  Vector<SectionBaseline> sections_;             ///< Indexed by section.
  Vector<double> values_;                        ///< Scratch storage of `estimate_series`.
};

}  // namespace nvprof::detail
