#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "recording.hpp"

namespace nvprof::layer {

/// Holds the device properties that decide where timestamps may be written.
struct DeviceTraits {
  struct Family {
    VkQueueFlags flags;
    std::uint32_t queue_count;  ///< As requested by the application.
  };

  std::vector<Family> families;
  bool host_reset = false;         ///< `hostQueryReset` is enabled.
  bool may_suspend = false;        ///< Dynamic rendering is enabled.
  bool nests_secondaries = false;  ///< `VK_EXT_nested_command_buffer` is enabled.
};

/// Tracks a device's command pools, command buffers and their recordings. The mutex guards the maps
/// only: Vulkan requires the application to synchronize the use of each pool and buffer.
class CommandBufferRegistry {
 public:
  /// Initializes the provider with `profiler` and `config`, and stores `traits`. Until this
  /// succeeds, no command buffer is tracked.
  void start(Profiler& profiler, const VulkanConfig& config, const DeviceTraits& traits);

  /// Collects the remaining results and shuts the provider down. The device must be idle.
  void stop();

  /// Registers `pool`, which was created from `info`.
  void add_pool(VkCommandPool pool, const VkCommandPoolCreateInfo& info);
  /// Discards the recordings of all command buffers in `pool`.
  void reset_pool(VkCommandPool pool);
  /// Unregisters `pool` and its command buffers.
  void remove_pool(VkCommandPool pool);

  /// Registers `buffers`, which were allocated from `info`.
  void add_buffers(const VkCommandBufferAllocateInfo& info, const VkCommandBuffer* buffers);
  /// Discards the recording of `buffer`.
  void reset_buffer(VkCommandBuffer buffer);
  /// Unregisters `buffers`, which belong to `pool`.
  void remove_buffers(VkCommandPool pool, std::span<const VkCommandBuffer> buffers);

  /// Stores the view `masks` of `pass`. An empty list removes the entry.
  void set_view_masks(VkRenderPass pass, ViewMasks masks);
  /// Returns the view masks of `pass`, which are empty without multiview.
  ViewMasks get_view_masks(VkRenderPass pass);

  /// Replaces the recording of `buffer` with a new one for `info`.
  void begin_recording(VkCommandBuffer buffer, const VkCommandBufferBeginInfo& info);

  /// Returns the recording of `buffer`, or null. It stays valid if another thread resets `buffer`.
  std::shared_ptr<Recording> find_recording(VkCommandBuffer buffer);

  /// Handles an action or synchronization command in `buffer`, before it is forwarded.
  NVPROF_INLINE void before_work(VkCommandBuffer buffer) {
    if (traits_.may_suspend) notify_first_work(buffer);
  }

 private:
  struct Pool {
    std::uint32_t family = 0;
    bool is_protected = false;
    std::unordered_set<VkCommandBuffer> buffers;
  };

  struct Buffer {
    const Pool* pool = nullptr;
    bool secondary = false;
    std::shared_ptr<Recording> recording;
  };

  Buffer* find_buffer(VkCommandBuffer buffer);
  void notify_first_work(VkCommandBuffer buffer);
  RecordingInfo make_recording_info(const Buffer& buffer, const VkCommandBufferBeginInfo& info);
  void configure_secondary(RecordingInfo& recording_info, const VkCommandBufferBeginInfo& info);

  DeviceTraits traits_;
  DeviceTimer timer_;
  std::shared_mutex mutex_;
  std::unordered_map<VkCommandPool, Pool> pools_;
  std::unordered_map<VkCommandBuffer, Buffer> buffers_;
  std::unordered_map<VkRenderPass, ViewMasks> view_masks_;
};

}  // namespace nvprof::layer
