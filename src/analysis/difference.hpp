// Compares the means of two series of per-frame times.
#pragma once

#include "nvprof/comparison.hpp"

namespace nvprof::detail {

/// Summarizes one series for a comparison.
struct MeanEstimate {
  double mean = 0;
  double variance = 0;  ///< The variance of the mean, not of single frames.
  double degrees_of_freedom = 0;
  double frames = 0;
};

/// Estimates the mean of the `count` `values`, which must be finite and in frame order. Returns
/// nothing if `count` is below `min_comparison_frames`.
NVPROF_API std::optional<MeanEstimate> estimate_mean(const double* values,
                                                     std::size_t count) noexcept;

/// Returns the change from `before` to `after` with its confidence interval (Welch's t-test).
NVPROF_API Difference compute_difference(const MeanEstimate& before,
                                         const MeanEstimate& after) noexcept;

}  // namespace nvprof::detail
