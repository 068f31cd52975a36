#include "base/clock.hpp"

#include <algorithm>
#include <chrono>

#if defined(NVPROF_GNU_BUILTINS) && defined(__x86_64__)
#include <cpuid.h>
#endif

namespace nvprof::detail {
namespace {

std::uint64_t read_os_clock_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count());
}

/// Holds simultaneous readings of the cycle counter and the OS clock.
struct ClockPair {
  std::uint64_t ticks = 0;
  std::uint64_t ns = 0;
  std::uint64_t uncertainty_ticks = ~std::uint64_t{0};
};

/// Reads both clocks at the instant when the OS clock advances, which cancels its resolution. It
/// returns the most precise of several attempts, in case one is interrupted.
ClockPair read_both_clocks() {
  ClockPair best;
  for (int attempt = 0; attempt < 8; ++attempt) {
    std::uint64_t before = read_cycle_counter();
    const std::uint64_t old_ns = read_os_clock_ns();
    std::uint64_t ns = old_ns;
    for (int spin = 0; spin < 100000 && ns == old_ns; ++spin) {
      const std::uint64_t ticks = read_cycle_counter();
      ns = read_os_clock_ns();
      if (ns == old_ns) before = ticks;
    }
    const std::uint64_t width = read_cycle_counter() - before + 1;
    if (width < best.uncertainty_ticks) {
      best = {.ticks = before + width / 2, .ns = ns, .uncertainty_ticks = width};
    }
  }
  return best;
}

/// Returns the smallest increment of the cycle counter, which is many ticks on some CPUs.
std::uint64_t measure_counter_step() {
  std::uint64_t step = ~std::uint32_t{0};
  std::uint64_t last = read_cycle_counter();
  for (int steps = 0, spin = 0; steps < 8 && spin < 100000; ++spin) {
    const std::uint64_t increment = read_cycle_counter() - last;
    if (increment == 0) continue;
    step = std::min(step, increment);
    last += increment;
    ++steps;
  }
  return step;
}

/// Returns the cycle counter's period, or zero on failure. It measures until the worst-case error
/// is 0.025%, which takes under a millisecond with a high-resolution counter.
double measure_ns_per_tick() {
  constexpr std::uint64_t precision = 2000;
  constexpr std::uint64_t timeout_ns = 20'000'000;
  const std::uint64_t step = measure_counter_step();
  const ClockPair first = read_both_clocks();
  for (;;) {
    const ClockPair last = read_both_clocks();
    const double ticks = get_signed_difference(last.ticks, first.ticks);
    const auto min_ticks =
        precision * (first.uncertainty_ticks + last.uncertainty_ticks + 2 * step);
    if (ticks >= static_cast<double>(min_ticks)) {
      return static_cast<double>(last.ns - first.ns) / ticks;
    }
    if (last.ns - first.ns > timeout_ns || last.ns == first.ns) return 0;
  }
}

}  // namespace

bool Clock::has_steady_counter() noexcept {
  [[maybe_unused]] constexpr unsigned power_leaf = 0x80000007U;
  [[maybe_unused]] constexpr unsigned invariant_tsc = 1U << 8U;
#if defined(__aarch64__) || defined(_M_ARM64)
  return true;
#elif defined(NVPROF_GNU_BUILTINS) && defined(__x86_64__)
  unsigned unused = 0;
  unsigned edx = 0;
  return __get_cpuid(power_leaf, &unused, &unused, &unused, &edx) != 0 &&
         (edx & invariant_tsc) != 0;
#elif defined(_M_X64)
  int registers[4] = {};
  __cpuid(registers, static_cast<int>(0x80000000U));
  if (static_cast<unsigned>(registers[0]) < power_leaf) return false;
  __cpuid(registers, static_cast<int>(power_leaf));
  return (static_cast<unsigned>(registers[3]) & invariant_tsc) != 0;
#else
  return false;
#endif
}

Clock Clock::create_calibrated(Function function) noexcept {
  Clock clock;
  clock.function_ = function;
  clock.name_ = function == nullptr ? "cycle counter" : "os";
  if (function == nullptr) clock.ns_per_tick_ = measure_ns_per_tick();

  // Take the lowest mean of several bursts, because some counters advance more slowly than they can
  // be read.
  constexpr std::uint64_t reads_per_burst = 32;
  clock.read_cost_ticks_ = ~std::uint64_t{0};
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::uint64_t first = clock.now();
    std::uint64_t last = first;
    for (std::uint64_t read = 0; read < reads_per_burst; ++read) last = clock.now();
    clock.read_cost_ticks_ = std::min(clock.read_cost_ticks_, (last - first) / reads_per_burst);
  }
  return clock;
}

Clock Clock::select(Function clock_ns, bool counter_is_steady) noexcept {
  if (clock_ns != nullptr) {
    Clock clock;
    clock.function_ = clock_ns;
    clock.is_host_clock_ = true;
    return clock;
  }
  if (counter_is_steady) {
    static const Clock counter = create_calibrated(nullptr);
    if (counter.ns_per_tick_ > 0) return counter;
  }
  return create_calibrated(read_os_clock_ns);
}

}  // namespace nvprof::detail
