#include "gpu/timeline.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t max_intervals = 65536;

constexpr double calibration_period_ns = 250e6;
constexpr double anchor_lifetime_ns = 2e9;
constexpr double target_read_duration_ns = 10e3;
constexpr double max_read_duration_ns = 100e3;
constexpr int max_reads_per_calibration = 3;
/// Bounds the relative drift of the two oscillators, plus the error of the CPU clock's frequency.
constexpr double assumed_drift = 500e-6;

}  // namespace

void Coverage::add(std::uint64_t begin, std::uint64_t end) noexcept {
  if (!origin_) origin_ = begin;
  const std::int64_t from = ticks_.get_distance(*origin_, begin);
  if (intervals_.size() == max_intervals) merge_intervals();
  if (!intervals_.push({from, from + ticks_.get_distance(begin, end)})) invalidate();
}

void Coverage::merge_intervals() noexcept {
  NVPROF_ASSERT(!intervals_.empty());
  if (!std::ranges::is_sorted(intervals_, {}, &Interval::begin)) {
    std::ranges::sort(intervals_, {}, &Interval::begin);
  }
  Interval bounds = bounds_.value_or(Interval{intervals_[0].begin, intervals_[0].begin});
  for (const Interval& interval : intervals_) {
    covered_ += std::max(interval.end, bounds.end) - std::max(interval.begin, bounds.end);
    bounds.end = std::max(bounds.end, interval.end);
  }
  bounds_ = bounds;
  intervals_.clear();
}

std::optional<Coverage::Result> Coverage::take_result() noexcept {
  if (!intervals_.empty()) merge_intervals();
  std::optional<Result> result;
  if (is_invalid_) {
    result = Result{.covered_ns = invalid_sample, .span_ns = invalid_sample, .first_tick = 0};
  } else if (bounds_) {
    result = Result{.covered_ns = ticks_.to_ns(covered_),
                    .span_ns = ticks_.to_ns(bounds_->end - bounds_->begin),
                    .first_tick = *origin_ + static_cast<std::uint64_t>(bounds_->begin)};
  }
  origin_.reset();
  bounds_.reset();
  covered_ = 0;
  is_invalid_ = false;
  return result;
}

bool ClockAlignment::is_calibration_due() const noexcept {
  return !last_attempt_ || std::fabs(clock_.to_ns(get_signed_difference(now_, *last_attempt_))) >=
                               calibration_period_ns;
}

void ClockAlignment::calibrate(GpuProvider& provider, GpuQueue queue) noexcept {
  double best_ns = max_read_duration_ns;
  for (int attempt = 0; attempt < max_reads_per_calibration && best_ns > target_read_duration_ns;
       ++attempt) {
    const std::uint64_t before = clock_.now();
    last_attempt_ = before;
    std::uint64_t gpu = 0;
    if (!provider.read_clock(queue, gpu)) return;
    const std::uint64_t read_ticks = clock_.now() - before;
    const double read_ns = clock_.to_ns(static_cast<double>(read_ticks));
    if (read_ns > best_ns) continue;
    best_ns = read_ns;
    calibration_ = Calibration{.cpu = before + read_ticks / 2, .gpu = gpu, .error_ns = read_ns / 2};
  }
}

double ClockAlignment::get_error_ns() const noexcept {
  if (!calibration_) return invalid_sample;
  const double age_ns = std::fabs(clock_.to_ns(get_signed_difference(now_, calibration_->cpu)));
  if (age_ns > std::min(anchor_lifetime_ns, ticks_.get_half_range_ns())) return invalid_sample;
  return calibration_->error_ns + assumed_drift * std::max(age_ns, calibration_period_ns);
}

double ClockAlignment::get_cpu_ticks_since(std::uint64_t cpu_origin,
                                           std::uint64_t gpu_tick) const noexcept {
  NVPROF_ASSERT(calibration_.has_value());
  return get_signed_difference(calibration_->cpu, cpu_origin) +
         ticks_.to_ns(ticks_.get_distance(calibration_->gpu, gpu_tick)) / clock_.get_ns_per_tick();
}

}  // namespace nvprof::detail
