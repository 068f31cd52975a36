#include <format>
#include <memory>

#include "common/dynamic_library.hpp"
#include "common/failure.hpp"
#include "machine.hpp"

#ifdef NVPROF_FRAMES_HAS_VULKAN
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>
#endif

namespace nvprof::frames {

#ifdef NVPROF_FRAMES_HAS_VULKAN

std::vector<DeviceSupport> query_vulkan_devices() {
  detail::DynamicLibrary loader("the loader");
#ifdef _WIN32
  loader.load("vulkan-1.dll");
#else
  loader.load(nullptr, {"libvulkan.so.1", "libvulkan.1.dylib"});
#endif
  PFN_vkCreateInstance create_instance = nullptr;
  PFN_vkDestroyInstance destroy_instance = nullptr;
  PFN_vkEnumeratePhysicalDevices enumerate = nullptr;
  PFN_vkGetPhysicalDeviceProperties get_properties = nullptr;
  PFN_vkGetPhysicalDeviceFeatures get_features = nullptr;
  PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families = nullptr;
  loader.require({"vkCreateInstance"}, create_instance);
  loader.require({"vkDestroyInstance"}, destroy_instance);
  loader.require({"vkEnumeratePhysicalDevices"}, enumerate);
  loader.require({"vkGetPhysicalDeviceProperties"}, get_properties);
  loader.require({"vkGetPhysicalDeviceFeatures"}, get_features);
  loader.require({"vkGetPhysicalDeviceQueueFamilyProperties"}, get_families);
  if (const Error error = loader.finish()) throw Failure(error.message());

  VkInstanceCreateInfo info = {};
  info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
  VkInstance created = VK_NULL_HANDLE;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `finish` checked for null.
  const VkResult result = create_instance(&info, nullptr, &created);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Failure("no driver is installed");
  if (result != VK_SUCCESS)
    throw Failure(
        std::format("vkCreateInstance failed with VkResult {}", static_cast<int>(result)));
  const auto destroy = [=](VkInstance handle) { destroy_instance(handle, nullptr); };
  const std::unique_ptr<VkInstance_T, decltype(destroy)> instance(created, destroy);

  VkPhysicalDevice handles[max_devices];
  std::uint32_t count = max_devices;
  if (enumerate(instance.get(), &count, handles) < 0 || count == 0) {
    throw Failure("no driver has a device");
  }
  std::vector<DeviceSupport> devices;
  for (std::uint32_t index = 0; index < count; ++index) {
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceFeatures features;
    get_properties(handles[index], &properties);
    get_features(handles[index], &features);
    std::uint32_t family_count = 0;
    get_families(handles[index], &family_count, nullptr);
    std::vector<VkQueueFamilyProperties> families(family_count);
    get_families(handles[index], &family_count, families.data());
    const char* unsupported_reason = "no queue family of the device has timestamps";
    for (const VkQueueFamilyProperties& family : families) {
      if (family.timestampValidBits != 0) unsupported_reason = "";
    }
    if (features.pipelineStatisticsQuery != VK_TRUE)
      unsupported_reason = "the device lacks pipelineStatisticsQuery";
    devices.push_back({properties.deviceName, unsupported_reason});
  }
  return devices;
}

#else

std::vector<DeviceSupport> query_vulkan_devices() {
  throw Failure("this command was built without Vulkan's headers");
}

#endif

}  // namespace nvprof::frames
