// The hooks: replacements for the commands where the layer does more than time the call.
#pragma once

#include "dispatch_map.hpp"

namespace nvprof::layer {

/// Maps commands to their hooks.
class Hooks {
 public:
  /// Registers `hook` for the command `Id`.
  template <Command Id>
  void set(Signature<Id>::Pointer hook) noexcept {
    table_[Id] = reinterpret_cast<PFN_vkVoidFunction>(hook);
  }

  /// Returns the hook of `command`, or null.
  PFN_vkVoidFunction find(Command command) noexcept { return table_[command]; }

 private:
  DispatchTable table_;
};

/// Adds the hooks for device creation and for device and instance destruction to `hooks`.
void add_creation_hooks(Hooks& hooks) noexcept;
/// Adds the hooks for command pools, command buffers and debug labels to `hooks`.
void add_buffer_hooks(Hooks& hooks) noexcept;
/// Adds the hooks for render passes and dynamic rendering to `hooks`.
void add_pass_hooks(Hooks& hooks) noexcept;
/// Adds the hooks for submissions, swapchains and presents to `hooks`.
void add_queue_hooks(Hooks& hooks) noexcept;

/// Implements `vkCreateInstance`, which has no dispatchable handle and so is not a `Command`.
VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info,
                                               const VkAllocationCallbacks* allocator,
                                               VkInstance* handle);

/// Records that a device has `VK_KHR_swapchain`. Submissions before the first swapchain are then
/// probably uploads, so they do not end frames at first.
void expect_presents() noexcept;

/// Ends one frame for the submissions whose frame boundary was deferred by `expect_presents`. Does
/// nothing if the application has created a swapchain.
void end_deferred_frame() noexcept;

}  // namespace nvprof::layer
