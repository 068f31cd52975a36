// Declares the host engine's variables and functions that the manual's samples use.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdio>
#include <functional>

#include <nvprof/cuda.hpp>
#include <nvprof/cuda_tasks.hpp>
#include <nvprof/export.hpp>
#include <nvprof/gl.hpp>
#include <nvprof/imgui.hpp>
#include <nvprof/nvprof.hpp>
#include <nvprof/task.hpp>
#include <nvprof/vulkan.hpp>

extern nvprof::Profiler profiler;
extern nvprof::VulkanProvider gpu;
extern bool running;

extern VkInstance instance;
extern VkPhysicalDevice physical_device;
extern VkDevice device;
extern std::uint32_t family;
extern VkQueue queue;
extern VkCommandBuffer cmd;
extern VkCommandBufferUsageFlags usage_flags;
extern VkRenderingInfo rendering;
extern struct CUstream_st* stream;

extern "C" void (*glfwGetProcAddress(const char* name))();  // NOLINT(readability-identifier-naming)
extern "C" struct GLFWwindow* glfwGetCurrentContext();      // NOLINT(readability-identifier-naming)

void log(const char* message);
void update();
void adapt(double ms);
void draw_text(const std::string& text);
void draw_shadows(VkCommandBuffer commands = VK_NULL_HANDLE);
void denoise(struct CUstream_st* target_stream);
void submit(VkQueue target_queue, VkCommandBuffer commands);
void spawn(std::function<void()> job);
void switch_to_scheduler();
