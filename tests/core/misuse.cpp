#include <limits>

#include "support/test.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("an unbalanced end is counted and closes nothing") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    NVPROF_SCOPE("Outer");
    nvprof::OpenSection never_begun;
    nvprof::end_section(never_begun);
    nvprof::OpenSection twice = nvprof::begin_section("Twice");
    advance_clock(1);
    nvprof::end_section(twice);
    nvprof::end_section(twice);
    run_scope("After", 2);
  });
  CHECK(get_problem_count(profiler, Problem::unbalanced_end) == 2);
  CHECK(get_cpu_timing(profiler, "Outer").last_ms == 3);
  CHECK(get_cpu_timing(profiler, "Outer/After").last_ms == 2);
  CHECK(contains(profiler.overlay(), "! unbalanced ends"));
}

TEST_CASE("a section that is never ended is counted and is not the parent of later scopes") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 3, [](int) {
    {
      const nvprof::OpenSection forgotten = nvprof::begin_section("Forgotten");
    }
    run_scope("Next", 1);
  });
  CHECK(get_problem_count(profiler, Problem::unended_scope) == 3);
  CHECK(get_cpu_timing(profiler, "Next").samples == 3);
}

TEST_CASE("ends out of order lose only the inner call") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    nvprof::OpenSection outer = nvprof::begin_section("Outer");
    nvprof::OpenSection inner = nvprof::begin_section("Inner");
    advance_clock(2);
    nvprof::end_section(outer);
    nvprof::end_section(inner);
    run_scope("Next", 1);
  });
  CHECK(get_cpu_timing(profiler, "Outer").last_ms == 2);
  CHECK(get_cpu_timing(profiler, "Next").last_ms == 1);
  CHECK(get_problem_count(profiler, Problem::unended_scope) == 1);
  CHECK(get_problem_count(profiler, Problem::unbalanced_end) == 1);
}

TEST_CASE("null and empty names are counted and keep their parent right") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    NVPROF_SCOPE("Parent");
    run_scope("", 1);
    run_scope(std::string_view(), 1);
    {
      NVPROF_SCOPE("");
    }
    NVPROF_SCOPE_DYNAMIC(static_cast<const char*>(nullptr));
    run_scope("Child", 2);
    NVPROF_COUNTER_DYNAMIC(nullptr, 1);
    nvprof::set_thread_name(nullptr);
  });
  CHECK(get_problem_count(profiler, Problem::empty_name) == 5);
  CHECK(get_cpu_timing(profiler, "Parent/(unnamed)").last_ms == 4);
  CHECK(get_cpu_timing(profiler, "Parent/(unnamed)/Child").last_ms == 2);
  CHECK(get_self_timing(profiler, "Parent").last_ms == 0);
}

TEST_CASE("a missing end_frame or begin_frame is counted and invalidates no sample") {
  nvprof::Profiler profiler(make_config());
  profiler.end_frame();
  for (int index = 0; index < 3; ++index) {
    profiler.begin_frame();
    run_scope("A", 1);
  }
  profiler.end_frame();
  profiler.end_frame();
  CHECK(get_problem_count(profiler, Problem::missing_end_frame) == 2);
  CHECK(get_problem_count(profiler, Problem::missing_begin_frame) == 2);
  CHECK(get_cpu_timing(profiler, "A").samples == 3);
  CHECK(get_cpu_timing(profiler, "A").per_frame_ms == 1);
}

TEST_CASE("an invalid Config field is reported and replaced by its default") {
  nvprof::Config config = make_config();
  const std::string field = GENERATE("window_frames", "max_sections", "max_memory_bytes");
  const std::uint32_t value = GENERATE(0U, ~0U);
  if (field == "window_frames") config.window_frames = value;
  if (field == "max_sections") config.max_sections = value;
  if (field == "max_memory_bytes") config.max_memory_bytes = 100;
  nvprof::Profiler profiler(config);
  const std::string shown_value = std::to_string(field == "max_memory_bytes" ? 100 : value);
  CHECK(contains(profiler.setup_error().message(), field + " is " + shown_value + "; expected"));
  CHECK(get_problem_count(profiler, Problem::invalid_config) == 1);
  run_frame(profiler, [] { run_scope("A", 1); });
  CHECK(get_cpu_timing(profiler, "A").last_ms == 1);
}

TEST_CASE("a window that cannot fit the memory cap is an error") {
  nvprof::Config config = make_config(nvprof::max_window_frames);
  config.max_memory_bytes = 1 << 20;
  nvprof::Profiler profiler(config);
  run_frame(profiler, [] { run_scope("A", 1); });
  CHECK(contains(profiler.setup_error().message(), "memory"));
  CHECK(contains(profiler.overlay(), "memory"));
  CHECK_FALSE(profiler.find("A"));
}

TEST_CASE("counter values that are not finite are counted and dropped") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    NVPROF_COUNTER("Bytes", 2);
    NVPROF_COUNTER("Bytes", std::numeric_limits<double>::infinity());
    NVPROF_GAUGE("Scale", std::numeric_limits<double>::quiet_NaN());
  });
  CHECK(profiler.find_counter("Bytes").value().last == 2);
  CHECK(get_problem_count(profiler, Problem::invalid_value) == 2);
}

TEST_CASE("a clock that steps back costs one sample") {
  set_clock_ns(std::uint64_t{30} * 24 * 3600 * 1'000'000'000);
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    run_scope("Short", 0.001);
    {
      NVPROF_SCOPE("Stepped");
      advance_clock(0.010 - 0.050);
    }
    advance_clock(1);
  });
  CHECK(get_cpu_timing(profiler, "Short").last_ms == 0.001);
  CHECK_FALSE(profiler.find("Stepped"));
  CHECK(get_problem_count(profiler, Problem::clock_went_back) == 1);
}

TEST_CASE("a call of many hours is exact") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] { run_scope("Bake", 36e6); });
  CHECK(get_cpu_timing(profiler, "Bake").last_ms == 36e6);
  CHECK(get_section(profiler, "Bake").longest_call_ms == 36e6);
  CHECK(get_section(profiler, "Bake").since_reset.min_ms == 36e6);
  CHECK(get_section(profiler, "Bake").since_reset.max_ms == 36e6);
}

TEST_CASE("overwriting an OpenSection that was never ended keeps the new call") {
  nvprof::Profiler profiler(make_config());
  nvprof::OpenSection token;
  run_frames(profiler, 2, [&](int index) {
    NVPROF_SCOPE("Parent");
    token = nvprof::begin_section("Child");
    if (index == 1) nvprof::end_section(token);
  });
  CHECK(get_cpu_timing(profiler, "Parent/Child").last_frame == 1);
  CHECK(profiler.diagnostics().total() == 1);
}
