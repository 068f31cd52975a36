// Queues, capacity, failures and lifetimes, on the fake device.
#include <algorithm>
#include <thread>

#include "vulkan/fake_host.hpp"

using namespace test;
using nvprof::Problem;

namespace {

/// Submits one frame with a buffer for each element of `scopes`, which is its number of 1 ms
/// scopes. The GPU stays three frames behind.
void submit_frame(nvprof::Profiler& profiler, FakeHost& host, const std::vector<int>& scopes,
                  bool one_time = false) {
  run_frame(profiler, [&] {
    for (const int count : scopes)
      host.submit(host.record_buffer("Pass", 1, count, {graphics, one_time}));
    host.vulkan.execute_submissions(3 * scopes.size());
  });
}

}  // namespace

TEST_CASE("each kind of queue has its own row and gets only valid commands") {
  const bool host_reset = GENERATE(false, true);
  nvprof::Profiler profiler(make_config());
  FakeHost host(host_reset);
  host.vulkan.has_debug_utils = true;
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  REQUIRE_FALSE(host.provider.name_queue(host.vulkan.get_queue(graphics), graphics, "graphics"));
  REQUIRE_FALSE(host.provider.name_queue(host.vulkan.get_queue(compute), compute, "async"));
  run_frames(profiler, 50, [&](int) {
    host.submit(host.record_buffer("Blur", 4, 1, {graphics, true}));
    host.submit(host.record_buffer("Blur", 3, 1, {compute, true}));
    host.submit(host.record_buffer("Upload", 2, 1, {transfer, true}));
    host.submit(host.record_buffer("Video", 1, 1, {untimed, true}));
    host.vulkan.execute_submissions(2);
  });
  host.wait_and_poll(profiler);

  const nvprof::SectionStats blur = get_section(profiler, "Blur");
  CHECK(blur.gpu_queue.name == "graphics");
  CHECK(blur.gpu.value().mean_ms == Approx(4));
  CHECK(blur.other_queues.at(0).queue.name == "async");
  CHECK(blur.other_queues.at(0).gpu.mean_ms == Approx(3));
  CHECK(blur.other_queues.at(0).gpu.samples == 50);
  CHECK(get_gpu_history(profiler, "Upload") == make_constant_history(host_reset ? 50 : 0, 2));
  CHECK(get_section(profiler, "Video").cpu);
  CHECK_FALSE(get_section(profiler, "Video").gpu);
  std::map<std::string, double> covered;
  for (const auto& queue : profiler.gpu_queues())
    covered[queue.queue.name] = queue.covered.value().max_ms;
  CHECK(covered.at("graphics") == Approx(4));
  CHECK(covered.at("async") == Approx(3));
  CHECK(contains(profiler.overlay(), "queue family 3: timestampValidBits is 0"));
  CHECK(has_only_problem(profiler, Problem::gpu_unavailable, host_reset ? 1 : 2));
}

TEST_CASE("two devices have separate rows") {
  nvprof::Profiler profiler(make_config());
  FakeHost first(profiler, true);
  FakeHost second(profiler, false);
  run_frames(profiler, 20, [&](int) {
    first.submit(first.record_buffer("Pass", 1));
    second.submit(second.record_buffer("Pass", 5));
    first.vulkan.execute_submissions();
    second.vulkan.execute_submissions(6);
  });
  const nvprof::SectionStats pass = get_section(profiler, "Pass");
  CHECK(pass.gpu.value().per_frame_ms == Approx(1));
  CHECK(pass.gpu.value().samples == 20);
  CHECK(pass.other_queues.at(0).gpu.per_frame_ms == Approx(5));
  CHECK(pass.other_queues.at(0).gpu.samples == 14);
  CHECK(pass.other_queues.at(0).queue.name != pass.gpu_queue.name);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("frames of 10000 scopes are timed from the first frame on") {
  using Shape = std::vector<int>;
  Shape uneven(40, 20);
  uneven[1] = 9000;
  const Shape shape = GENERATE_COPY(Shape{10000}, Shape{3, 10000}, Shape(8, 1250), Shape(25, 400),
                                    Shape(100, 100), Shape(250, 40), uneven);
  const auto small_frame_count = GENERATE(0U, 1U, 30U);
  const bool host_reset = GENERATE(false, true);
  const bool one_time = GENERATE(false, true);
  CAPTURE(shape.size(), small_frame_count, host_reset, one_time);
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, host_reset);
  History expected = make_constant_history(small_frame_count, 1);
  for (unsigned index = 0; index < small_frame_count; ++index)
    submit_frame(profiler, host, {1}, one_time);
#ifdef NVPROF_ENABLE_ASSERTIONS
  constexpr int large_frame_count = 5;  // Sanitized and debug builds are several times slower.
#else
  constexpr int large_frame_count = 12;
#endif
  for (int index = 0; index < large_frame_count; ++index) {
    for (const int scopes : shape) expected[profiler.frame_index()] += scopes;
    submit_frame(profiler, host, shape, one_time);
  }
  host.wait_and_poll(profiler);
  CHECK(format_problems(profiler) == "");
  CHECK(get_gpu_history(profiler, "Pass") == expected);
}

TEST_CASE("buffers that all begin before any ends are timed from the first frame on") {
  const std::size_t buffers = GENERATE(8U, 30U, 64U, 150U, 250U);
  const int small_frame_count = GENERATE(0, 2);
  INFO(buffers << " buffers after " << small_frame_count << " frames");
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  for (int index = 0; index < small_frame_count; ++index) submit_frame(profiler, host, {1});
  run_frames(profiler, 7, [&](int) {
    std::vector<Recording> recordings(buffers);
    for (Recording& recording : recordings) recording = host.begin();
    for (Recording& recording : recordings) {
      recording.add_scopes(static_cast<int>(10000 / buffers), "Draw", 1);
      recording.end();
      host.submit(recording);
    }
    host.vulkan.execute_submissions(3 * buffers);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_timing(profiler, "Draw").samples == 7);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("without host reset, only the first frame of 20000 scopes overflows") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  for (int index = 0; index < 8; ++index) submit_frame(profiler, host, {20000});
  host.wait_and_poll(profiler);
  History expected = make_constant_history(8, 20000);
  expected.erase(0);
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(has_only_problem(profiler, Problem::gpu_overflow, 20000 - 10240));
}

TEST_CASE("expected_scopes sets how many queries a buffer resets") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  const std::uint32_t scopes = GENERATE(10U, 20000U);
  run_frame(profiler, [&] {
    host.submit(host.record_buffer("Pass", 1, static_cast<int>(scopes), {graphics, false, scopes}));
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_timing(profiler, "Pass").last_ms == scopes);
  CHECK(host.vulkan.query_count <= 2 * scopes + 4096);
}

TEST_CASE("scopes past the cap are dropped as whole pairs") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true, 256);
  for (const int scopes : {255, 256, 257, 2000, 10}) {
    run_frame(profiler, [&] {
      const Recording recording = host.record_buffer("Pass", 1, scopes);
      CHECK(count_commands(recording, Command::Kind::timestamp) ==
            2 * static_cast<std::size_t>(std::min(scopes, 256)));
      host.submit(recording);
      host.vulkan.execute_submissions();
    });
  }
  CHECK(get_gpu_history(profiler, "Pass") == History{{0, 255}, {1, 256}, {4, 10}});
  CHECK(has_only_problem(profiler, Problem::gpu_overflow, 1 + 2000 - 256));
}

TEST_CASE("a shared secondary buffer is reset even when there is no capacity to read it") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true, 256);
  Recording secondary = host.begin_secondary();
  secondary.add_scopes(128, "Static", 1);
  secondary.end();
  run_frames(profiler, 6, [&](int index) {
    Recording primary = host.begin();
    primary.execute(secondary);
    primary.end();
    host.submit(primary);
    if (index >= 2) host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Static") == History{{0, 128}, {3, 128}, {4, 128}, {5, 128}});
  CHECK(has_only_problem(profiler, Problem::gpu_overflow, 2 * 128));
}

TEST_CASE("in steady state nothing is allocated and commands are batched") {
  const HostAllocator allocator;
  nvprof::Profiler profiler(make_config(8));
  FakeHost host(profiler, GENERATE(false, true));
  const int scopes = GENERATE(10, 1000, 10000);
  const bool one_time = GENERATE(false, true);
  CAPTURE(host.vulkan.host_reset, scopes, one_time);
  for (int index = 0; index < 40; ++index) submit_frame(profiler, host, {scopes}, one_time);
  const std::size_t allocations = allocator.request_count;
  const std::size_t queries = host.vulkan.query_count;
  for (int index = 0; index < 20; ++index) submit_frame(profiler, host, {scopes}, one_time);
  CHECK(allocator.request_count == allocations);
  CHECK(host.vulkan.query_count == queries);

  const Recording recording = host.record_buffer("Pass", 1, scopes, {graphics, one_time});
  CHECK(count_commands(recording, Command::Kind::timestamp) ==
        2 * static_cast<std::size_t>(scopes));
  const auto max_count = 3 + static_cast<std::size_t>(scopes) / 1000;
  CHECK(count_commands(recording, Command::Kind::reset) <= max_count);
  CHECK(count_commands(recording, Command::Kind::copy_results) <= max_count);
  CHECK(recording.buffer->barrier_count == (one_time ? 0 : 1));
}

TEST_CASE("scopes are labeled if the instance has debug utils") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(true);
  host.vulkan.has_debug_utils = GENERATE(false, true);
  nvprof::VulkanConfig options = host.vulkan.get_config();
  options.debug_labels = GENERATE(false, true);
  REQUIRE_FALSE(host.provider.init(profiler, options));
  Recording recording = host.begin();
  NVPROF_VK_SCOPE(recording.timed, "Frame");
  recording.add_scope(std::string_view("Shadows and more", 7), 1);
  recording.end();
  CHECK(recording.buffer->labels ==
        (host.vulkan.has_debug_utils && options.debug_labels ? "Frame(Shadows())" : ""));
}

TEST_CASE("losing the device ends GPU timing and nothing else") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true);
  const Family family = GENERATE(graphics, transfer);
  // On a transfer-only queue, a buffer without usage flags is timed only if it is one-time.
  const bool one_time = GENERATE(false, true) || family == transfer;
  host.vulkan.returns_errors_when_lost = GENERATE(false, true);
  run_frames(profiler, 50, [&](int index) {
    host.vulkan.is_lost = index >= 10;
    host.submit(host.record_buffer("Pass", 2, 1, {family, one_time}));
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Pass") == make_constant_history(10, 2));
  CHECK(get_cpu_timing(profiler, "Pass").samples == 50);
  CHECK(contains(profiler.overlay(), "the device was lost"));
  CHECK(host.record_buffer("Pass", 2).buffer->commands.size() == 1);
}

TEST_CASE("a failed object creation is reported and not retried for every scope") {
  const bool host_reset = GENERATE(false, true);
  // `init` creates a fence, and a page: a pool, a buffer, memory and, without host reset, events.
  const std::size_t init_count = host_reset ? 4 : 36;
  for (const std::size_t creations :
       {std::size_t{0}, std::size_t{1}, std::size_t{2}, std::size_t{3}, init_count - 1, init_count,
        init_count + 1, init_count + 2, init_count + 4, 2 * init_count - 1, 2 * init_count}) {
    nvprof::Profiler profiler(make_config());
    FakeHost host(host_reset);
    host.vulkan.remaining_creation_count = creations;
    const bool started = !host.provider.init(profiler, host.vulkan.get_config());
    CHECK(started == (creations >= init_count));
    run_frames(profiler, 3, [&](int index) {
      if (index == 1) host.vulkan.remaining_creation_count = unlimited;
      host.submit(host.record_buffer("Pass", 1, 7000));
      host.vulkan.execute_submissions();
    });
    CHECK(host.vulkan.failed_creation_count < 10);
    CHECK(get_gpu_history(profiler, "Pass") ==
          (started ? History{{1, 7000}, {2, 7000}} : History{}));
    CHECK(contains(profiler.diagnostics().gpu_error.message(), "failed with VkResult -2"));
  }
}

TEST_CASE("no allocation failure causes a rule violation or a wrong time") {
  const bool host_reset = GENERATE(false, true);
  const bool recovers = GENERATE(false, true);
  const nvprof::VulkanBufferInfo info{graphics, GENERATE(false, true)};
  for (std::size_t granted_count = 0;; ++granted_count) {
    INFO("after " << granted_count << " allocations, host reset " << host_reset << ", recovers "
                  << recovers);
    HostAllocator allocator;
    allocator.fail(granted_count, recovers ? granted_count + 1 : unlimited);
    std::thread([&] {
      nvprof::Profiler profiler(make_config());
      FakeHost host(host_reset);
      nvprof::VulkanConfig small = host.vulkan.get_config();
      small.max_scopes_in_flight = 2048;
      static_cast<void>(host.provider.init(profiler, small));
      run_frames(profiler, 4, [&](int) {
        Recording secondary = host.begin_secondary(info);
        secondary.add_scopes(70, "Pass", 1);
        secondary.end();
        host.submit(host.record_buffer("Pass", 1, 10, info));
        Recording primary = host.begin(info);
        primary.add_scopes(70, "Pass", 1);
        primary.execute(secondary);
        primary.end();
        host.submit(primary);
        host.vulkan.execute_submissions(2);
      });
      host.wait_and_poll(profiler);
      check_correct_or_counted(profiler, "Pass", 4, 150);
    }).join();
    REQUIRE(allocator.allocated_bytes == 0);
    if (allocator.request_count <= granted_count) break;
  }
}

TEST_CASE("the profiler, the provider and recordings can be destroyed in any order") {
  const bool host_reset = GENERATE(false, true);
  std::array<int, 5> order{0, 1, 2, 3, 4};
  do {
    const HostAllocator allocator;
    std::thread([&] {
      auto profiler = std::make_unique<nvprof::Profiler>(make_config());
      auto host = std::make_unique<FakeHost>(*profiler, host_reset);
      Recording secondary = host->begin_secondary();
      secondary.add_scope("Inner", 1);
      secondary.end();
      Recording primary = host->begin({graphics, false, 10});
      primary.execute(secondary);
      primary.end();
      host->submit(primary);
      Recording open = host->begin({graphics, false, 10});
      NVPROF_VK_SCOPE(open.timed, "Still open");
      for (const int next : order) {
        if (next == 0) profiler.reset();
        if (next == 1) host.reset();
        if (next == 2) secondary.timed = {};
        if (next == 3) primary.timed = {};
        if (next == 4) open.timed = {};
        open.add_scope("Pass", 1);
        if (host) host->submit(primary);
        if (profiler) profiler->next_frame();
      }
    }).join();
    REQUIRE(allocator.allocated_bytes == 0);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("a new device takes over the rows and ignores the old one's recordings") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  Recording old_recording = host.record_buffer("Pass", 1);
  run_frame(profiler, [&] { host.submit(old_recording); });
  host.vulkan.execute_submissions();
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  run_frame(profiler, [&] {
    host.provider.submitted(host.vulkan.get_queue(graphics), old_recording.timed);
    host.submit(host.record_buffer("Pass", 2));
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Pass") == History{{0, 1}, {1, 2}});
  CHECK(profiler.gpu_queues().size() == 1);
}
