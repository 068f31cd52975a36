#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

namespace {

template <class Body>
void run_on_thread(const char* name, Body body) {
  std::thread([&] {
    nvprof::set_thread_name(name);
    body();
  }).join();
}

}  // namespace

TEST_CASE("threads of one name share a tree and find adds all trees") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 2, [](int) {
    run_scope("Job", 1);
    run_on_thread("IO", [] { run_scope("Job", 2); });
    run_on_thread("IO", [] { run_scope("Job", 4); });
    run_on_thread("", [] { run_scope("Job", 8); });
    run_on_thread("", [] { run_scope("Job", 16); });
  });
  CHECK(get_cpu_timing(profiler, "Job").mean_ms == 31);
  CHECK(get_cpu_timing(profiler, "Job").samples == 2);
  CHECK(get_section(profiler, "Job").calls_per_frame == 5);
  CHECK(get_section(profiler, "Job").longest_call_ms == 16);

  std::string trees;
  for (const nvprof::ThreadSnapshot& thread : profiler.snapshot().threads) {
    trees += thread.name + "=" +
             std::to_string(static_cast<int>(thread.sections.at(0).stats.cpu->mean_ms)) + " ";
  }
  CHECK(trees == "frame=1 IO=6 workers=24 ");
  CHECK(contains(profiler.overlay(), "[IO]\nJob "));
}

TEST_CASE("the frame thread is whoever begins the frame") {
  nvprof::Profiler profiler(make_config());
  for (int index = 0; index < 3; ++index) {
    run_on_thread("", [&] { run_frame(profiler, [] { run_scope("Render", 1); }); });
    run_scope("Input", 2);
  }
  const nvprof::Snapshot snapshot = profiler.snapshot();
  REQUIRE(snapshot.threads.size() == 2);
  CHECK(snapshot.threads[0].sections.at(0).stats.cpu->samples == 3);
  CHECK(snapshot.threads[1].sections.at(0).name == "Input");
  CHECK(get_section(profiler, "Input").since_reset.min_ms == 2);
}

TEST_CASE("counters add over threads and a gauge takes the latest value") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    NVPROF_GAUGE("Level", 1);
    run_on_thread("A", [] {
      NVPROF_COUNTER("Jobs", 2);
      NVPROF_GAUGE("Level", 2);
    });
    NVPROF_COUNTER("Jobs", 3);
    NVPROF_GAUGE("Level", 3);
  });
  CHECK(profiler.find_counter("Jobs").value().last == 5);
  CHECK(profiler.find_counter("Level").value().last == 3);
}

TEST_CASE("two profilers keep their own frame rates") {
  nvprof::Profiler simulation(make_config());
  nvprof::Profiler renderer(make_config());
  run_frames(simulation, 3, [&](int) {
    NVPROF_SCOPE("Tick");
    run_frames(renderer, 4, [](int) { run_scope("Draw", 5); });
    run_scope("Collide", 5);
  });
  run_on_thread("", [] { run_scope("Default", 1); });
  run_on_thread("", [&] {
    renderer.attach_thread();
    run_scope("Attached", 1);
  });
  CHECK(simulation.frame_stats().fps == 40);
  run_frame(simulation, [] {});
  run_frame(renderer, [] {});
  CHECK(get_cpu_timing(simulation, "Tick/Collide").samples == 3);
  CHECK(get_cpu_timing(renderer, "Draw").samples == 12);
  CHECK(simulation.find("Default"));
  CHECK(renderer.find("Attached"));
  CHECK_FALSE(simulation.find("Tick/Draw"));
  CHECK(format_problems(simulation) + format_problems(renderer) == "");
}

TEST_CASE("a scope ends in the profiler where it began or is discarded") {
  auto first = std::make_unique<nvprof::Profiler>(make_config());
  nvprof::Profiler second(make_config());
  {
    NVPROF_SCOPE("Began in first");
    second.attach_thread();
    advance_clock(1);
  }
  run_frame(*first, [] {});
  CHECK(get_cpu_timing(*first, "Began in first").last_ms == 1);
  {
    NVPROF_SCOPE("Outlives");
    first.reset();
    run_scope("Falls back", 2);
  }
  run_frame(second, [] {});
  CHECK(get_cpu_timing(second, "Falls back").last_ms == 2);
  CHECK_FALSE(second.find("Outlives"));
  CHECK(format_problems(second).empty());
}

TEST_CASE("time and count land in the same frame while workers and readers run") {
  nvprof::Config config = make_config(64);
  config.clock_ns = [] {
    thread_local std::uint64_t reads = 0;
    return ++reads * 1'000'000;
  };
  nvprof::Profiler profiler(config);
  constexpr int calls = 100000;
  std::atomic<int> running{3};
  std::vector<std::thread> workers;
  workers.reserve(3);
  for (int worker = 0; worker < 3; ++worker) {
    workers.emplace_back([&] {
      for (int call = 0; call < calls; ++call) {
        NVPROF_SCOPE("Outer");
        NVPROF_SCOPE("Inner");
      }
      --running;
    });
  }
  std::atomic<int> torn{0};
  std::thread reader([&] {
    while (running != 0) {
      static_cast<void>(profiler.overlay());
      for (const auto& thread : profiler.snapshot().threads) {
        for (const auto& section : thread.sections) {
          for (const nvprof::CpuSample& sample : section.history) {
            const auto count = static_cast<double>(sample.calls);
            const bool outer = section.depth == 0;
            if (sample.cpu_ms != count * (outer ? 3 : 1) ||
                sample.self_ms != count * (outer ? 2 : 1))
              ++torn;
          }
        }
      }
    }
  });
  while (running != 0) run_frame(profiler, [] {});
  for (std::thread& worker : workers) worker.join();
  reader.join();
  run_frame(profiler, [] {});
  CHECK(torn == 0);
  CHECK(get_section(profiler, "Outer/Inner").since_reset.count == 3 * calls);
  CHECK(get_section(profiler, "Outer").since_reset.total_ms == 9 * calls);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("the default clock agrees with the OS clock to a thousandth") {
  using Clock = std::chrono::steady_clock;
  nvprof::Profiler profiler;
  std::chrono::duration<double, std::milli> inner{};
  const auto before = Clock::now();
  run_frame(profiler, [&] {
    NVPROF_SCOPE("Spin");
    const auto start = Clock::now();
    while (inner.count() < 100) inner = Clock::now() - start;
  });
  const std::chrono::duration<double, std::milli> outer = Clock::now() - before;
  CHECK(get_cpu_timing(profiler, "Spin").last_ms >= inner.count() * 0.999);
  CHECK(get_cpu_timing(profiler, "Spin").last_ms <= outer.count() * 1.001);
}

TEST_CASE("a worker that is preempted for thousands of frames during an update keeps its section") {
  nvprof::Profiler profiler(make_config());
  Worker worker;
  nvprof::detail::NodeTotals* totals = nullptr;
  run_frames(profiler, 4, [&](int /*index*/) {
    worker.run([&] {
      NVPROF_SCOPE("Job");
      totals = &nvprof::detail::get_thread_cursor().current->totals;
    });
  });
  nvprof::detail::add_to_total(totals->sequence, 1);  // Begins an update of the sequence lock.
  run_frames(profiler, 3 * static_cast<int>(nvprof::idle_frames), [](int /*index*/) {});
  run_frame(profiler, [&] { nvprof::detail::add_to_total(totals->sequence, 1); });
  CHECK(get_section(profiler, "Job").since_reset.count == 5);
  CHECK(get_cpu_timing(profiler, "Job").samples == 1);
}
