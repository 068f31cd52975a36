#pragma once

#include <span>

#include "statistics/formulas.hpp"
#include "statistics/history.hpp"

namespace nvprof::detail {

/// Gathers samples from any number of series, sums them by frame, and summarizes the sums. Queries
/// reuse one set to avoid allocating. After a failed allocation the set reads as empty.
class SampleSet {
 public:
  explicit SampleSet(Memory& memory) noexcept : samples_(memory), values_(memory) {}

  /// Removes all samples.
  void clear() noexcept {
    samples_.clear();
    is_sorted_ = is_complete_ = true;
  }

  /// Adds `sample` to the sum of its frame. An invalid sample invalidates that sum.
  void add(const Sample& sample) noexcept {
    is_sorted_ = is_sorted_ && (samples_.empty() || samples_.back().frame < sample.frame);
    is_complete_ = samples_.push(sample) && is_complete_;
  }

  /// Adds the samples of `series` that are in `window`.
  void add(const Series& series, Window window) noexcept {
    series.for_each(window, [this](const Sample& sample) { add(sample); });
  }

  /// Replaces all samples with those of `series` that are in `window`.
  void assign(const Series& series, Window window) noexcept {
    clear();
    add(series, window);
  }

  /// Sums the samples by frame, removes the invalid sums, and returns how many remain.
  std::uint32_t remove_invalid() noexcept;

  /// Returns the mean of the samples, or nothing if there is none. Call `remove_invalid` first.
  std::optional<double> get_mean() const noexcept;

  /// Removes the invalid frames, multiplies the other samples by `scale`, and returns their
  /// statistics, or nothing if none remains. `frame_count` includes the invalid frames.
  std::optional<ValueStats> summarize(std::uint32_t frame_count, double scale) noexcept;

  /// Returns the mean of the largest 1% of the samples. `summarize` must have returned a value.
  double get_largest_percent_mean() const noexcept;

  /// Returns the samples. After `summarize` they are valid, scaled and in frame order.
  std::span<const Sample> get_samples() const noexcept { return samples_; }

 private:
  /// Leaves one sample for each frame, in frame order, and returns their number.
  std::size_t sum_by_frame() noexcept;

  Vector<Sample> samples_;
  Vector<double> values_;    ///< A copy of the values, which percentile selection reorders.
  bool is_sorted_ = true;    ///< The frames in `samples_` increase strictly.
  bool is_complete_ = true;  ///< No allocation has failed since `clear`.
};

}  // namespace nvprof::detail
