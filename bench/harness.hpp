// Provides the measurement code that all benchmarks share. Costs are reported in units of F, the
// cost of two bare clock reads. F is measured between the frames of each benchmark, so a change of
// CPU frequency affects both sides of the ratio.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <string>
#include <vector>

#include <nvprof/detail/cpu.hpp>

namespace bench {

/// Returns the number of calls of operator new so far, on all threads.
std::uint64_t get_allocation_count();

/// Returns the cycle counter, in ticks.
inline std::uint64_t now() { return nvprof::detail::read_cycle_counter(); }

/// Returns the cycle counter, read after all earlier instructions and before all later ones.
inline std::uint64_t read_fenced_ticks() {
  const auto fence = [] {
#if defined(__x86_64__)
    __asm__ volatile("lfence" : : : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" : : : "memory");
#endif
  };
  fence();
  const std::uint64_t ticks = now();
  fence();
  return ticks;
}

/// Converts `ns` to ticks. A negative value wraps around, so sums of the results stay correct.
std::uint64_t convert_ns_to_ticks(double ns);

/// Returns `count` distinct section names of 24 characters each.
std::vector<std::string> make_names(std::size_t count);

/// Accumulates the cost of a benchmark's frames, and stores it in `state`'s counters on
/// destruction.
class Meter {
 public:
  explicit Meter(benchmark::State& state);
  ~Meter();
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  /// Adds a frame that spent `direct_ticks` in `units` operations, and `frame_ticks` in
  /// `begin_frame` and `end_frame`.
  void add(std::uint64_t units, std::uint64_t direct_ticks, std::uint64_t frame_ticks);

 private:
  benchmark::State& state_;
  std::uint64_t first_allocation_ = 0;
  std::uint64_t allocations_ = 0;
  std::uint64_t units_ = 0;
  std::uint64_t direct_ticks_ = 0;
  std::uint64_t frame_ticks_ = 0;
  std::uint64_t bare_pairs_ = 0;
  std::uint64_t bare_ticks_ = 0;
};

/// Marks the benchmark of `state` as failed because of `reason`.
inline void fail(benchmark::State& state, const char* reason) {
  state.counters.clear();
  state.SkipWithError(reason);
}

/// Exceeds the statistics window, so that every ring buffer has wrapped before the measurement.
constexpr int warmup_frames = 300;

/// Warms up and then measures `run_frame(report)`, which must run one frame and call `report` with
/// the arguments of `Meter::add`.
template <class RunFrame>
void measure_frames(benchmark::State& state, RunFrame run_frame) {
  for (int frame = 0; frame < warmup_frames; ++frame) run_frame([](auto... /*unused*/) {});
  Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) {
    run_frame([&](auto... costs) { meter.add(costs...); });
  }
}

/// Measures `body` between `frames.begin_frame()` and `frames.end_frame()`. `body` returns the
/// number of operations that it performed.
template <class Frames, class Body>
void run_frames(benchmark::State& state, Frames& frames, Body body) {
  measure_frames(state, [&](auto report) {
    const std::uint64_t start = now();
    frames.begin_frame();
    const std::uint64_t begun = now();
    const std::uint64_t units = body();
    const std::uint64_t recorded = now();
    frames.end_frame();
    report(units, recorded - begun, now() - recorded + begun - start);
  });
}

}  // namespace bench
