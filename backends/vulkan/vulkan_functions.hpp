// The entry points and the properties of a device.
#pragma once

#include <array>

#include "nvprof/vulkan.hpp"

// Each of these is core Vulkan 1.0.
#define NVPROF_VULKAN_INSTANCE_FUNCTIONS(X)   \
  X(vkGetDeviceProcAddr)                      \
  X(vkGetPhysicalDeviceFeatures)              \
  X(vkGetPhysicalDeviceProperties)            \
  X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetPhysicalDeviceMemoryProperties)

#define NVPROF_VULKAN_DEVICE_FUNCTIONS(X) \
  X(vkCreateQueryPool)                    \
  X(vkDestroyQueryPool)                   \
  X(vkGetQueryPoolResults)                \
  X(vkCreateBuffer)                       \
  X(vkDestroyBuffer)                      \
  X(vkGetBufferMemoryRequirements)        \
  X(vkAllocateMemory)                     \
  X(vkFreeMemory)                         \
  X(vkBindBufferMemory)                   \
  X(vkMapMemory)                          \
  X(vkCreateFence)                        \
  X(vkDestroyFence)                       \
  X(vkGetFenceStatus)                     \
  X(vkCreateEvent)                        \
  X(vkDestroyEvent)                       \
  X(vkResetEvent)                         \
  X(vkGetEventStatus)                     \
  X(vkCmdSetEvent)                        \
  X(vkCmdBeginQuery)                      \
  X(vkCmdEndQuery)                        \
  X(vkCmdWriteTimestamp)                  \
  X(vkCmdResetQueryPool)                  \
  X(vkCmdCopyQueryPoolResults)            \
  X(vkCmdCopyBuffer)                      \
  X(vkCmdPipelineBarrier)

namespace nvprof::detail {

constexpr std::uint32_t max_vulkan_families = 32;

/// Returns an error that names `function` and `result`, unless `result` is `VK_SUCCESS`.
inline Error to_error(const char* function, VkResult result) noexcept {
  return result == VK_SUCCESS ? Error()
                              : format_error("Vulkan: %s failed with VkResult %d", function,
                                             static_cast<int>(result));
}

/// Returns whether queues of `family` can reset queries, copy their results and take labels.
constexpr bool is_graphics_or_compute(const VkQueueFamilyProperties& family) noexcept {
  return (family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
}

struct VulkanFunctions {
  /// Fills in every member. An error names the first entry point that is missing.
  Error load(const VulkanConfig& config) noexcept;

#define NVPROF_DECLARE(name) PFN_##name name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  NVPROF_VULKAN_INSTANCE_FUNCTIONS(NVPROF_DECLARE)
  NVPROF_VULKAN_DEVICE_FUNCTIONS(NVPROF_DECLARE)
#undef NVPROF_DECLARE

  // Null unless the host has enabled them.
  PFN_vkResetQueryPoolEXT reset_query_pool = nullptr;
  PFN_vkGetCalibratedTimestampsEXT get_calibrated_timestamps = nullptr;
  PFN_vkCmdBeginDebugUtilsLabelEXT begin_label = nullptr;
  PFN_vkCmdEndDebugUtilsLabelEXT end_label = nullptr;

  VkPhysicalDeviceProperties properties{};
  std::array<VkQueueFamilyProperties, max_vulkan_families> families{};
  std::uint32_t family_count = max_vulkan_families;
  const char* statistics_unsupported_reason = nullptr;  ///< Null if they are supported.
};

}  // namespace nvprof::detail
