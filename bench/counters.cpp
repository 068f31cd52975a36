// Measures the cost of a scope while thread counters are selected.
#include <nvprof/nvprof.hpp>

#include "harness.hpp"

namespace {

/// Provides a counter that costs nothing to read, which isolates the profiler's own cost.
class ZeroCostSource final : public nvprof::CounterSource {
 public:
  std::size_t size() const noexcept override { return 1; }
  nvprof::CounterInfo info(std::size_t /*index*/) const noexcept override {
    return {"free", "", nvprof::CounterUnit::count, {}};
  }
  nvprof::CounterSet sample(nvprof::ScopeEdge /*edge*/,
                            nvprof::CounterTotals& totals) noexcept override {
    totals[0] = ++total_;
    return 1;
  }

 private:
  std::int64_t total_ = 0;
};

template <class Source>
void measure_counted_scopes(benchmark::State& state,
                            const std::vector<std::string_view>& counters) {
  nvprof::Profiler profiler;
  Source source;
  if (const auto error = profiler.select_counters(source, counters.data(), counters.size())) {
    for ([[maybe_unused]] auto iteration : state) state.SetLabel(error.message());
    return;
  }
  const std::vector<std::string> names = bench::make_names(100);
  bench::run_frames(state, profiler, [&] {
    for (const std::string& name : names) {
      NVPROF_SCOPE_DYNAMIC(name);
    }
    return names.size();
  });
}

void free_counter(benchmark::State& state) {
  measure_counted_scopes<ZeroCostSource>(state, {"free"});
}
BENCHMARK(free_counter)->Name("scope with a counter that costs nothing to read");

void thread_times(benchmark::State& state) {
  measure_counted_scopes<nvprof::ThreadCounters>(state, {"cpu_time", "descheduled"});
}
BENCHMARK(thread_times)->Name("scope with cpu_time and descheduled");

void thread_usage(benchmark::State& state) {
  measure_counted_scopes<nvprof::ThreadCounters>(state, {"page_faults", "context_switches"});
}
BENCHMARK(thread_usage)->Name("scope with page_faults and context_switches");

void thread_events(benchmark::State& state) {
  measure_counted_scopes<nvprof::ThreadCounters>(state, {"cycles", "instructions", "cache_misses"});
}
BENCHMARK(thread_events)->Name("scope with cycles, instructions and cache_misses");

}  // namespace
