// Hooks that create and destroy instances and devices.
#include <vulkan/vk_layer.h>

#include "device_request.hpp"
#include "hooks.hpp"

namespace nvprof::layer {
namespace {

agent::Function timed_create_instance{NVPROF_LITERAL("vkCreateInstance")};

/// Removes and returns this layer's link from the loader's structure of `type` in `chain`. The
/// loader interface requires each layer to advance that list in place.
template <class LoaderInfo>
auto pop_layer_link(const void* chain, VkStructureType type) {
  const auto* info = find_in_chain<LoaderInfo>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = find_in_chain<LoaderInfo>(info->pNext, type);
  auto*& link = const_cast<LoaderInfo*>(info)->u.pLayerInfo;
  return *std::exchange(link, link->pNext);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_next_device_proc_addr(VkDevice handle,
                                                                   const char* name) {
  return get_device(handle).get_proc_addr(handle, name);
}

/// Gives the provider the next layer's functions, so its calls are not timed as the application's.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_next_instance_proc_addr(VkInstance handle,
                                                                     const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(get_next_device_proc_addr);
  }
  const std::optional<Command> command = find_command(name);
  return command ? get_instance(handle).next[*command] : nullptr;
}

void start_timing(const DeviceRequest& request, VkPhysicalDevice physical_device, VkDevice handle) {
  agent::report_api_used(agent::Api::vulkan);
  if (request.can_present()) expect_presents();
  if (const char* reason = request.get_unsupported_reason())
    return agent::report_limitation(agent::Api::vulkan, reason);
  Device& device = get_device(handle);
  VulkanConfig config{device.instance->handle, physical_device, handle,
                      get_next_instance_proc_addr};
  config.host_query_reset = request.get_traits().host_reset;
  config.debug_labels = false;
  config.link_submits = agent::should_link_submits();
  device.command_buffers.start(*agent::get_profiler(), config, request.get_traits());
}

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device,
                                             const VkDeviceCreateInfo* info,
                                             const VkAllocationCallbacks* allocator,
                                             VkDevice* handle) {
  const VkLayerDeviceLink link = pop_layer_link<VkLayerDeviceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  Instance& instance = get_instance(physical_device);
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  const DeviceRequest request(instance, physical_device, *info);
  const VkResult result = call_timed(timed_functions[get_index(Command::vkCreateDevice)], create,
                                     physical_device, &request.get_info(), allocator, handle);
  if (result != VK_SUCCESS) return result;

  auto device = std::make_unique<Device>();
  device->instance = &instance;
  device->get_proc_addr = link.pfnNextGetDeviceProcAddr;
  for (std::size_t index = 0; index < command_count; ++index) {
    const auto command = static_cast<Command>(index);
    if (get_command_info(command).level != DispatchLevel::device) continue;
    const PFN_vkVoidFunction device_function =
        device->get_proc_addr(*handle, get_command_info(command).name);
    // The loader provides the debug commands through the instance, even if the driver has none.
    device->next[command] = device_function != nullptr ? device_function : instance.next[command];
  }
  DispatchMap<Device>::add(*handle, std::move(device));
  start_timing(request, physical_device, *handle);
  return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  end_deferred_frame();
  const std::unique_ptr<Device> device = DispatchMap<Device>::remove(handle);
  device->command_buffers.stop();
  forward_call<Command::vkDestroyDevice>(*device, handle, allocator);
}

VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance handle,
                                            const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  forward_call<Command::vkDestroyInstance>(*DispatchMap<Instance>::remove(handle), handle,
                                           allocator);
}

}  // namespace

VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info,
                                               const VkAllocationCallbacks* allocator,
                                               VkInstance* handle) {
  auto instance = std::make_unique<Instance>();
  instance->get_proc_addr = pop_layer_link<VkLayerInstanceCreateInfo>(
                                info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                                .pfnNextGetInstanceProcAddr;
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(
      instance->get_proc_addr(VK_NULL_HANDLE, "vkCreateInstance"));

  // The device extensions that the layer enables depend on this instance extension. The loader
  // removes it for a driver that does not support it.
  VkInstanceCreateInfo extended_info = *info;
  ExtensionList extensions(*info);
  extensions.add(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, extended_info);
  const VkResult result =
      call_timed(timed_create_instance, create, &extended_info, allocator, handle);
  if (result != VK_SUCCESS) return result;

  // Load the functions now: after creation, the loader's terminator returns those of the first
  // layer in the chain.
  instance->handle = *handle;
  for (std::size_t index = 0; index < command_count; ++index) {
    const auto command = static_cast<Command>(index);
    if (!is_loaded_with_instance(command)) continue;
    instance->next[command] = instance->get_proc_addr(*handle, get_command_info(command).name);
  }
  DispatchMap<Instance>::add(*handle, std::move(instance));
  return result;
}

void add_creation_hooks(Hooks& hooks) noexcept {
  hooks.set<Command::vkCreateDevice>(create_device);
  hooks.set<Command::vkDestroyDevice>(destroy_device);
  hooks.set<Command::vkDestroyInstance>(destroy_instance);
}

}  // namespace nvprof::layer
