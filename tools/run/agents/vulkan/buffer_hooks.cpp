// Hooks for command pools, command buffers, debug labels and `vkCmdExecuteCommands`.
#include <span>

#include "hooks.hpp"

namespace nvprof::layer {
namespace {

VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                                           const VkAllocationCallbacks* allocator,
                                           VkCommandPool* pool) {
  Device& device = get_device(handle);
  const VkResult result =
      forward_call<Command::vkCreateCommandPool>(device, handle, info, allocator, pool);
  if (result == VK_SUCCESS) device.command_buffers.add_pool(*pool, *info);
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL reset_pool(VkDevice handle, VkCommandPool pool,
                                          VkCommandPoolResetFlags flags) {
  Device& device = get_device(handle);
  device.command_buffers.reset_pool(pool);
  return forward_call<Command::vkResetCommandPool>(device, handle, pool, flags);
}

// Unregister before forwarding: once a handle is freed, the driver may give it to another thread.
VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice handle, VkCommandPool pool,
                                        const VkAllocationCallbacks* allocator) {
  Device& device = get_device(handle);
  device.command_buffers.remove_pool(pool);
  forward_call<Command::vkDestroyCommandPool>(device, handle, pool, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL allocate_buffers(VkDevice handle,
                                                const VkCommandBufferAllocateInfo* info,
                                                VkCommandBuffer* buffers) {
  Device& device = get_device(handle);
  const VkResult result =
      forward_call<Command::vkAllocateCommandBuffers>(device, handle, info, buffers);
  if (result == VK_SUCCESS) device.command_buffers.add_buffers(*info, buffers);
  return result;
}

VKAPI_ATTR void VKAPI_CALL free_buffers(VkDevice handle, VkCommandPool pool, std::uint32_t count,
                                        const VkCommandBuffer* buffers) {
  Device& device = get_device(handle);
  device.command_buffers.remove_buffers(pool, {buffers, count});
  forward_call<Command::vkFreeCommandBuffers>(device, handle, pool, count, buffers);
}

VKAPI_ATTR VkResult VKAPI_CALL reset_buffer(VkCommandBuffer buffer,
                                            VkCommandBufferResetFlags flags) {
  Device& device = get_device(buffer);
  device.command_buffers.reset_buffer(buffer);
  return forward_call<Command::vkResetCommandBuffer>(device, buffer, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL begin_buffer(VkCommandBuffer buffer,
                                            const VkCommandBufferBeginInfo* info) {
  Device& device = get_device(buffer);
  const VkResult result = forward_call<Command::vkBeginCommandBuffer>(device, buffer, info);
  if (result == VK_SUCCESS) device.command_buffers.begin_recording(buffer, *info);
  return result;
}

VKAPI_ATTR VkResult VKAPI_CALL end_buffer(VkCommandBuffer buffer) {
  Device& device = get_device(buffer);
  if (const auto recording = device.command_buffers.find_recording(buffer)) recording->end();
  return forward_call<Command::vkEndCommandBuffer>(device, buffer);
}

const char* get_label_name(const VkDebugUtilsLabelEXT& label) { return label.pLabelName; }
const char* get_label_name(const VkDebugMarkerMarkerInfoEXT& marker) { return marker.pMarkerName; }

template <Command Id, class Label>
VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer buffer, const Label* label) {
  Device& device = get_device(buffer);
  forward_call<Id>(device, buffer, label);
  if (const auto recording = device.command_buffers.find_recording(buffer))
    recording->begin_label(get_label_name(*label));
}

template <Command Id>
VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer buffer) {
  Device& device = get_device(buffer);
  if (const auto recording = device.command_buffers.find_recording(buffer)) recording->end_label();
  forward_call<Id>(device, buffer);
}

template <Command Begin, Command End>
void add_label_hooks(Hooks& hooks) {
  hooks.set<Begin>(begin_label<Begin>);
  hooks.set<End>(end_label<End>);
}

VKAPI_ATTR void VKAPI_CALL execute_buffers(VkCommandBuffer buffer, std::uint32_t count,
                                           const VkCommandBuffer* buffers) {
  Device& device = get_device(buffer);
  const auto recording = device.command_buffers.find_recording(buffer);
  if (recording) {
    std::vector<const Recording*> secondaries;
    for (VkCommandBuffer secondary_buffer : std::span(buffers, count)) {
      if (const auto secondary = device.command_buffers.find_recording(secondary_buffer))
        secondaries.push_back(secondary.get());
    }
    recording->before_secondaries(secondaries);
  }
  forward_call<Command::vkCmdExecuteCommands>(device, buffer, count, buffers);
  if (recording) recording->after_secondaries();
}

}  // namespace

void add_buffer_hooks(Hooks& hooks) noexcept {
  hooks.set<Command::vkCreateCommandPool>(create_pool);
  hooks.set<Command::vkResetCommandPool>(reset_pool);
  hooks.set<Command::vkDestroyCommandPool>(destroy_pool);
  hooks.set<Command::vkAllocateCommandBuffers>(allocate_buffers);
  hooks.set<Command::vkFreeCommandBuffers>(free_buffers);
  hooks.set<Command::vkResetCommandBuffer>(reset_buffer);
  hooks.set<Command::vkBeginCommandBuffer>(begin_buffer);
  hooks.set<Command::vkEndCommandBuffer>(end_buffer);
  hooks.set<Command::vkCmdExecuteCommands>(execute_buffers);
  add_label_hooks<Command::vkCmdBeginDebugUtilsLabelEXT, Command::vkCmdEndDebugUtilsLabelEXT>(
      hooks);
  add_label_hooks<Command::vkCmdDebugMarkerBeginEXT, Command::vkCmdDebugMarkerEndEXT>(hooks);
}

}  // namespace nvprof::layer
