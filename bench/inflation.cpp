// Measures how much the scopes inside a section increase the time that the profiler reports for it.
#include <nvprof/nvprof.hpp>

#include "harness.hpp"

namespace {

constexpr std::uint64_t child_count = 100;

double get_last_ms(const nvprof::Profiler& profiler, std::string_view path) {
  const auto stats = profiler.find(path);
  return stats && stats->cpu ? stats->cpu->last_ms : 0;
}

void measure_inflation(benchmark::State& state, bool is_self_time) {
  nvprof::Profiler profiler;
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) {
    profiler.begin_frame();
    {
      NVPROF_SCOPE("Childless");
    }
    {
      NVPROF_SCOPE("Parent");
      for (std::uint64_t child = 0; child < child_count; ++child) {
        NVPROF_SCOPE("Child");
      }
    }
    profiler.end_frame();
    const double extra_ms = get_last_ms(profiler, "Parent") - get_last_ms(profiler, "Childless") -
                            (is_self_time ? get_last_ms(profiler, "Parent/Child") : 0);
    meter.add(child_count, bench::convert_ns_to_ticks(extra_ms * 1e6), 0);
  }
}
BENCHMARK_CAPTURE(measure_inflation, total, false)->Name("a parent's time grows, for each child");
BENCHMARK_CAPTURE(measure_inflation, self, true)
    ->Name("a parent's self time grows, for each child");

}  // namespace
