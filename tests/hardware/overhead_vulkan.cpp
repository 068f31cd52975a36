// Runs the overhead benchmark on Vulkan. A frame is one vkQueueSubmit of all its command buffers.
#include <array>
#include <cstdio>
#include <optional>
#include <vector>

#include "check.hpp"
#include "overhead.hpp"
#include "overhead_vulkan_commands.hpp"
#include "support/vulkan_pipeline.hpp"

namespace overhead {
namespace {

using example::check;
using example::make_vulkan_struct;
using example::VulkanContext;

/// Describes how the application uses its command buffers and query pools.
struct Usage {
  const char* title;
  bool is_reused;  ///< Whether a buffer is recorded once and then submitted in many frames.
  bool has_host_reset;
};

constexpr Usage usages[] = {
    {.title = "Submitted once, with host query reset", .is_reused = false, .has_host_reset = true},
    {.title = "Submitted once, without host query reset",
     .is_reused = false,
     .has_host_reset = false},
    {.title = "Reused, with host query reset", .is_reused = true, .has_host_reset = true},
    {.title = "Reused, without host query reset", .is_reused = true, .has_host_reset = false}};

/// Holds the compute pipeline of overhead.comp. Its objects live as long as the context.
class ComputePipeline {
 public:
  explicit ComputePipeline(VulkanContext& context) {
    VkDescriptorSetLayoutBinding binding{};
    binding.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    binding.descriptorCount = 1;
    binding.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT;
    auto set_info = make_vulkan_struct<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set_info.bindingCount = 1;
    set_info.pBindings = &binding;
    VkDescriptorSetLayout set_layout =
        context.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, set_info);
    create_descriptor_set(context, set_layout);

    const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(std::uint32_t)};
    auto layout_info = make_vulkan_struct<VkPipelineLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layout_info.setLayoutCount = 1;
    layout_info.pSetLayouts = &set_layout;
    layout_info.pushConstantRangeCount = 1;
    layout_info.pPushConstantRanges = &constants;
    layout_ = context.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, layout_info);

    const example::SpirV code{
#include "overhead.comp.spv.inc"
    };
    auto info = make_vulkan_struct<VkComputePipelineCreateInfo>(
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage = example::create_shader_stage(context, VK_SHADER_STAGE_COMPUTE_BIT, code);
    info.layout = layout_;
    check(vkCreateComputePipelines(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_),
          "vkCreateComputePipelines");
    context.add_cleanup([device = context.device, pipeline = pipeline_] {
      vkDestroyPipeline(device, pipeline, nullptr);
    });
  }

  void bind(VkCommandBuffer buffer, std::uint32_t iteration_count) const {
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                            nullptr);
    vkCmdPushConstants(buffer, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(iteration_count),
                       &iteration_count);
  }

 private:
  void create_descriptor_set(VulkanContext& context, VkDescriptorSetLayout set_layout) {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    auto pool_info = make_vulkan_struct<VkDescriptorPoolCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool_info.maxSets = pool_info.poolSizeCount = 1;
    pool_info.pPoolSizes = &size;
    auto info = make_vulkan_struct<VkDescriptorSetAllocateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    info.descriptorPool =
        context.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, pool_info);
    info.descriptorSetCount = 1;
    info.pSetLayouts = &set_layout;
    check(vkAllocateDescriptorSets(context.device, &info, &set_), "vkAllocateDescriptorSets");

    const VkDescriptorBufferInfo results{
        context.create_buffer(256, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, false).handle, 0,
        VK_WHOLE_SIZE};
    auto write = make_vulkan_struct<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    write.dstSet = set_;
    write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    write.pBufferInfo = &results;
    vkUpdateDescriptorSets(context.device, 1, &write, 0, nullptr);
  }

  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
};

class VulkanRenderer final : public Renderer {
 public:
  VulkanRenderer(VulkanContext& context, const ComputePipeline& pipeline, const Usage& usage,
                 const Workload& workload, nvprof::Profiler* profiler,
                 PFN_vkGetInstanceProcAddr get_proc_addr)
      : context_(context),
        pipeline_(pipeline),
        usage_(usage),
        workload_(workload),
        ticks_(std::size_t{2} * workload.shape.get_scope_count()),
        write_timestamp_(reinterpret_cast<PFN_vkCmdWriteTimestamp>(
            vkGetDeviceProcAddr(context.device, "vkCmdWriteTimestamp"))) {
    if (profiler != nullptr) {
      nvprof::VulkanConfig config = context.get_provider_config();
      config.host_query_reset = usage.has_host_reset;
      config.get_instance_proc_addr = get_proc_addr;
      hardware::require_no_error(provider_.init(*profiler, config));
    }
    for (Frame& frame : frames_) create_frame(frame);
  }

  ~VulkanRenderer() override {
    vkDeviceWaitIdle(context_.device);
    for (Frame& frame : frames_) {
      frame.recordings.clear();
      vkDestroyCommandPool(context_.device, frame.command_pool, nullptr);
      vkDestroyQueryPool(context_.device, frame.query_pool, nullptr);
      vkDestroyFence(context_.device, frame.fence, nullptr);
    }
    provider_.shutdown();
  }

  void submit_frame(std::uint32_t slot) override {
    Frame& frame = frames_[slot];
    if (!usage_.is_reused || !frame.is_recorded) {
      check(vkResetCommandPool(context_.device, frame.command_pool, 0), "vkResetCommandPool");
      frame.recordings.clear();
      for (std::uint32_t index = 0; index < frame.buffers.size(); ++index) {
        record_buffer(frame, index);
      }
      frame.is_recorded = true;
    }
    if (frame.query_pool != VK_NULL_HANDLE && usage_.has_host_reset) {
      vkResetQueryPool(context_.device, frame.query_pool, 0, get_query_count());
    }
    auto info = make_vulkan_struct<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = workload_.shape.buffer_count;
    info.pCommandBuffers = frame.buffers.data();
    check(vkQueueSubmit(context_.queue, 1, &info, frame.fence), "vkQueueSubmit");
    for (const auto& recording : frame.recordings) provider_.submitted(context_.queue, recording);
  }

  void wait_for_frame(std::uint32_t slot) override { context_.wait_and_reset(frames_[slot].fence); }

  void read_timestamps(std::uint32_t slot, std::span<double> durations_ms) override {
    check(vkGetQueryPoolResults(context_.device, frames_[slot].query_pool, 0, get_query_count(),
                                std::span(ticks_).size_bytes(), ticks_.data(), sizeof(ticks_[0]),
                                VK_QUERY_RESULT_64_BIT),
          "vkGetQueryPoolResults");
    const double ms_per_tick =
        static_cast<double>(context_.properties.limits.timestampPeriod) / 1e6;
    for (std::size_t scope = 0; scope < durations_ms.size(); ++scope) {
      durations_ms[scope] =
          static_cast<double>(ticks_[2 * scope + 1] - ticks_[2 * scope]) * ms_per_tick;
    }
  }

 private:
  struct Frame {
    VkCommandPool command_pool = VK_NULL_HANDLE;
    VkQueryPool query_pool = VK_NULL_HANDLE;  ///< Exists only for bare timestamps.
    VkFence fence = VK_NULL_HANDLE;
    std::vector<VkCommandBuffer> buffers;
    std::vector<nvprof::VulkanCommands> recordings;  ///< Empty without a profiler.
    bool is_recorded = false;
  };

  std::uint32_t get_query_count() const { return static_cast<std::uint32_t>(ticks_.size()); }

  void create_frame(Frame& frame) const {
    VkDevice device = context_.device;
    auto pool_info =
        make_vulkan_struct<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool_info.queueFamilyIndex = context_.queue_family;
    check(vkCreateCommandPool(device, &pool_info, nullptr, &frame.command_pool),
          "vkCreateCommandPool");
    auto info = make_vulkan_struct<VkCommandBufferAllocateInfo>(
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    info.commandPool = frame.command_pool;
    info.commandBufferCount = workload_.shape.buffer_count;
    frame.buffers.resize(info.commandBufferCount);
    check(vkAllocateCommandBuffers(device, &info, frame.buffers.data()),
          "vkAllocateCommandBuffers");
    const auto fence_info =
        make_vulkan_struct<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
    check(vkCreateFence(device, &fence_info, nullptr, &frame.fence), "vkCreateFence");

    if (workload_.instrumentation != Instrumentation::bare_timestamps) return;
    auto query_info =
        make_vulkan_struct<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    query_info.queryType = VK_QUERY_TYPE_TIMESTAMP;
    query_info.queryCount = get_query_count();
    check(vkCreateQueryPool(device, &query_info, nullptr, &frame.query_pool), "vkCreateQueryPool");
  }

  void record_buffer(Frame& frame, std::uint32_t buffer_index) {
    VkCommandBuffer buffer = frame.buffers[buffer_index];
    const VkCommandBufferUsageFlags flags =
        usage_.is_reused ? 0
                         : VkCommandBufferUsageFlags{VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    const std::uint32_t first_scope = buffer_index * workload_.shape.scopes_per_buffer;
    const std::uint32_t end_scope = first_scope + workload_.shape.scopes_per_buffer;
    VulkanContext::begin(buffer, flags);

    if (workload_.instrumentation == Instrumentation::profiler) {
      nvprof::VulkanCommands& recording =
          frame.recordings.emplace_back(provider_.begin(buffer, flags));
      pipeline_.bind(buffer, workload_.work_amount);
      for (std::uint32_t scope = first_scope; scope < end_scope; ++scope) {
        NVPROF_VK_SCOPE_DYNAMIC(recording, get_scope_name(scope));
        record_dispatch(buffer);
      }
      recording.end();
    } else {
      const bool is_timed = frame.query_pool != VK_NULL_HANDLE;
      // The floor resets the queries of a whole frame with one command.
      if (is_timed && !usage_.has_host_reset && buffer_index == 0) {
        vkCmdResetQueryPool(buffer, frame.query_pool, 0, get_query_count());
      }
      pipeline_.bind(buffer, workload_.work_amount);
      constexpr auto stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
      for (std::uint32_t scope = first_scope; scope < end_scope; ++scope) {
        if (is_timed) write_timestamp_(buffer, stage, frame.query_pool, 2 * scope);
        record_dispatch(buffer);
        if (is_timed) write_timestamp_(buffer, stage, frame.query_pool, 2 * scope + 1);
      }
    }
    check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
  }

  void record_dispatch(VkCommandBuffer buffer) const {
    vkCmdDispatch(buffer, workgroup_count, 1, 1);
    if (!workload_.is_dependent) return;
    auto barrier = make_vulkan_struct<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    barrier.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
    barrier.dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    constexpr auto stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    vkCmdPipelineBarrier(buffer, stage, stage, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  VulkanContext& context_;
  const ComputePipeline& pipeline_;
  const Usage usage_;
  const Workload workload_;
  std::vector<std::uint64_t> ticks_;
  /// Bypasses the loader's trampoline, as the provider does.
  const PFN_vkCmdWriteTimestamp write_timestamp_;
  nvprof::VulkanProvider provider_;
  std::array<Frame, frames_in_flight> frames_;
};

/// Prints the mean number of commands that the provider adds to a buffer of each shape.
void print_added_commands(const RendererFactory& create_counted_renderer) {
  for (const Shape& shape : shapes) {
    run_frames({.shape = shape, .instrumentation = Instrumentation::profiler},
               create_counted_renderer, frames_in_flight);
    const CommandCounts counts = take_command_counts();
    const double buffer_count = shape.buffer_count * frames_in_flight;
    std::printf(
        "%3u x %-3u commands added to a buffer: %g timestamps, %g resets, %g barriers, "
        "%g copies or fills\n",
        shape.buffer_count, shape.scopes_per_buffer, counts.timestamps / buffer_count,
        counts.resets / buffer_count, counts.barriers / buffer_count,
        counts.transfers / buffer_count);
  }
}

bool benchmark_vulkan(const Options& options) {
  std::optional<VulkanContext> context;
  // Host query reset is the only feature of Vulkan 1.2 that the benchmark uses.
  for (const std::uint32_t version : {VK_API_VERSION_1_2, VK_API_VERSION_1_0}) {
    try {
      if (!context) {
        context.emplace(example::VulkanOptions{.api_version = version, .optional_features = true});
      }
    } catch (const std::exception& error) {
      std::printf("skipped Vulkan 1.%u overhead: %s\n", VK_API_VERSION_MINOR(version),
                  error.what());
    }
  }
  if (!context) return false;

  const ComputePipeline pipeline(*context);
  const auto make_factory = [&](const Usage& usage, PFN_vkGetInstanceProcAddr get_proc_addr) {
    return [&, usage, get_proc_addr](const Workload& workload, nvprof::Profiler* profiler) {
      return std::make_unique<VulkanRenderer>(*context, pipeline, usage, workload, profiler,
                                              get_proc_addr);
    };
  };
  Benchmark benchmark(
      std::string("Vulkan, ") + context->properties.deviceName,
      options.is_quick || context->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
  benchmark.calibrate(make_factory(usages[0], vkGetInstanceProcAddr));
  for (const Usage& usage : usages) {
    if (usage.has_host_reset && !context->get_provider_config().host_query_reset) continue;
    benchmark.print_table(usage.title, make_factory(usage, vkGetInstanceProcAddr));
    print_added_commands(make_factory(usage, get_counting_proc_addr));
  }
  return true;
}

}  // namespace
}  // namespace overhead

int main(int argc, char** argv) {
  return overhead::run_program("Vulkan", argc, argv, overhead::benchmark_vulkan);
}
