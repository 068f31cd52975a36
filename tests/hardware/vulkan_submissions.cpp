// Checks that each frame gets its own results. Frame n dispatches n + 1 workgroups, so its count of
// compute invocations shows which execution the provider has read.
#include "vulkan_submissions.hpp"

#include <format>
#include <stdexcept>
#include <vector>

#include "counted_pass.hpp"

namespace hardware {
namespace {

using example::VulkanContext;
using test::get_usage;

constexpr std::uint32_t frame_count = 100;
constexpr std::uint32_t slot_count = 3;  // Frames in flight.

/// A profiler, a provider and the resources of the frames in flight, for one check.
class SubmissionCheck {
 public:
  SubmissionCheck(VulkanContext& context, const test::CountedPass& pass, bool has_host_reset)
      : context_(context), pass_(pass) {
    nvprof::VulkanConfig config = context.get_provider_config();
    config.host_query_reset = has_host_reset;
    require_no_error(provider_.init(profiler_, config));
    for (Slot& slot : slots_) {
      slot.buffer = context.create_command_buffer();
      slot.secondary_buffer = context.create_command_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
      slot.fence = context.create_fence(true);
      slot.arguments = context.create_buffer(sizeof(VkDispatchIndirectCommand),
                                             VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
    }
  }
  SubmissionCheck(const SubmissionCheck&) = delete;
  SubmissionCheck& operator=(const SubmissionCheck&) = delete;
  ~SubmissionCheck() { vkDeviceWaitIdle(context_.device); }

  void run_one_time_buffers() {
    run_frames(1, [&](Slot& slot) { slot.timed = record_dispatch(slot, slot.buffer, true); });
  }

  void run_reused_buffers() { run_recorded_buffers(1); }
  void run_overlapping_executions() { run_recorded_buffers(2); }
  void run_one_time_secondaries() { run_secondaries(true); }
  void run_reused_secondaries() { run_secondaries(false); }

  /// Records 3,000 scopes once, after seven small buffers, and submits all eight in each frame.
  void run_large_recorded_buffer() {
    std::vector<std::pair<VkCommandBuffer, nvprof::VulkanCommands>> recordings;
    for (const int scope_count : {1, 1, 1, 1, 1, 1, 1, 3000}) {
      VkCommandBuffer buffer = context_.create_command_buffer();
      recordings.emplace_back(buffer, record(buffer, 0, [&](const nvprof::VulkanCommands& timed) {
                                for (int scope = 0; scope < scope_count; ++scope) {
                                  NVPROF_VK_SCOPE_DYNAMIC(timed,
                                                          scope_count == 1 ? "Small" : "Work");
                                }
                              }));
    }
    constexpr std::uint32_t count = 5;
    for (std::uint32_t frame = 0; frame < count; ++frame) {
      profiler_.next_frame();
      for (const auto& [buffer, timed] : recordings) submit(context_.queue, buffer, timed);
      vkQueueWaitIdle(context_.queue);
    }
    require_results(count);
  }

  /// Ends frames while the queue waits for an event. A read that blocked would never return.
  void run_blocked_queue() {
    VkEvent event =
        context_.create(vkCreateEvent, vkDestroyEvent,
                        VkEventCreateInfo{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, 0});
    VkCommandBuffer buffer = slots_[0].buffer;
    profiler_.next_frame();
    submit(context_.queue, buffer, record(buffer, get_usage(true), [&](const auto& timed) {
             NVPROF_VK_SCOPE(timed, "Work");
             vkCmdWaitEvents(buffer, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr, 0, nullptr, 0,
                             nullptr);
           }));
    for (std::uint32_t frame = 0; frame < frame_count; ++frame) profiler_.next_frame();
    const bool has_early_time = profiler_.find("Work").value().gpu.has_value();
    example::check(vkSetEvent(context_.device, event), "vkSetEvent");
    if (has_early_time) throw std::runtime_error("a GPU time arrived before the work had finished");
    require_results(1);
  }

  /// Submits a buffer that is recorded once to the transfer-only queue in each frame.
  void run_transfer_queue() {
    const std::uint32_t family = context_.transfer_family;
    VkCommandBuffer buffer =
        context_.create_command_buffer(VK_COMMAND_BUFFER_LEVEL_PRIMARY, family);
    VkBuffer target =
        context_.create_buffer(1 << 20, VK_BUFFER_USAGE_TRANSFER_DST_BIT, false).handle;
    const auto record_fill = [&](const nvprof::VulkanCommands& timed) {
      NVPROF_VK_SCOPE(timed, "Work");
      vkCmdFillBuffer(buffer, target, 0, VK_WHOLE_SIZE, 7);
    };
    const nvprof::VulkanCommands timed = record(buffer, 0, record_fill, {.queue_family = family});
    for (std::uint32_t frame = 0; frame < frame_count; ++frame) {
      profiler_.next_frame();
      submit(context_.transfer_queue, buffer, timed);
      vkQueueWaitIdle(context_.transfer_queue);
    }
    require_results(frame_count);
  }

 private:
  struct Slot {
    VkCommandBuffer buffer = VK_NULL_HANDLE;
    VkCommandBuffer secondary_buffer = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    example::Buffer arguments{};
    nvprof::VulkanCommands timed;
    nvprof::VulkanCommands secondary;
  };

  template <class Body>
  nvprof::VulkanCommands record(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage, Body body,
                                const nvprof::VulkanBufferInfo& info = {}, bool secondary = false) {
    const auto inheritance = example::make_vulkan_struct<VkCommandBufferInheritanceInfo>(
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
    const VkCommandBufferBeginInfo begin_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                              usage, &inheritance};
    example::check(vkBeginCommandBuffer(buffer, &begin_info), "vkBeginCommandBuffer");
    nvprof::VulkanCommands timed = secondary ? provider_.begin_secondary(buffer, usage, info)
                                             : provider_.begin(buffer, usage, info);
    body(timed);
    timed.end();
    example::check(vkEndCommandBuffer(buffer), "vkEndCommandBuffer");
    return timed;
  }

  nvprof::VulkanCommands record_dispatch(const Slot& slot, VkCommandBuffer buffer, bool one_time) {
    const auto body = [&](const nvprof::VulkanCommands& timed) {
      NVPROF_VK_SCOPE(timed, "Work");
      pass_.dispatch(buffer, 0);  // This binds the pipeline.
      vkCmdDispatchIndirect(buffer, slot.arguments.handle, 0);
    };
    return record(buffer, get_usage(one_time), body, {.counting = nvprof::VulkanCounting::all},
                  buffer == slot.secondary_buffer);
  }

  void submit(VkQueue queue, VkCommandBuffer buffer, const nvprof::VulkanCommands& timed,
              VkFence fence = VK_NULL_HANDLE) {
    auto info = example::make_vulkan_struct<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &buffer;
    example::check(vkQueueSubmit(queue, 1, &info, fence), "vkQueueSubmit");
    provider_.submitted(queue, timed);
  }

  void run_recorded_buffers(std::uint32_t submission_count) {
    // The previous frame in a slot must have been read before that slot's third submission.
    run_frames(submission_count, [&](Slot& slot) {
      if (profiler_.frame_index() < slot_count)
        slot.timed = record_dispatch(slot, slot.buffer, false);
      if (submission_count > 1) profiler_.poll_gpu();
    });
  }

  void run_secondaries(bool one_time) {
    run_frames(1, [&](Slot& slot) {
      if (one_time || profiler_.frame_index() < slot_count) {
        slot.secondary = record_dispatch(slot, slot.secondary_buffer, one_time);
      }
      slot.timed = record(slot.buffer, get_usage(true), [&](nvprof::VulkanCommands& timed) {
        timed.include(slot.secondary);
        vkCmdExecuteCommands(slot.buffer, 1, &slot.secondary_buffer);
      });
    });
  }

  /// Calls `prepare(slot)` in each frame, and submits the slot's buffer `submission_count` times.
  template <class Prepare>
  void run_frames(std::uint32_t submission_count, Prepare prepare) {
    const bool has_counts =
        !profiler_.select_counters(provider_.counters(), {"compute_invocations"});
    for (std::uint32_t frame = 0; frame < frame_count; ++frame) {
      profiler_.next_frame();
      Slot& slot = slots_[frame % slot_count];
      context_.wait_and_reset(slot.fence);
      *static_cast<VkDispatchIndirectCommand*>(slot.arguments.mapped) = {frame + 1, 1, 1};
      prepare(slot);
      for (std::uint32_t remaining = submission_count; remaining != 0; --remaining) {
        submit(context_.queue, slot.buffer, slot.timed,
               remaining == 1 ? slot.fence : VK_NULL_HANDLE);
      }
      if (has_counts) require_own_count(submission_count);
    }
    require_results(frame_count);
    if (has_counts) require_own_count(submission_count);
  }

  /// Throws unless the latest GPU sample comes with the count of the frame that it belongs to.
  void require_own_count(std::uint32_t submission_count) const {
    const auto work = profiler_.find("Work");
    if (!work || !work->gpu) return;
    const auto* count = work->counter("compute_invocations");
    const auto expected = static_cast<double>((work->gpu->last_frame + 1) * submission_count *
                                              test::CountedPass::group_size);
    if (count != nullptr && count->last == expected) return;
    throw std::runtime_error(std::format("frame {} has {} invocations; expected {}",
                                         work->gpu->last_frame, count != nullptr ? count->last : -1,
                                         expected));
  }

  /// Waits for the device, and throws unless there are `expected_count` GPU samples and no problem.
  void require_results(std::uint32_t expected_count) {
    vkDeviceWaitIdle(context_.device);
    profiler_.end_frame();
    const auto work = profiler_.find("Work").value().gpu;
    if (work && work->samples == expected_count && profiler_.diagnostics().total() == 0) return;
    throw std::runtime_error(std::format("{} GPU samples; expected {}\n{}",
                                         work ? work->samples : 0, expected_count,
                                         profiler_.overlay()));
  }

  VulkanContext& context_;
  const test::CountedPass& pass_;
  nvprof::Profiler profiler_;
  nvprof::VulkanProvider provider_;
  Slot slots_[slot_count];
};

}  // namespace

void check_vulkan_submissions(Report& report, VulkanContext& context) {
  const test::CountedPass pass(context, false);
  const auto run_check = [&](const char* name, void (SubmissionCheck::*run)(),
                             bool has_host_reset) {
    const std::string title = std::format("{}, {}{}", context.properties.deviceName, name,
                                          has_host_reset ? "" : " without host reset");
    if (has_host_reset && !context.get_provider_config().host_query_reset) return;
    report.run_check(title, [&] {
      (SubmissionCheck(context, pass, has_host_reset).*run)();
      report.report_check(title, true, "each frame has its own result");
    });
  };
  for (const bool has_host_reset : {true, false}) {
    run_check("one-time buffers", &SubmissionCheck::run_one_time_buffers, has_host_reset);
    run_check("reused buffers", &SubmissionCheck::run_reused_buffers, has_host_reset);
    run_check("overlapping executions", &SubmissionCheck::run_overlapping_executions,
              has_host_reset);
    run_check("one-time secondaries", &SubmissionCheck::run_one_time_secondaries, has_host_reset);
    run_check("reused secondaries", &SubmissionCheck::run_reused_secondaries, has_host_reset);
    run_check("a large reused buffer", &SubmissionCheck::run_large_recorded_buffer, has_host_reset);
    run_check("a blocked queue", &SubmissionCheck::run_blocked_queue, has_host_reset);
  }
  if (context.transfer_queue != VK_NULL_HANDLE) {
    run_check("a transfer-only queue", &SubmissionCheck::run_transfer_queue, true);
  }
}

}  // namespace hardware
