// Timestamps on a real driver, with validation from the first frame to the device's destruction.
#include <thread>

#include "vulkan/driver_host.hpp"

using namespace test;
using example::check;
using example::make_vulkan_struct;
using example::VulkanContext;

namespace {

constexpr VkExtent2D target_size{64, 64};
constexpr VkFormat target_format = VK_FORMAT_R8G8B8A8_UNORM;

/// A render pass of one subpass that clears an image. A `view_mask` of 0 disables multiview.
struct ClearPass {
  ClearPass(VulkanContext& context, std::uint32_t view_mask) {
    const example::Image image = context.create_image(
        target_size, target_format, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, view_mask != 0 ? 2 : 1);
    VkAttachmentDescription attachment{};
    attachment.format = target_format;
    attachment.samples = VK_SAMPLE_COUNT_1_BIT;
    attachment.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    attachment.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
    const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass{};
    subpass.colorAttachmentCount = 1;
    subpass.pColorAttachments = &color;
    auto views = make_vulkan_struct<VkRenderPassMultiviewCreateInfo>(
        VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    views.subpassCount = 1;
    views.pViewMasks = &view_mask;
    auto info =
        make_vulkan_struct<VkRenderPassCreateInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
    info.pNext = view_mask != 0 ? &views : nullptr;
    info.attachmentCount = info.subpassCount = 1;
    info.pAttachments = &attachment;
    info.pSubpasses = &subpass;
    pass = context.create(vkCreateRenderPass, vkDestroyRenderPass, info);

    auto target =
        make_vulkan_struct<VkFramebufferCreateInfo>(VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
    target.renderPass = pass;
    target.attachmentCount = target.layers = 1;
    target.pAttachments = &image.view;
    target.width = target_size.width;
    target.height = target_size.height;
    framebuffer = context.create(vkCreateFramebuffer, vkDestroyFramebuffer, target);
  }

  void begin(VkCommandBuffer buffer,
             VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) const {
    const VkClearValue clear{};
    auto info = make_vulkan_struct<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
    info.renderPass = pass;
    info.framebuffer = framebuffer;
    info.renderArea.extent = target_size;
    info.clearValueCount = 1;
    info.pClearValues = &clear;
    vkCmdBeginRenderPass(buffer, &info, contents);
  }

  /// Records a secondary buffer that continues this pass, with `scopes` scopes under `parent`.
  nvprof::VulkanCommands record(nvprof::VulkanProvider& provider, VkCommandBuffer buffer,
                                nvprof::SectionRef parent, int scopes, bool one_time) const {
    auto inherited = make_vulkan_struct<VkCommandBufferInheritanceInfo>(
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
    inherited.renderPass = pass;
    auto info =
        make_vulkan_struct<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    info.flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT | get_usage(one_time);
    info.pInheritanceInfo = &inherited;
    check(vkBeginCommandBuffer(buffer, &info), "vkBeginCommandBuffer");
    nvprof::VulkanCommands timed = provider.begin_secondary(buffer, info.flags);
    for (int scope = 0; scope < scopes; ++scope) {
      NVPROF_VK_SCOPE_UNDER(timed, parent, "Draw");
    }
    timed.end();
    check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
    return timed;
  }

  VkRenderPass pass;
  VkFramebuffer framebuffer;
};

}  // namespace

TEST_CASE("scopes inside and outside render passes and in multiview are valid") {
  const std::uint32_t version =
      GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_1, VK_API_VERSION_1_3);
  nvprof::Profiler profiler;
  DriverHost host(profiler, version);
  const std::uint32_t view_mask = version == VK_API_VERSION_1_0 ? 0 : 0b11;
  const ClearPass mono(*host.context, 0);
  const ClearPass stereo(*host.context, view_mask);
  host.run_buffer_frames(10, [&](nvprof::VulkanCommands& timed) {
    NVPROF_VK_SCOPE(timed, "Frame");
    host.record_fill_scope(timed, host.commands, "Outside");
    mono.begin(host.commands);
    {
      NVPROF_VK_SCOPE(timed, "Inside");
    }
    vkCmdEndRenderPass(host.commands);
    stereo.begin(host.commands);
    timed.set_view_mask(view_mask);
    {
      NVPROF_VK_SCOPE(timed, "Eyes");
    }
    timed.set_view_mask(0);
    vkCmdEndRenderPass(host.commands);
    host.record_fill_scope(timed, host.commands, "After");
  });
  for (const char* path : {"Frame", "Frame/Outside", "Frame/Inside", "Frame/Eyes", "Frame/After"}) {
    CHECK(get_gpu_timing(profiler, path).samples == 10);
  }
  CHECK(get_gpu_timing(profiler, "Frame/Outside").min_ms > 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a host with dynamic rendering and synchronization2 is timed") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, VK_API_VERSION_1_3);
  run_frames(profiler, 10, [&](int) {
    const nvprof::VulkanCommands recorded = host.record_buffer(host.commands, [&](auto& timed) {
      NVPROF_VK_SCOPE(timed, "Pass");
      auto rendering = make_vulkan_struct<VkRenderingInfo>(VK_STRUCTURE_TYPE_RENDERING_INFO);
      rendering.renderArea.extent = target_size;
      rendering.layerCount = 1;
      for (const VkRenderingFlags flags :
           {VK_RENDERING_SUSPENDING_BIT, VK_RENDERING_RESUMING_BIT}) {
        rendering.flags = flags;
        vkCmdBeginRendering(host.commands, &rendering);
        {
          NVPROF_VK_SCOPE(timed, "Draws");
        }
        vkCmdEndRendering(host.commands);
      }
      auto barrier = make_vulkan_struct<VkMemoryBarrier2>(VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
      barrier.srcStageMask = barrier.dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
      auto dependency = make_vulkan_struct<VkDependencyInfo>(VK_STRUCTURE_TYPE_DEPENDENCY_INFO);
      dependency.memoryBarrierCount = 1;
      dependency.pMemoryBarriers = &barrier;
      vkCmdPipelineBarrier2(host.commands, &dependency);
    });
    auto buffer =
        make_vulkan_struct<VkCommandBufferSubmitInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO);
    buffer.commandBuffer = host.commands;
    auto submit = make_vulkan_struct<VkSubmitInfo2>(VK_STRUCTURE_TYPE_SUBMIT_INFO_2);
    submit.commandBufferInfoCount = 1;
    submit.pCommandBufferInfos = &buffer;
    check(vkQueueSubmit2(host.context->queue, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit2");
    host.provider.submitted(host.context->queue, recorded);
    host.wait_and_poll();
  });
  CHECK(get_gpu_timing(profiler, "Pass").samples == 10);
  CHECK(get_gpu_timing(profiler, "Pass/Draws").samples == 10);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("secondary buffers from eight threads are valid when new and when used again") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_3));
  const ClearPass pass(*host.context, 0);
  const bool one_time = GENERATE(false, true);
  host.reusable_usage = 0;  // Simultaneous use would be required of the secondary buffers too.
  constexpr std::uint32_t thread_count = 8;
  VkCommandBuffer buffers[thread_count];
  for (VkCommandBuffer& buffer : buffers)
    buffer = host.context->create_command_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  nvprof::VulkanCommands secondaries[thread_count];
  host.run_buffer_frames(6, [&](nvprof::VulkanCommands& timed) {
    NVPROF_VK_SCOPE(timed, "Scene");
    std::vector<std::thread> threads;
    const bool records_secondaries = one_time || profiler.frame_index() % 2 == 0;
    for (std::uint32_t index = 0; index < thread_count && records_secondaries; ++index) {
      threads.emplace_back([&, index, parent = nvprof::current_section()] {
        secondaries[index] = pass.record(host.provider, buffers[index], parent, 200, one_time);
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const nvprof::VulkanCommands& secondary : secondaries) timed.include(secondary);
    pass.begin(host.commands, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(host.commands, thread_count, buffers);
    vkCmdEndRenderPass(host.commands);
  });
  CHECK(get_gpu_timing(profiler, "Scene/Draw").samples == 6);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the first frames of 10000 scopes need no optional feature") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, VK_API_VERSION_1_0);
  host.run_buffer_frames(2, [&](nvprof::VulkanCommands& timed) {
    for (int scope = 0; scope < 10000; ++scope) {
      NVPROF_VK_SCOPE(timed, "Draw");
    }
  });
  CHECK(get_gpu_timing(profiler, "Draw").samples == 2);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("buffers recorded once are valid for 300 frames") {
  nvprof::Config options;
  options.window_frames = 512;
  nvprof::Profiler profiler(options);
  DriverHost host(profiler, GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_3));
  struct Slot {
    VkCommandBuffer buffer;
    VkFence fence;
    nvprof::VulkanCommands timed;
  } slots[3];
  for (Slot& slot : slots) {
    slot.buffer = host.context->create_command_buffer();
    slot.fence = host.context->create_fence(true);
    slot.timed = host.record_fill_buffer(slot.buffer);
  }
  run_frames(profiler, 300, [&](int index) {
    const Slot& slot = slots[index % 3];
    host.context->wait_and_reset(slot.fence);
    host.context->submit(slot.buffer, slot.fence);
    host.provider.submitted(host.context->queue, slot.timed);
  });
  host.wait_and_poll();
  run_frames(profiler, 2, [&](int) { host.submit(slots[0].buffer, slots[0].timed); });
  host.wait_and_poll();
  CHECK(get_gpu_timing(profiler, "Fill").samples == 302);
  CHECK(get_gpu_timing(profiler, "Fill").min_ms > 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("one-time buffers are valid with frames in flight, wherever the host waits") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_3));
  const bool waits_before_recording = GENERATE(true, false);
  VkFence fence = host.context->create_fence(true);
  const VkCommandBuffer buffers[] = {host.commands, host.context->create_command_buffer()};
  run_frames(profiler, 40, [&](int frame) {
    if (waits_before_recording) host.context->wait_and_reset(fence);
    const nvprof::VulkanCommands timed = host.record_fill_buffer(buffers[frame % 2], "Fill", true);
    if (!waits_before_recording) host.context->wait_and_reset(fence);
    host.context->submit(buffers[frame % 2], fence);
    host.provider.submitted(host.context->queue, timed);
  });
  host.wait_and_poll();
  CHECK(get_gpu_timing(profiler, "Fill").samples == 40);
  CHECK(get_gpu_timing(profiler, "Fill").min_ms > 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a scope across buffers and discarded buffers are valid") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_3));
  VkCommandBuffer first = host.context->create_command_buffer();
  VkCommandBuffer last = host.context->create_command_buffer();
  run_frames(profiler, 50, [&](int index) {
    if (index % 10 == 0) host.record_fill_buffer(host.commands, "Discarded");
    const nvprof::GpuLinkedScope shadows = host.provider.linked_scope("Shadows");
    const auto end_commands =
        host.record_buffer(last, [&](auto& timed) { timed.end_linked(shadows); });
    const auto fill_commands = host.record_fill_buffer(host.commands);
    const auto begin_commands =
        host.record_buffer(first, [&](auto& timed) { timed.begin_linked(shadows); });
    host.submit(first, begin_commands);
    host.submit(host.commands, fill_commands);
    host.submit(last, end_commands);
    host.wait_and_poll();
  });
  CHECK(get_gpu_timing(profiler, "Shadows").samples == 50);
  CHECK(get_gpu_timing(profiler, "Shadows").mean_ms >= get_gpu_timing(profiler, "Fill").mean_ms);
  CHECK(has_only_problem(profiler, nvprof::Problem::gpu_abandoned, 5));
}

// If `end_frame` waited for the queue, these tests would never return.
TEST_CASE("frames end while the queue waits for an event") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, VK_API_VERSION_1_0, vkGetInstanceProcAddr);
  const nvprof::VulkanBufferInfo info{.one_time_submit = GENERATE(false, true)};
  VkEvent event = host.context->create(
      vkCreateEvent, vkDestroyEvent,
      make_vulkan_struct<VkEventCreateInfo>(VK_STRUCTURE_TYPE_EVENT_CREATE_INFO));
  run_frame(profiler, [&] {
    host.submit(host.commands, host.record_buffer(
                                   host.commands,
                                   [&](auto& timed) {
                                     host.record_fill_scope(timed, host.commands, "Fill");
                                     vkCmdWaitEvents(host.commands, 1, &event,
                                                     VK_PIPELINE_STAGE_HOST_BIT,
                                                     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr,
                                                     0, nullptr, 0, nullptr);
                                   },
                                   info));
  });
  run_frames(profiler, 50, [](int) {});
  CHECK_FALSE(get_section(profiler, "Fill").gpu);
  check(vkSetEvent(host.context->device, event), "vkSetEvent");
  host.wait_and_poll();
  CHECK(get_gpu_timing(profiler, "Fill").last_frame == 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("frames end and the pool grows while the queue waits for a timeline semaphore") {
  nvprof::Profiler profiler;
  DriverHost host(profiler, VK_API_VERSION_1_2, vkGetInstanceProcAddr);
  auto type =
      make_vulkan_struct<VkSemaphoreTypeCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  type.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE;
  auto info = make_vulkan_struct<VkSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO);
  info.pNext = &type;
  auto signal = make_vulkan_struct<VkSemaphoreSignalInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO);
  signal.semaphore = host.context->create(vkCreateSemaphore, vkDestroySemaphore, info);
  signal.value = 1;
  auto values = make_vulkan_struct<VkTimelineSemaphoreSubmitInfo>(
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  values.waitSemaphoreValueCount = 1;
  values.pWaitSemaphoreValues = &signal.value;
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  auto waiting_submit = make_vulkan_struct<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  waiting_submit.pNext = &values;
  waiting_submit.waitSemaphoreCount = 1;
  waiting_submit.pWaitSemaphores = &signal.semaphore;
  waiting_submit.pWaitDstStageMask = &stage;
  check(vkQueueSubmit(host.context->queue, 1, &waiting_submit, VK_NULL_HANDLE), "vkQueueSubmit");

  run_frames(profiler, 50, [&](int frame) {
    VkCommandBuffer buffer = host.context->create_command_buffer();
    host.submit(buffer, host.record_fill_buffer(buffer, "Fill", frame % 2 == 0));
  });
  CHECK_FALSE(get_section(profiler, "Fill").gpu);
  check(vkSignalSemaphore(host.context->device, &signal), "vkSignalSemaphore");
  host.wait_and_poll();
  CHECK(get_gpu_timing(profiler, "Fill").samples == 50);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("two real devices are timed by one profiler") {
  nvprof::Profiler profiler;
  DriverHost first(profiler, VK_API_VERSION_1_0);
  DriverHost second(profiler, VK_API_VERSION_1_3);
  run_frames(profiler, 5, [&](int) {
    for (DriverHost* host : {&first, &second}) {
      host->submit(host->commands, host->record_fill_buffer(host->commands));
      host->wait_and_poll();
    }
  });
  CHECK(get_gpu_timing(profiler, "Fill").samples == 5);
  CHECK(get_section(profiler, "Fill").other_queues.at(0).gpu.samples == 5);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the real loader gets labels only from an instance with debug utils") {
  static PFN_vkCmdBeginDebugUtilsLabelEXT begin_label = nullptr;
  static std::string labels;
  labels.clear();
  const bool debug_utils = GENERATE(false, true);
  const auto context =
      create_context_or_skip<VulkanContext>(example::VulkanOptions{.validate = debug_utils});
  nvprof::VulkanConfig options = context->get_provider_config();
  options.get_instance_proc_addr = [](VkInstance instance, const char* name) {
    const PFN_vkVoidFunction function = vkGetInstanceProcAddr(instance, name);
    if (function == nullptr || !contains(name, "CmdBeginDebugUtilsLabel")) return function;
    begin_label = reinterpret_cast<PFN_vkCmdBeginDebugUtilsLabelEXT>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(
        +[](VkCommandBuffer buffer, const VkDebugUtilsLabelEXT* label) {
          labels += label->pLabelName;
          begin_label(buffer, label);
        });
  };
  nvprof::Profiler profiler;
  nvprof::VulkanProvider provider;
  REQUIRE_FALSE(provider.init(profiler, options));
  VkCommandBuffer buffer = context->create_command_buffer();
  VulkanContext::begin(buffer);
  nvprof::VulkanCommands timed = provider.begin(buffer);
  {
    NVPROF_VK_SCOPE(timed, "Shadows");
  }
  timed.end();
  check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
  CHECK(labels == (debug_utils ? "Shadows" : ""));
  CHECK(context->messages() == "");
}
