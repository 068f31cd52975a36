#include <atomic>
#include <format>

#include <nvprof/task.hpp>

#include "capture/capture_file.hpp"
#include "support/allocator.hpp"
#include "support/worker.hpp"

using namespace test;

TEST_CASE("calls and frames keep their nanoseconds after a month of uptime") {
  set_clock_ns(std::uint64_t{30} * 24 * 3600 * 1'000'000'000);
  nvprof::Profiler profiler(make_config());
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frames(profiler, 2, [](int) {
    NVPROF_SCOPE("Update");
    advance_clock(0.000001);
    run_scope("Physics", 1.234567);
    NVPROF_WAIT("Fence");
    advance_clock(2);
  });
  REQUIRE_FALSE(profiler.stop_capture());

  CHECK(file.get_outline() == "Update/Physics Update |0 Update/Physics Update |1 ");
  const auto calls = file.get_events("cpu");
  CHECK(calls.at(0)["ts"] == 0.001);
  CHECK(calls.at(0)["dur"] == 1234.567);
  CHECK(calls.at(3)["ts"] == 3234.568);
  CHECK(calls.at(3)["self"] == 0.001);
  CHECK(file.get_events("wait").at(0).path == "Update/Fence");
  CHECK(file.get_events("frame").at(1)["work"] == 1234.568);
  CHECK(file.get_events("nvprof_end").size() == 1);
  CHECK(profiler.capture_status().frames == 2);
  CHECK(profiler.capture_status().bytes_written == file.read_contents().size() - 4);
}

TEST_CASE("threads have named tracks and counters have one value per frame") {
  nvprof::Profiler profiler(make_config());
  Worker worker;
  run_frame(profiler, [] { NVPROF_GAUGE("VRAM", 0.1); });
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frame(profiler, [&] {
    NVPROF_COUNTER("Draws", 2);
    run_scope("Main", 1);
    worker.run([] {
      nvprof::set_thread_name("IO");
      run_scope("Read", 1);
      NVPROF_COUNTER("Draws", 3);
    });
  });
  REQUIRE_FALSE(profiler.stop_capture());

  std::map<double, std::string> tracks;
  for (const Event& event : file.get_events("thread_name"))
    tracks[event["tid"]] = event.text.at("name");
  std::map<std::string, std::string> track_by_path;
  for (const Event& call : file.get_events("cpu")) track_by_path[call.path] = tracks[call["tid"]];
  CHECK(track_by_path["Main"] == "frame thread");
  CHECK(track_by_path["Read"] == "IO");
  const auto values = file.get_events("counter");
  REQUIRE(values.size() == 2);
  CHECK(values[0]["value"] == 0.1);
  CHECK(values[1].path == "Draws");
  CHECK(values[1]["value"] == 5);
}

TEST_CASE("sampled and suspended calls are written as timeline parts and as sums") {
  nvprof::Profiler profiler(make_config());
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frame(profiler, [] {
    nvprof::TaskScopes task;
    {
      NVPROF_SCOPE("Job");
      advance_clock(2);
      task.suspend();
      advance_clock(10);
      task.resume();
      advance_clock(3);
    }
    for (int call = 0; call < 1000; ++call) {
      NVPROF_SCOPE_SAMPLED("Hot", 100);
      advance_clock(1);
    }
  });
  REQUIRE_FALSE(profiler.stop_capture());

  CHECK(file.get_events("cpu").empty());
  const auto parts = file.get_events("part");
  CHECK(parts.at(0)["dur"] == 2000);
  CHECK(parts.at(1)["ts"] == 12000);
  CHECK(parts.size() < 50);
  const auto sums = file.get_events("nvprof_sum");
  CHECK(sums.at(0)["dur"] == 5000);
  CHECK(sums.at(1)["calls"] == 1000);
  CHECK(sums.at(1)["dur"] == 1e6);
  CHECK(file.get_events("nvprof_suspended").at(0)["dur"] == 10000);
}

TEST_CASE("names stay text and losses are written") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] { run_scope("", 1); });
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  const std::string markup_name = "\"},{\\ </script> \n\x1b Größe \xE2\x80\xA8";
  run_frame(profiler, [&] {
    run_scope(markup_name, 1);
    run_scope("a\xFF\xED\xA0\x80", 1);
    run_scope(std::string(100000, '\1'), 1);
    run_scope("", 1);
  });
  profiler.reset();
  REQUIRE_FALSE(profiler.stop_capture());

  const auto calls = file.get_events("cpu");
  CHECK(calls.at(0).text.at("name") == markup_name);
  CHECK(calls.at(1).text.at("name") == "a\uFFFD\uFFFD");
  CHECK(calls.at(2).text.at("name").size() == nvprof::max_name_bytes);
  CHECK(file.get_events("nvprof_losses").back()[describe(nvprof::Problem::empty_name)] == 1);
  CHECK_FALSE(file.read_contents().contains('\x1b'));
  CHECK(contains(file.read_contents(), std::format(R"({{"id":"empty_name","text":"{}","count":1}})",
                                                   describe(nvprof::Problem::empty_name))));
}

TEST_CASE("concurrent threads lose no call and leak no memory") {
  const HostAllocator allocator;
  constexpr int calls = 5000;
  const CaptureFile file;
  {
    nvprof::Profiler profiler;
    nvprof::CaptureOptions options;
    options.flush_interval_ms = 1;
    REQUIRE_FALSE(profiler.start_capture(file.path, options));
    std::atomic<int> running_count{2};
    const auto record = [&] {
      for (int call = 0; call < calls; ++call) {
        NVPROF_SCOPE("Outer");
        NVPROF_SCOPE("Inner");
      }
      --running_count;
    };
    std::thread first(record);
    std::thread second(record);
    while (running_count != 0) run_frame(profiler, [] { std::this_thread::yield(); });
    first.join();
    second.join();
  }
  CHECK(allocator.allocated_bytes == 0);
  const auto events = file.get_events("cpu");
  CHECK(events.size() == 4 * calls);
  std::map<double, Event> inner_by_track;
  int misnested_count = 0;
  for (const Event& event : events) {
    Event& inner = inner_by_track[event["tid"]];
    if (event.path == "Outer/Inner") {
      inner = event;
    } else if (inner["ts"] < event["ts"] ||
               inner["ts"] + inner["dur"] > event["ts"] + event["dur"] + 1e-6) {
      ++misnested_count;
    }
  }
  CHECK(misnested_count == 0);
}

TEST_CASE("queue items are written from threads that have no scope") {
  nvprof::Profiler profiler(make_config());
  nvprof::WorkQueue queue(profiler, "Jobs");
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frame(profiler, [&] {
    nvprof::QueueItem item = queue.enqueued();
    advance_clock(2);
    Worker().run([&] {
      queue.started(item);
      advance_clock(3);
      queue.finished(item);
    });
  });
  REQUIRE_FALSE(profiler.stop_capture());
  const auto endpoints = file.get_events("queue");
  REQUIRE(endpoints.size() == 2);
  CHECK(endpoints[0].path == "Jobs");
  CHECK(endpoints[0]["wait"] == 2000);
  CHECK(endpoints[0]["run"] == 3000);
  CHECK(endpoints[1]["ts"] == 5000);
}
