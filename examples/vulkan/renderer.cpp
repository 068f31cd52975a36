#include "vulkan/renderer.hpp"

#include <cstring>

namespace example {
namespace {

// The build compiles the shaders to lists of words.
SpirV get_shadow_vert_code() {
  return {
#include "shadow.vert.spv.inc"
  };
}
SpirV get_scene_vert_code() {
  return {
#include "scene.vert.spv.inc"
  };
}
SpirV get_scene_frag_code() {
  return {
#include "scene.frag.spv.inc"
  };
}
SpirV get_post_vert_code() {
  return {
#include "post.vert.spv.inc"
  };
}
SpirV get_post_frag_code() {
  return {
#include "post.frag.spv.inc"
  };
}

constexpr VkExtent2D image_size{image_width, image_height};

}  // namespace

VulkanRenderer::VulkanRenderer(VulkanContext& context, nvprof::VulkanProvider& gpu)
    : context_(context),
      gpu_(gpu),
      shadows_(context,
               {{shadow_size, shadow_size}, get_shadow_vert_code(), {}, true, VK_NULL_HANDLE}),
      scene_(context, {image_size, get_scene_vert_code(), get_scene_frag_code(), true,
                       shadows_.get_target().view}),
      post_(context, {image_size, get_post_vert_code(), get_post_frag_code(), false,
                      scene_.get_target().view}) {
  for (FrameSlot& slot : slots_) {
    slot = {context.create_command_buffer(), context.create_fence(true),
            context.create_buffer(sizeof(Scene::Cubes), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT)};
  }
}

void VulkanRenderer::draw(const Scene::Cubes& cubes, const Workload& workload) {
  const FrameSlot& slot = slots_[frame_index_++ % slots_.size()];
  {
    NVPROF_WAIT("Wait for GPU");
    context_.wait_and_reset(slot.fence);
  }
  std::memcpy(slot.cubes.mapped, cubes.data(), sizeof(cubes));
  const auto record_pass = [&](const VulkanPass& pass, int draw_count) {
    VulkanContext::record_full_barrier(slot.commands);
    for (int index = 0; index < draw_count; ++index) pass.record(slot.commands, slot.cubes.handle);
    NVPROF_COUNTER("Draws", draw_count);
  };

  const VkCommandBufferUsageFlags usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  VulkanContext::begin(slot.commands, usage);
  auto timed = gpu_.begin(slot.commands, usage);
  {
    NVPROF_VK_SCOPE(timed, "Render");
    {
      NVPROF_VK_SCOPE(timed, "Shadows");
      record_pass(shadows_, workload.shadows);
    }
    {
      NVPROF_VK_SCOPE(timed, "Scene");
      record_pass(scene_, workload.scene);
    }
    {
      NVPROF_VK_SCOPE(timed, "Post");
      record_pass(post_, workload.post);
    }
  }
  timed.end();
  check(vkEndCommandBuffer(slot.commands), "vkEndCommandBuffer");

  NVPROF_SCOPE("Submit");
  context_.submit(slot.commands, slot.fence);
  gpu_.submitted(context_.queue, timed);
}

std::vector<std::uint32_t> VulkanRenderer::read_image() {
  std::vector<std::uint32_t> pixels(std::size_t{image_width} * image_height);
  const std::size_t bytes = pixels.size() * sizeof(pixels[0]);
  const Buffer copy = context_.create_buffer(bytes, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  VkBufferImageCopy region{};
  region.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  region.imageExtent = {image_width, image_height, 1};

  VkCommandBuffer commands = context_.create_command_buffer();
  VulkanContext::begin(commands);
  auto to_source = make_vulkan_struct<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
  to_source.dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT;
  to_source.oldLayout = VK_IMAGE_LAYOUT_GENERAL;
  to_source.newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  to_source.image = post_.get_target().handle;
  to_source.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       0, 0, nullptr, 0, nullptr, 1, &to_source);
  vkCmdCopyImageToBuffer(commands, to_source.image, to_source.newLayout, copy.handle, 1, &region);
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  context_.submit(commands);
  check(vkQueueWaitIdle(context_.queue), "vkQueueWaitIdle");
  std::memcpy(pixels.data(), copy.mapped, bytes);
  return pixels;
}

}  // namespace example
