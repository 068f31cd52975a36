// Measures the cost of a scope during a capture and with the flight recorder.
#include <ctime>
#include <filesystem>

#include <nvprof/nvprof.hpp>

#define BENCH_SCOPE(literal) NVPROF_SCOPE(literal)
#include "../workloads.hpp"

namespace {

constexpr std::uint64_t section_count = 1000;

double get_cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// Paces frames to `range(0)` million scopes per second. If `with_writer` is set, the cost includes
/// the CPU time of all other threads, both in user space and in the kernel.
void capture(benchmark::State& state, bool with_writer) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / "nvprof-bench-capture.json";
  const std::chrono::nanoseconds period(section_count * 1000 /
                                        static_cast<std::uint64_t>(state.range(0)));
  nvprof::Profiler profiler;
  const auto get_other_threads_seconds = [] {
    return get_cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - get_cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
  };
  if (profiler.start_capture(path.string())) return bench::fail(state, "cannot write");
  for (int frame = 0; frame < bench::warmup_frames; ++frame) {
    profiler.next_frame();
    bench::nested<section_count>();
    std::this_thread::sleep_for(period);
  }
  const double initial_seconds = get_other_threads_seconds();
  {
    bench::Meter meter(state);
    auto deadline = std::chrono::steady_clock::now();
    for ([[maybe_unused]] auto iteration : state) {
      for (deadline += period; std::chrono::steady_clock::now() < deadline;) {
      }
      const std::uint64_t start = bench::now();
      profiler.next_frame();
      const std::uint64_t begun = bench::now();
      bench::nested<section_count>();
      meter.add(section_count, bench::now() - begun, begun - start);
    }
    profiler.stop_capture();
  }
  if (with_writer) {
    const double writer_ns = (get_other_threads_seconds() - initial_seconds) * 1e9 /
                             static_cast<double>(section_count) /
                             static_cast<double>(state.iterations());
    state.counters["all"].value += writer_ns / state.counters["F"].value;
  }
  if (profiler.capture_status().dropped_events != 0) bench::fail(state, "dropped events");
  std::filesystem::remove(path);
}
BENCHMARK_CAPTURE(capture, thread, false)
    ->Name("scope while capturing, millions a second")
    ->Arg(2)
    ->Iterations(1000);
BENCHMARK_CAPTURE(capture, writer, true)
    ->Name("the same with the writer's share")
    ->Arg(2)
    ->Iterations(4000);

void flight_recorder(benchmark::State& state) {
  nvprof::Profiler profiler;
  if (profiler.start_flight_recorder()) return bench::fail(state, "cannot start");
  for (int frame = 0; frame < 3000; ++frame)
    bench::nested<section_count>();  // This fills the ring buffer.
  bench::run_frames(state, profiler, bench::nested<section_count>);
}
BENCHMARK(flight_recorder)->Name("scope with the flight recorder");

}  // namespace
