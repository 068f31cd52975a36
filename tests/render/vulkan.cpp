#include "render/checks.hpp"
#include "vulkan/renderer.hpp"

using namespace test;

TEST_CASE("the example has CPU and GPU times and no validation message") {
  const std::uint32_t version = GENERATE(VK_API_VERSION_1_0, VK_API_VERSION_1_3);
  const auto context = create_context_or_skip<example::VulkanContext>(
      example::VulkanOptions{.api_version = version, .optional_features = true, .validate = true});
  {
    nvprof::Profiler profiler;
    nvprof::VulkanProvider provider;
    REQUIRE_FALSE(provider.init(profiler, context->get_provider_config()));
    example::VulkanRenderer renderer(*context, provider);
    check_renders_with_times(profiler, renderer);
    CHECK(get_section(profiler, "Render").gpu_queue.api == "Vulkan");
  }
  context->destroy();
  CHECK(context->messages() == "");
}

TEST_CASE("doubling a pass doubles its GPU time and no other") {
  const auto context = create_context_or_skip<example::VulkanContext>(example::VulkanOptions{});
  nvprof::Profiler profiler;
  nvprof::VulkanProvider provider;
  REQUIRE_FALSE(provider.init(profiler, context->get_provider_config()));
  example::VulkanRenderer renderer(*context, provider);
  check_doubling(profiler, renderer, [&] { vkQueueWaitIdle(context->queue); });
}

TEST_CASE("after a failed init scopes still time the CPU") {
  const auto context = create_context_or_skip<example::VulkanContext>(example::VulkanOptions{});
  nvprof::VulkanConfig incomplete = context->get_provider_config();
  incomplete.get_instance_proc_addr = [](VkInstance instance, const char* name) {
    return contains(name, "MemoryProperties") ? nullptr : vkGetInstanceProcAddr(instance, name);
  };
  nvprof::Profiler profiler;
  nvprof::VulkanProvider provider;
  CHECK(contains(provider.init(profiler, {}).message(), "VulkanConfig::instance"));
  CHECK(contains(provider.init(profiler, incomplete).message(),
                 "vkGetPhysicalDeviceMemoryProperties"));

  example::VulkanRenderer renderer(*context, provider);
  run_frame(profiler, [&] { renderer.draw({}); });
  CHECK(get_section(profiler, "Render/Scene").cpu);
  CHECK_FALSE(get_section(profiler, "Render/Scene").gpu);
  CHECK(contains(profiler.overlay(), "! GPU times unavailable: Vulkan: missing entry point"));
}
