#include "analysis/hitch_detector.hpp"

#include <algorithm>

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

constexpr std::uint32_t min_reference_frames = 5;
constexpr double significant_ratio = 1.25;

}  // namespace

void HitchDetector::reset() noexcept { size_ = next_index_ = run_frames_ = cooldown_frames_ = 0; }

std::uint32_t HitchDetector::count_below(double limit_ms) const noexcept {
  std::uint32_t count = 0;
  for (std::uint32_t index = 0; index < size_; ++index) {
    count += recent_ms_[index] < limit_ms ? 1U : 0U;
  }
  return count;
}

// Counting the intervals below a limit compares it with their median without sorting them.
bool HitchDetector::is_outlier(double interval_ms) const noexcept {
  if (interval_ms <= rule_.min_extra_ms || size_ < min_reference_frames) return false;
  const double limit_ms = std::min(interval_ms / rule_.factor, interval_ms - rule_.min_extra_ms);
  // An interval that a quarter of all frames approach is periodic work, such as an update in every
  // second frame, and not a hitch.
  return 2 * count_below(limit_ms) >= size_ &&
         4 * count_below(interval_ms / std::min(significant_ratio, rule_.factor)) > 3 * size_;
}

void HitchDetector::begin_run(double interval_ms) noexcept {
  median_ms_.reset();
  if (size_ != 0) {
    std::array<double, capacity> sorted = recent_ms_;
    std::nth_element(sorted.data(), sorted.data() + (size_ - 1) / 2, sorted.data() + size_);
    median_ms_ = sorted[(size_ - 1) / 2];
  }
  const double median_ms = median_ms_.value_or(0);
  // Hysteresis: half of the excess that begins a run extends it, so that a load near the limit
  // remains one run.
  run_threshold_ms_ = median_ms + std::max(median_ms * (rule_.factor - 1), rule_.min_extra_ms) / 2;
  if (rule_.threshold_ms && cooldown_frames_ == 0) run_threshold_ms_ = *rule_.threshold_ms;
  run_peak_ms_ = interval_ms;
  run_frames_ = 1;
}

void HitchDetector::restart_history_from_run() noexcept {
  NVPROF_ASSERT(size_ >= lasting_frames);
  const std::array<double, capacity> history_ms = recent_ms_;
  for (std::uint32_t index = 0; index < lasting_frames; ++index) {
    recent_ms_[index] = history_ms[(next_index_ + capacity - lasting_frames + index) % capacity];
  }
  size_ = next_index_ = lasting_frames;
  run_frames_ = 0;
  cooldown_frames_ = capacity;
}

HitchDetector::Transition HitchDetector::classify_interval(double interval_ms) noexcept {
  if (run_frames_ != 0 && interval_ms > run_threshold_ms_) {
    ++run_frames_;
    if (interval_ms <= significant_ratio * run_peak_ms_) return Transition::continues;
    run_peak_ms_ = interval_ms;
    return Transition::worsens;
  }
  run_frames_ = 0;
  if (rule_.threshold_ms && interval_ms <= *rule_.threshold_ms) {
    if (cooldown_frames_ != 0) --cooldown_frames_;
    return Transition::normal;
  }
  if (cooldown_frames_ != 0) cooldown_frames_ = rule_.threshold_ms ? capacity : 0;
  const bool crossed_threshold = rule_.threshold_ms && cooldown_frames_ == 0;
  if (!crossed_threshold && !is_outlier(interval_ms)) return Transition::normal;
  begin_run(interval_ms);
  return Transition::begins;
}

HitchDetector::Transition HitchDetector::add_interval(double interval_ms) noexcept {
  if (!rule_.enabled) run_frames_ = 0;
  const Transition transition = rule_.enabled ? classify_interval(interval_ms) : Transition::normal;
  recent_ms_[next_index_] = interval_ms;
  next_index_ = (next_index_ + 1) % capacity;
  size_ = std::min(size_ + 1, capacity);
  if (run_frames_ == lasting_frames) restart_history_from_run();
  return transition;
}

}  // namespace nvprof::detail
