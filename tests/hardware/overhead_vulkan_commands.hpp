// Counts the commands that a provider records, by wrapping the entry points that it loads.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdint>

namespace overhead {

struct CommandCounts {
  std::uint32_t timestamps = 0;
  std::uint32_t resets = 0;
  std::uint32_t barriers = 0;   ///< Pipeline barriers and event commands.
  std::uint32_t transfers = 0;  ///< Copies, fills and updates.
};

/// Returns the counts of all commands recorded through `get_counting_proc_addr`'s functions since
/// the previous call.
CommandCounts take_command_counts();

/// Replaces `vkGetInstanceProcAddr`. The functions that it returns serve one device at a time.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_counting_proc_addr(VkInstance instance,
                                                                const char* name);

}  // namespace overhead
