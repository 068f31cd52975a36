#include <thread>

#include "fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE_METHOD(CudaFixture,
                 "a scope in a capture is skipped and one around the launch is timed") {
  fake::begin_capture(stream);
  run_frame(profiler, [&] { time_kernel("Node", stream, 3); });
  const double graph_ms = fake::end_capture(stream);
  REQUIRE(graph_ms == 3);
  run_finished_frames(100, [&] { time_kernel("Graph", stream, graph_ms); });

  CHECK(get_sample_count("Graph") == 100);
  CHECK(get_last_ms("Graph") == 3);
  CHECK(get_section(profiler, "Node").cpu);
  CHECK_FALSE(get_section(profiler, "Node").gpu);
  CHECK(get_count(Problem::gpu_skipped) == 1);
  CHECK(profiler.diagnostics().total() == 1);
}

TEST_CASE_METHOD(CudaFixture, "a capture may begin or end inside a scope") {
  run_finished_frames(1, [&] {
    {
      NVPROF_CUDA_SCOPE(provider, stream, "Begins");
      fake::begin_capture(stream);
      fake::launch(stream, 1);
    }
    NVPROF_CUDA_SCOPE(provider, stream, "Ends");
    CHECK(fake::end_capture(stream) == 1);
  });
  CHECK(get_count(Problem::gpu_skipped) == 2);
  CHECK_FALSE(get_section(profiler, "Begins").gpu);
  CHECK_FALSE(get_section(profiler, "Ends").gpu);

  run_finished_frames(100, [&] {
    NVPROF_CUDA_SCOPE(provider, stream, "Both");
    fake::begin_capture(stream);
    fake::launch(stream, 2);
    fake::launch(stream, fake::end_capture(stream));
  });
  CHECK(get_sample_count("Both") == 100);
  CHECK(get_gpu_timing(profiler, "Both").mean_ms == Approx(2));
  CHECK(profiler.diagnostics().total() == 2);
}

TEST_CASE_METHOD(CudaFixture, "other streams are timed during a global capture") {
  fake::Stream captured = fake::create_stream();
  const bool on_this_thread = GENERATE(true, false);
  if (on_this_thread) {
    fake::begin_capture(captured);
  } else {
    std::thread([&] { fake::begin_capture(captured); }).join();
  }
  run_finished_frames(3, [&] { time_kernel("Work", stream, 2); });
  provider.shutdown();
  CHECK(get_sample_count("Work") == 3);
  CHECK(fake::end_capture(captured) == 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "the legacy stream is not used while a blocking stream captures") {
  fake::Stream blocking = fake::create_stream(true);
  run_finished_frames(1, [&] {
    NVPROF_CUDA_SCOPE(provider, nullptr, "Before");
    fake::begin_capture(blocking);
    NVPROF_CUDA_SCOPE(provider, nullptr, "During");
  });
  CHECK(contains(provider.name_stream(blocking, "graphs").message(), "capture"));
  CHECK(fake::end_capture(blocking) == 0);
  CHECK(get_count(Problem::gpu_skipped) == 2);
}
