// Launches that still wait for their tasks when a capture ends.
#include "capture/capture_file.hpp"
#include "fixture.hpp"

using namespace test;

namespace {

struct TaskCaptureFixture : LinkerFixture {
  std::size_t count_captured_tasks() const { return file.get_events("gpu").size(); }

  bool has_unmatched_count(int count) const {
    const std::string cause = nvprof::describe(nvprof::Problem::task_unmatched);
    return contains(file.read_contents(), '"' + cause + "\":" + std::to_string(count) + ',');
  }

  CaptureFile file;
};

}  // namespace

TEST_CASE_METHOD(TaskCaptureFixture,
                 "a capture has the tasks after an unmatched launch, and counts that launch") {
  const bool stops_itself = GENERATE(false, true);
  const bool may_be_empty = GENERATE(false, true);
  nvprof::CaptureOptions options;
  if (stops_itself) options.frames = 4;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  const nvprof::DeviceTask late_task = task(100, {"Late"}, 1);
  run_frames(profiler, stops_itself ? 12 : 4, [&](int index) {
    if (index == 0) linker.launched({.id = late_task.id, .may_be_empty = may_be_empty});
    run("A", task(unsigned(index), {"K"}, 1));
  });
  REQUIRE_FALSE(profiler.stop_capture());
  CHECK(count_captured_tasks() == 4);
  CHECK(has_unmatched_count(1));

  linker.finished(late_task);
  profiler.poll_gpu();
  advance_past_timeout();
  CHECK(get_gpu_history(profiler, "A/K").size() == (stops_itself ? 11 : 3));
  CHECK(has_only_problem(profiler, nvprof::Problem::task_unmatched, 1));
}

TEST_CASE_METHOD(TaskCaptureFixture,
                 "a capture that ends by itself leaves later launches waiting") {
  nvprof::CaptureOptions options;
  options.frames = 1;
  REQUIRE_FALSE(profiler.start_capture(file.path, options));
  run_frame(profiler, [&] { run("A", task(1, {"K"}, 1)); });
  const nvprof::DeviceTask late_task = task(2, {"K"}, 2);
  run_frame(profiler, [&] { launch("A", late_task.id); });
  run_frames(profiler, 8, [](int /*index*/) {});
  REQUIRE_FALSE(profiler.stop_capture());
  linker.finished(late_task);
  profiler.poll_gpu();
  CHECK(get_gpu_history(profiler, "A/K") == History{{0, 1}, {1, 2}});
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(TaskCaptureFixture,
                 "a capture that stops inside a frame has that frame's tasks so far") {
  const bool one_is_running = GENERATE(false, true);
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frame(profiler, [&] {
    run("A", task(1, {"K"}, 1));
    if (one_is_running) launch("A", 2);
    REQUIRE_FALSE(profiler.stop_capture());
    CHECK(get_gpu_history(profiler, "A/K").empty());
    run("A", task(3, {"K"}, 2, 1));
  });
  CHECK(count_captured_tasks() == 1);
  CHECK(has_unmatched_count(one_is_running ? 1 : 0));
  CHECK(get_gpu_history(profiler, "A/K") == (one_is_running ? History{} : History{{0, 3}}));
  if (!one_is_running) CHECK(get_last_count(profiler, "A/K", "tasks") == 2);
}
