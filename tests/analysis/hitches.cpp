#include <atomic>
#include <random>
#include <thread>

#include "delayed_gpu.hpp"

using namespace test;
using nvprof::CauseSource;

namespace {

/// Runs a frame body of 10.1 ms, plus `extra_ms` in Update/Streaming.
void run_game(double extra_ms) {
  {
    NVPROF_SCOPE("Update");
    run_scope("Physics", 4);
    run_scope("Streaming", 0.1 + extra_ms);
  }
  run_scope("Render", 6);
}

nvprof::Hitch get_only_hitch(const nvprof::Profiler& profiler) {
  const auto hitches = profiler.hitches();
  REQUIRE(hitches.size() == 1);
  return hitches[0];
}

}  // namespace

TEST_CASE("a hitch names the deepest section that explains it with any window") {
  const std::uint32_t window = GENERATE(1U, 2U, 128U, 5000U);
  nvprof::Profiler profiler(make_config(window));
  run_frames(profiler, 71, [](int index) { run_game(index == 70 ? 40 : 0); });
  CHECK(split_lines(profiler.overlay()).back() ==
        "hitch at frame 70: 50.1 ms, Update/Streaming +40.0 ms");
  CHECK_FALSE(get_only_hitch(profiler).complete);

  run_frames(profiler, 6000, [](int /*index*/) { run_game(0); });
  CHECK_FALSE(contains(profiler.overlay(), "hitch"));
  const nvprof::Hitch hitch = get_only_hitch(profiler);
  CHECK(hitch.complete);
  CHECK(hitch.usual_ms == 10.1);
  CHECK(hitch.uncovered_ms == Approx(0).margin(1e-9));
  REQUIRE(hitch.causes.size() == 1);
  CHECK(hitch.causes[0].extra_ms == Approx(40));
  REQUIRE(hitch.frames.size() == 6);
  for (const nvprof::FrameTimes& times : hitch.frames) {
    const auto rows = profiler.breakdown(times.frame).value().rows;
    REQUIRE(rows.size() == 4);
    CHECK(rows[2].name == "Streaming");
    CHECK(rows[2].cpu_ms == (times.frame == 70 ? 40.1 : 0.1));
  }
  CHECK_FALSE(profiler.breakdown(73));
  CHECK(profiler.snapshot().hitches.size() == 1);

  profiler.reset();
  CHECK(profiler.hitches().empty());
}

TEST_CASE("a hitch locates extra time that no leaf section explains") {
  nvprof::Profiler profiler(make_config());
  const auto run_small_steps = [] {
    for (int step = 0; step < 30; ++step) run_scope("Step " + std::to_string(step), 1);
  };
  run_frames(profiler, 20, [](int /*index*/) { run_game(0); });
  std::string expected;
  SECTION("between frames") {
    advance_clock(30);
    run_frame(profiler, [] { run_game(0); });
    expected = "outside any section";
  }
  SECTION("in many small children") {
    run_frame(profiler, [&] {
      run_game(0);
      NVPROF_SCOPE("Spawn");
      run_small_steps();
    });
    expected = "Spawn";
  }
  SECTION("in many top-level sections") {
    run_frame(profiler, [&] {
      run_game(0);
      run_small_steps();
    });
    expected = "spread over many sections";
  }
  SECTION("in a single-shot section") {
    run_frame(profiler, [] {
      run_game(0);
      NVPROF_ONCE("Load");
      run_scope("Textures", 30);
    });
    expected = "Load/Textures";
  }
  CHECK(split_lines(profiler.overlay()).back() ==
        "hitch at frame 20: 40.1 ms, " + expected + " +30.0 ms");
}

TEST_CASE("a hitch waits for GPU results and finds the earlier frame that stalled it") {
  const std::uint32_t latency_frames = GENERATE(0U, 2U, 50U);
  nvprof::Profiler profiler(make_config(GENERATE(1U, 128U)));
  DelayedGpu gpu(profiler, latency_frames);
  const auto body = [&](int /*index*/) {
    const std::uint64_t frame = profiler.frame_index();
    gpu.run_pass("Shadows", frame == 98 ? 42 : 2);
    gpu.run_pass("Scene", 5);
    run_wait(frame == 100 ? 45 : 10);
  };
  run_frames(profiler, 102 + static_cast<int>(latency_frames), body);
  CHECK_FALSE(get_only_hitch(profiler).complete);
  run_frames(profiler, 1, body);
  const nvprof::Hitch hitch = get_only_hitch(profiler);
  CHECK(hitch.complete);
  REQUIRE(hitch.causes.size() == 2);
  CHECK(hitch.causes[0].wait);
  CHECK(hitch.causes[1].source == CauseSource::gpu);
  CHECK(hitch.causes[1].path == "Shadows");
  CHECK(hitch.causes[1].where == "GPU queue");
  CHECK(hitch.causes[1].frame == 98);
  CHECK(hitch.causes[1].extra_ms == 40);
  CHECK(hitch.frames.at(1).gpu_ms == 47);
  CHECK(profiler.breakdown(98).value().rows.at(0).gpu_ms == 42);
}

TEST_CASE("a wait for a worker names the worker") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 21, [](int index) {
    NVPROF_WAIT("Join");
    std::thread([=] {
      nvprof::set_thread_name("IO");
      run_scope("Read", index == 20 ? 35 : 5);
    }).join();
  });
  CHECK(split_lines(profiler.overlay()).back() ==
        "hitch at frame 20: 35.0 ms, Join +30.0 ms, [IO] Read +30.0 ms");
}

TEST_CASE("a lasting change of load is one event") {
  nvprof::Profiler profiler(make_config());
  if (GENERATE(false, true)) REQUIRE_FALSE(profiler.set_hitch_rule({.threshold_ms = 25}));
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  run_frames(profiler, 1000, [&](int index) {
    run_game((index < 100 ? 0 : 18) + static_cast<double>(random() % 400) / 100);
  });
  CHECK(get_only_hitch(profiler).lasting);
  CHECK(get_only_hitch(profiler).first_frame == 100);

  run_frame(profiler, [] { run_game(100); });
  REQUIRE(profiler.hitch_count() == 2);
  CHECK(profiler.hitches()[1].usual_ms > 28);
}

TEST_CASE("a run of slow frames is analyzed at its longest frame") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 40, [](int index) { run_game(index == 22 ? 90 : index / 4 == 5 ? 20 : 0); });
  const nvprof::Hitch hitch = get_only_hitch(profiler);
  CHECK(hitch.frame == 22);
  CHECK(hitch.first_frame == 20);
  CHECK(hitch.slow_frames == 4);
  CHECK_FALSE(hitch.lasting);
  CHECK(hitch.causes.at(0).extra_ms == Approx(90));
}

TEST_CASE("the longest and the latest hitches are retained in constant memory") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 200, [](int index) { run_game(index == 50 ? 500 : 0); });
  const std::size_t memory = profiler.diagnostics().memory_bytes;
  run_frames(profiler, 2000, [](int index) { run_game(index % 20 == 0 ? 200 - index / 20 : 0); });
  CHECK(profiler.diagnostics().memory_bytes == memory);
  CHECK(profiler.hitch_count() == 101);
  const auto hitches = profiler.hitches();
  REQUIRE(hitches.size() == nvprof::max_hitches);
  CHECK(hitches.front().frame == 50);
  CHECK(hitches[7].frame == 320);
  CHECK(hitches[8].frame == 2040);
  CHECK(hitches.back().frame == 2180);
}

TEST_CASE("the hitch rule can be changed and invalid rules are rejected") {
  nvprof::Profiler profiler(make_config());
  CHECK(profiler.set_hitch_rule({.factor = 0.5, .threshold_ms = {}}));
  CHECK(profiler.set_hitch_rule({.factor = 2, .threshold_ms = std::nan("")}));
  REQUIRE_FALSE(profiler.set_hitch_rule({.threshold_ms = 11}));
  run_frames(profiler, 30, [](int index) { run_game(index == 0 || index == 20 ? 1 : 0); });
  REQUIRE(profiler.hitch_count() == 2);
  CHECK_FALSE(profiler.hitches()[0].usual_ms);
  REQUIRE_FALSE(profiler.set_hitch_rule({.enabled = false, .threshold_ms = {}}));
  run_frame(profiler, [] { run_game(100); });
  CHECK(profiler.hitch_count() == 2);
}

TEST_CASE("hitches are the same when a concurrent reader processes the frames") {
  nvprof::Profiler profiler(make_config(2));
  DelayedGpu gpu(profiler, 1);
  std::atomic<bool> done{false};
  std::thread reader([&] {
    while (!done) static_cast<void>(profiler.snapshot());
  });
  run_frames(profiler, 4000, [&](int index) {
    gpu.run_pass("Scene", index % 250 == 99 ? 25 : 5);
    run_game(index % 250 == 100 ? 40 : 0);
  });
  done = true;
  reader.join();
  CHECK(profiler.hitch_count() == 16);
  for (const nvprof::Hitch& hitch : profiler.hitches()) {
    REQUIRE(hitch.causes.size() == 2);
    CHECK(hitch.causes[0].extra_ms == Approx(40));
    CHECK(hitch.causes[1].extra_ms == Approx(20));
  }
}
