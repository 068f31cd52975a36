// Comparisons of recent frames with a baseline. See docs/analysis.md.
#pragma once

#include "nvprof/section_ref.hpp"
#include "nvprof/statistics.hpp"

NVPROF_BEGIN_NAMESPACE

/// Gives the minimum number of frames on each side of a comparison.
constexpr std::uint32_t min_comparison_frames = 16;

/// Classifies a `Difference`.
enum class Change : std::uint8_t { not_measurable, faster, slower };

/// Compares two mean times per frame. `low_ms` to `high_ms` is a confidence interval of at least
/// 95% for `change_ms`, which accounts for the correlation between consecutive frames.
struct Difference {
  double before_ms = 0;
  double after_ms = 0;
  double change_ms = 0;
  double low_ms = 0;
  double high_ms = 0;
  Change change = Change::not_measurable;  ///< Measurable if the interval excludes zero.
};

/// Compares one section with the baseline. A field is empty if either side has too few frames, or
/// if the time is zero on both sides.
struct SectionDifference {
  std::optional<Difference> cpu;
  std::optional<Difference> gpu;
};

/// Compares the times of whole frames with the baseline.
struct FrameComparison {
  std::uint32_t frames_before = 0;  ///< The number of frames in the baseline.
  std::uint32_t frames_after = 0;  ///< The number of frames in the window that follow the baseline.
  std::optional<Difference> interval;
  std::optional<Difference> work;
  std::optional<Difference> gpu;  ///< The covered time of the baseline's busiest queue.
};

/// Identifies a section and compares it with the baseline.
struct ComparisonRow : RowLabel, SectionDifference {};

/// Compares the frame and every section with the baseline.
struct Comparison : FrameComparison {
  std::vector<ComparisonRow> rows;  ///< The sections that ran on either side, and their ancestors.
};

NVPROF_END_NAMESPACE
