// Hooks for render passes and dynamic rendering, in their core and extension variants.
#include <span>

#include "hooks.hpp"

namespace nvprof::layer {
namespace {

ViewMasks extract_view_masks(const VkRenderPassCreateInfo& info) {
  const auto* multiview = find_in_chain<VkRenderPassMultiviewCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  if (multiview == nullptr) return {};
  return {multiview->pViewMasks, multiview->pViewMasks + multiview->subpassCount};
}

ViewMasks extract_view_masks(const VkRenderPassCreateInfo2& info) {
  ViewMasks masks;
  for (const VkSubpassDescription2& subpass : std::span(info.pSubpasses, info.subpassCount)) {
    // Vulkan requires the view masks of all subpasses to be zero, or all nonzero.
    if (subpass.viewMask != 0) masks.push_back(subpass.viewMask);
  }
  return masks;
}

bool is_inline(VkSubpassContents contents) { return contents == VK_SUBPASS_CONTENTS_INLINE; }
bool is_inline(const VkSubpassBeginInfo* info) { return is_inline(info->contents); }

template <Command Id, class Info>
VKAPI_ATTR VkResult VKAPI_CALL create_pass(VkDevice handle, const Info* info,
                                           const VkAllocationCallbacks* allocator,
                                           VkRenderPass* pass) {
  Device& device = get_device(handle);
  const VkResult result = forward_call<Id>(device, handle, info, allocator, pass);
  if (result == VK_SUCCESS) device.command_buffers.set_view_masks(*pass, extract_view_masks(*info));
  return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_pass(VkDevice handle, VkRenderPass pass,
                                        const VkAllocationCallbacks* allocator) {
  Device& device = get_device(handle);
  device.command_buffers.set_view_masks(pass, {});
  forward_call<Command::vkDestroyRenderPass>(device, handle, pass, allocator);
}

template <Command Id, class Contents>
VKAPI_ATTR void VKAPI_CALL begin_pass(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info,
                                      Contents contents) {
  Device& device = get_device(buffer);
  if (const auto recording = device.command_buffers.find_recording(buffer)) {
    recording->before_pass({}, device.command_buffers.get_view_masks(info->renderPass));
    recording->enter_subpass(is_inline(contents));
  }
  forward_call<Id>(device, buffer, info, contents);
}

template <Command Id>
VKAPI_ATTR void VKAPI_CALL begin_rendering(VkCommandBuffer buffer, const VkRenderingInfo* info) {
  Device& device = get_device(buffer);
  if (const auto recording = device.command_buffers.find_recording(buffer)) {
    const auto has_flag = [=](VkRenderingFlags bit) { return (info->flags & bit) != 0; };
    recording->before_pass({.resumes = has_flag(VK_RENDERING_RESUMING_BIT),
                            .suspends = has_flag(VK_RENDERING_SUSPENDING_BIT)},
                           {info->viewMask});
    recording->enter_subpass(!has_flag(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT));
  }
  forward_call<Id>(device, buffer, info);
}

template <Command Id, class Contents, class... Rest>
VKAPI_ATTR void VKAPI_CALL next_subpass(VkCommandBuffer buffer, Contents contents, Rest... rest) {
  Device& device = get_device(buffer);
  forward_call<Id>(device, buffer, contents, rest...);
  if (const auto recording = device.command_buffers.find_recording(buffer)) {
    recording->enter_subpass(is_inline(contents));
  }
}

template <Command Id, class... Rest>
VKAPI_ATTR void VKAPI_CALL end_pass(VkCommandBuffer buffer, Rest... rest) {
  Device& device = get_device(buffer);
  forward_call<Id>(device, buffer, rest...);
  if (const auto recording = device.command_buffers.find_recording(buffer)) recording->after_pass();
}

template <Command Create, Command Begin, Command Next, Command End>
void add_render_pass_hooks(Hooks& hooks) {
  hooks.set<Create>(create_pass<Create>);
  hooks.set<Begin>(begin_pass<Begin>);
  hooks.set<Next>(next_subpass<Next>);
  hooks.set<End>(end_pass<End>);
}

template <Command Begin, Command End>
void add_rendering_hooks(Hooks& hooks) {
  hooks.set<Begin>(begin_rendering<Begin>);
  hooks.set<End>(end_pass<End>);
}

}  // namespace

void add_pass_hooks(Hooks& hooks) noexcept {
  hooks.set<Command::vkDestroyRenderPass>(destroy_pass);
  add_render_pass_hooks<Command::vkCreateRenderPass, Command::vkCmdBeginRenderPass,
                        Command::vkCmdNextSubpass, Command::vkCmdEndRenderPass>(hooks);
  add_render_pass_hooks<Command::vkCreateRenderPass2, Command::vkCmdBeginRenderPass2,
                        Command::vkCmdNextSubpass2, Command::vkCmdEndRenderPass2>(hooks);
  add_render_pass_hooks<Command::vkCreateRenderPass2KHR, Command::vkCmdBeginRenderPass2KHR,
                        Command::vkCmdNextSubpass2KHR, Command::vkCmdEndRenderPass2KHR>(hooks);
  add_rendering_hooks<Command::vkCmdBeginRendering, Command::vkCmdEndRendering>(hooks);
  add_rendering_hooks<Command::vkCmdBeginRenderingKHR, Command::vkCmdEndRenderingKHR>(hooks);
}

}  // namespace nvprof::layer
