#pragma once

#include "gpu/results.hpp"
#include "support/drivers.hpp"
#include "vulkan/counted_pass.hpp"

namespace test {

/// Hides the vendor of the device, so that the provider reads the query pools of lavapipe as it
/// reads those of a GPU. On lavapipe, each such read waits until the device is idle.
inline PFN_vkVoidFunction VKAPI_CALL get_proc_addr_without_vendor(VkInstance instance,
                                                                  const char* name) {
  if (std::string_view(name) != "vkGetPhysicalDeviceProperties") {
    return vkGetInstanceProcAddr(instance, name);
  }
  return reinterpret_cast<PFN_vkVoidFunction>(
      +[](VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
        vkGetPhysicalDeviceProperties(device, properties);
        properties->vendorID = 0;
      });
}

/// A host on a real driver. Its destructor checks that the validation layer reported nothing.
struct DriverHost {
  using VulkanContext = example::VulkanContext;

  DriverHost(nvprof::Profiler& host_profiler, std::uint32_t version,
             PFN_vkGetInstanceProcAddr get_proc_addr = get_proc_addr_without_vendor)
      : profiler(host_profiler),
        context(create_context_or_skip<VulkanContext>(example::VulkanOptions{
            .api_version = version, .optional_features = true, .validate = true})),
        scratch_buffer(context->create_buffer(1 << 18, VK_BUFFER_USAGE_TRANSFER_DST_BIT).handle),
        commands(context->create_command_buffer()) {
    nvprof::VulkanConfig config = context->get_provider_config();
    config.get_instance_proc_addr = get_proc_addr;
    REQUIRE_FALSE(provider.init(profiler, config));
  }

  ~DriverHost() {
    vkDeviceWaitIdle(context->device);
    provider.shutdown();
    context->destroy();
    CHECK(context->messages() == "");
  }

  /// Records a scope called `name` around a fill of `scratch_buffer`.
  void record_fill_scope(const nvprof::VulkanCommands& timed, VkCommandBuffer buffer,
                         const char* name) const {
    NVPROF_VK_SCOPE_DYNAMIC(timed, name);
    VulkanContext::record_full_barrier(buffer);
    vkCmdFillBuffer(buffer, scratch_buffer, 0, VK_WHOLE_SIZE, 7);
    VulkanContext::record_full_barrier(buffer);
  }

  template <class Body>
  nvprof::VulkanCommands record_buffer(VkCommandBuffer buffer, Body body,
                                       const nvprof::VulkanBufferInfo& info = {}) {
    const VkCommandBufferUsageFlags usage = info.one_time_submit ? get_usage(true) : reusable_usage;
    VulkanContext::begin(buffer, usage);
    nvprof::VulkanCommands timed = provider.begin(buffer, usage, info);
    body(timed);
    timed.end();
    example::check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
    return timed;
  }

  nvprof::VulkanCommands record_fill_buffer(VkCommandBuffer buffer, const char* name = "Fill",
                                            bool one_time = false) {
    return record_buffer(buffer, [&](auto& timed) { record_fill_scope(timed, buffer, name); },
                         {.one_time_submit = one_time});
  }

  void submit(VkCommandBuffer buffer, const nvprof::VulkanCommands& timed) {
    context->submit(buffer);
    provider.submitted(context->queue, timed);
  }

  void wait_and_poll() {
    example::check(vkQueueWaitIdle(context->queue), "vkQueueWaitIdle");
    profiler.poll_gpu();
  }

  /// Runs `count` frames of one buffer, alternately one-time and reusable, and waits for each.
  template <class Body>
  void run_buffer_frames(int count, Body body) {
    run_frames(profiler, count, [&](int index) {
      submit(commands, record_buffer(commands, body, {context->queue_family, index % 2 == 0}));
      wait_and_poll();
    });
  }

  nvprof::Profiler& profiler;
  std::unique_ptr<VulkanContext> context;
  nvprof::VulkanProvider provider;
  VkBuffer scratch_buffer;
  VkCommandBuffer commands;
  VkCommandBufferUsageFlags reusable_usage = get_usage(false);
};

}  // namespace test
