// Measures work queue events, budgets, hitch detection, and the queries that a panel makes.
#include <string>
#include <vector>

#include <nvprof/nvprof.hpp>

#include "../harness.hpp"

namespace {

/// Runs `count` sections with run-time names.
class Sections {
 public:
  explicit Sections(std::int64_t count = 100) {
    for (std::int64_t index = 0; index < count; ++index)
      names.push_back("Pass " + std::to_string(index));
  }

  void run() const {
    for (const std::string& name : names) {
      NVPROF_SCOPE_DYNAMIC(name);
    }
  }

  std::vector<std::string> names;
};

void work_queue_events(benchmark::State& state) {
  nvprof::Profiler profiler;
  nvprof::WorkQueue queue(profiler, "Jobs");
  std::vector<nvprof::QueueItem> items(static_cast<std::size_t>(state.range(0)));
  bench::run_frames(state, profiler, [&] {
    for (nvprof::QueueItem& item : items) item = queue.enqueued();
    for (nvprof::QueueItem& item : items) {
      queue.started(item);
      queue.finished(item);
    }
    return items.size();
  });
}
BENCHMARK(work_queue_events)->Name("three queue marks")->Arg(100)->Arg(1000)->Arg(10000);

void budgets(benchmark::State& state) {
  nvprof::Profiler profiler;
  const Sections sections;
  for (const std::string& name : sections.names) profiler.set_budget(name, nvprof::Metric::cpu, 1);
  bench::run_frames(state, profiler, [&] {
    sections.run();
    return sections.names.size();
  });
}
BENCHMARK(budgets)->Name("run-time name with a budget");

/// Measures only `read`, once in each frame. If `has_baseline` is set, a baseline is marked first.
template <class Read>
void measure_panel_query(benchmark::State& state, bool has_baseline, Read read) {
  nvprof::Profiler profiler;
  const Sections sections;
  const auto run_frame = [&] {
    profiler.next_frame();
    sections.run();
    const std::uint64_t start = bench::now();
    read(profiler);
    return bench::now() - start;
  };
  for (int frame = 0; frame < bench::warmup_frames; ++frame) {
    if (has_baseline && frame == bench::warmup_frames / 2) profiler.mark_baseline();
    run_frame();
  }
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) meter.add(1, run_frame(), 0);
}

void rows(benchmark::State& state) {
  std::vector<nvprof::SectionRow> result;
  measure_panel_query(state, false, [&](nvprof::Profiler& profiler) { profiler.rows(result); });
}
BENCHMARK(rows)->Name("rows of 100 sections");

void compared_overlay(benchmark::State& state) {
  std::string text;
  measure_panel_query(state, true, [&](nvprof::Profiler& profiler) { profiler.overlay(text); });
}
BENCHMARK(compared_overlay)->Name("overlay of 100 sections against a baseline");

std::uint64_t fake_ns = 0;

/// Measures `end_frame` for a hitch and for the two frames after it.
void hitch(benchmark::State& state) {
  nvprof::Config config;
  config.clock_ns = [] { return fake_ns += 100; };
  nvprof::Profiler profiler(config);
  const Sections sections(state.range(0));
  const auto run_frames = [&](int count) {
    std::uint64_t ticks = 0;
    for (int frame = 0; frame < count; ++frame) {
      profiler.begin_frame();
      sections.run();
      const std::uint64_t start = bench::now();
      profiler.end_frame();
      ticks += bench::now() - start;
    }
    return ticks;
  };
  run_frames(bench::warmup_frames);
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) {
    run_frames(16);
    fake_ns += 50'000'000;
    meter.add(1, 0, run_frames(1 + nvprof::hitch_frames_after));
  }
}
BENCHMARK(hitch)->Name("end_frame of a hitch and the next two")->Arg(100)->Arg(16000);

}  // namespace
