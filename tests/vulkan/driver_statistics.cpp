// Exact pipeline statistics on a real driver, with validation throughout.
#include "gpu/counts.hpp"
#include "vulkan/counted_pass.hpp"
#include "vulkan/driver_host.hpp"

using namespace test;
using nvprof::GpuPause;
using nvprof::Problem;
using nvprof::VulkanCommands;

namespace {

constexpr nvprof::VulkanBufferInfo counted{.counting = nvprof::VulkanCounting::all};

Counts get_pass_counts(double triangles, double groups = 0) {
  return make_counts(3 * triangles, triangles,
                     triangles * CountedPass::side_pixels * CountedPass::side_pixels,
                     groups * CountedPass::group_size);
}

template <class Body>
void record_paused(VulkanCommands& timed, Body body, GpuPause pause = GpuPause::idle) {
  timed.pause_counting(pause);
  body();
  timed.resume_counting();
}

/// Generates a Vulkan version without host reset, and one with it.
std::uint32_t generate_version() { return GENERATE(VK_API_VERSION_1_1, VK_API_VERSION_1_3); }

struct CountingDriverHost : DriverHost {
  CountingDriverHost(nvprof::Profiler& host_profiler, std::uint32_t version)
      : DriverHost(host_profiler, version) {
    select_all_statistics(profiler, provider.counters());
  }

  template <class Body>
  void run_counted_frame(Body body, nvprof::VulkanBufferInfo info = counted) {
    info.one_time_submit = one_time;
    run_frame(profiler, [&] {
      submit(commands, record_buffer(commands, body, info));
      wait_and_poll();
    });
  }

  /// Records one triangle outside any scope, and `triangles` more in the scope "Inner".
  VulkanCommands record_secondary(const CountedPass& pass, VkCommandBuffer buffer,
                                  std::uint32_t triangles,
                                  const nvprof::VulkanBufferInfo& info = counted) {
    pass.begin_secondary(buffer);
    VulkanCommands timed = provider.begin_secondary(buffer, info);
    pass.draw(buffer, 1);
    {
      NVPROF_VK_SCOPE(timed, "Inner");
      pass.draw(buffer, triangles);
    }
    timed.end();
    example::check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
    return timed;
  }

  const bool one_time = GENERATE(false, true);
};

}  // namespace

TEST_CASE("nested scopes and loops have exact counts in and around passes") {
  const auto [version, dynamic] =
      GENERATE(std::pair(VK_API_VERSION_1_0, false), std::pair(VK_API_VERSION_1_3, false),
               std::pair(VK_API_VERSION_1_3, true));
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, version);
  const CountedPass pass(*host.context, dynamic);
  VkCommandBuffer buffer = host.commands;
  for (std::uint32_t frame = 1; frame <= 3; ++frame) {
    host.run_counted_frame([&](VulkanCommands& timed) {
      pass.dispatch(buffer, 100);  // This is outside all scopes.
      NVPROF_VK_SCOPE(timed, "Frame");
      pass.dispatch(buffer, frame);
      {
        NVPROF_VK_SCOPE(timed, "Whole");  // No scope lies inside its pass, so it needs no pause.
        pass.begin(buffer);
        pass.draw(buffer, 2);
        pass.end(buffer);
      }
      NVPROF_VK_SCOPE(timed, "Split");
      record_paused(timed, [&] { pass.begin(buffer); });
      pass.draw(buffer, frame);
      for (int object = 0; object < 70; ++object) {
        NVPROF_VK_SCOPE(timed, "Object");
        pass.draw(buffer, 1);
        NVPROF_VK_SCOPE(timed, "Nothing");
      }
      pass.draw(buffer, 4);
      record_paused(timed, [&] { pass.end(buffer); });
      pass.dispatch(buffer, 5);
    });
    CHECK(get_last_counts(profiler, "Frame") == get_pass_counts(76 + frame, 5 + frame));
    CHECK(get_last_counts(profiler, "Frame/Whole") == get_pass_counts(2));
    CHECK(get_last_counts(profiler, "Frame/Split") == get_pass_counts(74 + frame, 5));
    CHECK(get_last_counts(profiler, "Frame/Split/Object") == get_pass_counts(70));
    CHECK(get_last_counts(profiler, "Frame/Split/Object/Nothing") == get_pass_counts(0));
  }
  CHECK(get_gpu_timing(profiler, "Frame/Split/Object").samples == 3);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a counted scope may begin in one subpass and end after the next") {
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, generate_version());
  const CountedPass pass(*host.context, false);
  VkCommandBuffer buffer = host.commands;
  host.run_counted_frame([&](VulkanCommands& timed) {
    pass.begin(buffer);
    pass.draw(buffer, 9);
    NVPROF_VK_SCOPE(timed, "Across");
    pass.draw(buffer, 1);
    record_paused(timed, [&] { vkCmdNextSubpass(buffer, VK_SUBPASS_CONTENTS_INLINE); });
    {
      NVPROF_VK_SCOPE(timed, "Second");
      pass.draw(buffer, 2, 1);
    }
    record_paused(timed, [&] { pass.end(buffer, 1); });
    pass.dispatch(buffer, 3);
  });
  CHECK(get_last_counts(profiler, "Across") == get_pass_counts(3, 3));
  CHECK(get_last_counts(profiler, "Across/Second") == get_pass_counts(2));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("multiview counts are the sums over the views") {
  const auto [version, dynamic] =
      GENERATE(std::pair(VK_API_VERSION_1_1, false), std::pair(VK_API_VERSION_1_3, true));
  const bool sets_mask_late = GENERATE(false, true);
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, version);
  const CountedPass pass(*host.context, dynamic, 0b11);
  VkCommandBuffer buffer = host.commands;
  for (int frame = 0; frame < 2; ++frame) {
    host.run_counted_frame([&](VulkanCommands& timed) {
      NVPROF_VK_SCOPE(timed, "Stereo");
      if (!sets_mask_late) timed.set_view_mask(0b11);
      record_paused(timed, [&] { pass.begin(buffer); });
      timed.set_view_mask(0b11);
      pass.draw(buffer, 1);
      for (int object = 0; object < 40; ++object) {
        NVPROF_VK_SCOPE(timed, "Object");
        pass.draw(buffer, 1);
      }
      if (!sets_mask_late) timed.set_view_mask(0);
      record_paused(timed, [&] { pass.end(buffer); });
      timed.set_view_mask(0);
    });
    CHECK(get_last_counts(profiler, "Stereo") == get_pass_counts(2 * 41));
    CHECK(get_last_counts(profiler, "Stereo/Object") == get_pass_counts(2 * 40));
  }
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a secondary buffer's counts are part of the scopes that it runs in") {
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, generate_version());
  const CountedPass pass(*host.context, false);
  VkCommandBuffer buffer = host.commands;
  VkCommandBuffer inner = host.context->create_command_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  const bool inner_counts = GENERATE(true, false);
  const VulkanCommands secondary =
      host.record_secondary(pass, inner, 5, inner_counts ? counted : nvprof::VulkanBufferInfo());
  for (int frame = 0; frame < 3; ++frame) {
    host.run_counted_frame([&](VulkanCommands& timed) {
      {
        NVPROF_VK_SCOPE(timed, "Before");
        pass.dispatch(buffer, 1);
      }
      NVPROF_VK_SCOPE(timed, "Pass");
      record_paused(timed, [&] {
        timed.include(secondary);
        pass.begin(buffer, true);
        vkCmdExecuteCommands(buffer, 1, &inner);
        vkCmdNextSubpass(buffer, VK_SUBPASS_CONTENTS_INLINE);
      });
      {
        NVPROF_VK_SCOPE(timed, "Inline");
        pass.draw(buffer, 2, 1);
      }
      record_paused(timed, [&] { pass.end(buffer, 1); });
    });
    CHECK(get_last_counts(profiler, "Before") == get_pass_counts(0, 1));
    CHECK(get_last_counts(profiler, "Pass") == (inner_counts ? get_pass_counts(8) : Counts()));
    CHECK(get_last_counts(profiler, "Inner") == (inner_counts ? get_pass_counts(5) : Counts()));
    CHECK(get_last_counts(profiler, "Pass/Inline") == get_pass_counts(2));
  }
  CHECK(has_only_problem(profiler, Problem::counter_unread, inner_counts ? 0 : 6));
}

TEST_CASE("a buffer that is submitted many times has counts for each frame") {
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, generate_version());
  const CountedPass pass(*host.context, false);
  VkCommandBuffer buffer = host.commands;
  const auto body = [&](VulkanCommands& timed) {
    NVPROF_VK_SCOPE(timed, "Outer");
    pass.dispatch(buffer, 2);
    NVPROF_VK_SCOPE(timed, "Inner");
    pass.begin(buffer);
    pass.draw(buffer, 3);
    pass.end(buffer);
  };
  const VulkanCommands timed =
      host.record_buffer(buffer, body, {.expected_scopes = 2, .counting = counted.counting});
  for (int submission_count = 1; submission_count <= 4; ++submission_count) {
    run_frame(profiler, [&] {
      for (int index = 0; index < submission_count; ++index) {
        host.submit(buffer, timed);
        vkQueueWaitIdle(host.context->queue);
      }
    });
    CHECK(get_last_counts(profiler, "Outer") ==
          get_pass_counts(3 * submission_count, 2 * submission_count));
    CHECK(get_last_counts(profiler, "Outer/Inner") == get_pass_counts(3 * submission_count));
  }
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the host's own statistics query is not affected") {
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, generate_version());
  const CountedPass pass(*host.context, false);
  VkCommandBuffer buffer = host.commands;
  VkQueryPool host_pool = host.context->create(
      vkCreateQueryPool, vkDestroyQueryPool,
      VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                            VK_QUERY_TYPE_PIPELINE_STATISTICS, 1,
                            VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT});
  // A host that does not set `VulkanBufferInfo::counting` does not pause either.
  const bool enables_counting = GENERATE(true, false);
  const auto body = [&](VulkanCommands& timed) {
    NVPROF_VK_SCOPE(timed, "Frame");
    vkCmdResetQueryPool(buffer, host_pool, 0, 1);
    if (enables_counting) timed.pause_counting(GpuPause::uncounted);
    vkCmdBeginQuery(buffer, host_pool, 0, 0);
    if (enables_counting) timed.pause_counting(GpuPause::idle);
    pass.begin(buffer);
    if (enables_counting) timed.resume_counting();
    {
      NVPROF_VK_SCOPE(timed, "Watched");
      pass.draw(buffer, 7);
    }
    pass.end(buffer);
    vkCmdEndQuery(buffer, host_pool, 0);
    if (enables_counting) timed.resume_counting();
    NVPROF_VK_SCOPE(timed, "After");
    pass.dispatch(buffer, 2);
  };
  host.run_counted_frame(body, enables_counting ? counted : nvprof::VulkanBufferInfo());

  std::uint64_t vertices = 0;
  vkGetQueryPoolResults(host.context->device, host_pool, 0, 1, 8, &vertices, 8,
                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  CHECK(vertices == 21);
  CHECK(get_last_counts(profiler, "Frame") == Counts());
  CHECK(get_last_counts(profiler, "Frame/Watched") == Counts());
  CHECK(get_last_counts(profiler, "Frame/After") ==
        (enables_counting ? get_pass_counts(0, 2) : Counts()));
  CHECK(get_gpu_timing(profiler, "Frame/Watched").samples == 1);
  CHECK(has_only_problem(profiler, Problem::counter_unread, enables_counting ? 2 : 3));
}

TEST_CASE("the selection may change while a buffer is recorded") {
  nvprof::Profiler profiler;
  CountingDriverHost host(profiler, generate_version());
  const CountedPass pass(*host.context, false);
  const auto run_selecting = [&](std::initializer_list<std::string_view> names) {
    host.run_counted_frame([&](VulkanCommands& timed) {
      NVPROF_VK_SCOPE(timed, "Work");
      pass.dispatch(host.commands, 1);
      select(profiler, host.provider.counters(), names);
      pass.begin(host.commands);
      pass.draw(host.commands, 2);
      pass.end(host.commands);
    });
    return get_last_counts(profiler, "Work");
  };
  const Counts both_counters{{"primitives", 2}, {"compute_invocations", 8}};
  CHECK(run_selecting({"primitives"}) == Counts{{"primitives", 2}});
  CHECK(run_selecting({"primitives", "compute_invocations"}) == Counts{{"primitives", 2}});
  CHECK(run_selecting({"primitives", "compute_invocations"}) == both_counters);
  CHECK(run_selecting({}) == Counts());
  CHECK(run_selecting({"vertices"}) == Counts());
  CHECK(run_selecting({"vertices"}) == Counts{{"vertices", 6}});
  CHECK(get_gpu_timing(profiler, "Work").samples == 6);
  CHECK(format_problems(profiler) == "");
}
