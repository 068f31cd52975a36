// Creates shader stages and pipelines. The objects live as long as their context.
#pragma once

#include "support/vulkan_context.hpp"

namespace example {

using SpirV = std::vector<std::uint32_t>;

/// Creates a shader module from `code`, and returns a stage of `kind` for its `main` function.
VkPipelineShaderStageCreateInfo create_shader_stage(VulkanContext& context,
                                                    VkShaderStageFlagBits kind, const SpirV& code);

/// Creates a pipeline that draws triangles to a target of `size`. `info` gives the layout, the
/// render pass and any vertex input, viewport and depth state. An empty `fragment_shader` means no
/// color.
VkPipeline create_triangle_pipeline(VulkanContext& context, VkGraphicsPipelineCreateInfo info,
                                    VkExtent2D size, const SpirV& vertex_shader,
                                    const SpirV& fragment_shader);

}  // namespace example
