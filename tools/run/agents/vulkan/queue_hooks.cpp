// Hooks for submissions and presents, which define the frame boundaries.
#include <span>

#include "hooks.hpp"

namespace nvprof::layer {
namespace {

/// An application that enables `VK_KHR_swapchain` but creates no swapchain within this many
/// submissions is assumed to render off screen.
constexpr std::uint64_t max_deferred_submissions = 256;

std::atomic<bool> presents_expected{false};
std::atomic<bool> has_swapchain{false};
std::atomic<std::uint64_t> deferred_submission_count{0};

void end_frame_at_submission() {
  if (has_swapchain.load()) return;
  if (presents_expected.load() && deferred_submission_count.fetch_add(1) < max_deferred_submissions)
    return;
  agent::end_frame(agent::Api::vulkan, agent::Boundary::submit);
}

std::uint32_t get_buffer_count(const VkSubmitInfo& batch) { return batch.commandBufferCount; }
std::uint32_t get_buffer_count(const VkSubmitInfo2& batch) { return batch.commandBufferInfoCount; }

VkCommandBuffer get_buffer(const VkSubmitInfo& batch, std::uint32_t index) {
  return batch.pCommandBuffers[index];
}
VkCommandBuffer get_buffer(const VkSubmitInfo2& batch, std::uint32_t index) {
  return batch.pCommandBufferInfos[index].commandBuffer;
}

template <Command Id, class Batch>
VKAPI_ATTR VkResult VKAPI_CALL queue_submit(VkQueue queue, std::uint32_t count,
                                            const Batch* batches, VkFence fence) {
  Device& device = get_device(queue);
  // Retain the recordings first: a thread that waits for `fence` may reset the buffers before the
  // driver call returns.
  std::vector<std::shared_ptr<Recording>> recordings;
  for (const Batch& batch : std::span(batches, count)) {
    for (std::uint32_t index = 0; index < get_buffer_count(batch); ++index) {
      recordings.push_back(device.command_buffers.find_recording(get_buffer(batch, index)));
    }
  }
  const VkResult result = forward_call<Id>(device, queue, count, batches, fence);
  if (result != VK_SUCCESS || recordings.empty()) return result;
  const char* call_name = agent::should_link_submits() ? get_command_info(Id).name : nullptr;
  for (const auto& recording : recordings) {
    if (recording) recording->on_submitted(queue, call_name);
  }
  end_frame_at_submission();
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice handle,
                                                const VkSwapchainCreateInfoKHR* info,
                                                const VkAllocationCallbacks* allocator,
                                                VkSwapchainKHR* swapchain) {
  const VkResult result = forward_call<Command::vkCreateSwapchainKHR>(get_device(handle), handle,
                                                                      info, allocator, swapchain);
  if (result == VK_SUCCESS) has_swapchain.store(true);
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL queue_present(VkQueue queue, const VkPresentInfoKHR* info) {
  const VkResult result = forward_call<Command::vkQueuePresentKHR>(get_device(queue), queue, info);
  agent::end_frame(agent::Api::vulkan);
  return result;
}

}  // namespace

void expect_presents() noexcept {
  if (!presents_expected.exchange(true)) agent::add_exit_handler(end_deferred_frame);
}

void end_deferred_frame() noexcept {
  const std::uint64_t deferred_count = deferred_submission_count.exchange(0);
  if (deferred_count == 0 || has_swapchain.load()) return;
  agent::report_limitation(
      agent::Api::vulkan,
      "the device could present but did not, so its first 256 submits are one frame");
  if (deferred_count <= max_deferred_submissions)
    agent::end_frame(agent::Api::vulkan, agent::Boundary::submit);
}

void add_queue_hooks(Hooks& hooks) noexcept {
  hooks.set<Command::vkQueueSubmit>(queue_submit<Command::vkQueueSubmit>);
  hooks.set<Command::vkQueueSubmit2>(queue_submit<Command::vkQueueSubmit2>);
  hooks.set<Command::vkQueueSubmit2KHR>(queue_submit<Command::vkQueueSubmit2KHR>);
  hooks.set<Command::vkCreateSwapchainKHR>(create_swapchain);
  hooks.set<Command::vkQueuePresentKHR>(queue_present);
}

}  // namespace nvprof::layer
