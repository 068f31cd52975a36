#include <filesystem>
#include <thread>

#include "capture/capture_file.hpp"
#include "support/allocator.hpp"
#include "support/worker.hpp"

using namespace test;
using nvprof::CaptureState;

namespace {

void run_simple_frames(nvprof::Profiler& profiler, int count) {
  run_frames(profiler, count, [](int) { run_scope("A", 10); });
}

}  // namespace

TEST_CASE("a capture starts paused and pauses and resumes") {
  nvprof::Profiler profiler(make_config());
  if (GENERATE(false, true)) REQUIRE_FALSE(profiler.start_flight_recorder());
  const CaptureFile file;
  nvprof::CaptureOptions options;
  options.start_paused = true;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  run_simple_frames(profiler, 1);
  CHECK(profiler.capture_status().state == CaptureState::paused);
  profiler.resume_capture();
  run_simple_frames(profiler, 2);
  profiler.pause_capture();
  run_simple_frames(profiler, 1);
  run_frame(profiler, [&] {
    run_scope("Missed", 1);
    profiler.resume_capture();
    run_scope("B", 1);
  });
  run_frame(profiler, [&] {
    run_scope("C", 1);
    profiler.pause_capture();
  });
  profiler.resume_capture();
  run_simple_frames(profiler, 1);
  REQUIRE_FALSE(profiler.stop_capture());
  run_simple_frames(profiler, 1);
  CHECK(file.get_outline() == "A |1 A |2 B |4? C |5? A |6 ");
}

TEST_CASE("a capture starts after a delay and stops after a duration or frames") {
  nvprof::Profiler profiler(make_config());
  nvprof::CaptureOptions options;
  options.delay_seconds = 0.025;
  if (GENERATE(false, true)) {
    options.duration_seconds = 0.02;
  } else {
    options.frames = 2;
  }
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  CHECK(profiler.capture_status().state == CaptureState::delayed);
  run_simple_frames(profiler, 10);
  while (profiler.capture_status().state != CaptureState::finished) std::this_thread::yield();
  CHECK(file.get_outline() == "A |3 A |4 ");

  const CaptureFile next;
  REQUIRE_FALSE(profiler.start_capture(next.path));
  CHECK(contains(profiler.start_capture(file.path).message(), "already"));
  run_simple_frames(profiler, 1);
  REQUIRE_FALSE(profiler.stop_capture());
  CHECK(next.get_outline() == "A |10 ");
  CHECK(file.get_outline() == "A |3 A |4 ");
}

TEST_CASE("a filter selects sections and their descendants") {
  nvprof::Profiler profiler(make_config());
  nvprof::CaptureOptions options;
  options.only = {"Render", "Update/a/b"};
  options.except = {"Render/UI"};
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  run_frame(profiler, [] {
    for (const char* top_level_name : {"Update", "Render", "Renderer"}) {
      NVPROF_SCOPE_DYNAMIC(top_level_name);
      run_scope("a/b", 1);
      NVPROF_SCOPE("UI");
      run_scope("Text", 1);
    }
  });
  REQUIRE_FALSE(profiler.stop_capture());
  CHECK(file.get_outline() == "Update/a/b Render/a/b Render |0 ");
}

TEST_CASE("an error names the function and the invalid capture option and its value") {
  nvprof::Profiler profiler(make_config());
  const CaptureFile file;
  const auto get_message = [&](auto change) {
    nvprof::CaptureOptions options;
    change(options);
    return std::string(profiler.start_capture(file.path, options).message());
  };
  CHECK(contains(get_message([](auto& options) { options.delay_seconds = -1; }),
                 "start_capture: CaptureOptions::delay_seconds is -1;"));
  CHECK(contains(get_message([](auto& options) { options.duration_seconds = 0; }),
                 "duration_seconds is 0;"));
  CHECK(contains(get_message([](auto& options) { options.frames = 0; }), "frames is 0;"));
  CHECK(contains(get_message([](auto& options) { options.flush_interval_ms = 0; }),
                 "flush_interval_ms is 0;"));
  CHECK(contains(get_message([](auto& options) { options.buffer_bytes = 1; }),
                 "buffer_bytes is 1; expected >= 1048576"));
  CHECK(contains(profiler.start_capture("").message(), "path"));
  CHECK(contains(profiler.save_flight_recording(file.path).message(), "not running"));
  nvprof::FlightRecorderOptions flight_options;
  flight_options.seconds = -0.5;
  CHECK(contains(profiler.start_flight_recorder(flight_options).message(),
                 "start_flight_recorder: FlightRecorderOptions::seconds is -0.5;"));
  CHECK_FALSE(std::filesystem::exists(file.path));
}

TEST_CASE("the flight recorder saves its last seconds") {
  nvprof::Profiler profiler(make_config());
  nvprof::FlightRecorderOptions options;
  options.seconds = 0.025;
  REQUIRE_FALSE(profiler.start_flight_recorder(options));
  run_simple_frames(profiler, 100);
  const CaptureFile first;
  const CaptureFile second;
  REQUIRE_FALSE(profiler.save_flight_recording(first.path));
  while (profiler.save_flight_recording(second.path)) std::this_thread::yield();
  REQUIRE_FALSE(profiler.stop_flight_recorder());
  CHECK(first.get_outline() == "A |97 A |98 A |99 ");
  CHECK(second.get_outline() == first.get_outline());
  CHECK(first.get_events("cpu").at(0)["ts"] == 0);
  CHECK(profiler.capture_status().flights_saved == 2);
}

TEST_CASE("the flight recorder stays within buffer_bytes and saves only complete frames") {
  const HostAllocator allocator;
  nvprof::Profiler profiler(make_config());
  const auto body = [](int index) {
    if (index == 0) NVPROF_GAUGE("Set once", 7);
    for (int call = 0; call < 99; ++call) run_scope("A", 0);
  };
  run_frames(profiler, 2, body);
  const std::size_t initial_bytes = allocator.allocated_bytes;
  nvprof::FlightRecorderOptions options;
  options.buffer_bytes = 1 << 20;
  REQUIRE_FALSE(profiler.start_flight_recorder(options));
  run_frames(profiler, 3000, body);
  CHECK(allocator.allocated_bytes <= initial_bytes + options.buffer_bytes + 1024);

  const CaptureFile file;
  REQUIRE_FALSE(profiler.save_flight_recording(file.path));
  REQUIRE_FALSE(profiler.stop_flight_recorder());
  const auto saved = file.get_events("frame");
  CHECK(saved.size() > 100);
  CHECK(saved.back()["frame"] == 3001);
  CHECK(file.get_events("cpu").size() == 99 * saved.size());
  CHECK(file.get_events("counter").at(0)["value"] == 7);
  run_frames(profiler, 1, body);
  CHECK(allocator.allocated_bytes <= initial_bytes + 1024);
}

TEST_CASE("the flight recorder saves the frames around a hitch") {
  const CaptureFile file("-50.json");
  nvprof::Profiler profiler(make_config());
  nvprof::FlightRecorderOptions options;
  options.hitch_path_prefix = file.path.substr(0, file.path.size() - 7);
  options.max_hitch_saves = 1;
  REQUIRE_FALSE(profiler.start_flight_recorder(options));
  run_frames(profiler, GENERATE(52, 200), [](int index) {
    run_scope(index % 50 == 0 && index != 0 ? "Slow" : "A",
              index % 50 == 0 && index != 0 ? 60 : 10);
  });
  REQUIRE_FALSE(profiler.stop_flight_recorder());
  CHECK(contains(file.get_outline(), "A |49 Slow |50 A |51"));
  CHECK(profiler.capture_status().flights_saved == 1);
}

TEST_CASE("idle and short-lived threads do not evict the flight recorder's history") {
  nvprof::Profiler profiler(make_config());
  nvprof::FlightRecorderOptions options;
  options.buffer_bytes = 1 << 20;
  REQUIRE_FALSE(profiler.start_flight_recorder(options));
  auto idle_worker = std::make_unique<Worker>();
  idle_worker->run([] { run_scope("Early", 0); });
  run_frames(profiler, 400, [&](int index) {
    for (int call = 0; call < 99; ++call) run_scope("A", 0);
    std::thread([] { run_scope("Job", 0); }).join();
    if (index == 300) idle_worker->run([] { nvprof::set_thread_name("Renamed"); });
  });
  const CaptureFile file;
  REQUIRE_FALSE(profiler.save_flight_recording(file.path));
  REQUIRE_FALSE(profiler.stop_flight_recorder());
  CHECK(file.get_events("frame").size() > 150);
  CHECK(file.get_events("cpu").size() == 100 * file.get_events("frame").size());
}
