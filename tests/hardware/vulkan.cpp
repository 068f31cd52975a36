// Checks each Vulkan device. The work that is timed against the CPU is a chain of buffer copies.
#include <memory>

#include "check.hpp"
#include "counted_pass.hpp"
#include "vulkan_submissions.hpp"

namespace {

using example::VulkanContext;

void check_device(hardware::Report& report, VulkanContext& context) {
  nvprof::Profiler profiler;
  nvprof::VulkanProvider gpu;
  hardware::require_no_error(gpu.init(profiler, context.get_provider_config()));

  // The copies are large, so that even the fastest GPU needs few commands.
  const VkBufferCopy region{0, 0, VkDeviceSize{64} << 20U};
  const auto usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  VkBuffer buffers[] = {context.create_buffer(region.size, usage, false).handle,
                        context.create_buffer(region.size, usage, false).handle};
  VkCommandBuffer commands = context.create_command_buffer();
  VkFence fence = context.create_fence(false);

  const auto run_buffer = [&](auto record) {
    VulkanContext::begin(commands, test::get_usage(true));
    auto timed =
        gpu.begin(commands, test::get_usage(true), {.counting = nvprof::VulkanCounting::all});
    {
      NVPROF_VK_SCOPE(timed, "Work");
      VulkanContext::record_full_barrier(commands);
      record();
    }
    VulkanContext::record_full_barrier(commands);
    timed.end();
    example::check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
    const double ms = hardware::measure_wall_ms([&] {
      context.submit(commands, fence);
      context.wait_and_reset(fence);
    });
    gpu.submitted(context.queue, timed);
    return ms;
  };
  const auto run_copies = [&](std::uint32_t copies) {
    return run_buffer([&] {
      for (std::uint32_t copy = 0; copy < copies; ++copy) {
        vkCmdCopyBuffer(commands, buffers[copy % 2], buffers[1 - copy % 2], 1, &region);
        VulkanContext::record_full_barrier(commands);
      }
    });
  };
  report.compare_times(context.properties.deviceName,
                       context.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU, profiler,
                       run_copies);

  const test::CountedPass pass(context, false);
  const auto run_draw = [&](std::uint32_t triangles) {
    return run_buffer([&] {
      pass.begin(commands);
      pass.draw(commands, triangles);
      pass.end(commands);
    });
  };
  report.check_counter(context.properties.deviceName, profiler, gpu.counters(), "vertices", 3,
                       run_draw);
}

int count_devices() {
  const auto info =
      example::make_vulkan_struct<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) return 0;
  std::uint32_t count = 0;
  const VkResult result = vkEnumeratePhysicalDevices(instance, &count, nullptr);
  vkDestroyInstance(instance, nullptr);
  return result == VK_SUCCESS ? static_cast<int>(count) : 0;
}

/// Creates a context on the device at `index`: with Vulkan 1.2 and host query reset if possible.
std::unique_ptr<VulkanContext> create_context(int index) {
  example::VulkanOptions options{.optional_features = true, .device = index};
  auto context = std::make_unique<VulkanContext>(options);
  if (context->properties.apiVersion < VK_API_VERSION_1_2) return context;
  options.api_version = VK_API_VERSION_1_2;
  return std::make_unique<VulkanContext>(options);
}

}  // namespace

int main() {
  hardware::Report report("Vulkan");
  const int count = count_devices();
  if (count == 0) report.report_skipped("no device", "no Vulkan driver lists one");
  for (int index = 0; index < count; ++index) {
    std::unique_ptr<VulkanContext> context;
    try {
      context = create_context(index);
    } catch (const std::exception& error) {
      report.report_skipped("device " + std::to_string(index), error.what());
      continue;
    }
    report.run_check(context->properties.deviceName, [&] { check_device(report, *context); });
    hardware::check_vulkan_submissions(report, *context);
    // If the destructor of this provider called the destroyed device, the program would crash.
    static nvprof::Profiler static_profiler;
    static nvprof::VulkanProvider static_provider;
    if (index + 1 != count) continue;
    report.run_check(context->properties.deviceName, [&] {
      hardware::require_no_error(
          static_provider.init(static_profiler, context->get_provider_config()));
    });
  }
  return report.get_exit_status();
}
