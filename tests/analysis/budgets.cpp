#include <atomic>
#include <set>
#include <thread>

#include "delayed_gpu.hpp"

using namespace test;
using nvprof::Metric;

namespace {

/// Records alerts, and calls the profiler from inside the handler to check that no lock is held.
struct AlertRecorder {
  explicit AlertRecorder(nvprof::Profiler& owner, double period_ms = 1000) : profiler(owner) {
    const auto receive = [](void* user, const nvprof::Alert& alert) {
      AlertRecorder& recorder = *static_cast<AlertRecorder*>(user);
      recorder.alerts.push_back(alert);
      recorder.names.emplace_back(alert.name);
      recorder.threads.push_back(std::this_thread::get_id());
      recorder.overlay = recorder.profiler.overlay();
      recorder.profiler.poll_gpu();
    };
    REQUIRE_FALSE(
        profiler.set_alert_handler({.call = receive, .user = this, .period_ms = period_ms}));
  }

  nvprof::Profiler& profiler;
  std::vector<nvprof::Alert> alerts;
  std::vector<std::string> names;
  std::vector<std::thread::id> threads;
  std::string overlay;
};

}  // namespace

TEST_CASE("a budget is met within its limit and not met if its name is misspelled") {
  nvprof::Profiler profiler(make_config());
  REQUIRE_FALSE(profiler.set_budget("Frame/Shadows", Metric::cpu, 2.1));
  REQUIRE_FALSE(profiler.set_budget("Frame/Shadwos", Metric::cpu, 2.1));
  run_frames(profiler, 100, [](int /*index*/) {
    NVPROF_SCOPE("Frame");
    run_scope("Shadows", 2.1);
  });
  CHECK(get_cpu_timing(profiler, "Frame/Shadows").mean_ms == 2.1);
  CHECK(get_cpu_timing(profiler, "Frame/Shadows").samples == 100);
  CHECK(profiler.find_budget("Frame/Shadows", Metric::cpu).value().met());
  CHECK(profiler.snapshot().budgets.at(0).samples == 100);

  CHECK_FALSE(profiler.find("Frame/Shadwos"));
  CHECK_FALSE(profiler.find_budget("Frame/Shadwos", Metric::cpu).value().met());
  CHECK_FALSE(profiler.find_budget("Frame/Shadows", Metric::gpu));
  CHECK(split_lines(profiler.overlay()).back() ==
        "budget Frame/Shadwos CPU 2.10 ms: nothing measured");
}

TEST_CASE("overruns stay counted but are shown only while in the window") {
  nvprof::Profiler profiler(make_config(10));
  REQUIRE_FALSE(profiler.set_budget("Jobs/a/b", Metric::cpu, 2));
  const auto run_jobs = [](double ms) {
    NVPROF_SCOPE("Jobs");
    run_scope("a/b", ms);
  };
  run_frames(profiler, 20, [&](int index) {
    run_jobs(1.5);
    if (index % 6 == 5) std::thread(run_jobs, 1).join();
  });
  const nvprof::BudgetStats budget = profiler.budgets().at(0);
  CHECK(budget.overruns == 3);
  CHECK(budget.last_overrun_frame == 17U);
  CHECK(contains(split_lines(profiler.overlay()).at(3), "  over budget"));
  CHECK(split_lines(profiler.overlay()).back() ==
        "budget Jobs/a/b CPU 2.00 ms: over in 3 of 20 frames, worst 2.50 ms");
  std::vector<nvprof::SectionRow> rows;
  profiler.rows(rows);
  CHECK(rows.at(1).over_budget);

  SECTION("the overrun leaves the window") {
    run_frames(profiler, 8, [&](int /*index*/) { run_jobs(1); });
    CHECK(profiler.budgets().at(0).overruns == 3);
  }
  SECTION("the budget is removed") {
    REQUIRE_FALSE(profiler.set_budget("Jobs/a/b", Metric::cpu, std::nullopt));
    CHECK(profiler.budgets().empty());
  }
  SECTION("the profiler is reset") {
    profiler.reset();
    run_frame(profiler, [&] { run_jobs(1); });
    CHECK(profiler.budgets().at(0).met());
  }
  CHECK_FALSE(contains(profiler.overlay(), "budget"));
}

TEST_CASE("frame and GPU budgets check every frame at any GPU latency") {
  nvprof::Profiler profiler(make_config(1));
  DelayedGpu gpu(profiler, 50);
  REQUIRE_FALSE(profiler.set_budget("", Metric::interval, 10));
  REQUIRE_FALSE(profiler.set_budget("", Metric::cpu, 3));
  REQUIRE_FALSE(profiler.set_budget("", Metric::gpu, 6));
  REQUIRE_FALSE(profiler.set_budget("Shadows", Metric::gpu, 2));
  run_frames(profiler, 100, [&](int index) {
    gpu.run_pass("Shadows", index % 10 == 0 ? 3 : 2);
    gpu.run_pass("Scene", index % 20 == 0 ? 4 : 3);
    advance_clock(index % 50 == 0 ? 4 : 1);
    run_wait(index % 25 == 0 ? 10 : 8);
  });
  gpu.finish();
  std::vector<std::uint64_t> overruns;
  for (const nvprof::BudgetStats& budget : profiler.budgets()) {
    CHECK(budget.samples == 100);
    overruns.push_back(budget.overruns);
  }
  CHECK(overruns == std::vector<std::uint64_t>{4, 2, 5, 10});
}

TEST_CASE("alerts are rate-limited and count every overrun") {
  nvprof::Profiler profiler(make_config());
  const AlertRecorder recorder(profiler);
  REQUIRE_FALSE(profiler.set_budget("Physics", Metric::cpu, 5));
  run_frames(profiler, 400, [](int index) {
    const double ms = index == 50 ? 9 : index < 150 ? 6 : 1;
    run_scope("Physics", ms);
    advance_clock(10 - ms);
  });
  REQUIRE(recorder.alerts.size() == 3);
  CHECK(recorder.names[0] == "Physics");
  CHECK(recorder.alerts[0].count == 1);
  CHECK(recorder.alerts[1].count == 100);
  CHECK(recorder.alerts[1].frame == 50);
  CHECK(recorder.alerts[1].time_ms == 9);
  CHECK(recorder.alerts[1].limit_ms == 5);
  CHECK(recorder.alerts[2].count == 49);
  CHECK(contains(recorder.overlay, "over budget"));
}

TEST_CASE("no budget starves when the alert queue overflows") {
  nvprof::Profiler profiler(make_config());
  const AlertRecorder recorder(profiler, 0);
  for (int index = 0; index < 150; ++index) {
    REQUIRE_FALSE(profiler.set_budget(std::to_string(index), Metric::cpu, 0.5));
  }
  run_frames(profiler, 4, [](int /*frame*/) {
    for (int index = 0; index < 150; ++index) run_scope(std::to_string(index), 1);
  });
  CHECK(std::set(recorder.names.begin(), recorder.names.end()).size() == 150);
}

TEST_CASE("a complete hitch is reported with its cause") {
  nvprof::Profiler profiler(make_config());
  const AlertRecorder recorder(profiler);
  for (int index = 0; index < 40; ++index) {
    profiler.next_frame();
    run_scope("Streaming", index == 20 ? 50 : 10);
  }
  REQUIRE(recorder.alerts.size() == 1);
  CHECK(recorder.alerts[0].kind == nvprof::AlertKind::hitch);
  CHECK(recorder.alerts[0].frame == 20);
  CHECK(recorder.names[0] == "Streaming");
}

TEST_CASE("alerts are delivered on the frame thread even if a reader processed the frame") {
  nvprof::Profiler profiler(make_config());
  const AlertRecorder recorder(profiler, 0);
  REQUIRE_FALSE(profiler.set_budget("", Metric::cpu, 1));
  std::atomic<bool> done{false};
  std::thread reader([&] {
    while (!done) static_cast<void>(profiler.snapshot());
  });
  run_frames(profiler, 300, [](int index) { advance_clock(index % 3 == 0 ? 2 : 1); });
  done = true;
  reader.join();
  run_frame(profiler, [] {});
  std::uint64_t overruns = 0;
  for (const nvprof::Alert& alert : recorder.alerts) overruns += alert.count;
  CHECK(overruns == 100);
  CHECK(recorder.threads == std::vector(recorder.alerts.size(), std::this_thread::get_id()));
}

TEST_CASE("invalid budgets are rejected") {
  nvprof::Profiler profiler(make_config());
  CHECK(profiler.set_budget("A", Metric::cpu, -1));
  CHECK(profiler.set_budget("A", Metric::cpu, std::nan("")));
  CHECK(profiler.set_budget("A", Metric::interval, 1));
  CHECK(profiler.set_budget("", Metric::queue_wait, 1));
  CHECK(profiler.set_budget(std::string(513, 'a'), Metric::cpu, 1));
  CHECK(profiler.set_alert_handler({.period_ms = -1}));
  CHECK(profiler.budgets().empty());
  for (std::uint32_t index = 0; index < nvprof::max_budgets; ++index) {
    REQUIRE_FALSE(profiler.set_budget(std::to_string(index), Metric::cpu, 1));
  }
  CHECK(profiler.set_budget("One more", Metric::cpu, 1));
}

TEST_CASE("budget and baseline errors name the parameter and its value") {
  nvprof::Profiler profiler(make_config());
  const auto get_message = [](const nvprof::Error& error) { return std::string(error.message()); };
  CHECK(get_message(profiler.set_budget("A", Metric::cpu, -1.5)) ==
        "set_budget: limit_ms is -1.5; expected a finite value >= 0");
  CHECK(get_message(profiler.set_budget(std::string(513, 'a'), Metric::cpu, 1)) ==
        "set_budget: name has 513 bytes; expected at most 512");
  CHECK(contains(get_message(profiler.set_budget("100%s", Metric::interval, 1)), "\"100%s\""));
  run_frames(profiler, 3, [](int /*index*/) { advance_clock(1); });
  CHECK(get_message(profiler.mark_baseline()) ==
        "mark_baseline: the window holds 3 frames; expected at least 16");
}
