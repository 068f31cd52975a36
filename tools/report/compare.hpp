// `nvprof-frames compare`.
#pragma once

#include "capture_statistics.hpp"

namespace nvprof::frames {

/// Defines how much slower a time must be to count as a regression.
struct RegressionThreshold {
  std::optional<double> percent;  ///< If empty, nothing is a regression.
  double min_change_ms = 0;
};

/// Holds the command line of `compare`.
struct CompareOptions {
  std::string before;
  std::string after;
  RegressionThreshold threshold;
  std::uint64_t skip_frames = 0;
  bool json = false;
  bool csv = false;
};

/// Prints the comparison of `options.before` and `options.after`, and returns whether it has a
/// regression. Throws `Failure`.
bool run_compare(const CompareOptions& options);

/// Holds the change of one time between the two captures.
struct ChangeRow {
  enum class Presence : std::uint8_t { both, added, gone };

  /// Returns `member` of `difference` as a percentage of the old time, or `std::nullopt` if that
  /// time is zero or unknown.
  std::optional<double> get_percent(double Difference::* member) const;

  ComparisonMetric measure;
  Presence presence = Presence::both;
  /// Is empty if a capture has too few frames or did not time this GPU queue.
  std::optional<Difference> difference = std::nullopt;
  bool regression = false;
};

/// Returns a row for each of `after`, followed by the rows that only `before` has. `threshold`
/// decides which are regressions.
std::vector<ChangeRow> compare_measures(const std::vector<ComparisonMetric>& before,
                                        const std::vector<ComparisonMetric>& after,
                                        const RegressionThreshold& threshold);

}  // namespace nvprof::frames
