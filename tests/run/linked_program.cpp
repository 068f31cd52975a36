// An application that links the shared nvprof library. Its argument selects when it creates a
// Profiler: `before` its first API call, `after` that call, or never (`none`).
#include <vulkan/vulkan.h>

#include <nvprof/nvprof.hpp>

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "none";
  std::optional<nvprof::Profiler> profiler;
  if (mode == "before") profiler.emplace();

  VkInstanceCreateInfo info{};
  info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice device = VK_NULL_HANDLE;
  std::uint32_t count = 1;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS ||
      vkEnumeratePhysicalDevices(instance, &count, &device) < VK_SUCCESS) {
    return 1;
  }
  if (mode == "after") profiler.emplace();

  for (int frame = 0; frame < 3; ++frame) {
    if (profiler) profiler->begin_frame();
    {
      NVPROF_SCOPE("Ask");
      VkPhysicalDeviceFeatures features{};
      vkGetPhysicalDeviceFeatures(device, &features);
    }
    if (profiler) profiler->end_frame();
  }
  // The application's Profiler still has statistics, and cannot stop the launcher's capture.
  if (profiler && (!profiler->find("Ask") || profiler->stop_capture())) return 1;
  profiler.reset();
  vkDestroyInstance(instance, nullptr);
  return 0;
}
