// Prints the median cost of a cheap Vulkan call, in F: the cost of two bare clock reads. Each frame
// is 2,000 calls and a submission. scripts/bench-run runs it with and without layers.
#include <algorithm>
#include <cstdio>
#include <thread>

#include "support/vulkan_context.hpp"

namespace {

constexpr int frame_count = 400;
constexpr int calls_per_frame = 2000;

template <class Body>
double measure_ticks(Body body) {
  const std::uint64_t start = nvprof::detail::read_cycle_counter();
  for (int call = 0; call < calls_per_frame; ++call) body();
  return static_cast<double>(nvprof::detail::read_cycle_counter() - start);
}

void read_clock_twice() {
  const std::uint64_t first = nvprof::detail::read_cycle_counter();
  __asm__ volatile("" : : "r"(nvprof::detail::read_cycle_counter() - first));
}

}  // namespace

int main() try {
  example::VulkanContext vulkan;
  VkBuffer buffer = vulkan.create_buffer(256, VK_BUFFER_USAGE_TRANSFER_DST_BIT).handle;
  VkFence fence = vulkan.create_fence(false);
  VkCommandBuffer commands = vulkan.create_command_buffer();
  example::VulkanContext::begin(commands);
  example::check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");

  std::vector<double> costs;
  for (int frame = 0; frame < frame_count; ++frame) {
    VkMemoryRequirements requirements{};
    const double ticks =
        measure_ticks([&] { vkGetBufferMemoryRequirements(vulkan.device, buffer, &requirements); });
    costs.push_back(ticks / measure_ticks(read_clock_twice));
    vulkan.submit(commands, fence);
    vulkan.wait_and_reset(fence);
    // Without a pause the capture's buffer would overflow, and dropped events would lower the cost.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  std::ranges::sort(costs);
  std::printf("%.3f\n", costs[frame_count / 2]);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
