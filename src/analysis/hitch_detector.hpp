#pragma once

#include <array>

#include "nvprof/hitch.hpp"

namespace nvprof::detail {

/// Detects where hitches begin and end, from frame intervals alone and in constant time. A run is a
/// sequence of consecutive slow frames, and counts as one hitch.
class HitchDetector {
 public:
  enum class Transition : std::uint8_t {
    normal,     ///< The frame is not slow.
    begins,     ///< The frame begins a run.
    continues,  ///< The frame extends the run.
    worsens,    ///< The frame extends the run, and is much slower than its peak so far.
  };

  void set_rule(const HitchRule& rule) noexcept { rule_ = rule; }
  /// Discards the history and ends any run. The rule remains.
  void reset() noexcept;
  /// Classifies the next frame by its `interval_ms`, and appends that to the history.
  Transition add_interval(double interval_ms) noexcept;

  bool is_in_run() const noexcept { return run_frames_ != 0; }

  /// Returns the median interval before the latest run, if the history had any.
  std::optional<double> get_median_ms() const noexcept { return median_ms_; }

 private:
  static constexpr std::uint32_t capacity = 32;

  bool is_outlier(double interval_ms) const noexcept;
  std::uint32_t count_below(double limit_ms) const noexcept;
  Transition classify_interval(double interval_ms) noexcept;
  void begin_run(double interval_ms) noexcept;
  /// Makes a run of `lasting_frames` the whole history, so that it becomes the new median.
  void restart_history_from_run() noexcept;

  HitchRule rule_;
  std::array<double, capacity> recent_ms_{};  ///< A ring buffer of intervals.
  std::uint32_t size_ = 0;
  std::uint32_t next_index_ = 0;

  std::optional<double> median_ms_;
  std::uint32_t run_frames_ = 0;
  double run_threshold_ms_ = 0;  ///< An interval above this extends the run.
  double run_peak_ms_ = 0;
  /// Suppresses `HitchRule::threshold_ms` after a lasting change, until this many more frames have
  /// been below it. Without this, a load near the threshold would cause a hitch at each crossing.
  std::uint32_t cooldown_frames_ = 0;
};

}  // namespace nvprof::detail
