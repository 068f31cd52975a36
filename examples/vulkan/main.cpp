// Renders a shadow map, a scene and a post-process without a window, then prints the overlay.
#include "scene/frame_loop.hpp"
#include "vulkan/renderer.hpp"

int main() {
  return example::run_example([] {
    example::VulkanContext context;
    std::printf("%s\n", context.properties.deviceName);

    nvprof::Profiler profiler;
    nvprof::VulkanProvider gpu;
    if (auto error = gpu.init(profiler, context.get_provider_config())) {
      std::printf("no GPU times: %s\n", error.message());
    }

    example::VulkanRenderer renderer(context, gpu);
    example::run_frames(profiler, renderer);
    vkDeviceWaitIdle(context.device);
    gpu.shutdown();
    std::printf("%s", profiler.overlay().c_str());
  });
}
