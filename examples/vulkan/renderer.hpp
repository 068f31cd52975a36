#pragma once

#include "scene/scene.hpp"
#include "vulkan/pass.hpp"

namespace example {

/// Draws the scene with two frames in flight. `draw` shows how to use the provider.
class VulkanRenderer {
 public:
  VulkanRenderer(VulkanContext& context, nvprof::VulkanProvider& gpu);

  void draw(const Scene::Cubes& cubes, const Workload& workload = {});

  /// Waits for the GPU and returns the last image, bottom row first, as RGBA.
  std::vector<std::uint32_t> read_image();

 private:
  struct FrameSlot {
    VkCommandBuffer commands;
    VkFence fence;
    Buffer cubes;
  };

  VulkanContext& context_;
  nvprof::VulkanProvider& gpu_;
  VulkanPass shadows_;
  VulkanPass scene_;
  VulkanPass post_;
  std::array<FrameSlot, 2> slots_{};
  std::size_t frame_index_ = 0;
};

}  // namespace example
