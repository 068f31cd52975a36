// Tests how `CudaTasks` selects a CUPTI library and shares it with other tools.
#if __has_include(<cupti_activity.h>)  // The linter also reads this file without a toolkit.

#include <unistd.h>

#include <filesystem>
#include <vector>

#include "task_fixture.hpp"

using namespace test;
using nvprof::Problem;

namespace {

/// Uses CUPTI as torch.profiler does. It does not subscribe, and its clock, which has three ticks
/// per nanosecond, stays installed after its session.
struct TorchProfiler {
  TorchProfiler() {
    record_count = 0;
    cuptiActivityRegisterTimestampCallback([] { return 3 * fake::get_time_ns() + 1; });
    cuptiActivityRegisterCallbacks(
        [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
          *bytes = 65536;
          *buffer = buffers.emplace_back(*bytes).data();
          *max_records = 0;
        },
        [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t valid_bytes) {
          record_count += valid_bytes / sizeof(fake::cupti::KernelRecord);
        });
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  ~TorchProfiler() {
    for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
      cuptiActivityDisable(kind);
    }
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    buffers.clear();
  }

  static inline std::vector<std::vector<std::uint8_t>> buffers;
  static inline std::size_t record_count = 0;
};

struct ForeignClockFixture : StoppedTasksFixture {
  /// Measuring the rate of a clock requires that it runs.
  void start_with_running_clock() {
    fake::follow_cpu_clock();
    REQUIRE(start_tasks().empty());
    fake::follow_cpu_clock(0);
  }
};

}  // namespace

TEST_CASE_METHOD(ForeignClockFixture, "times are in nanoseconds after torch.profiler has run") {
  static_cast<void>(TorchProfiler());
  start_with_running_clock();
  run_frames(profiler, 3, [&](int index) {
    if (index == 0) fake::cupti::use_default_clock_for_next_record();
    launch_kernel(stream, "k", 5);
    finish_and_allow_flush();
  });
  CHECK(get_sample_count("k") == 2);
  CHECK(get_gpu_timing(profiler, "k").mean_ms == Approx(5).epsilon(0.01));
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 1));
}

TEST_CASE_METHOD(ForeignClockFixture,
                 "a takeover by torch.profiler is reported and not disturbed") {
  const bool launches_graphs = GENERATE(false, true);
  REQUIRE(start_tasks().empty());
  CUgraphExec graph = capture_graph(stream, [&] { launch_kernel(stream, "k", 5); });
  const auto run_steps = [&](int count) {
    run_frames(profiler, count, [&](int /*index*/) {
      launches_graphs ? cuGraphLaunch(graph, stream) : launch_kernel(stream, "k", 5);
      finish_and_allow_flush();
    });
  };
  run_steps(1);
  {
    const TorchProfiler torch;
    run_steps(200);
    CHECK(contains(profiler.diagnostics().gpu_error.message(), "such as torch.profiler"));
    CHECK(get_count(Problem::gpu_unavailable) == 1);
    CHECK(TorchProfiler::buffers.size() < 20);  // Each flush costs it a buffer.
    tasks.shutdown();
    run_steps(10);
  }
  CHECK(TorchProfiler::record_count == 210);

  start_with_running_clock();
  run_steps(1);
  const nvprof::Timing timing = get_gpu_timing(profiler, launches_graphs ? "Graph/k" : "k");
  CHECK(timing.samples == 2);
  CHECK(timing.last_ms == Approx(5).epsilon(0.01));
}

TEST_CASE_METHOD(StoppedTasksFixture, "the CUPTI version that is already loaded is preferred") {
  // The fake is loaded as libcupti.so.12, and the other file is not a usable CUPTI.
  namespace fs = std::filesystem;
  const fs::path directory =
      fs::temp_directory_path() / ("nvprof-cupti-" + std::to_string(getpid()));
  fs::create_directory(directory);
  fs::create_symlink(FAKE_CUPTI, directory / "libcupti.so.12");
  fs::create_symlink(CUPTI_13_2, directory / "libcupti.so.13");
  fake::set_version(GENERATE(12090, 13000));
  const nvprof::Error error = tasks.init(profiler, {.cupti_library = directory.c_str()});
  fs::remove_all(directory);
  CHECK(error.message() == std::string());
}

TEST_CASE_METHOD(StoppedTasksFixture,
                 "a CUPTI that crashes without a working driver is not called then") {
  const int version = GENERATE(0, 12090, 13000);
  fake::set_version(version);
  const std::string message = tasks.init(profiler, {CUPTI_13_2}).message();
  CHECK(contains(message, version == 13000 ? "missing entry point" : "needs an NVIDIA driver"));
}

TEST_CASE_METHOD(StoppedTasksFixture, "another subscriber is left alone, and scopes still work") {
  fake::cupti::give_subscription_to_another_tool();
  CHECK(contains(start_tasks(), "another tool, such as Nsight"));
  run_finished_frames(2, [&] { time_kernel("Step", stream, 2); });
  CHECK(get_last_ms("Step") == Approx(2));
  CHECK(contains(profiler.overlay(), "Nsight"));
}

TEST_CASE_METHOD(TasksFixture,
                 "a second source is rejected, and can start once the first has stopped") {
  nvprof::CudaTasks second;
  CHECK(contains(second.init(profiler, {FAKE_CUPTI}).message(), "one subscription"));
  run_finished_frames(1, [&] { launch_kernel(stream, "k", 2); });
  tasks.shutdown();
  REQUIRE_FALSE(second.init(profiler, {FAKE_CUPTI}));
  run_finished_frames(1, [&] { launch_kernel(stream, "k", 3); });
  CHECK(get_gpu_history(profiler, "k") == History{{0, 2}, {1, 3}});
}

TEST_CASE_METHOD(StoppedTasksFixture, "an unusable library is named and left idle") {
  CHECK(contains(tasks.init(profiler, {"no-such-cupti.so"}).message(), "no-such-cupti.so"));
  fake::cupti::set_version(17);
  CHECK(contains(start_tasks(), "too old"));
  fake::cupti::set_version(140000);
  CHECK(contains(start_tasks(), "14.0 is too new"));
  fake::cupti::set_version(18);
  fake::cupti::reject_kind(CUPTI_ACTIVITY_KIND_MEMSET);
  CHECK(contains(start_tasks(), "cuptiActivityEnable failed with CUPTI_ERROR_NOT_COMPATIBLE"));
  CHECK(fake::cupti::is_idle());
}

#endif
