#include <nvprof/scope.hpp>

#include "support/test.hpp"

using namespace test;

namespace engine {

struct Physics {
  Physics() { NVPROF_FUNCTION(); }
  ~Physics() { NVPROF_FUNCTION(); }
  static void update() { NVPROF_FUNCTION(); }
  const char* name(int (*)(int)) const {
    NVPROF_FUNCTION();
    return "";
  }
  void operator()() const { NVPROF_FUNCTION(); }
};

struct Audio {
  static std::vector<std::pair<int, int>> update() {
    NVPROF_FUNCTION();
    return {};
  }
  template <class T>
  static void mix(T /*sample*/) {
    NVPROF_FUNCTION();
  }
};

}  // namespace engine

namespace {
void helper() { NVPROF_FUNCTION(); }
}  // namespace

TEST_CASE("function scopes are named after class and method") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    const engine::Physics physics;
    engine::Physics::update();
    physics.name(nullptr);
    physics();
    engine::Audio::update();
    engine::Audio::mix(1.0);
    helper();
  });
  for (const char* name :
       {"Physics::Physics", "Physics::~Physics", "Physics::update", "Physics::name",
        "Physics::operator()", "Audio::update", "Audio::mix", "helper"}) {
    CHECK(get_section(profiler, name).calls_per_frame == 1);
  }
}

TEST_CASE("all string types name the same section and are copied") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    char buffer[32] = "Particles/Smoke";
    {
      NVPROF_SCOPE_DYNAMIC(buffer);
    }
    {
      NVPROF_SCOPE("Particles/Smoke");
    }
    {
      NVPROF_SCOPE_DYNAMIC(std::string(buffer));
    }
    {
      NVPROF_SCOPE_DYNAMIC(std::string_view("Particles/Smoke and more").substr(0, 15));
    }
    nvprof::OpenSection open = nvprof::begin_section(buffer);
    buffer[0] = 'X';
    nvprof::end_section(open);
  });
  CHECK(profiler.find({"Particles/Smoke"}).value().calls_per_frame == 5);
  CHECK(contains(profiler.overlay(), "Particles/Smoke"));
}

TEST_CASE("names that differ in one byte stay apart") {
  nvprof::Profiler profiler(make_config(1));
  std::size_t names = 0;
  run_frame(profiler, [&] {
    for (std::size_t size = 1; size <= 40; ++size) {
      for (std::size_t index = 0; index < size; ++index) {
        for (const char changed : {'\0', 'b', '\xE1'}) {
          run_scope(std::string(size, 'a').replace(index, 1, 1, changed), 1);
          ++names;
        }
      }
    }
  });
  CHECK(profiler.diagnostics().sections == names);
}

TEST_CASE("phases follow each other without a gap") {
  nvprof::Config config = make_config();
  if (GENERATE(false, true)) config.clock_ns = nullptr;
  nvprof::Profiler profiler(config);
  run_frames(profiler, 3, [](int) {
    NVPROF_SCOPE("Frame");
    NVPROF_PHASES(step, "a");
    advance_clock(1);
    NVPROF_NEXT(step, "b");
    run_scope("inner", 2);
    NVPROF_NEXT(step, "a");
    advance_clock(4);
  });
  CHECK(get_section(profiler, "Frame/a").calls_per_frame == 2);
  CHECK(get_section(profiler, "Frame/b/inner").calls_per_frame == 1);
  CHECK(get_cpu_timing(profiler, "Frame").mean_ms ==
        Approx(get_self_timing(profiler, "Frame").mean_ms +
               get_cpu_timing(profiler, "Frame/a").mean_ms +
               get_cpu_timing(profiler, "Frame/b").mean_ms));
  if (config.clock_ns != nullptr) CHECK(get_cpu_timing(profiler, "Frame/a").mean_ms == 5);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a sampled scope counts every call and estimates its time") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 100, [](int) {
    NVPROF_SCOPE("Loop");
    for (int call = 0; call < 1600; ++call) {
      NVPROF_SCOPE_SAMPLED("Hot", 16);
      advance_clock(call % 16 == 0 ? 0.017 : 0.001);  // Aliases with the period.
      if (call == 5) run_scope("Child", 1);
    }
  });
  const nvprof::SectionStats hot = get_section(profiler, "Loop/Hot");
  CHECK(hot.estimated);
  CHECK(hot.calls_per_frame == 1600);
  CHECK(hot.cpu->mean_ms == Approx(4.2).epsilon(0.05));
  CHECK(get_cpu_timing(profiler, "Loop/Hot/Child").min_ms == 1);
  CHECK(get_cpu_timing(profiler, "Loop/Hot/Child").samples == 100);
  CHECK_FALSE(get_section(profiler, "Loop").estimated);
  CHECK(contains(profiler.overlay(), "estimated"));
}

TEST_CASE("a sampled scope reads the clock for about one call in its period") {
  static int reads = 0;
  nvprof::Config config;
  config.clock_ns = [] { return static_cast<std::uint64_t>(++reads); };
  nvprof::Profiler profiler(config);
  run_frame(profiler, [] {
    for (int call = 0; call < 160000; ++call) {
      NVPROF_SCOPE_SAMPLED("Hot", 16);
    }
  });
  CHECK(reads == Approx(20000).epsilon(0.05));
}

TEST_CASE("a single-shot section is found immediately and retained until its next run") {
  nvprof::Profiler profiler(make_config(4));
  const auto load = [](int textures, bool sound) {
    NVPROF_ONCE("Load");
    for (int texture = 0; texture < textures; ++texture) run_scope("Texture", 10);
    if (sound) run_scope("Sound", 5);
  };
  load(3, true);
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 35);
  CHECK(get_section(profiler, "Load/Texture").calls_per_frame == 3);
  CHECK(get_section(profiler, "Load/Texture").single_shot);

  run_frames(profiler, 5000, [](int) { run_scope("Game", 1); });
  profiler.reset();
  CHECK(get_cpu_timing(profiler, "Load/Sound").per_frame_ms == 5);

  run_frame(profiler, [&] {
    load(1, false);
    CHECK(get_cpu_timing(profiler, "Load").mean_ms == 10);
  });
  CHECK(get_cpu_timing(profiler, "Load").samples == 1);
  CHECK(get_section(profiler, "Load").longest_call_ms == 10);
  CHECK(get_cpu_timing(profiler, "Load/Texture").last_ms == 10);
  CHECK_FALSE(get_section(profiler, "Load/Sound").cpu);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a single-shot section may span frames") {
  nvprof::Profiler profiler(make_config());
  {
    NVPROF_ONCE("Load");
    run_frames(profiler, 60, [](int) { run_scope("Spinner", 1); });
    CHECK(get_cpu_timing(profiler, "Load/Spinner").last_ms == 60);
  }
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 60);
  CHECK(get_self_timing(profiler, "Load").last_ms == 0);
}

TEST_CASE("a single-shot and a rolling section of one name get a row each") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] { run_scope("Stream", 1); });
  {
    NVPROF_ONCE("Stream");
    advance_clock(9);
  }
  CHECK(get_cpu_timing(profiler, "Stream").last_ms == 1);
  CHECK(get_cpu_timing(profiler, "Stream#2").last_ms == 9);
}

TEST_CASE("a split keeps same-named siblings apart and moves no other") {
  const bool nested = GENERATE(false, true);
  nvprof::Profiler profiler(make_config());
  const auto passes = [](int count) {
    for (int pass = 1; pass <= count; ++pass) {
      run_scope("draw", pass);
      run_scope("draw", pass);
      nvprof::split();
    }
    run_scope("post", 1);
  };
  run_frames(profiler, 6, [&](int index) {
    advance_clock(1);
    if (!nested) return passes(index % 3 + 1);
    NVPROF_SCOPE("Scene");
    passes(index % 3 + 1);
  });
  const std::string parent = nested ? "Scene/" : "";
  CHECK(get_cpu_timing(profiler, parent + "draw").per_frame_ms == 2);
  CHECK(get_cpu_timing(profiler, parent + "draw#2").mean_ms == 4);
  CHECK(get_cpu_timing(profiler, parent + "draw#3").samples == 2);
  CHECK(get_cpu_timing(profiler, parent + "post").samples == 6);
  CHECK_FALSE(profiler.find(parent + "post#2"));
}

TEST_CASE("a split that begins in a later frame works on the inline path") {
  nvprof::Profiler profiler;
  run_frames(profiler, 6, [](int index) {
    NVPROF_SCOPE("Scene");
    {
      NVPROF_SCOPE("draw");
    }
    if (index >= 3) nvprof::split();
    {
      NVPROF_SCOPE("draw");
    }
    {
      NVPROF_SCOPE("post");
    }
  });
  CHECK(get_section(profiler, "Scene/draw").since_reset.count == 9);
  CHECK(get_section(profiler, "Scene/draw#2").since_reset.count == 3);
  CHECK(get_section(profiler, "Scene/post").since_reset.count == 6);
}

TEST_CASE("scopes do nothing without a profiler") {
  const auto run_all_macros = [] {
    NVPROF_PHASES(step, "a");
    NVPROF_NEXT(step, "b");
    NVPROF_WAIT("c");
    NVPROF_ONCE("d");
    NVPROF_SCOPE_SAMPLED("e", 4);
    NVPROF_COUNTER("f", 1);
    nvprof::split();
    NVPROF_SCOPE_UNDER(nvprof::current_section(), "g");
  };
  run_all_macros();
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {});
  CHECK(profiler.diagnostics().sections == 0);
  CHECK(format_problems(profiler).empty());
}
