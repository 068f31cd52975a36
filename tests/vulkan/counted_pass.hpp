// Draws and dispatches whose pipeline statistics are known exactly.
#pragma once

#include "support/vulkan_pipeline.hpp"

namespace test {

/// Returns the usage flags of a buffer that is submitted once if `one_time`, or at any time if not.
constexpr VkCommandBufferUsageFlags get_usage(bool one_time) {
  return one_time ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
                  : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
}

/// A render target with its pipelines. The render pass has two subpasses; dynamic rendering has
/// one.
class CountedPass {
 public:
  static constexpr std::uint32_t side_pixels = 64;
  static constexpr std::uint32_t group_size = 8;

  CountedPass(example::VulkanContext& context, bool uses_dynamic_rendering,
              std::uint32_t view_mask = 0);

  void begin(VkCommandBuffer buffer, bool has_secondaries = false) const;

  /// Ends the pass, whose current subpass is `subpass`.
  void end(VkCommandBuffer buffer, std::uint32_t subpass = 0) const;

  /// Begins a secondary buffer that continues the first subpass.
  void begin_secondary(VkCommandBuffer buffer) const;

  /// Draws `triangles` triangles, each of which covers the whole target.
  void draw(VkCommandBuffer buffer, std::uint32_t triangles, std::uint32_t subpass = 0) const;
  void dispatch(VkCommandBuffer buffer, std::uint32_t groups) const;

 private:
  void create_render_pass(example::VulkanContext& context);
  void create_pipelines(example::VulkanContext& context);

  std::uint32_t view_mask_;
  example::Image target_;
  VkRenderPass pass_{};
  VkFramebuffer framebuffer_{};
  VkPipeline graphics_pipelines_[2]{};
  VkPipeline compute_pipeline_{};
};

}  // namespace test
