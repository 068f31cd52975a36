#include <random>

#include "capture/capture_file.hpp"
#include "gl/fake_gl.hpp"
#include "gpu/fake_provider.hpp"

using namespace test;

namespace {

constexpr std::uint64_t ms = 1'000'000;

}  // namespace

TEST_CASE("GPU spans are on the CPU's time axis and linked to their scopes") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler, {"graphics", 64, 1, "Test GPU"});
  constexpr std::uint64_t gpu_clock_offset_ns = 5000 * ms;
  provider.clock = [] { return get_clock_ns() + gpu_clock_offset_ns; };
  provider.latency_frames = 3;
  run_frame(profiler, [&] { provider.pass("Too early", 1); });

  const CaptureFile file;
  nvprof::CaptureOptions options;
  options.frames = 2;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  run_frames(profiler, 20, [&](int) {
    advance_clock(1);
    provider.span("Shadows", get_clock_ns() + gpu_clock_offset_ns + 2 * ms,
                  get_clock_ns() + gpu_clock_offset_ns + 6 * ms);
    advance_clock(9);
  });
  REQUIRE_FALSE(profiler.stop_capture());

  const auto spans = file.get_events("gpu");
  REQUIRE(spans.size() == 2);
  CHECK(spans[1].path == "Shadows");
  CHECK(spans[1]["frame"] == 2);
  CHECK(spans[1]["ts"] == 13000);
  CHECK(spans[1]["dur"] == 4000);
  const auto links = file.get_events("link");
  REQUIRE(links.size() == 4);
  CHECK(links[1]["ts"] == file.get_events("cpu").at(1)["ts"]);
  CHECK(links[1]["id"] == links[3]["id"]);
  CHECK(links[3]["tid"] == spans[1]["tid"]);
  CHECK(file.get_events("nvprof_gpu_frame").at(1)["covered"] == 4000);
  CHECK(file.get_events("nvprof_gpu_queue").at(0).text.at("device") == "Test GPU");
}

TEST_CASE("without aligned clocks a span starts with its frame and is marked as unaligned") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frames(profiler, 2, [&](int) {
    provider.pass("A", 4);
    provider.span("Reversed", 10 * ms, 9 * ms);
    advance_clock(10);
  });
  REQUIRE_FALSE(profiler.stop_capture());
  CHECK(file.get_events("gpu").at(1)["ts"] == 10000);
  CHECK(file.get_events("gpu").at(1)["aligned"] == 0);
  CHECK(file.get_events("nvprof_gpu_void").at(1).path == "Reversed");
}

TEST_CASE("overlapping GPU spans get separate tracks and only children nest") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler, {"queue", 64, 52.0833});
  provider.clock = [] { return std::uint64_t{1}; };
  std::mt19937 random(5);
  const bool overlapping = GENERATE(false, true);
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  std::uint64_t now = 1000;
  const std::function<void(int)> pass = [&](int depth) {
    provider.ticks = now;
    NVPROF_GPU_SCOPE_DYNAMIC(provider.stream, "Depth " + std::to_string(depth));
    for (auto children = depth < 3 ? random() % 3 : 0; children != 0; --children) pass(depth + 1);
    now += 1 + random() % 20;
    provider.ticks = now + (overlapping ? random() % 30 : 0);
  };
  run_frames(profiler, 40, [&](int) { pass(0); });
  REQUIRE_FALSE(profiler.stop_capture());

  const auto spans = file.get_events("gpu");
  const auto to_ns = [](double microseconds) { return std::llround(microseconds * 1000); };
  int misnested_count = 0;
  bool has_multiple_tracks = false;
  for (const Event& outer : spans) {
    for (const Event& inner : spans) {
      has_multiple_tracks = has_multiple_tracks || outer["tid"] != inner["tid"];
      const auto begin = to_ns(inner["ts"]) - to_ns(outer["ts"]);
      const auto end = begin + to_ns(inner["dur"]);
      if (&outer == &inner || outer["tid"] != inner["tid"] || outer.path.size() > inner.path.size())
        continue;
      const bool is_disjoint = end <= 0 || begin >= to_ns(outer["dur"]);
      const bool is_nested = begin >= 0 && end <= to_ns(outer["dur"]) && outer.path != inner.path;
      if (!is_disjoint && !is_nested) ++misnested_count;
    }
  }
  CHECK(misnested_count == 0);
  CHECK(has_multiple_tracks == overlapping);
}

TEST_CASE("pipeline statistics reach the overlay and the capture") {
  nvprof::Profiler profiler(make_config());
  FakeGl gl;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  REQUIRE_FALSE(profiler.select_counters(provider.counters(), {"vertices"}));
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frames(profiler, 3, [&](int) {
    {
      NVPROF_GL_SCOPE(provider, "Shadows");
      gl.shade(321);
    }
    gl.run();
  });
  REQUIRE_FALSE(profiler.stop_capture());

  CHECK(contains(profiler.overlay(), "vertices"));
  CHECK(contains(profiler.overlay(), "321"));
  const auto counts = file.get_events("nvprof_count");
  REQUIRE(counts.size() == 3);
  CHECK(counts[2]["frame"] == 2);
  CHECK(counts[2]["value"] == 321);
  CHECK(counts[2].has("queue"));
}
