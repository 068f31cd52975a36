#include "delayed_gpu.hpp"

using namespace test;
using nvprof::Bound;

TEST_CASE("the frame rate is not a mean of rates") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 100, [](int index) { advance_clock(index % 2 == 0 ? 2 : 8); });
  CHECK(profiler.frame_stats().fps == 200);
  CHECK(profiler.hitch_count() == 0);
}

TEST_CASE("p99 and the one percent low are different numbers with their own labels") {
  nvprof::Profiler profiler(make_config(1000));
  run_frames(profiler, 1000, [](int index) { advance_clock(index % 100 == 50 ? 100 : 10); });
  const nvprof::FrameStats stats = profiler.frame_stats();
  CHECK(stats.interval->p99_ms == 10);
  CHECK(stats.slowest_percent_ms == 100);
  CHECK(stats.low_percent_fps == 10);

  nvprof::OverlayOptions options;
  options.pacing = true;
  const auto lines = split_lines(profiler.overlay(options));
  CHECK(lines.at(1) == "interval by nearest rank   p50 10.00 ms   p95 10.00 ms   p99 10.00 ms");
  CHECK(lines.at(2) == "1% low (mean of the slowest 1%) 100.00 ms   10.0 fps");
  CHECK(lines.at(3) == "headroom   CPU 0.00 ms   GPU - ms");
}

TEST_CASE("the one percent low takes the slowest frames for any count") {
  nvprof::Profiler profiler(make_config(1000));
  for (int count = 1; count <= 350; ++count) {
    run_frame(profiler, [&] { advance_clock(count); });
    const int slowest = (count + 99) / 100;
    REQUIRE(profiler.frame_stats().slowest_percent_ms == count - (slowest - 1) / 2.0);
  }
}

TEST_CASE("the verdict distinguishes work from waiting") {
  struct Load {
    double cpu_ms;
    double gpu_ms;
    Bound bound;
  };
  const Load load =
      GENERATE(Load{20, 8, Bound::cpu}, Load{5, 20, Bound::gpu}, Load{5, 8, Bound::paced});
  nvprof::Profiler profiler(make_config());
  const auto run_cpu_work = [&] {
    run_scope("Update", load.cpu_ms);
    run_wait(20 - load.cpu_ms);
  };

  run_frames(profiler, 10, [&](int /*index*/) { run_cpu_work(); });
  CHECK(profiler.verdict().bound == Bound::unknown);
  CHECK(profiler.verdict().cpu_ms == load.cpu_ms);
  CHECK_FALSE(profiler.verdict().gpu_headroom_ms);
  CHECK(split_lines(profiler.overlay()).at(0) == "frame 20.00 ms   50.0 fps   p99 20.00 ms");

  DelayedGpu gpu(profiler, 2);
  run_frames(profiler, 200, [&](int index) {
    gpu.run_pass("Scene", load.gpu_ms);
    run_cpu_work();
    if (index == 150) advance_clock(5000);
  });
  const nvprof::Verdict verdict = profiler.snapshot().verdict;
  CHECK(verdict.bound == load.bound);
  CHECK(verdict.cpu_headroom_ms == 20 - load.cpu_ms);
  CHECK(verdict.gpu_headroom_ms == 20 - load.gpu_ms);
  CHECK(contains(split_lines(profiler.overlay()).at(0),
                 std::string(" ms   ") + describe(load.bound)));
}

TEST_CASE("a saturated GPU is the bottleneck even without NVPROF_WAIT") {
  nvprof::Profiler profiler(make_config());
  DelayedGpu gpu(profiler);
  run_frames(profiler, 20, [&](int /*index*/) {
    gpu.run_pass("Scene", 19.8);
    advance_clock(20);
  });
  CHECK(profiler.verdict().bound == Bound::gpu);
}

TEST_CASE("a rare long GPU job does not make frames GPU-bound") {
  nvprof::Profiler profiler(make_config());
  DelayedGpu gpu(profiler);
  run_frames(profiler, 100, [&](int index) {
    if (index % 50 == 0) gpu.run_pass("Bake", 30);
    run_wait(20);
  });
  CHECK(profiler.verdict().bound == Bound::paced);
}
