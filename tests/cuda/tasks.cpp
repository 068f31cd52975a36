// Tests `CudaTasks` on the fake driver and the fake CUPTI.
#if __has_include(<cupti_activity.h>)  // The linter also reads this file without a toolkit.

#include <atomic>
#include <thread>

#include "task_fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE_METHOD(TasksFixture,
                 "kernels, copies and graphs show under the scopes that launched them") {
  CUgraphExec graph = capture_graph(stream, 3);
  fake::create_context(1);
  fake::Stream second_device = fake::create_stream();
  run_frames(profiler, 3, [&](int /*index*/) {
    {
      NVPROF_SCOPE("Upload");
      cuMemcpyHtoDAsync(1, nullptr, 500'000, stream);
      cuMemsetD8Async(1, 0, 250'000, second_device);
      cuMemcpyPeerAsync(1, nullptr, 1, nullptr, 125'000, second_device);
    }
    {
      NVPROF_SCOPE("Step");
      launch_kernel(stream, "_Z5saxpyifPfS_", 1);
      launch_kernel(stream, "_Z5saxpyifPfS_", 2);
      cuGraphLaunch(graph, stream);
    }
    finish_and_allow_flush();
  });
  const std::string saxpy = "Step/saxpy(int, float, float*, float*)";
  CHECK(get_gpu_history(profiler, saxpy) == History{{0, 3}, {1, 3}, {2, 3}});
  CHECK(get_last_count(profiler, saxpy, "tasks") == 2);
  CHECK(get_last_count(profiler, saxpy, "queued") == Approx(0.5e6 + 1.5e6));
  CHECK(get_queue_name(saxpy) == "GPU 0 stream 7");
  CHECK(get_last_ms("Step/Graph") == Approx(3));
  CHECK(get_last_count(profiler, "Upload/Copy to device", "bytes") == 500'000);
  CHECK(get_last_count(profiler, "Upload/Fill", "bytes") == 250'000);
  CHECK(get_last_count(profiler, "Upload/Copy between devices", "bytes") == 125'000);
  CHECK(get_queue_name("Upload/Copy between devices") == "GPU 1 stream 8");
  CHECK(tasks.counts().linked == 24);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(TasksFixture, "a CUDA scope and its kernels are not counted twice") {
  run_finished_frames(4, [&] {
    NVPROF_CUDA_SCOPE(provider, stream, "Step");
    launch_kernel(stream, "a", 2);
    launch_kernel(stream, "b", 3);
  });
  CHECK(get_last_ms("Step") == Approx(5));
  CHECK(get_last_ms("Step/b") == Approx(3));
  CHECK(*profiler.verdict().gpu_ms == Approx(5));
}

TEST_CASE_METHOD(TasksFixture,
                 "a stream that is never idle still delivers, across a wrap of the ids") {
  fake::cupti::set_next_correlation_id(0xFFFFFFFF - 100);
  launch_kernel(stream, "ahead", 10);
  run_frames(profiler, 300, [&](int /*index*/) {
    launch_kernel(stream, "k", 4);
    fake::run_for(4);
  });
  CHECK(get_sample_count("k") > 200);
  CHECK(get_gpu_timing(profiler, "k").max_ms == Approx(4));
  CHECK(get_last_count(profiler, "k", "queued") == Approx(10e6));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(TasksFixture,
                 "launches that fail, are captured or copy zero bytes are not losses") {
  run_frame(profiler, [&] {
    capture_graph(stream, 1);
    fake::make_current(nullptr);
    CHECK(launch_kernel(fake::get_legacy_stream(), "k", 1) != CUDA_SUCCESS);
    fake::make_current(primary);
    launch_kernel(stream, "k", 1);
    finish_and_allow_flush();
  });
  CHECK(get_last_ms("k") == Approx(1));
  run_frame(profiler, [&] {
    cuMemsetD8Async(1, 0, 0, stream);
    launch_kernel(stream, "k", 2);
    finish_and_allow_flush();
  });
  run_frame(profiler, [] { fake::run_for(6000); });
  CHECK(get_last_ms("k") == Approx(2));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(TasksFixture, "records that CUPTI drops or cannot time are counted") {
  run_frames(profiler, 3, [&](int index) {
    launch_kernel(stream, "k", 1);
    fake::cupti::drop_records(index == 1 ? 1 : 0);
    launch_kernel(stream, "k", 1);
    finish_and_allow_flush();
  });
  run_frame(profiler, [&] { launch_kernel(stream, "k", 1); });
  tasks.shutdown();
  profiler.poll_gpu();
  CHECK(get_gpu_history(profiler, "k") == History{{0, 2}, {2, 2}});
  CHECK(tasks.counts().dropped == 1);
  CHECK(tasks.counts().unmatched_launches == 1);
  CHECK(get_count(Problem::gpu_invalid) == 1);
}

TEST_CASE_METHOD(TasksFixture,
                 "CUPTI is flushed only while launches wait, and not for each short frame") {
  run_frames(profiler, 10, [](int /*index*/) { fake::run_for(5); });
  CHECK(fake::cupti::get_flush_count() == 0);
  launch_kernel(stream, "k", 100);
  run_frames(profiler, 100, [](int /*index*/) { fake::run_for(0.1); });
  CHECK(fake::cupti::get_flush_count() == 5);
}

TEST_CASE_METHOD(TasksFixture, "a poll flushes however recent the last flush is") {
  run_frame(profiler, [&] { launch_kernel(stream, "k", 0.5); });
  fake::finish_work();
  profiler.poll_gpu();
  CHECK(get_last_ms("k") == Approx(0.5));
}

TEST_CASE_METHOD(TasksFixture,
                 "the end of a capture records the finished tasks and counts the others") {
  REQUIRE_FALSE(profiler.start_capture("/dev/null"));
  run_frame(profiler, [&] {
    cuMemsetD8Async(1, 0, 0, stream);
    launch_kernel(stream, "done", 1);
    launch_kernel(stream, "running", 100);
    fake::run_for(5);
  });
  REQUIRE_FALSE(profiler.stop_capture());
  profiler.poll_gpu();
  CHECK(get_last_ms("done") == Approx(1));
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 1));
}

TEST_CASE_METHOD(TasksFixture, "each record behind an unreadable one is counted") {
  fake::cupti::stop_iteration_at_unfinished_records();
  REQUIRE_FALSE(profiler.start_capture("/dev/null"));
  run_frame(profiler, [&] {
    for (int index = 0; index < 20; ++index) cuMemsetD8Async(1, 0, 1000, stream);
    launch_kernel(stream, "running", 100);  // The fake puts the newest record first.
    fake::run_for(5);
  });
  REQUIRE_FALSE(profiler.stop_capture());
  CHECK(tasks.counts().linked == 0);
  CHECK(tasks.counts().unmatched_launches == 21);
}

TEST_CASE_METHOD(TasksFixture, "CUPTI gets every buffer that it requests, even without memory") {
  tasks.shutdown();
  nvprof::Config config = make_driver_clock_config();
  config.max_memory_bytes = std::size_t{1} << 20U;
  nvprof::Profiler small_profiler(config);
  REQUIRE_FALSE(tasks.init(small_profiler, {.cupti_library = FAKE_CUPTI}));
  constexpr std::uint64_t launch_count = 8000;  // Their buffers take 2 MB.
  run_frame(small_profiler, [&] {
    for (std::uint64_t index = 0; index < launch_count; ++index) launch_kernel(stream, "k", 1);
  });
  finish_and_allow_flush();
  tasks.shutdown();
  CHECK(fake::get_violations() == "");
  CHECK(tasks.counts().linked + tasks.counts().dropped + tasks.counts().unmatched_tasks >=
        launch_count);
}

TEST_CASE_METHOD(TasksFixture, "a launch inside which tracing began is timed from its exit") {
  run_finished_frames(1, [&] {
    launch_kernel(stream, "ahead", 3);
    fake::run_for(1);
    fake::cupti::skip_next_entry();
    launch_kernel(stream, "k", 1);
  });
  CHECK(get_last_count(profiler, "k", "queued") == Approx(2e6));
}

TEST_CASE_METHOD(TasksFixture,
                 "the source stops while threads launch and CUPTI's worker delivers") {
  std::atomic<int> launches{0};
  std::atomic<bool> done{false};
  std::array<std::thread, 2> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&, thread_stream = fake::create_stream()] {
      for (int remaining = 5000; remaining != 0 && !done; --remaining, ++launches) {
        NVPROF_SCOPE("Job");
        launch_kernel(thread_stream, "k", 0.001);
      }
    });
  }
  std::thread worker([&] {
    while (launches < 2000) fake::cupti::deliver_full_buffers();
  });
  while (launches < 2000) run_frame(profiler, [] { fake::run_for(0.05); });
  worker.join();
  const auto before = static_cast<std::uint64_t>(launches.load());
  finish_and_allow_flush();
  tasks.shutdown();
  done = true;
  for (std::thread& thread : threads) thread.join();
  CHECK(tasks.counts().linked >= before);
  CHECK(tasks.counts().dropped == 0);
}

#endif
