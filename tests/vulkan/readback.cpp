// The commands that each kind of buffer gets, and how its results are read, on the fake device.
#include "vulkan/fake_counts.hpp"

using namespace test;
using nvprof::Problem;

namespace {

constexpr VkCommandBufferUsageFlags one_time_usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

/// Returns an ended primary buffer of `family` that was begun with `usage` and has one scope.
Recording record_with_usage(FakeHost& host, Family family, VkCommandBufferUsageFlags usage,
                            double ms) {
  Recording recording = host.allocate_buffer({family});
  recording.timed = host.provider.begin(recording.buffer->get_handle(), usage, {family});
  recording.add_scope("Pass", ms);
  recording.end();
  return recording;
}

bool has_barrier_or_copy(const Recording& recording) {
  return recording.buffer->barrier_count + recording.buffer->buffer_copy_count +
             count_commands(recording, Command::Kind::copy_results) !=
         0;
}

}  // namespace

TEST_CASE("a one-time buffer gets no barrier or copy, and never an earlier buffer's times") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  const std::size_t buffer_count = GENERATE(1U, 20U, 200U);
  CAPTURE(host.vulkan.host_reset, buffer_count);
  History expected;
  run_frames(profiler, 40, [&](int frame) {
    std::size_t reset_count = 0;
    std::size_t event_count = 0;
    for (std::size_t index = 0; index < buffer_count; ++index) {
      const Recording recording = record_with_usage(host, graphics, one_time_usage, frame + 1);
      REQUIRE_FALSE(has_barrier_or_copy(recording));
      reset_count += count_commands(recording, Command::Kind::reset) != 0 ? 1U : 0U;
      event_count += count_commands(recording, Command::Kind::set_event);
      host.submit(recording);
      expected[profiler.frame_index()] += frame + 1;
    }
    host.vulkan.execute_submissions(2 * buffer_count);
    if (frame < 30 && !host.vulkan.host_reset) return;
    CHECK(reset_count == (host.vulkan.host_reset ? 0 : 1));
    CHECK(event_count == 0);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the host reads a finished buffer with one call, and resets only the queries it used") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true);
  run_frames(profiler, 20, [&](int frame) {
    if (frame == 10) host.vulkan.host_reset_query_count = host.vulkan.host_read_count = 0;
    host.submit(record_with_usage(host, graphics, one_time_usage, 1));
    host.vulkan.execute_submissions();
  });
  CHECK(host.vulkan.host_read_count == 10);
  CHECK(host.vulkan.host_reset_query_count == 20);
}

TEST_CASE("a braced queue family is not taken for usage flags") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true);
  static_assert(compute == one_time_usage);
  Recording recording = host.allocate_buffer({compute});
  recording.timed = host.provider.begin(recording.buffer->get_handle(), {std::uint32_t{compute}});
  recording.add_scope("Pass", 1);
  recording.end();
  run_frame(profiler, [&] { host.submit(recording); });
  host.wait_and_poll(profiler);
  CHECK(get_section(profiler, "Pass").gpu_queue.name == "compute");
  CHECK(recording.buffer->barrier_count == 1);
}

TEST_CASE("a primary buffer has one barrier at most, and none if all its parts are one-time") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  select_all_statistics(profiler, host.provider.counters());
  const bool is_primary_one_time = GENERATE(false, true);
  const bool is_secondary_one_time = GENERATE(false, true);
  run_frame(profiler, [&] {
    Recording secondary = host.begin_secondary(make_counting_info(graphics, is_secondary_one_time));
    add_shading_scope(secondary, "Inner", 2);
    secondary.end();
    Recording primary = host.begin(make_counting_info(graphics, is_primary_one_time));
    primary.timed.pause_counting(nvprof::GpuPause::idle);
    primary.execute(secondary);
    primary.timed.resume_counting();
    primary.end();
    const bool is_one_time = is_primary_one_time && is_secondary_one_time;
    CHECK(has_barrier_or_copy(primary) == !is_one_time);
    CHECK(primary.buffer->barrier_count <= 1);
    host.submit(primary);
    host.vulkan.execute_submissions();
  });
  CHECK(get_last_counts(profiler, "Inner") == get_expected_counts(2));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a secondary buffer that is included but not executed does not delay other results") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  const nvprof::VulkanBufferInfo info{graphics, GENERATE(false, true)};
  run_frame(profiler, [&] {
    Recording secondary = host.begin_secondary(info);
    secondary.add_scope("Omitted", 1);
    secondary.end();
    Recording primary = host.begin(info);
    primary.timed.include(secondary.timed);
    primary.add_scope("Pass", 2);
    primary.end();
    host.submit(primary);
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Pass") == History{{0, 2}});
  CHECK_FALSE(get_section(profiler, "Omitted").gpu);
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 1));
}

TEST_CASE("without host reset, a large buffer that is recorded once after others is timed") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  const auto [small_buffer_count, scope_count] =
      GENERATE(std::pair(7U, 5000), std::pair(19U, 2000));
  std::vector<Recording> recordings(small_buffer_count);
  for (Recording& recording : recordings) recording = host.record_buffer("Small", 1);
  recordings.push_back(host.record_buffer("Large", 1, scope_count));
  run_frames(profiler, 3, [&](int) {
    for (const Recording& recording : recordings) host.submit(recording);
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Large") == make_constant_history(3, scope_count));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the query pools of lavapipe are never read, because that would block") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(GENERATE(false, true));
  host.vulkan.vendor_id = VK_VENDOR_ID_MESA;
  host.vulkan.device_type = VK_PHYSICAL_DEVICE_TYPE_CPU;
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  run_frames(profiler, 10, [&](int) {
    host.submit(record_with_usage(host, graphics, one_time_usage, 2));
    host.vulkan.execute_submissions(2);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_history(profiler, "Pass") == make_constant_history(10, 2));
  CHECK(host.vulkan.host_read_count == 0);
}

TEST_CASE("transfer-only queues and Metal need only host reset, and copy nothing") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(true);
  const Family family = GENERATE(transfer, graphics);
  constexpr std::uint32_t apple_vendor_id = 0x106B;
  if (family == graphics) host.vulkan.vendor_id = apple_vendor_id;
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  const Recording recording = record_with_usage(host, family, 0, 1);
  CHECK(recording.buffer->commands.size() + recording.buffer->barrier_count == 3);
  History expected;
  run_frames(profiler, 5, [&](int frame) {
    recording.buffer->commands[1].count = (profiler.frame_index() + 1) * 1000000;
    expected[profiler.frame_index()] = frame + 1;
    host.submit(recording);
    host.vulkan.execute_submissions();
  });
  CHECK(format_problems(profiler) == "");

  SECTION("a submission before the previous one has been read is misuse") {
    run_frames(profiler, 2, [&](int) { host.submit(recording); });
    host.wait_and_poll(profiler);
    CHECK(get_problem_count(profiler, Problem::gpu_misuse) == 1);
    CHECK(get_problem_count(profiler, Problem::gpu_lost) == 2);
    CHECK(contains(std::exchange(host.vulkan.rule_violations, ""), "not reset"));
  }
  SECTION("a buffer without usage flags is not timed, so resubmitting it breaks no rule") {
    const Recording unknown = host.record_buffer("Unknown", 1, 1, {family});
    run_frames(profiler, 2, [&](int) { host.submit(unknown); });
    host.wait_and_poll(profiler);
    CHECK(host.vulkan.rule_violations == "");
    CHECK(contains(profiler.diagnostics().gpu_error.message(), "without usage flags"));
  }
  SECTION("a buffer for simultaneous use is not timed") {
    const Recording simultaneous =
        record_with_usage(host, family, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, 1);
    CHECK(simultaneous.buffer->commands.size() == 1);
    CHECK(contains(profiler.diagnostics().gpu_error.message(), "requires ONE_TIME_SUBMIT"));
  }
  CHECK(get_gpu_history(profiler, "Pass") == expected);
}

TEST_CASE("a video family with 32 valid bits does not limit the tasks of other queues") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(true);
  nvprof::VulkanConfig config = host.vulkan.get_config();
  config.link_submits = true;
  REQUIRE_FALSE(host.provider.init(profiler, config));
  run_frame(profiler, [&] {
    NVPROF_SCOPE("Render");
    host.submit(host.record_buffer("Bake", 5000));
    host.submit(host.record_buffer("Decode", 2, 1, {video, true}));
    host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Render/Command buffer") == History{{0, 5000}});
  CHECK(get_gpu_history(profiler, "Render/Decode") == History{{0, 2}});
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("init rejects a device group and an unknown queue family") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(true);
  nvprof::VulkanConfig config = host.vulkan.get_config();
  config.queue_family = 7;
  CHECK(contains(host.provider.init(profiler, config).message(),
                 "VulkanConfig::queue_family is 7, but the device has 5 queue families"));
  config.physical_device_count = 2;
  CHECK(contains(host.provider.init(profiler, config).message(), "physical_device_count is 2"));
  CHECK(host.record_buffer("Pass", 1).buffer->commands.size() == 1);
}
