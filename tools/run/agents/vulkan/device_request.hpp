#pragma once

#include <vector>

#include "dispatch_map.hpp"

namespace nvprof::layer {

/// Holds the extensions that the application enables, plus those that the layer adds.
class ExtensionList {
 public:
  /// Copies the extension names of `info`, a `VkInstanceCreateInfo` or `VkDeviceCreateInfo`.
  template <class CreateInfo>
  explicit ExtensionList(const CreateInfo& info)
      : names_(info.ppEnabledExtensionNames,
               info.ppEnabledExtensionNames + info.enabledExtensionCount) {}

  /// Returns whether the list includes the extension `name`.
  bool contains(std::string_view name) const noexcept;

  /// Adds the extension `name` unless it is present, and points `info` at this list.
  template <class CreateInfo>
  void add(const char* name, CreateInfo& info) {
    if (!contains(name)) names_.push_back(name);
    info.enabledExtensionCount = static_cast<std::uint32_t>(names_.size());
    info.ppEnabledExtensionNames = names_.data();
  }

 private:
  std::vector<const char*> names_;
};

/// Holds a copy of the application's `VkDeviceCreateInfo` that also enables host query reset and
/// calibrated timestamps, if the device supports them. The application's structures are never
/// modified.
class DeviceRequest {
 public:
  /// Extends `application_info` with the features that `physical_device` supports.
  DeviceRequest(const Instance& instance, VkPhysicalDevice physical_device,
                const VkDeviceCreateInfo& application_info);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  /// Returns the create info to pass to the next layer.
  const VkDeviceCreateInfo& get_info() const noexcept { return info_; }
  /// Returns the properties that decide where timestamps may be written.
  const DeviceTraits& get_traits() const noexcept { return traits_; }
  /// Returns whether the application enables `VK_KHR_swapchain`.
  bool can_present() const noexcept {
    return extensions_.contains(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  }

  /// Returns why the layer must not add commands on this device, or null if it may.
  const char* get_unsupported_reason() const noexcept;

 private:
  void load_queue_families(const Instance& instance, VkPhysicalDevice physical_device);
  bool enable_host_reset();
  void* copy_chain_through(const void* last);

  VkDeviceCreateInfo info_;
  ExtensionList extensions_;
  DeviceTraits traits_;
  VkPhysicalDeviceHostQueryResetFeatures host_reset_{};
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace nvprof::layer
