// The Vulkan provider with one-time buffers, on a stub driver whose queries are always available.
#include <algorithm>
#include <map>
#include <span>
#include <string>

#include <nvprof/vulkan.hpp>

#include "workload.hpp"

namespace {

std::uint64_t next_tick = 1000;

template <class Handle>
Handle get_stub_handle() {
  return reinterpret_cast<Handle>(&next_tick);
}

/// Returns rising values. Every word is nonzero, so each result also reads as available.
VkResult get_stub_results(VkDevice /*device*/, VkQueryPool /*pool*/, std::uint32_t /*first*/,
                          std::uint32_t /*count*/, std::size_t size, void* data,
                          VkDeviceSize /*stride*/, VkQueryResultFlags /*flags*/) {
  std::ranges::generate(std::span(static_cast<std::uint64_t*>(data), size / sizeof(next_tick)),
                        [] { return next_tick++; });
  return VK_SUCCESS;
}

PFN_vkVoidFunction find_vulkan_stub(VkInstance /*instance*/, const char* name) {
#define STUB(name, ...)                                                  \
  {                                                                      \
    #name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{__VA_ARGS__}) \
  }
  constexpr auto do_nothing = [](auto...) {};
  constexpr auto return_success = [](auto...) { return VK_SUCCESS; };
  static const std::map<std::string, PFN_vkVoidFunction> functions = {
      STUB(vkGetDeviceProcAddr, [](auto, auto text) { return find_vulkan_stub(nullptr, text); }),
      STUB(vkGetPhysicalDeviceProperties, [](auto, auto* out) { out->limits.timestampPeriod = 1; }),
      STUB(vkGetPhysicalDeviceQueueFamilyProperties,
           [](auto, auto* count, auto* family) {
             *count = 1;
             *family = {VK_QUEUE_GRAPHICS_BIT, 1, 64, {}};
           }),
      STUB(vkGetPhysicalDeviceMemoryProperties,
           [](auto, auto* out) {
             out->memoryTypeCount = 1;
             out->memoryTypes[0].propertyFlags = ~VkMemoryPropertyFlags{0};
           }),
      STUB(vkGetPhysicalDeviceFeatures,
           [](auto, auto* out) { out->pipelineStatisticsQuery = VK_TRUE; }),
      STUB(vkGetBufferMemoryRequirements, [](auto, auto, auto* out) { *out = {1, 1, 1}; }),
      STUB(vkGetQueryPoolResults, get_stub_results),
      STUB(vkGetEventStatus, [](auto...) { return VK_EVENT_SET; }),
      STUB(vkCreateQueryPool,
           [](auto, auto, auto, auto* pool) {
             *pool = get_stub_handle<VkQueryPool>();
             return VK_SUCCESS;
           }),
      STUB(vkAllocateMemory, return_success),
      STUB(vkBindBufferMemory, return_success),
      STUB(vkCreateFence, return_success),
      STUB(vkGetFenceStatus, return_success),
      STUB(vkCreateBuffer, return_success),
      STUB(vkMapMemory, return_success),
      STUB(vkCreateEvent, return_success),
      STUB(vkResetEvent, return_success),
      STUB(vkDestroyBuffer, do_nothing),
      STUB(vkDestroyEvent, do_nothing),
      STUB(vkCmdSetEvent, do_nothing),
      STUB(vkCmdCopyBuffer, do_nothing),
      STUB(vkDestroyQueryPool, do_nothing),
      STUB(vkFreeMemory, do_nothing),
      STUB(vkDestroyFence, do_nothing),
      STUB(vkResetQueryPool, do_nothing),
      STUB(vkCmdWriteTimestamp, do_nothing),
      STUB(vkCmdBeginQuery, do_nothing),
      STUB(vkCmdEndQuery, do_nothing),
      STUB(vkCmdResetQueryPool, do_nothing),
      STUB(vkCmdCopyQueryPoolResults, do_nothing),
      STUB(vkCmdPipelineBarrier, do_nothing)};
#undef STUB
  return functions.count(name) != 0 ? functions.at(name) : nullptr;
}

template <bool Counted>
void benchmark_vulkan_stubbed(benchmark::State& state) {
  nvprof::Profiler profiler;
  nvprof::VulkanProvider provider;
  nvprof::VulkanConfig config{get_stub_handle<VkInstance>(), get_stub_handle<VkPhysicalDevice>(),
                              get_stub_handle<VkDevice>(), find_vulkan_stub};
  config.pipeline_statistics_query = true;
  if (provider.init(profiler, config)) return bench::fail(state, "no provider");
  const nvprof::VulkanBufferInfo info{.one_time_submit = true,
                                      .counting = nvprof::VulkanCounting::all};
  if (Counted && !bench::select_statistics(state, profiler, provider.counters())) return;
  bench::run_frames(state, profiler, [&] {
    nvprof::VulkanCommands timed = provider.begin(get_stub_handle<VkCommandBuffer>(), info);
    const std::uint64_t scopes = bench::record_gpu_scopes(timed.writer(), state.range(0));
    timed.end();
    provider.submitted(get_stub_handle<VkQueue>(), timed);
    return scopes;
  });
  bench::check_gpu_results(state, profiler, Counted);
}

BENCHMARK_TEMPLATE(benchmark_vulkan_stubbed, false)
    ->Name("gpu/vulkan_stubbed")
    ->RangeMultiplier(10)
    ->Range(10, 10000);
BENCHMARK_TEMPLATE(benchmark_vulkan_stubbed, true)
    ->Name("gpu/vulkan_stubbed_counted")
    ->Arg(10)
    ->Arg(1000);

}  // namespace
