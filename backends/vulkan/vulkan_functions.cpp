#include "vulkan_functions.hpp"

#include <algorithm>

namespace nvprof::detail {
namespace {

template <class GetProcAddr, class Handle, class Function>
bool load_function(GetProcAddr get, Handle handle, const char* name, Function& function) {
  function = reinterpret_cast<Function>(get(handle, name));
  return function != nullptr;
}

bool has_device_time_domain(const VulkanConfig& config, const char* function_name) {
  PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT get_domains = nullptr;
  if (!load_function(config.get_instance_proc_addr, config.instance, function_name, get_domains)) {
    return false;
  }
  constexpr std::uint32_t max_domains = 16;
  VkTimeDomainEXT domains[max_domains];
  std::uint32_t count = max_domains;
  return get_domains(config.physical_device, &count, domains) >= VK_SUCCESS &&
         std::find(domains, domains + count, VK_TIME_DOMAIN_DEVICE_EXT) != domains + count;
}

}  // namespace

Error VulkanFunctions::load(const VulkanConfig& config) noexcept {
  const auto load_from_instance = [&](const char* name, auto& function) {
    return load_function(config.get_instance_proc_addr, config.instance, name, function);
  };
  const auto load_from_device = [&](const char* name, auto& function) {
    return load_function(vkGetDeviceProcAddr, config.device, name, function);
  };
  const char* missing = nullptr;
  const auto require = [&](auto load_from, const char* name, auto& function) {
    if (missing == nullptr && !load_from(name, function)) missing = name;
  };
#define NVPROF_FROM_INSTANCE(name) require(load_from_instance, #name, name);
#define NVPROF_FROM_DEVICE(name) require(load_from_device, #name, name);
  NVPROF_VULKAN_INSTANCE_FUNCTIONS(NVPROF_FROM_INSTANCE)
  NVPROF_VULKAN_DEVICE_FUNCTIONS(NVPROF_FROM_DEVICE)
#undef NVPROF_FROM_INSTANCE
#undef NVPROF_FROM_DEVICE
  if (missing != nullptr) return Error("Vulkan: missing entry point ", missing);

  if (config.host_query_reset && !load_from_device("vkResetQueryPool", reset_query_pool) &&
      !load_from_device("vkResetQueryPoolEXT", reset_query_pool)) {
    return Error("Vulkan: VulkanConfig::host_query_reset is set, but vkResetQueryPool is missing");
  }

  // A device has no entry points for extensions that were not enabled.
  if (!(load_from_device("vkGetCalibratedTimestampsKHR", get_calibrated_timestamps) &&
        has_device_time_domain(config, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR")) &&
      !(load_from_device("vkGetCalibratedTimestampsEXT", get_calibrated_timestamps) &&
        has_device_time_domain(config, "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"))) {
    get_calibrated_timestamps = nullptr;
  }

  vkGetPhysicalDeviceProperties(config.physical_device, &properties);
  vkGetPhysicalDeviceQueueFamilyProperties(config.physical_device, &family_count, families.data());
  VkPhysicalDeviceFeatures features{};
  vkGetPhysicalDeviceFeatures(config.physical_device, &features);
  if (!config.pipeline_statistics_query) {
    statistics_unsupported_reason = "VulkanConfig::pipeline_statistics_query is not set";
  } else if (features.pipelineStatisticsQuery == VK_FALSE) {
    statistics_unsupported_reason = "the device lacks the pipelineStatisticsQuery feature";
  }

  // The messenger function exists only with the extension; loaders may offer the others anyway.
  PFN_vkVoidFunction messenger = nullptr;
  if (!(config.debug_labels && load_from_instance("vkCreateDebugUtilsMessengerEXT", messenger) &&
        load_from_instance("vkCmdBeginDebugUtilsLabelEXT", begin_label) &&
        load_from_instance("vkCmdEndDebugUtilsLabelEXT", end_label))) {
    begin_label = nullptr;
  }
  return {};
}

}  // namespace nvprof::detail
