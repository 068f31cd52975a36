#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE_METHOD(CudaFixture, "every form of scope has CPU and GPU time") {
  run_finished_frames(3, [&] {
    nvprof::SectionRef outer;
    {
      NVPROF_CUDA_SCOPE(provider, stream, "Outer");
      outer = nvprof::current_section();
      advance_clock(1);
      fake::launch(stream, 2);
      time_kernel("Inner", stream, 3);
    }
    {
      NVPROF_CUDA_SCOPE_UNDER(provider, stream, outer, "Late");
      fake::launch(stream, 4);
    }
    NVPROF_CUDA_SCOPE_UNDER_DYNAMIC(provider, stream, outer, std::string("Later"));
    fake::launch(stream, 6);
  });
  {
    NVPROF_CUDA_SCOPE_ONCE(provider, stream, "Upload");
    fake::launch(stream, 7);
  }
  fake::finish_work();
  profiler.poll_gpu();

  CHECK(get_cpu_timing(profiler, "Outer").last_ms == 1);
  CHECK(get_last_ms("Outer") == 5);
  CHECK(get_sample_count("Outer") == 3);
  CHECK(get_last_ms("Outer/Inner") == 3);
  CHECK(get_last_ms("Outer/Late") == 4);
  CHECK(get_last_ms("Outer/Later") == 6);
  CHECK(get_last_ms("Upload") == 7);
  CHECK(get_section(profiler, "Outer").gpu_queue.api == "CUDA");
  CHECK(profiler.gpu_queues().at(0).covered.value().last_ms == Approx(15));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "a busy stream delays neither frames nor other streams") {
  fake::Stream slow = fake::create_stream();
  fake::launch(slow, 10'000);
  run_frames(profiler, 100, [&](int index) {
    time_kernel("Slow", slow, index + 1);
    time_kernel("Quick", stream, 1);
    fake::run_for(2);
  });
  CHECK_FALSE(get_section(profiler, "Slow").gpu);
  CHECK(get_sample_count("Quick") == 100);
  CHECK(get_queue_name("Quick") == "device 0 stream 2");

  fake::finish_work();
  profiler.poll_gpu();
  CHECK(get_sample_count("Slow") == 100);
  CHECK(get_gpu_timing(profiler, "Slow").mean_ms == 50.5);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "a scope records two events and steady frames create none") {
  const auto body = [&] {
    for (int index = 0; index < 500; ++index) time_kernel("Step", stream, 0.25);
  };
  run_finished_frames(5, body);
  const std::size_t events = fake::get_live_event_count();
  run_finished_frames(20, body);
  CHECK(fake::get_live_event_count() <= events + nvprof::gpu_block_slots);
  const std::size_t records = fake::get_record_count();
  body();
  CHECK(fake::get_record_count() - records == 1000);

  provider.shutdown();
  CHECK(fake::get_live_event_count() == 0);
  CHECK(fake::get_live_stream_count() == 1);
  CHECK(fake::get_primary_reference_count() == 1);
}

TEST_CASE_METHOD(CudaFixture, "a stream's context is queried once a frame and not in each scope") {
  run_finished_frames(10, [&] {
    for (int index = 0; index < 100; ++index) time_kernel("Step", stream, 1);
  });
  CHECK(fake::get_context_query_count() == 10);
  CHECK(get_last_ms("Step") == 100);
}

TEST_CASE_METHOD(CudaFixture, "stream 0 follows the default stream mode of the calling file") {
  run_finished_frames(1, [&] {
    fake::launch(fake::get_legacy_stream(), 1);
    {
      NVPROF_CUDA_SCOPE(provider, 0, "Legacy");  // NOLINT(modernize-use-nullptr)
      fake::launch(fake::get_legacy_stream(), 2);
      fake::launch(fake::get_per_thread_stream(), 30);
    }
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
    NVPROF_CUDA_SCOPE(provider, nullptr, "Per thread");
#undef CUDA_API_PER_THREAD_DEFAULT_STREAM
    fake::launch(fake::get_legacy_stream(), 40);
    fake::launch(fake::get_per_thread_stream(), 5);
  });
  CHECK(get_last_ms("Legacy") == 2);
  CHECK(get_queue_name("Legacy") == "device 0 default stream");
  CHECK(get_last_ms("Per thread") == 5);
}

TEST_CASE_METHOD(CudaFixture, "threads share streams while frames end") {
  constexpr int thread_count = 6;
  constexpr int calls = 400;
  std::atomic<int> running{thread_count};
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      fake::make_current(primary);
      for (int call = 0; call < calls; ++call) {
        NVPROF_CUDA_SCOPE(provider, stream, "Shared");
        time_kernel("Own " + std::to_string(index), fake::get_per_thread_stream(), index + 1);
      }
      --running;
    });
  }
  REQUIRE_FALSE(profiler.set_window(1024));
  // The GPU's clock is stopped, so that the time between a thread's calls is not measured.
  for (int ended = 0; running != 0 && ended < 500; ++ended) profiler.next_frame();
  for (std::thread& thread : threads) thread.join();
  profiler.next_frame();
  fake::finish_work();
  profiler.end_frame();

  for (int index = 0; index < thread_count; ++index) {
    const nvprof::Timing own = get_gpu_timing(profiler, "Shared/Own " + std::to_string(index));
    CHECK(own.mean_ms * own.samples == Approx(calls * (index + 1)));
  }
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "durations stay exact over weeks") {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): runs must be repeatable.
  for (int index = 0; index < 50; ++index) {
    const double ms = std::uniform_int_distribution(1, 4000)(random) / 1000.0;
    fake::run_for(std::uniform_real_distribution(0.0, 86'400e3)(random));
    run_finished_frames(1, [&] { time_kernel("Short", stream, ms); });
    REQUIRE(get_last_ms("Short") == Approx(ms).margin(2e-6));
  }
}

TEST_CASE_METHOD(CudaFixture, "the anchor is renewed so that gaps stay exact") {
  const auto two_kernels = [&] {
    time_kernel("A", stream, 0.01);
    fake::launch(stream, 0.003);
    time_kernel("B", stream, 0.01);
  };
  run_finished_frames(1, two_kernels);
  fake::run_for(86'400e3);
  std::this_thread::sleep_for(std::chrono::milliseconds(210));  // Anchors age by the CPU's clock.
  run_finished_frames(2, two_kernels);
  CHECK(profiler.gpu_queues().at(0).gaps.value().last_ms == Approx(0.003).margin(1e-5));
}

TEST_CASE("GPU work is aligned with the CPU's clock even when all hardware queues are busy") {
  CudaFixture cuda{nvprof::Config()};
  fake::follow_cpu_clock();
  fake::share_hardware_queues();
  fake::run_for(1e9);
  fake::Stream busy_stream = fake::create_stream();
  // A probe during which the thread is preempted is discarded, so several attempts may be needed.
  std::optional<nvprof::Timing> start;
  double slack_ms = 0;
  for (int attempt = 0; attempt < 1000 && !start; ++attempt) {
    cuda.profiler.reset();
    fake::launch(busy_stream, 1000);
    const auto before = std::chrono::steady_clock::now();
    run_frame(cuda.profiler, [&] {
      fake::launch(cuda.stream, 8);
      cuda.time_kernel("Late", cuda.stream, 1);
    });
    slack_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - before)
                   .count();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    cuda.profiler.poll_gpu();
    start = cuda.profiler.gpu_queues().at(0).start;
  }
  REQUIRE(start);
  const double error_ms = cuda.profiler.gpu_queues().at(0).alignment_error_ms.value_or(1);
  CHECK(start->last_ms >= 8 - error_ms);
  CHECK(start->last_ms <= 8 + error_ms + slack_ms);
}

TEST_CASE_METHOD(CudaFixture, "a GPU with a high event latency has durations but no alignment") {
  fake::set_latency(5);
  run_finished_frames(3, [&] {
    fake::launch(stream, 10);
    time_kernel("Work", stream, 2);
  });
  CHECK(get_last_ms("Work") == 2);
  CHECK(get_sample_count("Work") == 3);
  CHECK_FALSE(profiler.gpu_queues().at(0).start);
}

TEST_CASE_METHOD(CudaFixture, "a failed record never shows the event's older time") {
  run_finished_frames(200, [&] { time_kernel("Work", stream, 1); });
  profiler.reset();
  run_finished_frames(1, [&] {
    fake::fail_next_record();
    time_kernel("Work", stream, 1);
    time_kernel("Next", stream, 2);
  });
  CHECK_FALSE(get_section(profiler, "Work").gpu);
  CHECK(get_last_ms("Next") == 2);
  CHECK(get_count(Problem::gpu_invalid) == 1);
}

TEST_CASE_METHOD(CudaFixture, "running out of events is reported and leaks none") {
  fake::limit_events(50);
  run_finished_frames(1, [&] { time_kernel("Work", stream, 1); });
  CHECK(fake::get_live_event_count() <= 2);
  CHECK(get_count(Problem::gpu_lost) == 1);
  CHECK(contains(profiler.diagnostics().gpu_error.message(),
                 "creating events failed with an unknown error (2)"));

  fake::limit_events(1000);
  run_finished_frames(70, [&] { time_kernel("Work", stream, 1); });
  CHECK(get_last_ms("Work") == 1);
}

TEST_CASE_METHOD(CudaFixture, "scopes past the limit in flight are counted") {
  REQUIRE_FALSE(provider.init(profiler, {.max_scopes_in_flight = 64}));
  run_finished_frames(1, [&] {
    for (int index = 0; index < 200; ++index) time_kernel("Work", stream, 1);
  });
  CHECK(get_count(Problem::gpu_overflow) >= 200 - 64 - nvprof::gpu_block_slots / 2);
  CHECK(get_count(Problem::gpu_overflow) <= 200 - 64);
  CHECK_FALSE(get_section(profiler, "Work").gpu);
}

TEST_CASE_METHOD(CudaFixture, "while recording is off nothing is recorded or counted") {
  profiler.set_enabled(false);
  time_kernel("Work", stream, 1);
  fake::begin_capture(stream);
  time_kernel("Work", stream, 1);
  CHECK(fake::end_capture(stream) == 1);
  CHECK(fake::get_record_count() == 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CudaFixture, "named streams keep their queue") {
  for (int index = 0; index < 3; ++index) {
    fake::Stream copies = fake::create_stream(false, false);
    REQUIRE_FALSE(provider.name_stream(copies, "copies"));
    run_finished_frames(1, [&] { time_kernel("Copy", copies, 1); });
    fake::destroy(copies);
  }
  CHECK(get_queue_name("Copy") == "copies");
  CHECK(get_sample_count("Copy") == 3);

  REQUIRE_FALSE(provider.name_stream(stream, (std::string(62, 'a') + "\xC3\xA9").c_str()));
  run_finished_frames(1, [&] { time_kernel("Work", stream, 1); });
  CHECK(get_queue_name("Work") == std::string(62, 'a'));
  CHECK(contains(provider.name_stream(stream, nullptr).message(), "empty"));
}
