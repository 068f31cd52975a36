// Runs the scenarios named in its arguments, without using nvprof. It fails if the validation layer
// reports any message.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <thread>

#include "support/vulkan_context.hpp"

namespace {

using example::check;
using example::make_vulkan_struct;

constexpr int frame_count = 6;
constexpr VkRect2D area{{0, 0}, {16, 16}};
constexpr VkCommandBufferUsageFlags one_time_submit = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

struct LabelWriter {
  void begin_label(VkCommandBuffer buffer, const char* name) const {
    auto info = make_vulkan_struct<VkDebugUtilsLabelEXT>(VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT);
    info.pLabelName = name;
    reinterpret_cast<PFN_vkCmdBeginDebugUtilsLabelEXT>(
        vkGetInstanceProcAddr(label_instance, "vkCmdBeginDebugUtilsLabelEXT"))(buffer, &info);
  }

  void end_label(VkCommandBuffer buffer) const {
    reinterpret_cast<PFN_vkCmdEndDebugUtilsLabelEXT>(
        vkGetInstanceProcAddr(label_instance, "vkCmdEndDebugUtilsLabelEXT"))(buffer);
  }

  void record_empty_label(VkCommandBuffer buffer, const char* name) const {
    begin_label(buffer, name);
    end_label(buffer);
  }

  VkInstance label_instance;
};

void end_and_submit(VkQueue queue, const std::vector<VkCommandBuffer>& buffers, VkFence fence) {
  for (VkCommandBuffer buffer : buffers) check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
  auto info = make_vulkan_struct<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = static_cast<std::uint32_t>(buffers.size());
  info.pCommandBuffers = buffers.data();
  check(vkQueueSubmit(queue, 1, &info, fence), "vkQueueSubmit");
}

class Renderer : public example::VulkanContext, public LabelWriter {
 public:
  explicit Renderer(std::uint32_t version)
      : VulkanContext({version, true, true}), LabelWriter{instance} {}

  void record_fill(VkCommandBuffer buffer, const char* name) const {
    begin_label(buffer, name);
    vkCmdFillBuffer(buffer, target_.handle, 0, VK_WHOLE_SIZE, 1);
    record_full_barrier(buffer);
    end_label(buffer);
  }

  static void begin_rendering(VkCommandBuffer buffer, VkRenderingFlags flags = 0,
                              std::uint32_t views = 0) {
    auto info = make_vulkan_struct<VkRenderingInfo>(VK_STRUCTURE_TYPE_RENDERING_INFO);
    info.flags = flags;
    info.renderArea = area;
    info.layerCount = 1;
    info.viewMask = views;
    vkCmdBeginRendering(buffer, &info);
  }

  VkRenderPassBeginInfo create_pass(std::uint32_t views) {
    auto subpass =
        make_vulkan_struct<VkSubpassDescription2>(VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2);
    subpass.viewMask = views;
    auto pass =
        make_vulkan_struct<VkRenderPassCreateInfo2>(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2);
    pass.subpassCount = 1;
    pass.pSubpasses = &subpass;
    auto target =
        make_vulkan_struct<VkFramebufferCreateInfo>(VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
    target.renderPass = create(vkCreateRenderPass2, vkDestroyRenderPass, pass);
    target.width = target.height = area.extent.width;
    target.layers = 1;
    auto info = make_vulkan_struct<VkRenderPassBeginInfo>(VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
    info.renderPass = target.renderPass;
    info.framebuffer = create(vkCreateFramebuffer, vkDestroyFramebuffer, target);
    info.renderArea = area;
    return info;
  }

  /// Ends the buffers, submits them as one batch and waits.
  void submit_and_wait(const std::vector<VkCommandBuffer>& buffers) const {
    end_and_submit(queue, buffers, fence_);
    wait_and_reset(fence_);
  }

  VkCommandBuffer begin_new_buffer() {
    VkCommandBuffer buffer = create_command_buffer();
    begin(buffer, one_time_submit);
    return buffer;
  }

 private:
  example::Buffer target_ = create_buffer(4096, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  VkFence fence_ = create_fence(false);
};

VkCommandBuffer allocate_command_buffer(VkDevice device, VkCommandPool pool,
                                        VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         pool, level, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &buffer), "vkAllocateCommandBuffers");
  return buffer;
}

void begin_secondary(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage, VkRenderPass pass) {
  auto inherited = make_vulkan_struct<VkCommandBufferInheritanceInfo>(
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
  inherited.renderPass = pass;
  if (pass != VK_NULL_HANDLE) usage |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage,
                                      &inherited};
  check(vkBeginCommandBuffer(buffer, &info), "vkBeginCommandBuffer");
}

void run_labels(Renderer& renderer) {
  VkCommandBuffer buffer = renderer.begin_new_buffer();
  renderer.begin_label(buffer, "Scene");
  renderer.record_fill(buffer, "Fill");
  renderer.record_fill(buffer, "Fill");
  renderer.end_label(buffer);
  renderer.submit_and_wait({buffer});
}

void run_crossing(Renderer& renderer) {
  VkCommandBuffer first = renderer.begin_new_buffer();
  VkCommandBuffer second = renderer.begin_new_buffer();
  // The label is never ended, because Mesa 22.3 crashes if a label ends in another command buffer.
  renderer.begin_label(first, "Across");
  renderer.record_fill(first, "Whole");

  renderer.begin_label(second, "Into");
  Renderer::begin_rendering(second);
  renderer.end_label(second);
  vkCmdEndRendering(second);
  Renderer::begin_rendering(second);
  renderer.begin_label(second, "Out of");
  vkCmdEndRendering(second);
  renderer.end_label(second);
  renderer.submit_and_wait({first, second});
}

void run_multiview(Renderer& renderer) {
  const VkRenderPassBeginInfo pass = renderer.create_pass(0b101);
  VkCommandBuffer buffer = renderer.begin_new_buffer();
  vkCmdBeginRenderPass(buffer, &pass, VK_SUBPASS_CONTENTS_INLINE);
  renderer.record_empty_label(buffer, "Eyes");
  vkCmdEndRenderPass(buffer);
  Renderer::begin_rendering(buffer, 0, 0b11);
  renderer.record_empty_label(buffer, "Eyes");
  vkCmdEndRendering(buffer);
  renderer.submit_and_wait({buffer});
}

void run_suspended(Renderer& renderer) {
  std::vector<VkCommandBuffer> buffers;
  const VkRenderingFlags suspends = VK_RENDERING_SUSPENDING_BIT;
  const VkRenderingFlags resumes = VK_RENDERING_RESUMING_BIT;
  for (const VkRenderingFlags flags : {suspends, suspends | resumes, resumes}) {
    VkCommandBuffer buffer = buffers.emplace_back(renderer.begin_new_buffer());
    Renderer::begin_rendering(buffer, flags);
    renderer.record_empty_label(buffer, "Part");
    vkCmdEndRendering(buffer);
  }
  renderer.record_fill(buffers.back(), "After");
  renderer.submit_and_wait(buffers);
}

void run_secondary(Renderer& renderer) {
  const VkRenderPassBeginInfo pass = renderer.create_pass(0);
  const auto record = [&](VkCommandBufferUsageFlags usage, const char* name) {
    VkCommandBuffer inner = renderer.create_command_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    begin_secondary(inner, usage, pass.renderPass);
    renderer.record_empty_label(inner, name);
    check(vkEndCommandBuffer(inner), "vkEndCommandBuffer");
    return inner;
  };
  VkCommandBuffer inner[3] = {record(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, "Twice")};
  inner[1] = inner[0];
  std::thread([&] { inner[2] = record(one_time_submit, "Inner"); }).join();

  VkCommandBuffer buffer = renderer.begin_new_buffer();
  vkCmdBeginRenderPass(buffer, &pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
  vkCmdExecuteCommands(buffer, 3, inner);
  vkCmdEndRenderPass(buffer);
  renderer.submit_and_wait({buffer});
}

void run_pools(Renderer& renderer) {
  auto info =
      make_vulkan_struct<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  info.queueFamilyIndex = renderer.queue_family;
  VkCommandPool pool = VK_NULL_HANDLE;
  check(vkCreateCommandPool(renderer.device, &info, nullptr, &pool), "vkCreateCommandPool");
  VkCommandBuffer buffer =
      allocate_command_buffer(renderer.device, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  Renderer::begin(buffer);
  renderer.record_fill(buffer, "Fill");
  renderer.submit_and_wait({buffer});
  check(vkResetCommandPool(renderer.device, pool, 0), "vkResetCommandPool");
  Renderer::begin(buffer);
  renderer.begin_label(buffer, "Left open");
  vkDestroyCommandPool(renderer.device, pool, nullptr);
}

/// Renders one frame for each line of standard input.
void run_steps(Renderer& renderer) {
  for (std::string line; std::getline(std::cin, line);) {
    // The agent checks for the pause file at most once in 10 ms.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    run_labels(renderer);
    std::cout << "frame\n" << std::flush;
  }
}

/// Uses a device that enables VK_KHR_swapchain and whose feature chain is in read-only memory.
void run_features() {
  auto application = make_vulkan_struct<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  const char* extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_KHR_SWAPCHAIN_EXTENSION_NAME};
  const VkInstanceCreateInfo instance_info{
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, 0, nullptr, 2, extensions};
  VkInstance instance = VK_NULL_HANDLE;
  check(vkCreateInstance(&instance_info, nullptr, &instance), "vkCreateInstance");
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  std::uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical_device),
        "vkEnumeratePhysicalDevices");

  static constexpr auto read_only_features = [] {
    VkPhysicalDeviceVulkan12Features no_features{};
    no_features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    return no_features;
  }();
  auto requested =
      make_vulkan_struct<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  requested.pNext = const_cast<VkPhysicalDeviceVulkan12Features*>(&read_only_features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                &requested,
                                0,
                                1,
                                &queues,
                                0,
                                nullptr,
                                1,
                                extensions + 2,
                                nullptr};
  VkDevice device = VK_NULL_HANDLE;
  // No device has every feature.
  std::fill_n(reinterpret_cast<VkBool32*>(&requested.features),
              sizeof(requested.features) / sizeof(VkBool32), VK_TRUE);
  if (vkCreateDevice(physical_device, &info, nullptr, &device) == VK_SUCCESS)
    check(VK_ERROR_UNKNOWN, "vkCreateDevice with unsupported features");
  requested.features = {};
  check(vkCreateDevice(physical_device, &info, nullptr, &device), "vkCreateDevice");

  const auto pool_info =
      make_vulkan_struct<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  VkCommandPool pool = VK_NULL_HANDLE;
  check(vkCreateCommandPool(device, &pool_info, nullptr, &pool), "vkCreateCommandPool");
  VkCommandBuffer inner = allocate_command_buffer(device, pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  begin_secondary(inner, one_time_submit, VK_NULL_HANDLE);
  LabelWriter{instance}.record_empty_label(inner, "Inner");
  check(vkEndCommandBuffer(inner), "vkEndCommandBuffer");
  VkCommandBuffer buffer = allocate_command_buffer(device, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  Renderer::begin(buffer);
  vkCmdExecuteCommands(buffer, 1, &inner);
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device, 0, 0, &queue);
  end_and_submit(queue, {buffer}, VK_NULL_HANDLE);
  check(vkDeviceWaitIdle(device),
        "vkDeviceWaitIdle");  // The process exits without destroying anything.
}

void fork_and_exit() {
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = 1;
  if (waitpid(child, &status, 0) != child || status != 0)
    check(VK_ERROR_UNKNOWN, "the forked child process");
}

void run_scenario(const std::string& name) {
  if (name == "features") return run_features();
  if (name == "fork") return fork_and_exit();
  const std::map<std::string, void (*)(Renderer&)> scenarios{
      {"labels", run_labels},       {"old_labels", run_labels},   {"crossing", run_crossing},
      {"multiview", run_multiview}, {"suspended", run_suspended}, {"secondary", run_secondary},
      {"pools", run_pools},         {"steps", run_steps},         {"probe", [](Renderer&) {}}};
  Renderer renderer(name == "old_labels" ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3);
  for (int frame = 0; frame < frame_count; ++frame) scenarios.at(name)(renderer);
  renderer.destroy();
  if (!renderer.messages().empty()) throw std::runtime_error(renderer.messages());
}

}  // namespace

int main(int argc, char** argv) try {
  for (int index = 1; index < argc; ++index) run_scenario(argv[index]);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
