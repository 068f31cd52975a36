#pragma once

#include "gpu/fake_provider.hpp"
#include "support/test.hpp"

namespace test {

/// Simulates a GPU that follows the test clock and delivers its results `latency_frames` later.
class DelayedGpu {
 public:
  explicit DelayedGpu(nvprof::Profiler& profiler, std::uint64_t latency_frames = 0)
      : gpu_(profiler) {
    gpu_.latency_frames = latency_frames;
    gpu_.clock = get_timestamp_ns;
  }

  /// Submits a pass called `name` that takes `ms`.
  void run_pass(std::string_view name, double ms) {
    gpu_.ticks = std::max(gpu_.ticks, get_timestamp_ns());
    gpu_.pass(name, ms);
  }

  /// Keeps the GPU idle until `ms` from now.
  void stall(std::uint64_t ms) { gpu_.ticks = get_timestamp_ns() + ms * 1'000'000; }

  void finish() { gpu_.finish(); }

 private:
  /// Returns the test clock plus an offset, because zero is an invalid timestamp.
  static std::uint64_t get_timestamp_ns() { return get_clock_ns() + 1000; }

  FakeProvider gpu_;
};

/// Spends `ms` in an NVPROF_WAIT scope.
inline void run_wait(double ms) {
  NVPROF_WAIT("Present");
  advance_clock(ms);
}

}  // namespace test
