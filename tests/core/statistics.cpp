#include "support/test.hpp"

using namespace test;

TEST_CASE("nested sections have total and self time") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    NVPROF_SCOPE("Update");
    advance_clock(1);
    run_scope("Physics", 2);
    run_scope("AI", 4);
  });
  CHECK(get_cpu_timing(profiler, "Update").last_ms == 7);
  CHECK(get_self_timing(profiler, "Update").last_ms == 1);
  CHECK(get_cpu_timing(profiler, "Update/Physics").last_ms == 2);
  CHECK_FALSE(get_section(profiler, "Update").gpu);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a path that does not exist is not found") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] { run_scope("Shadows", 1); });
  const char* path = GENERATE("Shadow", "", "/", "Shadows/", "/Shadows", "frame", "(overflow)");
  CHECK_FALSE(profiler.find(path));
  CHECK_FALSE(profiler.find(nullptr, 0));
}

TEST_CASE("percentiles are nearest-rank over the window") {
  nvprof::Profiler profiler(make_config(100));
  run_frames(profiler, 30, [](int) { run_scope("A", 500); });
  run_frames(profiler, 100, [](int index) { run_scope("A", (index * 37) % 100 + 1); });
  const nvprof::Timing timing = get_cpu_timing(profiler, "A");
  CHECK(timing.samples == 100);
  CHECK(timing.last_frame == 129);
  CHECK(timing.last_ms == 64);
  CHECK(timing.min_ms == 1);
  CHECK(timing.max_ms == 100);
  CHECK(timing.mean_ms == 50.5);
  CHECK(timing.p50_ms == 50);
  CHECK(timing.p95_ms == 95);
  CHECK(timing.p99_ms == 99);
  CHECK(get_section(profiler, "A").since_reset.max_ms == 500);
  CHECK(get_section(profiler, "A").since_reset.count == 130);
}

TEST_CASE("a loop whose count varies adds up and resets nothing") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 4, [](int index) {
    for (int call = 0; call <= index; ++call) run_scope("draw", call + 1);
    run_scope("post", 1);
  });
  const nvprof::SectionStats draw = get_section(profiler, "draw");
  CHECK(draw.cpu->min_ms == 1);
  CHECK(draw.cpu->max_ms == 10);
  CHECK(draw.calls_per_frame == 2.5);
  CHECK(draw.longest_call_ms == 4);
  CHECK(draw.since_reset.count == 10);
  CHECK(draw.since_reset.total_ms == 20);
  CHECK(draw.since_reset.min_ms == 1);
  CHECK(draw.since_reset.max_ms == 4);
  CHECK(get_cpu_timing(profiler, "post").samples == 4);
}

TEST_CASE("the extremes of a loop are those of its sums") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 2, [](int index) {
    run_scope("draw", index == 0 ? 1 : 9);
    run_scope("draw", index == 0 ? 9 : 1);
  });
  CHECK(get_cpu_timing(profiler, "draw").min_ms == 10);
  CHECK(get_cpu_timing(profiler, "draw").max_ms == 10);
}

TEST_CASE("the longest call expires with its frame") {
  nvprof::Profiler profiler(make_config(3));
  run_frames(profiler, 4, [](int index) {
    run_scope("A", index == 0 ? 9 : 2);
    for (int call = 0; call < 20; ++call) run_scope("A", 1);
  });
  CHECK(get_section(profiler, "A").longest_call_ms == 2);
}

TEST_CASE("a pass that skips frames keeps correct statistics") {
  const int period = GENERATE(2, 17, 33, 50);
  nvprof::Profiler profiler(make_config(static_cast<std::uint32_t>(4 * period)));
  run_frames(profiler, 10 * period, [&](int index) {
    if (index % period == 0) run_scope("Reflections", 4);
    run_scope("Scene", 1);
  });
  CHECK(get_cpu_timing(profiler, "Reflections").samples == 4);
  CHECK(get_cpu_timing(profiler, "Reflections").mean_ms == 4);
  CHECK(get_cpu_timing(profiler, "Reflections").per_frame_ms == Approx(4.0 / period));
  CHECK(get_section(profiler, "Reflections").since_reset.count == 10);
  CHECK(get_cpu_timing(profiler, "Scene").samples == static_cast<std::uint32_t>(4 * period));
}

TEST_CASE("one name under two parents is two sections") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    for (const char* pass : {"Shadows", "Scene"}) {
      NVPROF_SCOPE_DYNAMIC(pass);
      run_scope("draw", pass[1] == 'h' ? 1 : 5);
    }
  });
  CHECK(get_cpu_timing(profiler, "Shadows/draw").last_ms == 1);
  CHECK(get_cpu_timing(profiler, "Scene/draw").last_ms == 5);
}

TEST_CASE("an idle section has empty timings and keeps its totals") {
  nvprof::Profiler profiler(make_config(4));
  run_frame(profiler, [] { run_scope("Menu", 3); });
  run_frames(profiler, GENERATE(4, 10000), [](int) { run_scope("Game", 1); });
  const nvprof::SectionStats menu = get_section(profiler, "Menu");
  CHECK_FALSE(menu.cpu);
  CHECK_FALSE(menu.self);
  CHECK_FALSE(menu.longest_call_ms);
  CHECK(menu.since_reset.total_ms == 3);
  CHECK_FALSE(contains(profiler.overlay(), "Menu"));

  run_frame(profiler, [] { run_scope("Menu", 5); });
  CHECK(get_cpu_timing(profiler, "Menu").mean_ms == 5);
  CHECK(get_section(profiler, "Menu").since_reset.total_ms == 8);
}

TEST_CASE("a call is attributed to the frame in which it ends") {
  nvprof::Profiler profiler(make_config());
  run_scope("Between", 1);
  {
    NVPROF_SCOPE("Long");
    run_frames(profiler, 3, [](int) { run_scope("Inner", 2); });
    CHECK(get_cpu_timing(profiler, "Between").last_frame == 0);
    CHECK(get_cpu_timing(profiler, "Long/Inner").samples == 3);
    CHECK_FALSE(get_section(profiler, "Long").cpu);
    CHECK(contains(profiler.overlay(), "  Inner"));
    advance_clock(1);
  }
  run_frame(profiler, [] {});
  CHECK(get_cpu_timing(profiler, "Long").last_frame == 3);
  CHECK(get_cpu_timing(profiler, "Long").last_ms == 7);
  CHECK(get_self_timing(profiler, "Long").last_ms == 1);
}

TEST_CASE("reset leaves out warm-up frames and what came before") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 5, [](int) { run_scope("A", 0.25); });
  run_scope("A", 0.5);
  profiler.reset(2);
  CHECK_FALSE(get_section(profiler, "A").cpu);
  CHECK_FALSE(profiler.frame_stats().interval);
  run_frames(profiler, 5, [](int index) { run_scope("A", index < 2 ? 0.125 + 90 * index : 2); });
  const nvprof::SectionStats stats = get_section(profiler, "A");
  CHECK(stats.cpu->samples == 3);
  CHECK(stats.cpu->per_frame_ms == 2);
  CHECK(stats.since_reset.count == 3);
  CHECK(stats.since_reset.min_ms == 2);
  CHECK(stats.since_reset.max_ms == 2);
}

TEST_CASE("a reset inside a frame leaves that frame out") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 3, [](int) { run_scope("A", 0.5); });
  run_frame(profiler, [&] {
    run_scope("A", 1);
    profiler.reset();
    run_scope("A", 9);
  });
  run_frame(profiler, [] { run_scope("A", 5); });
  CHECK(get_cpu_timing(profiler, "A").per_frame_ms == 5);
  CHECK(get_section(profiler, "A").since_reset.min_ms == 5);
  CHECK(get_section(profiler, "A").since_reset.max_ms == 5);
}

TEST_CASE("a pause before a reset or while switched off is in no interval") {
  nvprof::Profiler profiler(make_config());
  const bool resets = GENERATE(false, true);
  run_frames(profiler, 50, [](int) { advance_clock(10); });
  if (!resets) profiler.set_enabled(false);
  advance_clock(5000);
  resets ? profiler.reset() : profiler.set_enabled(true);
  run_frames(profiler, 50, [](int) { advance_clock(10); });
  CHECK(profiler.frame_stats().fps == 100);
  CHECK(profiler.hitch_count() == 0);
}

TEST_CASE("the window can be any size and can change") {
  nvprof::Profiler profiler(make_config(8));
  run_frames(profiler, 20, [](int index) { run_scope("A", index); });
  REQUIRE_FALSE(profiler.set_window(50000));
  CHECK(get_cpu_timing(profiler, "A").per_frame_ms == 15.5);
  run_frames(profiler, 40000, [](int) { run_scope("A", 1); });
  CHECK(get_cpu_timing(profiler, "A").samples == 40008);
  REQUIRE_FALSE(profiler.set_window(1));
  run_frame(profiler, [] { run_scope("A", 7); });
  CHECK(get_cpu_timing(profiler, "A").mean_ms == 7);
  CHECK(contains(profiler.set_window(0).message(), "set_window: frames is 0; expected 1 to"));
}

TEST_CASE("FPS is frames over time") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 100, [](int index) { advance_clock(index % 2 == 0 ? 2 : 8); });
  CHECK(profiler.frame_stats().fps == 200);
  CHECK(profiler.frame_index() == 100);
}

TEST_CASE("the interval includes time between frames and work excludes waits") {
  nvprof::Profiler profiler(make_config());
  for (int index = 0; index < 10; ++index) {
    run_frame(profiler, [] {
      run_scope("Render", 5);
      NVPROF_WAIT("Present");
      advance_clock(3);
      NVPROF_WAIT("Inner");
      advance_clock(2);
    });
    NVPROF_WAIT("Limiter");
    advance_clock(10);
  }
  const nvprof::FrameStats stats = profiler.frame_stats();
  CHECK(stats.interval->min_ms == 20);
  CHECK(stats.interval->max_ms == 20);
  CHECK(stats.work->min_ms == 5);
  CHECK(stats.work->max_ms == 5);
  CHECK(get_section(profiler, "Present").wait);
}

TEST_CASE("a wait around next_frame is divided between the frames") {
  nvprof::Profiler profiler(make_config());
  profiler.next_frame();
  for (int index = 0; index < 3; ++index) {
    advance_clock(4);
    NVPROF_WAIT("Present");
    advance_clock(1);
    profiler.next_frame();
    advance_clock(2);
  }
  CHECK(profiler.frame_stats().work->min_ms == 4);
  CHECK(profiler.frame_stats().work->max_ms == 4);
  CHECK(profiler.frame_stats().interval->last_ms == 7);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("statistics do not change while disabled") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 2, [](int) { run_scope("A", 1); });
  profiler.set_enabled(false);
  run_frames(profiler, 500, [](int) {
    run_scope("A", 9);
    NVPROF_COUNTER("Draws", 1);
  });
  profiler.set_enabled(true);
  run_frame(profiler, [&] {
    NVPROF_SCOPE("A");
    profiler.set_enabled(false);
    run_scope("B", 1);
  });
  CHECK(get_cpu_timing(profiler, "A").samples == 3);
  CHECK(get_cpu_timing(profiler, "A").per_frame_ms == 1);
  CHECK(profiler.frame_stats().interval->max_ms == 1);
  CHECK_FALSE(profiler.find("A/B"));
  CHECK_FALSE(profiler.find_counter("Draws"));
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a snapshot has the tree and its history") {
  nvprof::Profiler profiler(make_config(3));
  run_frames(profiler, 5, [](int index) {
    NVPROF_SCOPE("A");
    advance_clock(1);
    if (index != 3) run_scope("B", index);
    NVPROF_COUNTER("Draws", index);
  });
  const nvprof::Snapshot snapshot = profiler.snapshot();
  CHECK(snapshot.first_frame == 2);
  CHECK(snapshot.frame_count == 3);
  CHECK(snapshot.interval_history.back().value == 5);
  const nvprof::ThreadSnapshot& thread = snapshot.threads.at(0);
  CHECK(thread.frame_thread);
  REQUIRE(thread.sections.size() == 2);
  CHECK(thread.path(1) == "A/B");
  CHECK(thread.sections[0].history.at(2).self_ms == 1);
  REQUIRE(thread.sections[1].history.size() == 2);
  CHECK(thread.sections[1].history[1].frame == 4);
  CHECK(thread.sections[1].history[1].cpu_ms == 4);
  CHECK(snapshot.counters.at(0).history.at(0).value == 2);
}

TEST_CASE("counters sum within a frame and gauges keep their value") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 4, [](int index) {
    for (int call = 0; call < 3 && index != 2; ++call) NVPROF_COUNTER("Draws", 10);
    NVPROF_COUNTER("Megabytes", 0.25);
    NVPROF_COUNTER("Megabytes", -1.5F);
    if (index == 1) {
      NVPROF_GAUGE("VRAM", 1);
      NVPROF_GAUGE_DYNAMIC(std::string("VRAM"), 2.5);
    }
  });
  const nvprof::CounterStats draws = profiler.find_counter("Draws").value();
  CHECK(draws.mean == 30);
  CHECK(draws.per_frame == 22.5);
  CHECK(draws.total == 90);
  CHECK(profiler.find_counter("Megabytes").value().last == -1.25);
  const nvprof::CounterStats vram = profiler.find_counter("VRAM").value();
  CHECK(vram.gauge);
  CHECK(vram.samples == 3);
  CHECK(vram.minimum == 2.5);

  profiler.reset();
  run_frame(profiler, [] {});
  CHECK(profiler.find_counter("VRAM").value().last == 2.5);
  CHECK_FALSE(profiler.find_counter("Draws"));
}
