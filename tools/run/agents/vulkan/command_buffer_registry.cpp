#include "command_buffer_registry.hpp"

#include "commands.hpp"

namespace nvprof::layer {
namespace {

/// The number of spans whose queries a reusable command buffer resets without host query reset.
constexpr std::uint32_t reusable_buffer_span_count = 256;

/// Counts `vkBeginCommandBuffer` calls on all devices. Invalidates the cache in
/// `notify_first_work`.
std::atomic<std::uint64_t> recording_generation{0};

bool has_any_flag(VkFlags flags, VkFlags bits) { return (flags & bits) != 0; }

}  // namespace

void CommandBufferRegistry::start(Profiler& profiler, const VulkanConfig& config,
                                  const DeviceTraits& traits) {
  // On failure, the provider records the reason in the capture.
  if (!timer_.provider.init(profiler, config)) traits_ = traits;
}

void CommandBufferRegistry::stop() {
  buffers_.clear();
  timer_.provider.shutdown();
}

void CommandBufferRegistry::add_pool(VkCommandPool pool, const VkCommandPoolCreateInfo& info) {
  if (info.queueFamilyIndex >= traits_.families.size()) return;
  const bool is_protected = has_any_flag(info.flags, VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
  if (is_protected)
    agent::report_limitation(agent::Api::vulkan, "no GPU times in protected buffers");
  const std::lock_guard lock(mutex_);
  pools_[pool] = {.family = info.queueFamilyIndex, .is_protected = is_protected, .buffers = {}};
}

void CommandBufferRegistry::reset_pool(VkCommandPool pool) {
  const std::shared_lock lock(mutex_);
  const auto found = pools_.find(pool);
  if (found == pools_.end()) return;
  for (VkCommandBuffer buffer : found->second.buffers) buffers_.at(buffer).recording.reset();
}

void CommandBufferRegistry::remove_pool(VkCommandPool pool) {
  const std::lock_guard lock(mutex_);
  const auto removed = pools_.extract(pool);
  if (removed.empty()) return;
  for (VkCommandBuffer buffer : removed.mapped().buffers) buffers_.erase(buffer);
}

void CommandBufferRegistry::add_buffers(const VkCommandBufferAllocateInfo& info,
                                        const VkCommandBuffer* buffers) {
  const std::lock_guard lock(mutex_);
  const auto pool = pools_.find(info.commandPool);
  if (pool == pools_.end()) return;
  for (VkCommandBuffer buffer : std::span(buffers, info.commandBufferCount)) {
    pool->second.buffers.insert(buffer);
    buffers_[buffer] = {.pool = &pool->second,
                        .secondary = info.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                        .recording = {}};
  }
}

void CommandBufferRegistry::reset_buffer(VkCommandBuffer buffer) {
  if (Buffer* state = find_buffer(buffer)) state->recording.reset();
}

void CommandBufferRegistry::remove_buffers(VkCommandPool pool,
                                           std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(mutex_);
  const auto owner = pools_.find(pool);
  if (owner == pools_.end()) return;
  for (VkCommandBuffer buffer : buffers) {
    owner->second.buffers.erase(buffer);
    buffers_.erase(buffer);
  }
}

void CommandBufferRegistry::set_view_masks(VkRenderPass pass, ViewMasks masks) {
  const std::lock_guard lock(mutex_);
  view_masks_.erase(pass);
  if (!masks.empty()) view_masks_[pass] = std::move(masks);
}

ViewMasks CommandBufferRegistry::get_view_masks(VkRenderPass pass) {
  const std::shared_lock lock(mutex_);
  const auto found = view_masks_.find(pass);
  return found != view_masks_.end() ? found->second : ViewMasks();
}

CommandBufferRegistry::Buffer* CommandBufferRegistry::find_buffer(VkCommandBuffer buffer) {
  const std::shared_lock lock(mutex_);
  const auto found = buffers_.find(buffer);
  return found != buffers_.end() ? &found->second : nullptr;
}

std::shared_ptr<Recording> CommandBufferRegistry::find_recording(VkCommandBuffer buffer) {
  const Buffer* state = find_buffer(buffer);
  return state != nullptr ? state->recording : nullptr;
}

void CommandBufferRegistry::notify_first_work(VkCommandBuffer buffer) {
  // Only the first work command of a recording matters, so each thread caches its last buffer to
  // avoid a map lookup per draw call.
  thread_local std::pair<VkCommandBuffer, std::uint64_t> last_work;
  const std::pair current_work{buffer, recording_generation.load(std::memory_order_relaxed)};
  if (NVPROF_LIKELY(std::exchange(last_work, current_work) == current_work)) return;
  if (const auto recording = find_recording(buffer)) recording->before_work();
}

RecordingInfo CommandBufferRegistry::make_recording_info(const Buffer& buffer,
                                                         const VkCommandBufferBeginInfo& info) {
  RecordingInfo recording_info;
  recording_info.buffer.queue_family = buffer.pool->family;
  recording_info.buffer.one_time_submit =
      has_any_flag(info.flags, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  recording_info.buffer.expected_scopes =
      recording_info.buffer.one_time_submit ? 0 : reusable_buffer_span_count;
  recording_info.secondary = buffer.secondary;
  recording_info.may_resume = traits_.may_suspend;
  recording_info.timed = !buffer.pool->is_protected;
  if (buffer.secondary) {
    configure_secondary(recording_info, info);
  } else if (!recording_info.buffer.one_time_submit &&
             !has_any_flag(traits_.families[buffer.pool->family].flags,
                           VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) {
    // The application could submit the buffer again before the host has reset its queries.
    recording_info.timed = false;
    agent::report_limitation(agent::Api::vulkan,
                             "GPU times leave out reusable buffers on transfer-only queues");
  } else if (has_any_flag(info.flags, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) &&
             traits_.families[buffer.pool->family].queue_count > 1) {
    // Two queues could write the buffer's queries concurrently.
    recording_info.timed = false;
    agent::report_limitation(agent::Api::vulkan,
                             "GPU times leave out buffers for simultaneous use on several queues");
  }
  return recording_info;
}

/// Completes `recording_info` for a secondary command buffer, which is timed only if every primary
/// command buffer that can execute it can also reset its queries.
void CommandBufferRegistry::configure_secondary(RecordingInfo& recording_info,
                                                const VkCommandBufferBeginInfo& info) {
  bool may_be_suspended = traits_.may_suspend;
  if (has_any_flag(info.flags, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)) {
    const VkCommandBufferInheritanceInfo& inherited = *info.pInheritanceInfo;
    recording_info.may_resume = may_be_suspended = false;
    if (inherited.renderPass != VK_NULL_HANDLE) {
      const ViewMasks masks = get_view_masks(inherited.renderPass);
      recording_info.view_mask = inherited.subpass < masks.size() ? masks[inherited.subpass] : 0;
    } else if (const auto* rendering = find_in_chain<VkCommandBufferInheritanceRenderingInfo>(
                   inherited.pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO)) {
      recording_info.view_mask = rendering->viewMask;
      may_be_suspended =
          has_any_flag(rendering->flags, VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT);
    }
  }
  const VkQueueFlags queue_flags = traits_.families[recording_info.buffer.queue_family].flags;
  recording_info.timed = recording_info.timed && traits_.host_reset && !traits_.nests_secondaries &&
                         !may_be_suspended &&
                         has_any_flag(queue_flags, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT) &&
                         !has_any_flag(info.flags, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
}

void CommandBufferRegistry::begin_recording(VkCommandBuffer buffer,
                                            const VkCommandBufferBeginInfo& info) {
  Buffer* state = find_buffer(buffer);
  if (state == nullptr) return;
  recording_generation.fetch_add(1, std::memory_order_relaxed);
  state->recording.reset();  // Frees its queries for the new recording.
  state->recording = std::make_shared<Recording>(timer_, buffer, make_recording_info(*state, info));
}

}  // namespace nvprof::layer
