// The Vulkan provider on the machine's driver. The times exclude submission and execution.
#include <stdexcept>

#include "support/vulkan_context.hpp"
#include "workload.hpp"

namespace {

template <bool Counted>
void benchmark_vulkan_driver(benchmark::State& state) try {
  example::VulkanContext context({.optional_features = Counted});
  VkCommandBuffer buffer = context.create_command_buffer();
  nvprof::Profiler profiler;
  nvprof::VulkanProvider provider;
  if (provider.init(profiler, context.get_provider_config()))
    return bench::fail(state, "no provider");
  if (Counted && !bench::select_statistics(state, profiler, provider.counters())) return;
  const nvprof::VulkanBufferInfo info{.one_time_submit = true,
                                      .counting = nvprof::VulkanCounting::all};
  nvprof::VulkanCommands timed;
  example::VulkanContext::begin(buffer);
  const auto record = [&] {
    timed = provider.begin(buffer, info);
    const std::uint64_t scopes = bench::record_gpu_scopes(timed.writer(), state.range(0));
    timed.end();
    return scopes;
  };
  bench::run_driver_frames(state, profiler, Counted, record, [&] {
    vkEndCommandBuffer(buffer);
    context.submit(buffer);
    provider.submitted(context.queue, timed);
    vkQueueWaitIdle(context.queue);
    example::VulkanContext::begin(buffer);
  });
} catch (const std::runtime_error& error) {
  state.SetLabel(error.what());
  for ([[maybe_unused]] auto iteration : state) {
  }
}

BENCHMARK_TEMPLATE(benchmark_vulkan_driver, false)
    ->Name("gpu/vulkan_driver")
    ->Arg(10)
    ->Arg(1000)
    ->UseRealTime();
BENCHMARK_TEMPLATE(benchmark_vulkan_driver, true)
    ->Name("gpu/vulkan_driver_counted")
    ->Arg(10)
    ->Arg(1000)
    ->UseRealTime();

}  // namespace
