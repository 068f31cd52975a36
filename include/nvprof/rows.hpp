// Results for a user interface, which needs a summary of every section and details of only a few.
#pragma once

#include "nvprof/snapshot.hpp"

NVPROF_BEGIN_NAMESPACE

/// Holds the statistics of a section that are cheap to compute. Times are per frame, as in the
/// overlay.
struct Headline {
  std::optional<double> cpu_ms;
  std::optional<double> self_ms;
  std::optional<double> cpu_p99_ms;
  std::optional<double> gpu_ms;  ///< On the first queue that ran the section.
  std::optional<double> calls;
  bool over_budget = false;  ///< A budget was exceeded during the window.
};

/// Identifies a section and holds its `Headline`.
struct SectionRow : RowLabel, Headline {};

/// Holds a section's samples in the window, oldest first.
struct SectionHistory {
  std::vector<CpuSample> cpu;
  std::vector<Sample> gpu;  ///< On the first queue that ran the section.
};

/// Identifies a section and holds its times in one frame.
struct BreakdownRow : RowLabel {
  std::optional<double> cpu_ms;
  std::optional<double> self_ms;
  std::optional<double> gpu_ms;  ///< On the queue where it took longest.
};

/// Holds the times of one frame and of its sections.
struct FrameBreakdown : FrameTimes {
  std::vector<BreakdownRow> rows;  ///< The sections that ran, and their ancestors.
  /// Some rows are missing. This happens only after the frame has left the window, because a hitch
  /// retains only the 64 longest times, and sections may have been removed since.
  bool partial = false;
};

NVPROF_END_NAMESPACE
