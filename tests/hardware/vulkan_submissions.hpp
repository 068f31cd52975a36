#pragma once

#include "check.hpp"
#include "support/vulkan_context.hpp"

namespace hardware {

/// Checks each way of submitting command buffers on the device of `context`, with and without host
/// query reset, and adds a line for each to `report`.
void check_vulkan_submissions(Report& report, example::VulkanContext& context);

}  // namespace hardware
