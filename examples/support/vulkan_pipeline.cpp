#include "support/vulkan_pipeline.hpp"

namespace example {

VkPipelineShaderStageCreateInfo create_shader_stage(VulkanContext& context,
                                                    VkShaderStageFlagBits kind, const SpirV& code) {
  auto source =
      make_vulkan_struct<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  source.codeSize = code.size() * sizeof(std::uint32_t);
  source.pCode = code.data();
  auto stage = make_vulkan_struct<VkPipelineShaderStageCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
  stage.stage = kind;
  stage.module = context.create(vkCreateShaderModule, vkDestroyShaderModule, source);
  stage.pName = "main";
  return stage;
}

VkPipeline create_triangle_pipeline(VulkanContext& context, VkGraphicsPipelineCreateInfo info,
                                    VkExtent2D size, const SpirV& vertex_shader,
                                    const SpirV& fragment_shader) {
  std::vector stages{create_shader_stage(context, VK_SHADER_STAGE_VERTEX_BIT, vertex_shader)};
  if (!fragment_shader.empty()) {
    stages.push_back(create_shader_stage(context, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_shader));
  }

  info.stageCount = static_cast<std::uint32_t>(stages.size());
  info.pStages = stages.data();

  const auto no_input = make_vulkan_struct<VkPipelineVertexInputStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
  auto assembly = make_vulkan_struct<VkPipelineInputAssemblyStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
  assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;

  const VkViewport area{0, 0, static_cast<float>(size.width), static_cast<float>(size.height),
                        0, 1};
  const VkRect2D scissor{{0, 0}, size};
  auto viewport = make_vulkan_struct<VkPipelineViewportStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
  viewport.viewportCount = viewport.scissorCount = 1;
  viewport.pViewports = &area;
  viewport.pScissors = &scissor;
  auto raster = make_vulkan_struct<VkPipelineRasterizationStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
  raster.lineWidth = 1;
  auto samples = make_vulkan_struct<VkPipelineMultisampleStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
  samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
  VkPipelineColorBlendAttachmentState opaque{};
  opaque.colorWriteMask = 0xF;
  auto blend = make_vulkan_struct<VkPipelineColorBlendStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
  blend.attachmentCount = info.stageCount - 1;
  blend.pAttachments = &opaque;

  if (info.pVertexInputState == nullptr) info.pVertexInputState = &no_input;
  info.pInputAssemblyState = &assembly;
  if (info.pViewportState == nullptr) info.pViewportState = &viewport;
  info.pRasterizationState = &raster;
  info.pMultisampleState = &samples;
  info.pColorBlendState = &blend;
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "vkCreateGraphicsPipelines");
  context.add_cleanup(
      [device = context.device, pipeline] { vkDestroyPipeline(device, pipeline, nullptr); });
  return pipeline;
}

}  // namespace example
