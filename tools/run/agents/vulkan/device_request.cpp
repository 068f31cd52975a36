#include "device_request.hpp"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <span>

namespace nvprof::layer {
namespace {

/// Returns the size of the structure `type`, or 0 if vk.xml does not list it.
std::size_t get_structure_size(VkStructureType type) {
#define NVPROF_DEVICE_STRUCTURE(Structure, tag) \
  if (type == (tag)) return sizeof(Structure);
#include "vulkan_registry.inc"
  return type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ? sizeof(VkLayerDeviceCreateInfo) : 0;
}

std::vector<VkExtensionProperties> enumerate_extensions(const Instance& instance,
                                                        VkPhysicalDevice physical_device) {
  const auto enumerate = instance.next.get<Command::vkEnumerateDeviceExtensionProperties>();
  std::uint32_t count = 0;
  if (enumerate(physical_device, nullptr, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<VkExtensionProperties> extensions(count);
  if (enumerate(physical_device, nullptr, &count, extensions.data()) < VK_SUCCESS) return {};
  return extensions;
}

bool has_dynamic_rendering(const void* chain) {
  const auto* extension_features = find_in_chain<VkPhysicalDeviceDynamicRenderingFeatures>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES);
  const auto* core_features = find_in_chain<VkPhysicalDeviceVulkan13Features>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  return (extension_features != nullptr && extension_features->dynamicRendering == VK_TRUE) ||
         (core_features != nullptr && core_features->dynamicRendering == VK_TRUE);
}

}  // namespace

bool ExtensionList::contains(std::string_view name) const noexcept {
  return std::ranges::contains(names_, name);
}

DeviceRequest::DeviceRequest(const Instance& instance, VkPhysicalDevice physical_device,
                             const VkDeviceCreateInfo& application_info)
    : info_(application_info), extensions_(application_info) {
  if (get_unsupported_reason() != nullptr) return;
  load_queue_families(instance, physical_device);
  traits_.may_suspend = has_dynamic_rendering(application_info.pNext);
  traits_.nests_secondaries = extensions_.contains("VK_EXT_nested_command_buffer");

  const std::vector<VkExtensionProperties> supported =
      enumerate_extensions(instance, physical_device);
  const auto enable_if_supported = [&](const char* name) {
    const bool found = std::ranges::any_of(supported, [=](const auto& extension) {
      return std::string_view(extension.extensionName) == name;
    });
    if (found) extensions_.add(name, info_);
    return found;
  };
  enable_if_supported(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
  traits_.host_reset =
      enable_if_supported(VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME) && enable_host_reset();
}

const char* DeviceRequest::get_unsupported_reason() const noexcept {
  if (agent::get_profiler() == nullptr) return "the layer was not loaded by nvprof-frames run";
  // This extension requires some queries to be the first and last commands of a buffer.
  if (extensions_.contains(VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME)) {
    return "no GPU times on a device with VK_KHR_performance_query";
  }
  const auto* group = find_in_chain<VkDeviceGroupDeviceCreateInfo>(
      info_.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  const bool is_multi_gpu = group != nullptr && group->physicalDeviceCount > 1;
  return is_multi_gpu ? "no GPU times on a group of several GPUs" : nullptr;
}

void DeviceRequest::load_queue_families(const Instance& instance,
                                        VkPhysicalDevice physical_device) {
  const auto get_properties =
      instance.next.get<Command::vkGetPhysicalDeviceQueueFamilyProperties>();
  std::uint32_t count = 0;
  get_properties(physical_device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  get_properties(physical_device, &count, families.data());
  for (const VkQueueFamilyProperties& family : families) {
    traits_.families.push_back({.flags = family.queueFlags, .queue_count = 0});
  }
  for (const VkDeviceQueueCreateInfo& queue_info :
       std::span(info_.pQueueCreateInfos, info_.queueCreateInfoCount)) {
    if (queue_info.queueFamilyIndex < count) {
      traits_.families[queue_info.queueFamilyIndex].queue_count += queue_info.queueCount;
    }
  }
}

/// Enables `hostQueryReset` and returns whether that succeeded. A `pNext` chain may specify the
/// feature only once, so an existing structure that has the field is replaced by a modified copy.
bool DeviceRequest::enable_host_reset() {
  const auto enable_in = [&](const auto* features) {
    if (features->hostQueryReset == VK_TRUE) return true;
    auto* copy = static_cast<std::decay_t<decltype(*features)>*>(copy_chain_through(features));
    if (copy != nullptr) copy->hostQueryReset = VK_TRUE;
    return copy != nullptr;
  };
  if (const auto* features = find_in_chain<VkPhysicalDeviceVulkan12Features>(
          info_.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) {
    return enable_in(features);
  }
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
  if (const auto* features = find_in_chain<decltype(host_reset_)>(info_.pNext, type)) {
    return enable_in(features);
  }
  host_reset_ = {type, const_cast<void*>(info_.pNext), VK_TRUE};
  info_.pNext = &host_reset_;
  return true;
}

/// Copies the `pNext` chain up to and including `last`. Returns the copy of `last`, or null if the
/// size of a structure is unknown.
void* DeviceRequest::copy_chain_through(const void* last) {
  for (auto* link = reinterpret_cast<VkBaseInStructure*>(&info_);;) {
    const auto* original = reinterpret_cast<const std::byte*>(link->pNext);
    const std::size_t size = get_structure_size(link->pNext->sType);
    if (size == 0) return nullptr;
    auto* copy = reinterpret_cast<VkBaseInStructure*>(
        copies_.emplace_back(original, original + size).data());
    link->pNext = copy;
    if (original == last) return copy;
    link = copy;
  }
}

}  // namespace nvprof::layer
