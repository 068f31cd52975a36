#include "counted_pass.hpp"

namespace test {
namespace {

using example::check;
using example::make_vulkan_struct;
using example::VulkanContext;

constexpr VkFormat counted_format = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkRect2D counted_area{{0, 0}, {CountedPass::side_pixels, CountedPass::side_pixels}};

const std::vector<std::uint32_t> vertex_shader{
#include "counted.vert.spv.inc"
};
const std::vector<std::uint32_t> fragment_shader{
#include "counted.frag.spv.inc"
};
const std::vector<std::uint32_t> compute_shader{
#include "counted.comp.spv.inc"
};

}  // namespace

CountedPass::CountedPass(VulkanContext& context, bool uses_dynamic_rendering,
                         std::uint32_t view_mask)
    : view_mask_(view_mask),
      target_(context.create_image(counted_area.extent, counted_format,
                                   VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, view_mask != 0 ? 2 : 1)) {
  if (!uses_dynamic_rendering) create_render_pass(context);
  create_pipelines(context);
}

void CountedPass::create_render_pass(VulkanContext& context) {
  VkAttachmentDescription attachment{};
  attachment.format = counted_format;
  attachment.samples = VK_SAMPLE_COUNT_1_BIT;
  attachment.loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
  attachment.initialLayout = attachment.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_GENERAL};
  VkSubpassDescription subpass{};
  subpass.colorAttachmentCount = 1;
  subpass.pColorAttachments = &color;
  const VkSubpassDescription subpasses[] = {subpass, subpass};
  constexpr VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
  constexpr VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
  const VkSubpassDependency dependency{0, 1, stage, stage, write, write, 0};
  const std::uint32_t masks[] = {view_mask_, view_mask_};
  auto views = make_vulkan_struct<VkRenderPassMultiviewCreateInfo>(
      VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  views.subpassCount = 2;
  views.pViewMasks = masks;
  pass_ = context.create(vkCreateRenderPass, vkDestroyRenderPass,
                         VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                                view_mask_ != 0 ? &views : nullptr, 0, 1,
                                                &attachment, 2, subpasses, 1, &dependency});
  framebuffer_ =
      context.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                     VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0,
                                             pass_, 1, &target_.view, side_pixels, side_pixels, 1});
}

void CountedPass::create_pipelines(VulkanContext& context) {
  VkPipelineLayout layout = context.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                           make_vulkan_struct<VkPipelineLayoutCreateInfo>(
                                               VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO));
  auto dynamic = make_vulkan_struct<VkPipelineRenderingCreateInfo>(
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  dynamic.viewMask = view_mask_;
  dynamic.colorAttachmentCount = 1;
  dynamic.pColorAttachmentFormats = &counted_format;

  auto info = make_vulkan_struct<VkGraphicsPipelineCreateInfo>(
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
  info.pNext = pass_ == VK_NULL_HANDLE ? &dynamic : nullptr;
  // Clipping would split a triangle, and lavapipe counts the blocks along the cut twice.
  const VkViewport oversized_viewport{0, 0, 4 * side_pixels, 4 * side_pixels, 0, 1};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      nullptr,
      0,
      1,
      &oversized_viewport,
      1,
      &counted_area};
  info.pViewportState = &viewport;
  info.layout = layout;
  info.renderPass = pass_;
  for (; info.subpass < (pass_ == VK_NULL_HANDLE ? 1 : 2); ++info.subpass) {
    graphics_pipelines_[info.subpass] = example::create_triangle_pipeline(
        context, info, counted_area.extent, vertex_shader, fragment_shader);
  }

  auto compute = make_vulkan_struct<VkComputePipelineCreateInfo>(
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  compute.stage =
      example::create_shader_stage(context, VK_SHADER_STAGE_COMPUTE_BIT, compute_shader);
  compute.layout = layout;
  check(vkCreateComputePipelines(context.device, VK_NULL_HANDLE, 1, &compute, nullptr,
                                 &compute_pipeline_),
        "vkCreateComputePipelines");
  context.add_cleanup([device = context.device, pipeline = compute_pipeline_] {
    vkDestroyPipeline(device, pipeline, nullptr);
  });
}

void CountedPass::begin(VkCommandBuffer buffer, bool has_secondaries) const {
  auto barrier = make_vulkan_struct<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.newLayout = VK_IMAGE_LAYOUT_GENERAL;
  barrier.image = target_.handle;
  barrier.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS};
  vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  if (pass_ != VK_NULL_HANDLE) {
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     nullptr,
                                     pass_,
                                     framebuffer_,
                                     counted_area,
                                     0,
                                     nullptr};
    return vkCmdBeginRenderPass(buffer, &info,
                                has_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                                : VK_SUBPASS_CONTENTS_INLINE);
  }
  auto color =
      make_vulkan_struct<VkRenderingAttachmentInfo>(VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO);
  color.imageView = target_.view;
  color.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
  color.loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                             nullptr,
                             0,
                             counted_area,
                             1,
                             view_mask_,
                             1,
                             &color,
                             nullptr,
                             nullptr};
  vkCmdBeginRendering(buffer, &info);
}

void CountedPass::end(VkCommandBuffer buffer, std::uint32_t subpass) const {
  if (pass_ == VK_NULL_HANDLE) return vkCmdEndRendering(buffer);
  if (subpass == 0) vkCmdNextSubpass(buffer, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdEndRenderPass(buffer);
}

void CountedPass::begin_secondary(VkCommandBuffer buffer) const {
  auto inherited = make_vulkan_struct<VkCommandBufferInheritanceInfo>(
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
  inherited.renderPass = pass_;
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT |
                                          VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                      &inherited};
  check(vkBeginCommandBuffer(buffer, &info), "vkBeginCommandBuffer");
}

void CountedPass::draw(VkCommandBuffer buffer, std::uint32_t triangles,
                       std::uint32_t subpass) const {
  vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics_pipelines_[subpass]);
  vkCmdDraw(buffer, 3 * triangles, 1, 0, 0);
}

void CountedPass::dispatch(VkCommandBuffer buffer, std::uint32_t groups) const {
  vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, compute_pipeline_);
  vkCmdDispatch(buffer, groups, 1, 1);
}

}  // namespace test
