#include "cupti_clock.hpp"

#include <chrono>
#include <cmath>

namespace nvprof::detail {
namespace {

using MonotonicClock = std::chrono::steady_clock;

struct ClockSample {
  MonotonicClock::time_point time;
  std::uint64_t ticks = 0;
};

/// Reads both clocks several times, and returns the pair that was read in the shortest interval.
ClockSample sample_clocks(const CuptiClock& clock) {
  ClockSample best;
  auto shortest_interval = MonotonicClock::duration::max();
  for (int attempt = 0; attempt < 8; ++attempt) {
    const auto before = MonotonicClock::now();
    const std::uint64_t ticks = clock.read_ticks();
    const auto interval = MonotonicClock::now() - before;
    if (interval >= shortest_interval) continue;
    shortest_interval = interval;
    best = {.time = before + interval / 2, .ticks = ticks};
  }
  return best;
}

}  // namespace

Error CuptiClock::calibrate() noexcept {
  ns_per_tick_ = 1;
  const std::chrono::nanoseconds wall_time = std::chrono::system_clock::now().time_since_epoch();
  if (is_same_clock(read_ticks(), static_cast<std::uint64_t>(wall_time.count()))) return {};

  const ClockSample first = sample_clocks(*this);
  while (MonotonicClock::now() - first.time < std::chrono::milliseconds(2)) {
  }
  const ClockSample last = sample_clocks(*this);
  if (last.ticks <= first.ticks) return Error("CUPTI: cuptiGetTimestamp does not advance");
  const double period_ns =
      std::chrono::duration<double, std::nano>(last.time - first.time).count() /
      static_cast<double>(last.ticks - first.ticks);
  // On Windows and WSL the default clock counts nanoseconds too, from another origin.
  if (std::fabs(period_ns - 1) > 0.001) ns_per_tick_ = period_ns;
  return {};
}

std::uint64_t CuptiClock::read_ticks() const noexcept {
  std::uint64_t ticks = 0;
  return cupti_.get_timestamp(&ticks) == CuptiResult::success ? ticks : gpu_no_time;
}

bool CuptiClock::is_same_clock(std::uint64_t ticks, std::uint64_t reference_ticks) const noexcept {
  constexpr double one_hour_ns = 3600e9;
  const auto distance = static_cast<double>(static_cast<std::int64_t>(ticks - reference_ticks));
  return std::fabs(distance) * ns_per_tick_ < one_hour_ns;
}

}  // namespace nvprof::detail
