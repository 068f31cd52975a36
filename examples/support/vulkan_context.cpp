#include "support/vulkan_context.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace example {
namespace {

template <class Item, class Query>
std::vector<Item> enumerate(Query query) {
  std::uint32_t count = 0;
  query(&count, static_cast<Item*>(nullptr));
  std::vector<Item> items(count);
  query(&count, items.data());
  return items;
}

bool is_software(VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(device, &properties);
  return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

}  // namespace

void check(VkResult result, const char* operation) {
  if (result >= VK_SUCCESS) return;
  throw std::runtime_error(std::string(operation) + " failed with VkResult " +
                           std::to_string(result));
}

VulkanContext::VulkanContext(const VulkanOptions& options) {
  try {
    create_instance(options);
    choose_device(options);
    create_device(options);
  } catch (...) {
    destroy();
    throw;
  }
}

void VulkanContext::destroy() {
  if (device != VK_NULL_HANDLE) vkDeviceWaitIdle(device);
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  device = VK_NULL_HANDLE;
}

std::string VulkanContext::messages() {
  const std::lock_guard lock(mutex_);
  return messages_;
}

void VulkanContext::create_instance(const VulkanOptions& options) {
  auto application = make_vulkan_struct<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = options.api_version;
  auto info = make_vulkan_struct<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;

  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  auto features =
      make_vulkan_struct<VkValidationFeaturesEXT>(VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT);
  features.enabledValidationFeatureCount = 1;
  features.pEnabledValidationFeatures = &synchronization;
  if (options.validate) {
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    info.enabledExtensionCount = 2;
    info.ppEnabledExtensionNames = extensions;
  }
  check(vkCreateInstance(&info, nullptr, &instance),
        options.validate ? "vkCreateInstance with the validation layer" : "vkCreateInstance");
  add_cleanup([this] { vkDestroyInstance(instance, nullptr); });
  if (!options.validate) return;

  auto messenger_info = make_vulkan_struct<VkDebugUtilsMessengerCreateInfoEXT>(
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT);
  messenger_info.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                   VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  messenger_info.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                               VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT;
  messenger_info.pUserData = this;
  messenger_info.pfnUserCallback = [](VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                      VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                      const VkDebugUtilsMessengerCallbackDataEXT* data,
                                      void* user) {
    auto& context = *static_cast<VulkanContext*>(user);
    const std::lock_guard lock(context.mutex_);
    if (context.messages_.size() < 4000) context.messages_.append(data->pMessage).append("\n");
    return VkBool32{VK_FALSE};
  };
  const auto create_function = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"));
  const auto destroy_function = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger{};
  check(create_function(instance, &messenger_info, nullptr, &messenger),
        "vkCreateDebugUtilsMessengerEXT");
  add_cleanup(
      [this, destroy_function, messenger] { destroy_function(instance, messenger, nullptr); });
}

void VulkanContext::choose_device(const VulkanOptions& options) {
  auto devices = enumerate<VkPhysicalDevice>(
      [this](auto... list) { vkEnumeratePhysicalDevices(instance, list...); });
  device_count = static_cast<std::uint32_t>(devices.size());
  if (options.device < 0)
    std::stable_partition(devices.begin(), devices.end(), std::not_fn(is_software));
  const auto index = static_cast<std::size_t>(std::max(options.device, 0));
  if (index >= devices.size()) throw std::runtime_error("there is no Vulkan device");
  physical_device = devices[index];
  vkGetPhysicalDeviceProperties(physical_device, &properties);

  const auto families = enumerate<VkQueueFamilyProperties>(
      [this](auto... list) { vkGetPhysicalDeviceQueueFamilyProperties(physical_device, list...); });
  const auto graphics = std::ranges::find_if(families, [](const auto& family) {
    return (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
  });
  if (graphics == families.end()) throw std::runtime_error("the device has no graphics queue");
  queue_family = static_cast<std::uint32_t>(graphics - families.begin());
  const auto transfer = std::ranges::find_if(families, [](const auto& family) {
    return (family.queueFlags & ~VkQueueFlags{VK_QUEUE_SPARSE_BINDING_BIT}) ==
           VK_QUEUE_TRANSFER_BIT;
  });
  if (transfer != families.end()) {
    transfer_family = static_cast<std::uint32_t>(transfer - families.begin());
  }
}

void VulkanContext::create_device(const VulkanOptions& options) {
  const float priority = 1;
  constexpr auto queue_type = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO;
  const VkDeviceQueueCreateInfo queues[] = {
      {queue_type, nullptr, 0, queue_family, 1, &priority},
      {queue_type, nullptr, 0, transfer_family, 1, &priority}};
  const bool has_transfer_family = transfer_family != VK_QUEUE_FAMILY_IGNORED;
  auto info = make_vulkan_struct<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.queueCreateInfoCount = has_transfer_family ? 2 : 1;
  info.pQueueCreateInfos = queues;

  auto features_1_3 = make_vulkan_struct<VkPhysicalDeviceVulkan13Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  features_1_3.synchronization2 = features_1_3.dynamicRendering = VK_TRUE;
  auto features_1_2 = make_vulkan_struct<VkPhysicalDeviceVulkan12Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  features_1_2.hostQueryReset = features_1_2.timelineSemaphore = VK_TRUE;
  auto multiview = make_vulkan_struct<VkPhysicalDeviceMultiviewFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES);
  multiview.multiview = VK_TRUE;
  const char* calibration = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
  if (options.optional_features && options.api_version >= VK_API_VERSION_1_1) {
    host_query_reset_ = options.api_version >= VK_API_VERSION_1_2;
    info.pNext = &multiview;
    if (host_query_reset_) multiview.pNext = &features_1_2;
    if (options.api_version >= VK_API_VERSION_1_3) features_1_2.pNext = &features_1_3;
    const auto supported = enumerate<VkExtensionProperties>([this](auto... list) {
      vkEnumerateDeviceExtensionProperties(physical_device, nullptr, list...);
    });
    info.ppEnabledExtensionNames = &calibration;
    info.enabledExtensionCount =
        static_cast<std::uint32_t>(std::ranges::count_if(supported, [=](const auto& extension) {
          return std::strcmp(extension.extensionName, calibration) == 0;
        }));
  }
  if (options.optional_features) {
    VkPhysicalDeviceFeatures supported{};
    vkGetPhysicalDeviceFeatures(physical_device, &supported);
    features_.pipelineStatisticsQuery = supported.pipelineStatisticsQuery;
    info.pEnabledFeatures = &features_;
  }
  check(vkCreateDevice(physical_device, &info, nullptr, &device), "vkCreateDevice");
  add_cleanup([this] { vkDestroyDevice(device, nullptr); });
  vkGetDeviceQueue(device, queue_family, 0, &queue);
  if (has_transfer_family) vkGetDeviceQueue(device, transfer_family, 0, &transfer_queue);
}

nvprof::VulkanConfig VulkanContext::get_provider_config() const {
  nvprof::VulkanConfig config{instance,     physical_device,  device, vkGetInstanceProcAddr,
                              queue_family, host_query_reset_};
  config.pipeline_statistics_query = features_.pipelineStatisticsQuery != VK_FALSE;
  return config;
}

VkDeviceMemory VulkanContext::allocate_memory(const VkMemoryRequirements& requirements,
                                              VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(physical_device, &memory);
  auto info = make_vulkan_struct<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  info.allocationSize = requirements.size;
  for (std::uint32_t& type = info.memoryTypeIndex; type < memory.memoryTypeCount; ++type) {
    if ((requirements.memoryTypeBits >> type & 1U) != 0 &&
        (memory.memoryTypes[type].propertyFlags & flags) == flags) {
      return create(vkAllocateMemory, vkFreeMemory, info);
    }
  }
  throw std::runtime_error("no memory type has the required property flags");
}

Buffer VulkanContext::create_buffer(VkDeviceSize size, VkBufferUsageFlags usage,
                                    bool host_visible) {
  auto info = make_vulkan_struct<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = size;
  info.usage = usage;
  Buffer buffer{create(vkCreateBuffer, vkDestroyBuffer, info), nullptr};
  VkMemoryRequirements requirements{};
  vkGetBufferMemoryRequirements(device, buffer.handle, &requirements);
  VkDeviceMemory memory =
      host_visible ? allocate_memory(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
                   : allocate_memory(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vkBindBufferMemory(device, buffer.handle, memory, 0), "vkBindBufferMemory");
  if (host_visible) check(vkMapMemory(device, memory, 0, size, 0, &buffer.mapped), "vkMapMemory");
  return buffer;
}

Image VulkanContext::create_image(VkExtent2D size, VkFormat format, VkImageUsageFlags usage,
                                  std::uint32_t layers) {
  auto info = make_vulkan_struct<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  info.imageType = VK_IMAGE_TYPE_2D;
  info.format = format;
  info.extent = {size.width, size.height, 1};
  info.mipLevels = 1;
  info.arrayLayers = layers;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage = usage;
  VkImage image = create(vkCreateImage, vkDestroyImage, info);
  VkMemoryRequirements requirements{};
  vkGetImageMemoryRequirements(device, image, &requirements);
  check(vkBindImageMemory(device, image,
                          allocate_memory(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0),
        "vkBindImageMemory");

  auto view = make_vulkan_struct<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  view.image = image;
  view.viewType = layers == 1 ? VK_IMAGE_VIEW_TYPE_2D : VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  view.format = format;
  view.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers};
  if ((usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0)
    view.subresourceRange.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
  return {image, create(vkCreateImageView, vkDestroyImageView, view)};
}

VkFence VulkanContext::create_fence(bool signaled) {
  auto info = make_vulkan_struct<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
  if (signaled) info.flags = VK_FENCE_CREATE_SIGNALED_BIT;
  return create(vkCreateFence, vkDestroyFence, info);
}

VkCommandBuffer VulkanContext::create_command_buffer(VkCommandBufferLevel level,
                                                     std::uint32_t family) {
  auto pool =
      make_vulkan_struct<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
  pool.queueFamilyIndex = family == VK_QUEUE_FAMILY_IGNORED ? queue_family : family;
  auto info = make_vulkan_struct<VkCommandBufferAllocateInfo>(
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  info.commandPool = create(vkCreateCommandPool, vkDestroyCommandPool, pool);
  info.level = level;
  info.commandBufferCount = 1;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &commands), "vkAllocateCommandBuffers");
  return commands;
}

void VulkanContext::begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
  auto info =
      make_vulkan_struct<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  info.flags = usage;
  check(vkBeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
}

void VulkanContext::submit(VkCommandBuffer commands, VkFence fence) const {
  auto info = make_vulkan_struct<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &commands;
  check(vkQueueSubmit(queue, 1, &info, fence), "vkQueueSubmit");
}

void VulkanContext::wait_and_reset(VkFence fence) const {
  check(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
  check(vkResetFences(device, 1, &fence), "vkResetFences");
}

void VulkanContext::record_full_barrier(VkCommandBuffer commands) {
  auto barrier = make_vulkan_struct<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

}  // namespace example
