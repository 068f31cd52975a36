// Pipeline statistics in the cases that only the fake device can show.
#include <thread>

#include "vulkan/fake_counts.hpp"

using namespace test;
using nvprof::GpuPause;
using nvprof::Problem;

namespace {

struct CountingHost {
  explicit CountingHost(bool host_reset) : host(profiler, host_reset) {
    select_all_statistics(profiler, host.provider.counters());
  }

  template <class Body>
  void run_counted_frame(Body body, const nvprof::VulkanBufferInfo& info = make_counting_info()) {
    run_frame(profiler, [&] {
      Recording recording = host.begin(info);
      body(recording);
      recording.end();
      host.submit(recording);
      host.vulkan.execute_submissions();
    });
  }

  nvprof::Profiler profiler{make_config()};
  FakeHost host;
};

}  // namespace

TEST_CASE("pipeline statistics are listed without a device, and say why they are unavailable") {
  nvprof::Profiler profiler(make_config());
  nvprof::PipelineStatistics unowned;
  REQUIRE(unowned.size() == 4);
  CHECK(std::string(unowned.info(2).name) == "fragment_invocations");
  CHECK(contains(unowned.info(2).description, "fragment shaders"));
  CHECK(unowned.info(4).unavailable);
  CHECK(contains(get_unavailable_reason(profiler, unowned), "provider"));

  FakeHost host(false);
  nvprof::CounterSource& source = host.provider.counters();
  nvprof::VulkanConfig options = host.vulkan.get_config();
  options.pipeline_statistics_query = false;
  REQUIRE_FALSE(host.provider.init(profiler, options));
  CHECK(contains(get_unavailable_reason(profiler, source), "pipeline_statistics_query is not set"));
  host.vulkan.has_statistics = false;
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  CHECK(contains(get_unavailable_reason(profiler, source), "lacks the pipelineStatisticsQuery"));
  host.vulkan.has_statistics = true;
  REQUIRE_FALSE(host.provider.init(profiler, host.vulkan.get_config()));
  CHECK(get_unavailable_reason(profiler, source) == "");
  nvprof::Profiler other(make_config());
  CHECK(contains(other.select_counters(source, {"vertices"}).message(), "another profiler"));
  host.provider.shutdown();
  CHECK(contains(get_unavailable_reason(profiler, source), "provider"));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("VulkanCounting and pauses add nothing to a buffer while no counter is selected") {
  const bool host_reset = GENERATE(false, true);
  const auto get_command_count = [&](bool enables_counting) {
    nvprof::Profiler profiler(make_config());
    FakeHost host(profiler, host_reset);
    Recording recording =
        host.begin(enables_counting ? make_counting_info() : nvprof::VulkanBufferInfo{graphics});
    {
      NVPROF_VK_SCOPE(recording.timed, "Pass");
      if (enables_counting) recording.timed.pause_counting(GpuPause::idle);
      if (enables_counting) recording.timed.resume_counting();
    }
    recording.end();
    CHECK(host.vulkan.statistics_pool_count == 0);
    return recording.buffer->commands.size();
  };
  CHECK(get_command_count(true) == get_command_count(false));
}

TEST_CASE("a queue has samples of the counters that its family can change") {
  CountingHost test(true);
  test.run_counted_frame([](Recording& recording) { add_shading_scope(recording, "Cull", 2); },
                         make_counting_info(compute));
  CHECK(get_last_counts(test.profiler, "Cull") == Counts{{"compute_invocations", 128}});
  test.run_counted_frame([](Recording& recording) { recording.add_scope("Upload", 1); },
                         make_counting_info(transfer, true));
  CHECK(get_section(test.profiler, "Upload").counters.empty());
  CHECK(get_gpu_timing(test.profiler, "Upload").last_ms == Approx(1));
  CHECK(format_problems(test.profiler) == "");
}

TEST_CASE("a buffer with mesh shaders counts only invocations") {
  CountingHost test(GENERATE(false, true));
  test.run_counted_frame([](Recording& recording) { add_shading_scope(recording, "Meshlets", 2); },
                         {graphics, false, 0, nvprof::VulkanCounting::invocations});
  CHECK(get_last_counts(test.profiler, "Meshlets") ==
        Counts{{"fragment_invocations", 200}, {"compute_invocations", 128}});
  CHECK(has_only_problem(test.profiler, Problem::counter_unread, 1));
}

TEST_CASE("a section with a span in a buffer from before the selection has no count") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  Recording early = host.begin(make_counting_info());
  add_shading_scope(early, "Shared", 1);
  select_all_statistics(profiler, host.provider.counters());
  add_shading_scope(early, "Shared", 1);
  early.end();
  run_frame(profiler, [&] {
    Recording late = host.begin(make_counting_info());
    add_shading_scope(late, "Shared", 1);
    add_shading_scope(late, "Own", 4);
    late.end();
    host.submit(late);
    host.submit(early);
    host.vulkan.execute_submissions();
  });
  CHECK(get_last_counts(profiler, "Shared") == Counts());
  CHECK(get_last_counts(profiler, "Own") == get_expected_counts(4));
  CHECK(has_only_problem(profiler, Problem::counter_unread, 2));
}

TEST_CASE("work that cannot be attributed leaves the enclosing scopes without counts") {
  CountingHost test(true);
  Recording secondary = test.host.begin_secondary(make_counting_info());
  add_shading_scope(secondary, "Inner", 3);
  secondary.end();
  const auto execute = [&](Recording& primary, bool include_in_pause) {
    NVPROF_VK_SCOPE(primary.timed, "Outer");
    primary.buffer->add_shading(1);
    primary.timed.pause_counting(GpuPause::idle);
    primary.buffer->execute(*secondary.buffer);
    if (include_in_pause) primary.timed.include(secondary.timed);
    primary.timed.resume_counting();
    if (!include_in_pause) primary.timed.include(secondary.timed);
  };
  test.run_counted_frame([&](Recording& primary) { execute(primary, true); });
  REQUIRE(get_last_counts(test.profiler, "Outer") == get_expected_counts(4));

  SECTION("a secondary buffer that is included outside its pause") {
    test.run_counted_frame([&](Recording& primary) { execute(primary, false); });
    CHECK(get_last_counts(test.profiler, "Inner") == get_expected_counts(3));
  }
  SECTION("a secondary buffer that is not timed") {
    test.run_counted_frame([](Recording& primary) {
      NVPROF_VK_SCOPE(primary.timed, "Outer");
      primary.timed.pause_counting(GpuPause::idle);
      primary.timed.include(nvprof::VulkanCommands());
      primary.timed.resume_counting();
    });
  }
  SECTION("a pause that never ends") {
    test.run_counted_frame([](Recording& primary) {
      primary.timed.pause_counting(GpuPause::idle);
      add_shading_scope(primary, "Outer", 1);
    });
    CHECK(get_problem_count(test.profiler, Problem::gpu_misuse) == 1);
  }
  SECTION("a linked scope") {
    test.run_counted_frame([&](Recording& primary) {
      const nvprof::GpuLinkedScope linked = test.host.provider.linked_scope("Outer");
      primary.timed.begin_linked(linked);
      primary.buffer->add_shading(1);
      primary.timed.end_linked(linked);
    });
  }
  CHECK(get_last_counts(test.profiler, "Outer") == Counts());
  CHECK(get_problem_count(test.profiler, Problem::counter_unread) == 1);
}

TEST_CASE("single-shot sections have counts outside frames") {
  CountingHost test(GENERATE(false, true));
  Recording recording = test.host.begin(make_counting_info());
  {
    NVPROF_VK_SCOPE_ONCE(recording.timed, "Bake");
    add_shading_scope(recording, "Face", 2);
    add_shading_scope(recording, "Face", 3);
  }
  recording.end();
  test.host.submit(recording);
  test.host.wait_and_poll(test.profiler);
  CHECK(get_frame_counts(test.profiler, "Bake", 0) == get_expected_counts(5));
  CHECK(get_frame_counts(test.profiler, "Bake/Face", 0) == get_expected_counts(5));
}

TEST_CASE("a buffer that exceeds its queries keeps its times, and has counts in the next frame") {
  CountingHost test(false);
  const auto run_workload = [&](int scopes) {
    test.run_counted_frame([&](Recording& recording) {
      for (int scope = 0; scope < scopes; ++scope) add_shading_scope(recording, "Object", 1);
    });
    return get_last_counts(test.profiler, "Object");
  };
  CHECK(run_workload(1) == get_expected_counts(1));
  CHECK(run_workload(3000) == Counts());
  CHECK(run_workload(3000) == get_expected_counts(3000));
  CHECK(get_gpu_timing(test.profiler, "Object").samples == 3);
  CHECK(has_only_problem(test.profiler, Problem::counter_unread, 3000 - 512));
}

TEST_CASE("counts are unknown while their objects cannot be created") {
  CountingHost test(GENERATE(false, true));
  const auto run_workload = [&] {
    test.run_counted_frame([](Recording& recording) { add_shading_scope(recording, "Pass", 1); },
                           {graphics, false, 1, nvprof::VulkanCounting::all});
    return get_last_counts(test.profiler, "Pass");
  };
  test.host.vulkan.remaining_creation_count = GENERATE(0U, 1U, 2U);
  CHECK(run_workload() == Counts());
  test.host.vulkan.remaining_creation_count = unlimited;
  CHECK(run_workload() == get_expected_counts(1));
  CHECK(get_gpu_timing(test.profiler, "Pass").samples == 2);
  CHECK(has_only_problem(test.profiler, Problem::counter_unread, 1));
}

TEST_CASE("counts are correct or unknown after any allocation failure") {
  HostAllocator allocator;
  const bool host_reset = GENERATE(false, true);
  for (std::size_t failing_index = 0, request_count = 1; failing_index <= request_count;
       ++failing_index) {
    CountingHost test(host_reset);
    const std::size_t before = allocator.request_count;
    allocator.fail(before + failing_index, before + failing_index + 1);
    Recording secondary = test.host.begin_secondary(make_counting_info());
    for (int scope = 0; scope < 70; ++scope) add_shading_scope(secondary, "Secondary", 1);
    secondary.end();
    const auto body = [&](Recording& recording) {
      NVPROF_VK_SCOPE(recording.timed, "Outer");
      for (int scope = 0; scope < 30; ++scope) add_shading_scope(recording, "Inner", 1);
      recording.timed.pause_counting(GpuPause::idle);
      recording.execute(secondary);
      recording.timed.resume_counting();
    };
    test.run_counted_frame(body, {graphics, false, 32, nvprof::VulkanCounting::all});
    request_count = std::max(request_count, allocator.request_count - before);
    INFO("allocation " << failing_index);
    const auto outer = test.profiler.find("Outer");
    const Counts counts = outer ? get_last_counts(test.profiler, "Outer") : Counts();
    for (const auto& [name, value] : counts) CHECK(value == get_expected_counts(100).at(name));
    CHECK((counts.size() == 4 || !format_problems(test.profiler).empty()));

    allocator.fail(unlimited);
  }
}

TEST_CASE("threads may record buffers that count while another changes the selection") {
  CountingHost test(GENERATE(false, true));
  for (int frame = 0; frame < 10; ++frame) {
    run_frame(test.profiler, [&] {
      std::vector<Recording> recordings(4);
      std::vector<std::thread> threads;
      threads.reserve(recordings.size());
      for (Recording& recording : recordings) {
        threads.emplace_back([&] {
          recording = test.host.begin(make_counting_info());
          for (int scope = 0; scope < 100; ++scope) add_shading_scope(recording, "Job", 1);
          recording.end();
        });
      }
      select(test.profiler, test.host.provider.counters(), {"primitives"});
      select(test.profiler, test.host.provider.counters(), {"primitives", "vertices"});
      test.profiler.poll_gpu();
      for (std::thread& thread : threads) thread.join();
      for (const Recording& recording : recordings) test.host.submit(recording);
      test.host.vulkan.execute_submissions();
    });
    CHECK(get_last_counts(test.profiler, "Job") == Counts{{"primitives", 400}});
  }
  CHECK(format_problems(test.profiler) == "");
}

TEST_CASE("counting allocates nothing in steady state") {
  const HostAllocator allocator;
  CountingHost test(GENERATE(false, true));
  const auto run_workload = [&] {
    for (int index = 0; index < 200; ++index) {
      test.run_counted_frame([](Recording& recording) { add_shading_scope(recording, "Pass", 1); });
    }
  };
  run_workload();
  const std::size_t steady_request_count = allocator.request_count;
  run_workload();
  CHECK(allocator.request_count == steady_request_count);
  CHECK(get_last_counts(test.profiler, "Pass") == get_expected_counts(1));
}
