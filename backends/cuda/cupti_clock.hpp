#pragma once

#include "cupti_functions.hpp"

namespace nvprof::detail {

/// Reads the clock of CUPTI's records. By default it counts nanoseconds, but any tool can replace
/// it for the rest of the process: torch.profiler installs the CPU's cycle counter. Installing a
/// clock of our own would change other tools' times, so this class measures the rate instead.
class CuptiClock {
 public:
  explicit CuptiClock(const CuptiFunctions& cupti) noexcept : cupti_(cupti) {}

  /// Determines the tick period. It busy-waits for 2 ms unless the clock is the system's wall
  /// clock.
  Error calibrate() noexcept;

  double get_ns_per_tick() const noexcept { return ns_per_tick_; }

  /// Returns the current time, or `gpu_no_time` if CUPTI fails.
  std::uint64_t read_ticks() const noexcept;

  /// Returns whether `ticks` and `reference_ticks` are close enough to come from the same clock.
  /// After the clock is replaced, CUPTI still stamps some records with the previous one.
  bool is_same_clock(std::uint64_t ticks, std::uint64_t reference_ticks) const noexcept;

 private:
  const CuptiFunctions& cupti_;
  double ns_per_tick_ = 1;
};

}  // namespace nvprof::detail
