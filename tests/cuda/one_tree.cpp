#include "fixture.hpp"
#include "gl/renderer.hpp"
#include "support/drivers.hpp"
#include "vulkan/renderer.hpp"

using namespace test;

TEST_CASE_METHOD(CudaFixture, "Vulkan and GL and CUDA sections share one tree") {
  const auto vulkan_context =
      create_context_or_skip<example::VulkanContext>(example::VulkanOptions{});
  const auto gl_context = create_context_or_skip<example::GlContext>(example::GlOptions{});
  nvprof::VulkanProvider vulkan;
  nvprof::GlProvider gl;
  REQUIRE_FALSE(vulkan.init(profiler, vulkan_context->get_provider_config()));
  REQUIRE_FALSE(gl.init(profiler, example::GlContext::loader()));
  example::VulkanRenderer vulkan_renderer(*vulkan_context, vulkan);
  example::GlRenderer gl_renderer(gl);

  run_finished_frames(3, [&] {
    NVPROF_CUDA_SCOPE(provider, stream, "Simulate");
    fake::launch(stream, 4);
    vulkan_renderer.draw({});
    vkQueueWaitIdle(vulkan_context->queue);  // Mesa's two drivers share one compiler.
    NVPROF_GL_SCOPE(gl, "Preview");
    gl_renderer.draw({});
    time_kernel("Denoise", stream, 1);
  });
  glFinish();
  profiler.poll_gpu();

  for (const auto& [path, api] : {std::pair{"Simulate", "CUDA"},
                                  {"Simulate/Render/Scene", "Vulkan"},
                                  {"Simulate/Preview/Render/Scene", "OpenGL"},
                                  {"Simulate/Preview/Denoise", "CUDA"}}) {
    CHECK(get_section(profiler, path).gpu_queue.api == api);
    CHECK(get_sample_count(path) == 3);
  }
  CHECK(get_last_ms("Simulate") == 5);
  CHECK(format_problems(profiler) == "");
}
