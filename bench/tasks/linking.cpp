// Measures the whole cost of a device task on one core: its launch and completion records, their
// matching, its section and counters, and its share of end_frame. Tasks finish two frames after
// their launch, on four streams.
#include <nvprof/device_tasks.hpp>
#include <nvprof/nvprof.hpp>
#include <string>
#include <vector>

#include "../harness.hpp"

namespace {

/// Uses the cycle counter as the device clock, with one tick treated as a nanosecond.
struct CycleCounterSource final : nvprof::TaskSource {
  bool read_clock(std::uint64_t& ticks) noexcept override {
    ticks = bench::now();
    return true;
  }
};

void link_tasks(benchmark::State& state) {
  nvprof::Profiler profiler;
  CycleCounterSource source;
  nvprof::TaskLinker linker;
  if (auto error = linker.init(profiler, source)) return bench::fail(state, error.message());
  std::vector<std::string> names;
  for (int name = 10; name < 42; ++name) {
    names.push_back("_ZN6engine7physics11integrate" + std::to_string(name) +
                    "IfLi256EEEvPT_PKS2_i");
  }

  const auto tasks = static_cast<std::uint64_t>(state.range(0));
  std::uint64_t id = 0;
  bench::run_frames(state, profiler, [&] {
    NVPROF_SCOPE("Launch");
    const std::uint64_t begin = bench::now();
    for (std::uint64_t task = 0; task < tasks; ++task, ++id) {
      linker.launched({id});
      if (id < 2 * tasks) continue;
      linker.finished(
          {id - 2 * tasks, {names[id % 32]}, {0, id % 4}, begin + task, begin + task + 1});
    }
    return tasks;
  });
  if (linker.counts().linked != id - 2 * tasks || profiler.diagnostics().total() != 0) {
    bench::fail(state, "tasks were lost");
  }
}
BENCHMARK(link_tasks)->Name("Device task, linked")->RangeMultiplier(10)->Range(100, 10000);

}  // namespace
