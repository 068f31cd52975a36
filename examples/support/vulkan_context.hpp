// A headless Vulkan device for the examples, tests and benchmarks. Failures throw.
#pragma once

#include <vulkan/vulkan.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <nvprof/vulkan.hpp>

namespace example {

/// Throws an error that names `operation` if `result` is an error code.
void check(VkResult result, const char* operation);

/// Returns a zeroed Vulkan structure whose `sType` is `type`.
template <class Structure>
Structure make_vulkan_struct(VkStructureType type) {
  Structure structure{};
  structure.sType = type;
  return structure;
}

struct VulkanOptions {
  std::uint32_t api_version = VK_API_VERSION_1_0;
  /// Enables those of host reset, multiview, timeline semaphores, synchronization2 and dynamic
  /// rendering that `api_version` has, and calibrated timestamps and pipeline statistics if the
  /// device has them.
  bool optional_features = false;
  /// Enables the validation layer, with its synchronization checks.
  bool validate = false;
  /// Selects a physical device by index. With -1, a GPU is preferred to a software driver.
  int device = -1;
};

struct Buffer {
  VkBuffer handle;
  void* mapped;
};

struct Image {
  VkImage handle;
  VkImageView view;
};

class VulkanContext {
 public:
  explicit VulkanContext(const VulkanOptions& options = {});
  ~VulkanContext() { destroy(); }
  VulkanContext(const VulkanContext&) = delete;
  VulkanContext& operator=(const VulkanContext&) = delete;

  /// Destroys all objects. `messages` then includes the validation layer's reports of leaks.
  void destroy();

  /// Returns the validation layer's warnings and errors so far, one on each line.
  std::string messages();

  /// Returns the configuration for a provider that times this device.
  nvprof::VulkanConfig get_provider_config() const;

  /// Creates an object that lives as long as the context.
  template <class Handle, class Info>
  Handle create(VkResult(VKAPI_PTR* create_function)(VkDevice, const Info*,
                                                     const VkAllocationCallbacks*, Handle*),
                void(VKAPI_PTR* destroy_function)(VkDevice, Handle, const VkAllocationCallbacks*),
                const Info& info) {
    Handle handle{};
    check(create_function(device, &info, nullptr, &handle), "creating an object");
    add_cleanup([this, destroy_function, handle] { destroy_function(device, handle, nullptr); });
    return handle;
  }

  /// Makes `destroy` call `cleanup`. The calls are in reverse order of registration.
  void add_cleanup(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

  Buffer create_buffer(VkDeviceSize size, VkBufferUsageFlags usage, bool host_visible = true);
  Image create_image(VkExtent2D size, VkFormat format, VkImageUsageFlags usage,
                     std::uint32_t layers = 1);
  VkFence create_fence(bool signaled);

  /// Creates a command buffer with its own pool, so that any thread may record it. The default for
  /// `family` stands for `queue_family`.
  VkCommandBuffer create_command_buffer(
      VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      std::uint32_t family = VK_QUEUE_FAMILY_IGNORED);
  static void begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage = 0);
  void submit(VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE) const;
  void wait_and_reset(VkFence fence) const;

  /// Makes all earlier commands finish before any later one. Mesa's software driver attributes work
  /// to the wrong scope unless this follows each timestamp.
  static void record_full_barrier(VkCommandBuffer commands);

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  std::uint32_t device_count = 0;
  VkDevice device = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t transfer_family = VK_QUEUE_FAMILY_IGNORED;
  VkQueue transfer_queue = VK_NULL_HANDLE;  ///< Null unless the device has a transfer-only family.

 private:
  void create_instance(const VulkanOptions& options);
  void choose_device(const VulkanOptions& options);
  void create_device(const VulkanOptions& options);
  VkDeviceMemory allocate_memory(const VkMemoryRequirements& requirements,
                                 VkMemoryPropertyFlags flags);

  std::vector<std::function<void()>> cleanups_;
  bool host_query_reset_ = false;
  VkPhysicalDeviceFeatures features_{};
  std::mutex mutex_;
  std::string messages_;
};

}  // namespace example
