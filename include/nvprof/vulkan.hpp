// GPU times for Vulkan 1.0 and later. Link nvprof::vulkan; docs/vulkan.md is the manual.
// A loader that declares the Vulkan types itself, such as glad, must be included first.
#pragma once

#ifndef VK_VERSION_1_0
#include <vulkan/vulkan_core.h>
#endif

#include "nvprof/gpu.hpp"
#include "nvprof/profiler.hpp"

namespace nvprof::detail {
class VulkanBackend;
}

NVPROF_BEGIN_NAMESPACE

/// Describes the device that a `VulkanProvider` times. The first four fields are required.
struct VulkanConfig {
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  /// Supplies all entry points; the library links no loader.
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  /// Gives the default for `VulkanBufferInfo::queue_family`.
  std::uint32_t queue_family = 0;
  /// Says that the device was created with the `hostQueryReset` feature.
  bool host_query_reset = false;
  /// Makes each scope a debug label too, if the instance has VK_EXT_debug_utils.
  bool debug_labels = true;
  /// Limits the number of scopes that are recorded but not yet read.
  std::uint32_t max_scopes_in_flight = GpuDeviceInfo().max_scopes_in_flight;
  /// Allocates the host memory of the provider's Vulkan objects.
  const VkAllocationCallbacks* allocation_callbacks = nullptr;
  /// Shows each submitted buffer as a task too, under the section that submitted it.
  bool link_submits = false;
  /// Says that the device was created with the `pipelineStatisticsQuery` feature.
  bool pipeline_statistics_query = false;
  /// Gives the size of the device's group. `init` fails if it is more than 1, because Vulkan allows
  /// only one physical device to write a query.
  std::uint32_t physical_device_count = 1;
};

/// Selects the pipeline statistics that a buffer may run queries for. With any value but `none`,
/// the host must call `VulkanCommands::pause_counting` where no query may be active.
enum class VulkanCounting : std::uint8_t {
  none,
  all,
  invocations,  ///< For mesh shaders, which must not run while vertices or primitives are counted.
};

/// Describes one command buffer to `VulkanProvider::begin`.
struct VulkanBufferInfo {
  /// Gives the family of the buffer's pool. The default stands for `VulkanConfig::queue_family`.
  std::uint32_t queue_family = VK_QUEUE_FAMILY_IGNORED;
  /// Promises at most one submission, as VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT does.
  bool one_time_submit = false;
  /// Gives the number of scopes that `begin` resets queries for if `host_query_reset` is not set.
  /// With 0, the provider estimates it.
  std::uint32_t expected_scopes = 0;
  /// Selects the pipeline statistics that the buffer may count.
  VulkanCounting counting = VulkanCounting::none;
};

/// Describes the row of a submitted buffer, if `VulkanConfig::link_submits` is set.
struct VulkanSubmitInfo {
  detail::Text name = "Command buffer";  ///< It is copied.
  SectionRef section = {};  ///< The parent row. Empty stands for the thread's innermost scope.
};

/// Times one recording of a command buffer. One thread at a time may use it. It must exist for as
/// long as the buffer may be submitted, but need not outlive the execution.
class NVPROF_BACKEND_API VulkanCommands {
 public:
  /// Constructs an object whose scopes time only the CPU.
  VulkanCommands() = default;

  /// Ends the recording, and the GPU spans of scopes that are still open. Call it before
  /// vkEndCommandBuffer; for a primary buffer, outside any render pass.
  void end() noexcept NVPROF_IF_DISABLED();

  /// Declares that this primary buffer executes `secondary` once. `secondary` must have ended.
  /// Without `host_query_reset`, call it outside a render pass, before vkCmdExecuteCommands. If
  /// this buffer counts pipeline statistics, call it in the pause in which `secondary` is executed.
  void include(const VulkanCommands& secondary) noexcept NVPROF_IF_DISABLED();

  /// Sets the `view_mask` of the current subpass, in which a timestamp takes one query for each
  /// view. Pass 0 after leaving a multiview subpass.
  void set_view_mask(std::uint32_t view_mask) noexcept NVPROF_IF_DISABLED();

  /// Ends the pipeline statistics query that is active while a scope is open or, in a secondary
  /// buffer, until `end`. Pauses nest, and record nothing while no counter is selected. `pause` is:
  /// - `idle` around each begin, next subpass and end of a pass in which a scope begins or ends,
  /// and
  ///   around vkCmdExecuteCommands, with all of a subpass that is reserved for it;
  /// - `uncounted` around the host's own pipeline statistics queries, and around secondary buffers
  ///   that are not included.
  void pause_counting(GpuPause pause) noexcept { list_.pause_counting(pause); }

  /// Ends the innermost pause.
  void resume_counting() noexcept { list_.resume_counting(); }

  /// Begins `scope`, which may end in a later primary buffer on the same queue.
  void begin_linked(const GpuLinkedScope& scope) noexcept { list_.begin_linked(scope); }

  /// Ends `scope`, which may have begun in an earlier primary buffer on the same queue.
  void end_linked(const GpuLinkedScope& scope) noexcept { list_.end_linked(scope); }

  /// Returns the writer for the `NVPROF_GPU_SCOPE` macros.
  const GpuWriter& writer() const noexcept { return list_; }

 private:
  friend class VulkanProvider;

  GpuList list_;
  detail::VulkanBackend* backend_ = nullptr;
  VkCommandBuffer buffer_ = VK_NULL_HANDLE;
  std::uint32_t queue_family_ = 0;
  bool is_secondary_ = false;
  bool is_recording_ = false;
  bool copies_results_ = false;
  bool resets_own_queries_ = false;
};

/// Times one device. Any thread may call its functions, except `init` and `shutdown`.
class NVPROF_BACKEND_API VulkanProvider {
 public:
  VulkanProvider() = default;
  VulkanProvider(const VulkanProvider&) = delete;
  VulkanProvider& operator=(const VulkanProvider&) = delete;

  /// Calls `shutdown`, unless the process is exiting: a static provider outlives its device.
  ~VulkanProvider() NVPROF_IF_DISABLED();

  /// Starts timing the device of `config` for `profiler`. After an error, scopes time only the CPU.
  [[nodiscard]] Error init(Profiler& profiler, const VulkanConfig& config) noexcept
      NVPROF_IF_DISABLED({});

  /// Reads the last results and destroys the provider's Vulkan objects. Timed buffers must have
  /// finished, as after vkDeviceWaitIdle, and the device must still exist.
  void shutdown() noexcept NVPROF_IF_DISABLED();

  /// Begins timing the primary `buffer`. Call it just after vkBeginCommandBuffer, with the same
  /// `VkCommandBufferUsageFlags` as `usage`. A buffer that is submitted once gets no barrier or
  /// copy. This is a template so that a braced `{family}` always means a `VulkanBufferInfo`.
  template <class UsageFlags>
  [[nodiscard]] VulkanCommands begin(VkCommandBuffer buffer, UsageFlags usage,
                                     const VulkanBufferInfo& info = {}) noexcept {
    return begin_buffer(buffer, static_cast<VkCommandBufferUsageFlags>(usage), info, false);
  }

  /// Begins timing the primary `buffer`, whose usage flags are unknown. Unless `info` says
  /// otherwise, it may be submitted again at any time, as with simultaneous use.
  [[nodiscard]] VulkanCommands begin(VkCommandBuffer buffer,
                                     const VulkanBufferInfo& info = {}) noexcept {
    return begin_buffer(buffer, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, info, false);
  }

  /// Begins timing the secondary `buffer`, begun with `usage`. A primary buffer must `include` it.
  template <class UsageFlags>
  [[nodiscard]] VulkanCommands begin_secondary(VkCommandBuffer buffer, UsageFlags usage,
                                               const VulkanBufferInfo& info = {}) noexcept {
    return begin_buffer(buffer, static_cast<VkCommandBufferUsageFlags>(usage), info, true);
  }

  /// Begins timing the secondary `buffer`, which may be executed again unless `info` says
  /// otherwise.
  [[nodiscard]] VulkanCommands begin_secondary(VkCommandBuffer buffer,
                                               const VulkanBufferInfo& info = {}) noexcept {
    return begin_buffer(buffer, 0, info, true);
  }

  /// Reports a successful submission of the primary buffer of `commands` to `queue`. Call it in the
  /// order of submission. The results belong to the frame in which it is called.
  void submitted(VkQueue queue, const VulkanCommands& commands,
                 const VulkanSubmitInfo& info = {}) noexcept NVPROF_IF_DISABLED();

  /// Gives `queue`, of `family`, a `name` before its first `submitted`. By default a queue is named
  /// "graphics", "compute" or "transfer".
  Error name_queue(VkQueue queue, std::uint32_t family, const char* name) noexcept
      NVPROF_IF_DISABLED({});

  /// Returns the pipeline statistics, for `Profiler::select_counters`. `shutdown` deselects them.
  CounterSource& counters() noexcept { return device_.counters(); }

  /// Returns a GPU-only scope called `name` that can begin in one buffer and end in another. An
  /// empty `parent` stands for the calling thread's innermost scope.
  GpuLinkedScope linked_scope(detail::Text name, SectionRef parent = {}) const noexcept {
    return {device_, name, parent};
  }

 private:
  VulkanCommands begin_buffer(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage,
                              const VulkanBufferInfo& info, bool secondary) noexcept
      NVPROF_IF_DISABLED({});

  GpuDevice device_;
  detail::VulkanBackend* backend_ = nullptr;
};

NVPROF_END_NAMESPACE

/// Times the rest of the block on the CPU, and the commands recorded in it on the GPU, as one row.
/// `commands` is what `VulkanProvider::begin` returned.
#define NVPROF_VK_SCOPE(commands, literal) NVPROF_GPU_SCOPE((commands).writer(), literal)
#define NVPROF_VK_SCOPE_DYNAMIC(commands, name) NVPROF_GPU_SCOPE_DYNAMIC((commands).writer(), name)
#define NVPROF_VK_SCOPE_ONCE(commands, literal) NVPROF_GPU_SCOPE_ONCE((commands).writer(), literal)
#define NVPROF_VK_SCOPE_UNDER(commands, parent, literal) \
  NVPROF_GPU_SCOPE_UNDER((commands).writer(), parent, literal)
#define NVPROF_VK_SCOPE_UNDER_DYNAMIC(commands, parent, name) \
  NVPROF_GPU_SCOPE_UNDER_DYNAMIC((commands).writer(), parent, name)
