#pragma once

#include <cstdint>

#include "nvprof/detail/cpu.hpp"

namespace nvprof::detail {

/// Converts `ns` to milliseconds. It divides, because 1e-6 is inexact in binary and would perturb
/// whole milliseconds.
constexpr double ns_to_ms(double ns) noexcept { return ns / 1e6; }

/// Provides a profiler's time. Times are stored in its ticks, and converted only when reported.
class Clock {
 public:
  using Function = std::uint64_t (*)();

  /// Returns a clock that uses `clock_ns` if it is not null, else the cycle counter if
  /// `counter_is_steady`, else the OS clock.
  static Clock select(Function clock_ns, bool counter_is_steady) noexcept;

  /// Returns whether the CPU's cycle counter has a constant rate in every power state.
  static bool has_steady_counter() noexcept;

  std::uint64_t now() const noexcept {
    return function_ == nullptr ? read_cycle_counter() : function_();
  }

  bool is_cycle_counter() const noexcept { return function_ == nullptr; }
  bool is_host_clock() const noexcept { return is_host_clock_; }
  const char* get_name() const noexcept { return name_; }
  double get_ns_per_tick() const noexcept { return ns_per_tick_; }
  double to_ns(double ticks) const noexcept { return ticks * ns_per_tick_; }
  double to_ms(double ticks) const noexcept { return ns_to_ms(to_ns(ticks)); }

  /// Returns the duration of one clock read, which is also what an empty scope measures.
  std::uint64_t get_read_cost_ticks() const noexcept { return read_cost_ticks_; }

 private:
  static Clock create_calibrated(Function function) noexcept;

  Function function_ = nullptr;
  const char* name_ = "host";
  bool is_host_clock_ = false;
  double ns_per_tick_ = 1;
  std::uint64_t read_cost_ticks_ = 0;
};

inline bool is_negative_duration(std::uint64_t difference) noexcept {
  return static_cast<std::int64_t>(difference) < 0;
}

/// Returns `later - earlier`, which is negative if the ticks are in the opposite order.
inline double get_signed_difference(std::uint64_t later, std::uint64_t earlier) noexcept {
  return static_cast<double>(static_cast<std::int64_t>(later - earlier));
}

}  // namespace nvprof::detail
