// Creates and destroys contexts, streams and the driver without notifying the provider.
#include <random>
#include <thread>

#include "fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE_METHOD(CudaFixture, "devices and contexts are timed whichever is current") {
  fake::use_primary(1);
  fake::Stream second = fake::create_stream();
  fake::Context created_context = fake::create_context(0);
  fake::Stream third = fake::create_stream();
  fake::Context current_context = GENERATE(0, 1) == 0 ? nullptr : primary;
  fake::make_current(current_context);
  const std::string state = fake::format_thread_state();
  run_finished_frames(200, [&] {
    time_kernel("First", stream, 1);
    time_kernel("Second", second, 2);
    time_kernel("Third", third, 3);
  });
  CHECK(fake::get_current_context() == current_context);
  CHECK(fake::format_thread_state() == state);
  CHECK(get_queue_name("Second") == "device 1 stream 1");
  CHECK(get_gpu_timing(profiler, "First").mean_ms == 1);
  CHECK(get_gpu_timing(profiler, "Second").mean_ms == 2);
  CHECK(get_gpu_timing(profiler, "Third").mean_ms == 3);
  CHECK(get_gpu_timing(profiler, "Second").last_frame == 199);
  // No later scope has shown that the third context is still alive.
  CHECK(get_gpu_timing(profiler, "Third").last_frame == 198);

  fake::make_current(created_context);
  profiler.poll_gpu();
  CHECK(get_gpu_timing(profiler, "Third").last_frame == 199);
  CHECK(format_problems(profiler) == "");
  provider.shutdown();
  CHECK(fake::get_live_event_count() == 0);
}

TEST_CASE_METHOD(CudaFixture, "a green context is read without being current") {
  fake::Stream green_stream = fake::create_green_stream();
  {
    NVPROF_CUDA_SCOPE_ONCE(provider, green_stream, "Upload");
    fake::launch(green_stream, 7);
  }
  run_finished_frames(1, [&] { time_kernel("Last frame", green_stream, 2); });
  CHECK(get_last_ms("Upload") == 7);
  CHECK(get_last_ms("Last frame") == 2);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "a stream handle may be reused in another context within a frame") {
  run_finished_frames(1, [&] {
    time_kernel("First device", stream, 1);
    fake::destroy(stream);
    fake::use_primary(1);
    REQUIRE(fake::create_stream() == stream);
    time_kernel("Second device", stream, 2);
  });
  CHECK(get_last_ms("First device") == 1);
  CHECK(get_last_ms("Second device") == 2);
  CHECK(get_queue_name("Second device") == "device 1 stream 1");
}

TEST_CASE_METHOD(CudaFixture, "no primary context is created") {
  fake::create_context(1);
  run_finished_frames(1, [&] { time_kernel("Work", fake::get_legacy_stream(), 1); });
  CHECK(get_last_ms("Work") == 1);
  CHECK(fake::get_primary_reference_count(1) == 0);
}

TEST_CASE_METHOD(CudaFixture, "a device reset loses what was in flight and nothing after") {
  for (int index = 0; index < 3; ++index) {
    run_frame(profiler, [&] {
      time_kernel("Work", stream, 5);
      fake::destroy(primary);
    });
    fake::use_primary();
    stream = fake::create_stream();
    run_finished_frames(2, [&] { time_kernel("Work", stream, 2); });
  }
  CHECK(get_sample_count("Work") == 6);
  CHECK(get_gpu_timing(profiler, "Work").max_ms == 2);
  CHECK(get_count(Problem::gpu_lost) == 3);
  CHECK(profiler.gpu_queues().size() == 1);
}

TEST_CASE_METHOD(CudaFixture,
                 "a default stream that changes meaning inside a scope gives no time") {
  const bool reset = GENERATE(true, false);
  run_finished_frames(1, [&] {
    NVPROF_CUDA_SCOPE(provider, nullptr, "Switch");
    if (reset) fake::destroy(primary);
    fake::use_primary(reset ? 0 : 1);
  });
  CHECK_FALSE(get_section(profiler, "Switch").gpu);
  CHECK(get_count(reset ? Problem::gpu_lost : Problem::gpu_invalid) == 1);
}

TEST_CASE_METHOD(CudaFixture, "a default stream with no current context is counted") {
  fake::make_current(nullptr);
  run_finished_frames(1, [&] { NVPROF_CUDA_SCOPE(provider, nullptr, "Work"); });
  CHECK(get_section(profiler, "Work").cpu);
  CHECK(get_count(Problem::gpu_misuse) == 1);
}

TEST_CASE_METHOD(CudaFixture, "short-lived contexts use bounded memory") {
  const bool reuses_handle = GENERATE(true, false);
  const bool is_collected = GENERATE(true, false);
  const auto cycle_contexts = [&] {
    for (int index = 0; index < 150; ++index) {
      fake::Context context = fake::create_context(0, reuses_handle);
      run_frame(profiler, [&] {
        time_kernel("Work", fake::create_stream(), 1);
        if (is_collected) fake::finish_work();
      });
      fake::destroy(context);
    }
    return profiler.diagnostics().memory_bytes;
  };
  cycle_contexts();
  const std::size_t steady_bytes = cycle_contexts();
  CHECK(cycle_contexts() <= steady_bytes + steady_bytes / 10);
  CHECK(profiler.gpu_queues().size() <= (reuses_handle ? 1 : 32));
  provider.shutdown();
  CHECK(get_count(Problem::gpu_lost) == (is_collected ? 0 : 450));
  CHECK(profiler.diagnostics().total() == get_count(Problem::gpu_lost));
}

TEST_CASE_METHOD(CudaFixture, "a new stream in each frame stays on one queue") {
  const bool reuses_handle = GENERATE(true, false);
  run_finished_frames(500, [&] {
    time_kernel("Long-lived", stream, 2);
    fake::Stream short_lived = fake::create_stream(false, reuses_handle);
    time_kernel("Short-lived", short_lived, 1);
    fake::destroy(short_lived);
  });
  CHECK(get_sample_count("Long-lived") == 128);
  CHECK(get_sample_count("Short-lived") == 128);
  CHECK(profiler.gpu_queues().size() == 2);
}

TEST_CASE_METHOD(CudaFixture, "a reused handle may finish before the stream that had it") {
  run_frame(profiler, [&] {
    time_kernel("Old", stream, 50);
    fake::destroy(stream);
    REQUIRE(fake::create_stream() == stream);
    time_kernel("New", stream, 1);
    fake::run_for(2);
  });
  CHECK_FALSE(get_section(profiler, "Old").gpu);
  run_finished_frames(1, [] {});
  CHECK(get_last_ms("Old") == 50);
  CHECK(get_last_ms("New") == 1);
}

TEST_CASE_METHOD(CudaFixture, "any mix of streams loses no time and has bounded queues") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::vector<fake::Stream> streams(60);
  for (fake::Stream& created : streams) created = fake::create_stream();
  double launched_ms = 0;
  run_frames(profiler, 100, [&](int /*index*/) {
    for (auto remaining = random() % 40; remaining != 0; --remaining) {
      fake::Stream& chosen = streams[random() % streams.size()];
      const auto ms = static_cast<double>(1 + random() % 9);
      time_kernel("Work", chosen, ms);
      launched_ms += ms;
      if (random() % 4 != 0) continue;
      fake::destroy(chosen);
      chosen = fake::create_stream(false, random() % 2 == 0);
    }
    fake::run_for(static_cast<double>(random() % 6));
  });
  run_finished_frames(1, [] {});
  const nvprof::SectionStats stats = get_section(profiler, "Work");
  double timed_ms = stats.gpu.value().mean_ms * stats.gpu.value().samples;
  for (const auto& other : stats.other_queues) timed_ms += other.gpu.mean_ms * other.gpu.samples;
  CHECK(timed_ms == Approx(launched_ms));
  CHECK(profiler.gpu_queues().size() <= 32);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "a fault ends the timing of its context alone") {
  fake::use_primary(1);
  fake::Stream healthy = fake::create_stream();
  const auto launch_on_both = [&] {
    time_kernel("Faulty", stream, 1);
    time_kernel("Healthy", healthy, 2);
  };
  run_finished_frames(1, [&] {
    launch_on_both();
    fake::inject_fault(primary);
  });
  run_finished_frames(100, launch_on_both);
  CHECK_FALSE(get_section(profiler, "Faulty").gpu);
  CHECK(get_sample_count("Healthy") == 101);
  CHECK(get_count(Problem::gpu_lost) == 101);
  CHECK(get_count(Problem::gpu_misuse) == 0);
  CHECK(get_count(Problem::gpu_unavailable) == 1);
  CHECK(contains(profiler.diagnostics().gpu_error.message(), "CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_CASE_METHOD(CudaFixture, "the driver may shut down first") {
  run_frame(profiler, [&] { time_kernel("Work", stream, 1); });
  {
    NVPROF_CUDA_SCOPE(provider, stream, "Open");
    fake::deinitialize();
  }
  provider.shutdown();
  provider.shutdown();
  CHECK(get_count(Problem::gpu_lost) == 2);
  CHECK_FALSE(profiler.diagnostics().gpu_error);
}

TEST_CASE_METHOD(CudaFixture, "the provider may outlive its profiler") {
  {
    nvprof::Profiler short_lived;
    REQUIRE_FALSE(provider.init(short_lived));
    run_frame(short_lived, [&] { time_kernel("Work", stream, 1); });
  }
  fake::use_primary(1);
  time_kernel("Work", fake::create_stream(), 1);
  provider.shutdown();
  CHECK(fake::get_live_event_count() == 0);
}

TEST_CASE("a driver without a device is named as the cause") {
  fake::reset();
  fake::fail_init();
  nvprof::Profiler profiler;
  nvprof::CudaProvider provider;
  CHECK(contains(provider.init(profiler).message(), "cuInit failed with CUDA_ERROR_NO_DEVICE"));
}
