#include "vulkan/pass.hpp"

#include "scene/scene.hpp"

namespace example {
namespace {

template <class Container>
std::uint32_t get_count(const Container& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace

VulkanPass::VulkanPass(VulkanContext& context, const Description& description)
    : size_(description.size), draws_cubes_(description.draws_cubes) {
  create_targets(context, description);
  if (description.input != VK_NULL_HANDLE) create_input(context, description.input);
  create_pipeline(context, description);
}

void VulkanPass::create_targets(VulkanContext& context, const Description& description) {
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkImageView> views;
  const auto add_target = [&](VkFormat format, VkImageUsageFlags usage, VkClearValue clear) {
    targets_.push_back(context.create_image(
        size_, format, usage | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT));
    views.push_back(targets_.back().view);
    clear_values_.push_back(clear);
    attachments.push_back({0, format, VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_CLEAR,
                           VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                           VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_IMAGE_LAYOUT_UNDEFINED,
                           VK_IMAGE_LAYOUT_GENERAL});
    return VkAttachmentReference{get_count(attachments) - 1, VK_IMAGE_LAYOUT_GENERAL};
  };

  VkSubpassDescription subpass{};
  VkAttachmentReference color{};
  VkAttachmentReference depth{};
  if (!description.fragment_shader.empty()) {
    color = add_target(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, {});
    subpass.colorAttachmentCount = 1;
    subpass.pColorAttachments = &color;
  }
  if (draws_cubes_) {
    VkClearValue farthest{};
    farthest.depthStencil = {1, 0};
    depth = add_target(VK_FORMAT_D16_UNORM, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, farthest);
    subpass.pDepthStencilAttachment = &depth;
  }

  auto pass = make_vulkan_struct<VkRenderPassCreateInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
  pass.attachmentCount = get_count(attachments);
  pass.pAttachments = attachments.data();
  pass.subpassCount = 1;
  pass.pSubpasses = &subpass;
  render_pass_ = context.create(vkCreateRenderPass, vkDestroyRenderPass, pass);

  auto framebuffer =
      make_vulkan_struct<VkFramebufferCreateInfo>(VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
  framebuffer.renderPass = render_pass_;
  framebuffer.attachmentCount = get_count(views);
  framebuffer.pAttachments = views.data();
  framebuffer.width = size_.width;
  framebuffer.height = size_.height;
  framebuffer.layers = 1;
  framebuffer_ = context.create(vkCreateFramebuffer, vkDestroyFramebuffer, framebuffer);
}

void VulkanPass::create_input(VulkanContext& context, VkImageView input) {
  constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const VkDescriptorSetLayoutBinding binding{0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr};
  auto layout = make_vulkan_struct<VkDescriptorSetLayoutCreateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
  layout.bindingCount = 1;
  layout.pBindings = &binding;
  input_layout_ = context.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, layout);

  const VkDescriptorPoolSize size{type, 1};
  auto pool =
      make_vulkan_struct<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
  pool.maxSets = pool.poolSizeCount = 1;
  pool.pPoolSizes = &size;
  auto set = make_vulkan_struct<VkDescriptorSetAllocateInfo>(
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
  set.descriptorPool = context.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool);
  set.descriptorSetCount = 1;
  set.pSetLayouts = &input_layout_;
  check(vkAllocateDescriptorSets(context.device, &set, &input_), "vkAllocateDescriptorSets");

  auto sampler = make_vulkan_struct<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  sampler.addressModeU = sampler.addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  const VkDescriptorImageInfo image{context.create(vkCreateSampler, vkDestroySampler, sampler),
                                    input, VK_IMAGE_LAYOUT_GENERAL};
  auto write = make_vulkan_struct<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
  write.dstSet = input_;
  write.descriptorCount = 1;
  write.descriptorType = type;
  write.pImageInfo = &image;
  vkUpdateDescriptorSets(context.device, 1, &write, 0, nullptr);
}

void VulkanPass::create_pipeline(VulkanContext& context, const Description& description) {
  auto layout =
      make_vulkan_struct<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.setLayoutCount = input_ != VK_NULL_HANDLE ? 1 : 0;
  layout.pSetLayouts = &input_layout_;
  layout_ = context.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout);

  const VkVertexInputBindingDescription binding{0, sizeof(Cube), VK_VERTEX_INPUT_RATE_INSTANCE};
  const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0};
  auto input = make_vulkan_struct<VkPipelineVertexInputStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
  input.vertexBindingDescriptionCount = input.vertexAttributeDescriptionCount =
      draws_cubes_ ? 1 : 0;
  input.pVertexBindingDescriptions = &binding;
  input.pVertexAttributeDescriptions = &attribute;
  auto depth = make_vulkan_struct<VkPipelineDepthStencilStateCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
  depth.depthTestEnable = depth.depthWriteEnable = VK_TRUE;
  depth.depthCompareOp = VK_COMPARE_OP_LESS;

  auto info = make_vulkan_struct<VkGraphicsPipelineCreateInfo>(
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
  info.pVertexInputState = &input;
  info.pDepthStencilState = &depth;
  info.layout = layout_;
  info.renderPass = render_pass_;
  pipeline_ = create_triangle_pipeline(context, info, size_, description.vertex_shader,
                                       description.fragment_shader);
}

void VulkanPass::record(VkCommandBuffer commands, VkBuffer cubes) const {
  auto begin = make_vulkan_struct<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
  begin.renderPass = render_pass_;
  begin.framebuffer = framebuffer_;
  begin.renderArea.extent = size_;
  begin.clearValueCount = get_count(clear_values_);
  begin.pClearValues = clear_values_.data();
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  if (input_ != VK_NULL_HANDLE) {
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &input_, 0,
                            nullptr);
  }
  if (draws_cubes_) {
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, 0, 1, &cubes, &offset);
    vkCmdDraw(commands, cube_vertices, Scene::cube_count, 0, 0);
  } else {
    vkCmdDraw(commands, 3, 1, 0, 0);
  }
  vkCmdEndRenderPass(commands);
  VulkanContext::record_full_barrier(commands);
}

}  // namespace example
