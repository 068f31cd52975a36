#pragma once

#include "support/vulkan_pipeline.hpp"

namespace example {

/// A render pass with its targets and one pipeline.
class VulkanPass {
 public:
  struct Description {
    VkExtent2D size;
    SpirV vertex_shader;
    SpirV fragment_shader;  ///< Empty for a pass without color.
    bool draws_cubes;       ///< Draws cubes with a depth test, or one full-screen triangle.
    VkImageView input;      ///< The image that it samples, or null.
  };

  VulkanPass(VulkanContext& context, const Description& description);

  /// Records the pass, with instance data from `cubes`, and a barrier, after which the result can
  /// be sampled or copied.
  void record(VkCommandBuffer commands, VkBuffer cubes) const;

  /// Returns the color target if there is one, else the depth target, in the general layout.
  Image get_target() const { return targets_.front(); }

 private:
  void create_targets(VulkanContext& context, const Description& description);
  void create_input(VulkanContext& context, VkImageView input);
  void create_pipeline(VulkanContext& context, const Description& description);

  VkExtent2D size_;
  bool draws_cubes_;
  std::vector<Image> targets_;
  std::vector<VkClearValue> clear_values_;
  VkRenderPass render_pass_{};
  VkFramebuffer framebuffer_{};
  VkDescriptorSetLayout input_layout_{};
  VkDescriptorSet input_{};
  VkPipelineLayout layout_{};
  VkPipeline pipeline_{};
};

}  // namespace example
