// Frames in flight, slots and lifetimes, for APIs whose commands run once and in order.
#include <memory>
#include <random>
#include <thread>

#include "gpu/fake_provider.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("each frame gets its own time whatever the GPU latency") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  History expected;
  run_frames(profiler, 100, [&](int index) {
    provider.latency_frames = index == 50 ? 9 : 2;
    expected[profiler.frame_index()] = (index + 1) / 1000.0;
    for (int part = 0; part < 100; ++part) provider.pass("Pass", (index + 1) / 1e5);
    if (index == 58) CHECK(get_gpu_timing(profiler, "Pass").last_frame == 49);
  });
  provider.finish();
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(provider.timestamps == 2 * 100 * 100);
  CHECK(provider.slot_count() <= 12 * 200);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a late GPU spike has the same frame as its CPU time and counter") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  provider.latency_frames = 3;
  run_frames(profiler, 110, [&](int index) {
    NVPROF_COUNTER("Draws", index == 100 ? 9000 : 100);
    run_scope("Update", index == 100 ? 7 : 1);
    provider.pass("Pass", index == 100 ? 20 : 2);
  });
  const nvprof::Snapshot snapshot = profiler.snapshot();
  CHECK(snapshot.counters.at(0).history.at(100).value == 9000);
  CHECK(snapshot.threads.at(0).sections.at(0).history.at(100).cpu_ms == Approx(7));
  CHECK(get_gpu_history(profiler, "Pass").at(100) == 20);
  CHECK(get_gpu_history(profiler, "Pass").at(103) == 2);
  CHECK(get_gpu_timing(profiler, "Pass").last_frame == 106);
}

TEST_CASE("spans over the cap are dropped entirely and the next frame is exact") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler, {}, {.max_scopes_in_flight = 256});
  for (const int scopes : {255, 256, 257, 2000, 10}) {
    run_frame(profiler, [&] {
      for (int scope = 0; scope < scopes; ++scope) provider.pass("Pass", 1);
    });
  }
  CHECK(get_gpu_history(profiler, "Pass") == History{{0, 255}, {1, 256}, {2, 257}, {4, 10}});
  const std::uint64_t dropped = 255 + 256 + 257 + 2000 + 10 - provider.timestamps / 2;
  CHECK(dropped >= 2000 - 256 - 64);
  CHECK(has_only_problem(profiler, Problem::gpu_overflow, dropped));
}

TEST_CASE("random scopes on streams with random latency match a reference model") {
  std::mt19937 random(GENERATE(1U, 2U, 3U, 4U, 5U, 6U));
  nvprof::Profiler profiler(make_config(512));
  FakeProvider provider(profiler);
  nvprof::GpuStream second_stream;
  std::map<std::string, History> expected;

  const std::function<void(const std::string&, int)> scope = [&](const std::string& parent,
                                                                 int depth) {
    const std::string name(1, static_cast<char>('a' + random() % 3));
    const std::uint64_t begin = provider.ticks;
    {
      NVPROF_GPU_SCOPE_DYNAMIC(random() % 3 == 0 ? second_stream : provider.stream, name);
      provider.ticks += 1000000 * (random() % 4);
      while (depth < 3 && random() % 3 != 0) scope(parent + name + "/", depth + 1);
      if (random() % 16 == 0) profiler.poll_gpu();
      if (random() % 64 == 0) profiler.next_frame();
    }
    expected[parent + name][profiler.frame_index()] +=
        static_cast<double>(provider.ticks - begin) / 1e6;
  };
  run_frames(profiler, 150, [&](int index) {
    if (index == 0 || random() % 20 == 0)
      second_stream.open(provider.device, provider.queue, nullptr);
    provider.latency_frames = random() % 16 == 0 ? random() % 30 : random() % 3;
    while (random() % 4 != 0) scope("", 0);
  });
  provider.finish();
  for (const auto& [path, history] : expected) REQUIRE(get_gpu_history(profiler, path) == history);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("threads write to their own streams while frames end") {
  // Each slot's value is derived from its index, so the provider needs no lock.
  struct Provider final : nvprof::GpuProvider {
    bool create_slots(nvprof::GpuSlots /*slots*/) noexcept override { return true; }
    void write_timestamp(void* /*target*/, nvprof::GpuSlot /*slot*/) noexcept override {}
    nvprof::GpuReadStatus read(const nvprof::GpuRead& request,
                               std::uint64_t* ticks) noexcept override {
      for (std::uint32_t index = 0; index < request.slots.count; ++index) {
        ticks[index] = 1000 + (request.slots.first + index) % 2 * 1000000;
      }
      return nvprof::GpuReadStatus::ready;
    }
  } provider;
  nvprof::Profiler profiler(make_config(4096));
  nvprof::GpuDevice device;
  nvprof::GpuQueue queue{};
  REQUIRE_FALSE(
      (device.attach(profiler) || device.open(provider, {}) || device.add_queue({}, queue)));

  std::atomic<int> finished_thread_count{0};
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      nvprof::GpuStream stream;
      stream.open(device, queue, nullptr);
      for (int scope = 0; scope < 20000; ++scope) {
        NVPROF_GPU_SCOPE(stream, "Job");
      }
      ++finished_thread_count;
    });
  }
  for (int index = 0; index < 4000 && finished_thread_count < 4; ++index) {
    run_frame(profiler, std::this_thread::yield);
  }
  for (std::thread& thread : threads) thread.join();
  run_frames(profiler, 2, [](int) {});
  CHECK(get_gpu_timing(profiler, "Job").mean_ms * get_gpu_timing(profiler, "Job").samples ==
        Approx(80000));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a single-shot section needs no frame and counts toward none") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  for (const double probe_ms : {40.0, 7.0}) {
    {
      NVPROF_GPU_SCOPE_ONCE(provider.stream, "Bake");
      provider.pass("Probe", probe_ms);
      provider.pass("Probe", 1);
    }
    provider.finish();
    CHECK(get_gpu_timing(profiler, "Bake").last_ms == Approx(probe_ms + 1));
    CHECK(get_gpu_timing(profiler, "Bake/Probe").last_ms == Approx(probe_ms + 1));
  }
  run_frame(profiler, [&] { provider.pass("Pass", 2); });
  CHECK(profiler.gpu_queues().at(0).covered.value().max_ms == Approx(2));
  run_frames(profiler, 300, [](int) {});
  CHECK(get_gpu_timing(profiler, "Bake").samples == 1);
}

TEST_CASE("a disabled profiler and a paused stream write no timestamps") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  profiler.set_enabled(false);
  run_frame(profiler, [&] { provider.pass("Pass", 1); });
  profiler.set_enabled(true);
  provider.stream.set_paused(true);
  run_frame(profiler, [&] { provider.pass("Pass", 1); });
  CHECK(provider.timestamps == 0);
  provider.stream.set_paused(false);
  run_frame(profiler, [&] { provider.pass("Pass", 3); });
  CHECK(get_gpu_history(profiler, "Pass") == History{{1, 3}});
  CHECK(has_only_problem(profiler, Problem::gpu_skipped, 1));
}

TEST_CASE("a scope may outlive its stream and its device") {
  nvprof::Profiler profiler(make_config());
  auto provider = std::make_unique<FakeProvider>(profiler);
  const bool destroys_provider = GENERATE(false, true);
  run_frame(profiler, [&] {
    NVPROF_GPU_SCOPE(provider->stream, "Outer");
    NVPROF_GPU_SCOPE(provider->stream, "Inner");
    provider->stream.close();
    provider->finish();
    if (destroys_provider) provider.reset();
    advance_clock(2);
  });
  CHECK(get_cpu_timing(profiler, "Outer/Inner").last_ms == Approx(2));
}

TEST_CASE("a stream reports no wrong time after any failed allocation") {
  const bool recovers = GENERATE(false, true);
  for (std::size_t successful_allocations = 0;; ++successful_allocations) {
    INFO("after " << successful_allocations << " allocations");
    HostAllocator allocator;
    allocator.fail(successful_allocations, recovers ? successful_allocations + 1 : unlimited);
    std::thread([&] {
      nvprof::Profiler profiler(make_config());
      FakeProvider provider(profiler);
      provider.latency_frames = 1;
      run_frames(profiler, 4, [&](int) {
        for (int scope = 0; scope < 100; ++scope) provider.pass("Pass", 1);
      });
      provider.finish();
      check_correct_or_counted(profiler, "Pass", 4, 100);
    }).join();
    REQUIRE(allocator.allocated_bytes == 0);
    if (allocator.request_count <= successful_allocations) break;
  }
}

TEST_CASE("setup errors name the invalid field of a device or queue") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  nvprof::GpuQueue queue{};
  const nvprof::Error bits_error =
      provider.device.add_queue({.name = "copy", .valid_bits = 0}, queue);
  CHECK(contains(bits_error.message(), "valid_bits is 0"));
  CHECK(contains(bits_error.message(), "bits on queue copy"));
  const nvprof::Error period_error =
      provider.device.add_queue({.name = "copy", .ns_per_tick = 0}, queue);
  CHECK(contains(period_error.message(), "ns_per_tick is 0"));
  CHECK(contains(period_error.message(), "period"));
  nvprof::GpuDevice device;
  CHECK(contains(device.open(provider, {}).message(), "attach"));
  REQUIRE_FALSE(device.attach(profiler));
  CHECK(contains(device.open(provider, {.max_scopes_in_flight = 0}).message(),
                 "max_scopes_in_flight is 0"));
}
