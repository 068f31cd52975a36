// The text that the overlay, the panel and the reports share.
#include "output/display_text.hpp"

#include <limits>

#include "delayed_gpu.hpp"
#include "nvprof/detail/hitch_text.hpp"

using namespace test;
using nvprof::CauseSource;

namespace {

std::string format_number(const nvprof::detail::DisplayNumber& number) {
  return std::string(nvprof::detail::NumberText(number).get_view());
}

std::string format_causes(const nvprof::Hitch& hitch) {
  std::string text;
  nvprof::detail::CauseSummary(hitch).write_text([&](std::string_view part) { text += part; });
  return text;
}

nvprof::HitchCause make_cause(CauseSource source, const char* path, double extra_ms) {
  return {.source = source, .path = path, .where = "IO", .section = {}, .extra_ms = extra_ms};
}

}  // namespace

TEST_CASE("a number has its decimals and sign and an unknown one is a dash") {
  CHECK(format_number({.value = 1.2345, .decimals = 2}) == "1.23");
  CHECK(format_number({.value = 0, .show_plus_sign = true}) == "+0.000");
  CHECK(format_number({.value = -1.5, .show_plus_sign = true}) == "-1.500");
  CHECK(format_number({.value = 999999999999999.0, .show_plus_sign = true}) == "+999999999999999");
  CHECK(format_number({.value = 2.5e20}) == "2.5e20");
  CHECK(format_number({.value = std::nullopt, .show_plus_sign = true}) == "-");
  CHECK(format_number({.value = std::numeric_limits<double>::infinity(), .show_plus_sign = true}) ==
        "-");
}

TEST_CASE("counts have the decimals that they need and nanoseconds become milliseconds") {
  using nvprof::CounterUnit;
  using nvprof::detail::display_counter;
  CHECK(format_number(display_counter(CounterUnit::count, 42)) == "42");
  CHECK(format_number(display_counter(CounterUnit::count, 0.004)) == "0.004");
  CHECK(format_number(display_counter(CounterUnit::bytes, 1501.5)) == "1501.50");
  CHECK(format_number(display_counter(CounterUnit::nanoseconds, 2e6)) == "2.000");
  CHECK(format_number(display_counter(CounterUnit::nanoseconds, std::nullopt)) == "-");
}

TEST_CASE("a cause summary has two causes per source and workers only after a wait") {
  nvprof::Hitch hitch;
  hitch.interval_ms = 60;
  hitch.usual_ms = 10;
  hitch.least_named_ms = 5;
  hitch.uncovered_ms = 4;
  hitch.scattered_ms = 10;
  CHECK(format_causes(hitch).empty());

  hitch.causes = {
      make_cause(CauseSource::frame_thread, "A", 20),
      make_cause(CauseSource::frame_thread, "B", 10), make_cause(CauseSource::frame_thread, "C", 6),
      make_cause(CauseSource::gpu, "Shadows", 7), make_cause(CauseSource::worker, "Read", 8)};
  CHECK(format_causes(hitch) == "A +20.0 ms, B +10.0 ms, GPU Shadows +7.0 ms");

  hitch.causes[2].wait = true;
  hitch.uncovered_ms = 5;
  hitch.scattered_ms = 25;
  CHECK(format_causes(hitch) ==
        "A +20.0 ms, B +10.0 ms, outside any section +5.0 ms, "
        "spread over many sections +25.0 ms, GPU Shadows +7.0 ms, [IO] Read +8.0 ms");
}

TEST_CASE("the display text of a snapshot agrees with the overlay") {
  nvprof::Profiler profiler(make_config());
  nvprof::WorkQueue queue(profiler, "Jobs");
  run_frames(profiler, 20, [&](int index) {
    nvprof::QueueItem item = queue.enqueued();
    queue.started(item);
    run_scope("Load", index == 19 ? 50 : 10);
    queue.finished(item);
    NVPROF_GAUGE("Misses", 0.004);
  });
  CHECK(contains(profiler.overlay(), "frame 12.00 ms   83.3 fps   p99 50.00 ms\n"));
  CHECK(contains(profiler.overlay(), "hitch at frame 19: 50.0 ms, Load +40.0 ms\n"));

  std::string text;
  nvprof::detail::JsonWriter json(text);
  write_display_text(json, profiler.snapshot());
  CHECK(contains(text, R"("mean_ms":"12.00","p99_ms":"50.00","max_ms":"50.00","fps":"83.3")"));
  CHECK(contains(text, R"("gpu_ms":"-")"));
  CHECK(contains(text, R"("usual_ms":"10.0","causes":[{"label":"Load","extra":"+40.0 ms"}])"));
  CHECK(contains(text, R"({"name":"Misses","per_frame":"0.004","last":"0.004")"));
  CHECK(contains(text, R"("run":{"mean_ms":"12.000","p99_ms":"50.000","max_ms":"50.000"})"));
}
