#pragma once

#include "statistics/query.hpp"

namespace nvprof::detail {

/// Finds the covered time of the busiest GPU queue in a typical frame.
struct GpuLoad {
  std::optional<double> busiest_ms;

  /// Includes a queue whose covered time is `covered`.
  void add_queue(const std::optional<Timing>& covered) noexcept;
};

/// Classifies the bottleneck of the typical frame from `load` and the medians in `frame`.
Verdict classify_bottleneck(const GpuLoad& load, const FrameStats& frame) noexcept;

/// Classifies the bottleneck in the window of `query`. `frame` must come from the same query.
Verdict classify_bottleneck(Query& query, const FrameStats& frame) noexcept;

}  // namespace nvprof::detail
