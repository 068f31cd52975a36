#include "support/drivers.hpp"
#include "support/gl_context.hpp"
#include "support/vulkan_context.hpp"

using namespace test;

TEST_CASE("Vulkan and OpenGL sections share one tree") {
  const auto gl_context =
      create_context_or_skip<example::GlContext>(example::GlOptions{.debug = true});
  const auto vk_context = create_context_or_skip<example::VulkanContext>(example::VulkanOptions{
      .api_version = VK_API_VERSION_1_2, .optional_features = true, .validate = true});
  nvprof::Profiler profiler;
  nvprof::GlProvider gl;
  nvprof::VulkanProvider vulkan;
  REQUIRE_FALSE(gl.init(profiler, example::GlContext::loader()));
  REQUIRE_FALSE(vulkan.init(profiler, vk_context->get_provider_config()));
  VkCommandBuffer buffer = vk_context->create_command_buffer();
  run_frames(profiler, 10, [&](int) {
    {
      NVPROF_GL_SCOPE(gl, "Editor");
      example::VulkanContext::begin(buffer);
      nvprof::VulkanCommands timed = vulkan.begin(buffer);
      {
        NVPROF_VK_SCOPE(timed, "Viewport");
      }
      timed.end();
      example::check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
      vk_context->submit(buffer);
      vulkan.submitted(vk_context->queue, timed);
    }
    glFinish();
    vkQueueWaitIdle(vk_context->queue);
  });
  CHECK(get_section(profiler, "Editor").gpu_queue.api == "OpenGL");
  CHECK(get_section(profiler, "Editor/Viewport").gpu_queue.api == "Vulkan");
  CHECK(get_gpu_timing(profiler, "Editor").samples == 10);
  CHECK(get_gpu_timing(profiler, "Editor/Viewport").samples == 10);
  CHECK(profiler.gpu_queues().size() == 2);
  CHECK(gl_context->messages + vk_context->messages() == "");
  CHECK(format_problems(profiler) == "");
}
