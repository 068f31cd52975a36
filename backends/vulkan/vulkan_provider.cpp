#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <optional>
#include <span>

#include "../common/process_exit.hpp"
#include "query_pages.hpp"
#include "submit_tasks.hpp"
#include "vulkan_statistics.hpp"

namespace nvprof::detail {

class VulkanBackend final : public GpuProvider {
 public:
  VulkanBackend(GpuDevice& device, const VulkanConfig& host_config) noexcept
      : config(host_config),
        pages(device, config, vk),
        submits(*this, vk),
        statistics(pages, vk),
        device_(device) {}

  Error start(Profiler& profiler) noexcept {
    if (Error error = vk.load(config)) return error;
    if (Error error = check_family("VulkanConfig::queue_family", config.queue_family)) return error;
    if (std::ranges::none_of(vk.families, &VkQueueFamilyProperties::timestampValidBits)) {
      return Error("Vulkan: timestampValidBits is 0 in every queue family");
    }
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, 0};
    VkFence fence = VK_NULL_HANDLE;
    const auto result = vk.vkCreateFence(config.device, &info, config.allocation_callbacks, &fence);
    if (result != VK_SUCCESS) return to_error("vkCreateFence", result);
    unsubmitted_fence_ = fence;
    const Error error = config.link_submits ? submits.start(profiler) : Error();
    return error ? error : pages.create_page(0);
  }

  void destroy_objects() const noexcept {
    if (unsubmitted_fence_ == VK_NULL_HANDLE) return;
    vk.vkDestroyFence(config.device, unsubmitted_fence_, config.allocation_callbacks);
    pages.destroy_objects();
  }

  /// Returns whether vkGetQueryPoolResults waits for the device to be idle, as in Mesa's lavapipe.
  bool has_blocking_pool_reads() const noexcept {
    constexpr std::uint32_t mesa_vendor_id = 0x10005;
    return vk.properties.vendorID == mesa_vendor_id &&
           vk.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  }

  /// Returns whether a buffer of `family` can copy its own results. On Metal it cannot: MoltenVK
  /// may sample a timestamp, or perform the copy, after the commands that follow it.
  bool can_copy_results(std::uint32_t family) const noexcept {
#ifdef __APPLE__
    constexpr bool is_metal = true;
#else
    const bool is_metal = vk.properties.vendorID == 0x106B;
#endif
    return is_graphics_or_compute(vk.families[family]) && !is_metal;
  }

  /// Returns whether such a buffer can be timed. Reports the first failure of each `family`.
  bool can_time(std::uint32_t family, VkCommandBufferUsageFlags usage, bool secondary) noexcept {
    const char* reason = nullptr;
    if (family >= vk.family_count) {
      reason = "VulkanBufferInfo::queue_family is out of range";
    } else if (vk.families[family].timestampValidBits == 0) {
      reason = "timestampValidBits is 0";
    } else if (!can_copy_results(family) && !config.host_query_reset) {
      reason = "VulkanConfig::host_query_reset is required";
    } else if (!can_copy_results(family) &&
               (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) == 0 &&
               (secondary || (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0)) {
      reason =
          "a buffer that is secondary, simultaneous-use or begun without usage flags requires "
          "ONE_TIME_SUBMIT";
    } else {
      return true;
    }
    if (!has_reported_[std::min(family, max_vulkan_families)].exchange(true)) {
      device_.report(format_error("Vulkan: begin: queue family %u: %s", family, reason));
    }
    return false;
  }

  struct QueueEntry {
    VkQueue handle;
    std::optional<GpuQueue> id;  ///< Empty if the queue cannot be timed.
  };

  /// Takes no lock: an entry is complete before `queue_count_` includes it, and never changes.
  const QueueEntry* find_queue(VkQueue queue) const noexcept {
    const std::span entries(queues_.data(), queue_count_.load(std::memory_order_acquire));
    const auto entry = std::ranges::find(entries, queue, &QueueEntry::handle);
    return entry != entries.end() ? &*entry : nullptr;
  }

  /// Registers `queue`. A null `name` stands for the kind of `family`.
  Error add_queue(VkQueue queue, std::uint32_t family, const char* name) noexcept {
    const std::lock_guard lock(queues_mutex_);
    const std::size_t count = queue_count_.load(std::memory_order_relaxed);
    if (find_queue(queue) != nullptr) return Error("Vulkan: name_queue: queue already has a name");
    if (queue == VK_NULL_HANDLE) return device_.report(Error("Vulkan: queue is VK_NULL_HANDLE"));
    if (const Error error = check_family("name_queue: family", family))
      return device_.report(error);
    if (count == max_vulkan_queues) {
      return device_.report(format_error("Vulkan: more than %u queues", max_vulkan_queues));
    }
    const VkQueueFlags flags = vk.families[family].queueFlags;
    if (name == nullptr && (flags & VK_QUEUE_GRAPHICS_BIT) != 0) name = "graphics";
    if (name == nullptr) name = (flags & VK_QUEUE_COMPUTE_BIT) != 0 ? "compute" : "transfer";
    const GpuQueueInfo info{name, vk.families[family].timestampValidBits,
                            static_cast<double>(vk.properties.limits.timestampPeriod),
                            vk.properties.deviceName};
    GpuQueue id{};
    const Error error = device_.add_queue(info, id);
    if (!error) submits.add_queue(id, info);
    queues_[count] = {queue, error ? std::nullopt : std::optional(id)};
    queue_count_.store(count + 1, std::memory_order_release);
    return error;
  }

  bool create_slots(GpuSlots slots) noexcept override {
    return !device_.report(pages.create_page(slots.first));
  }

  void reset_slots(GpuSlots slots) noexcept override { pages.reset_on_host(slots); }

  void write_timestamp(void* target, GpuSlot slot) noexcept override {
    // Both ends of a span use the last stage, so that it excludes the tail of the earlier work.
    vk.vkCmdWriteTimestamp(static_cast<VkCommandBuffer>(target),
                           VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pages.get_pool(slot),
                           slot % vulkan_page_slots);
  }

  void begin_label(void* target, const char* name) noexcept override {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name, {}};
    vk.begin_label(static_cast<VkCommandBuffer>(target), &label);
  }

  void end_label(void* target) noexcept override {
    vk.end_label(static_cast<VkCommandBuffer>(target));
  }

  GpuReadStatus read(const GpuRead& request, std::uint64_t* ticks) noexcept override {
    std::uint64_t words[gpu_block_slots * QueryPages::get_word_count(0)];
    const GpuReadStatus status = pages.read_results(request, 0, words);
    for (std::size_t slot = 0; slot < request.slots.count && status == GpuReadStatus::ready;
         ++slot) {
      ticks[slot] = words[2 * slot + 1] != 0 ? words[2 * slot] : gpu_no_time;
    }
    // Results may stay pending after a device loss. The fence then returns an error, or success.
    constexpr std::uint32_t pending_reads_per_check = 15;
    pending_read_count_ = status == GpuReadStatus::pending ? pending_read_count_ + 1 : 0;
    if (pending_read_count_ != pending_reads_per_check) return status;
    pending_read_count_ = 0;
    const VkResult result = vk.vkGetFenceStatus(config.device, unsubmitted_fence_);
    return result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST ? GpuReadStatus::device_lost
                                                                  : status;
  }

  bool read_clock(GpuQueue /*queue*/, std::uint64_t& ticks) noexcept override {
    const VkCalibratedTimestampInfoEXT info{VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                            nullptr, VK_TIME_DOMAIN_DEVICE_EXT};
    std::uint64_t deviation = 0;  // Unused: the core measures a wider interval around this call.
    return vk.get_calibrated_timestamps != nullptr &&
           vk.get_calibrated_timestamps(config.device, 1, &info, &ticks, &deviation) == VK_SUCCESS;
  }

  void executed(std::uint64_t task, GpuQueue queue, std::uint64_t first_tick,
                std::uint64_t last_tick) noexcept override {
    submits.report_execution(task, queue, first_tick, last_tick);
  }

  const VulkanConfig config;
  VulkanFunctions vk;
  QueryPages pages;
  SubmitTasks submits;
  VulkanStatistics statistics;

 private:
  Error check_family(const char* parameter, std::uint32_t family) const noexcept {
    if (family < vk.family_count) return {};
    return format_error("Vulkan: %s is %u, but the device has %u queue families", parameter, family,
                        vk.family_count);
  }

  GpuDevice& device_;
  VkFence unsubmitted_fence_ = VK_NULL_HANDLE;
  std::uint32_t pending_read_count_ = 0;
  std::array<std::atomic<bool>, max_vulkan_families + 1> has_reported_{};

  std::mutex queues_mutex_;
  std::array<QueueEntry, max_vulkan_queues> queues_{};
  std::atomic<std::size_t> queue_count_{0};
};

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

namespace {

Error check_config(const VulkanConfig& config) {
  constexpr const char* missing = "Vulkan: init: no value for VulkanConfig::";
  if (config.instance == VK_NULL_HANDLE) return Error(missing, "instance");
  if (config.physical_device == VK_NULL_HANDLE) return Error(missing, "physical_device");
  if (config.device == VK_NULL_HANDLE) return Error(missing, "device");
  if (config.get_instance_proc_addr == nullptr) return Error(missing, "get_instance_proc_addr");
  if (config.physical_device_count <= 1) return {};
  return format_error("Vulkan: init: VulkanConfig::physical_device_count is %u; expected 1",
                      config.physical_device_count);
}

}  // namespace

Error VulkanProvider::init(Profiler& profiler, const VulkanConfig& config) noexcept {
  shutdown();
  if (Error error = device_.attach(profiler)) return error;
  if (const Error error = check_config(config)) return device_.report(error);
  detail::register_exit_handler();
  backend_ = detail::create_in<detail::VulkanBackend>(device_, device_, config);
  Error error = device_.report(backend_ != nullptr ? backend_->start(profiler)
                                                   : Error("Vulkan: init: not enough memory"));
  if (!error) {
    error = device_.open(*backend_, {.api = "Vulkan",
                                     .max_scopes_in_flight = config.max_scopes_in_flight,
                                     .resets_on_host = config.host_query_reset,
                                     .labels = backend_->vk.begin_label != nullptr,
                                     .counter_queries = &backend_->statistics});
  }
  if (error) shutdown();
  return error;
}

void VulkanProvider::shutdown() noexcept {
  device_.close();
  if (backend_ != nullptr) backend_->destroy_objects();
  detail::destroy_in(device_, std::exchange(backend_, nullptr));
}

VulkanProvider::~VulkanProvider() {
  if (detail::has_exit_begun.load() && backend_ != nullptr) {
    // The host has probably destroyed the device, so no Vulkan function may be called.
    backend_->vk.get_calibrated_timestamps = nullptr;  // The task linker reads the clock.
    device_.fail({});
    detail::destroy_in(device_, std::exchange(backend_, nullptr));
  }
  shutdown();
}

VulkanCommands VulkanProvider::begin_buffer(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage,
                                            const VulkanBufferInfo& info, bool secondary) noexcept {
  VulkanCommands commands;
  if (info.one_time_submit) usage |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  const bool is_timing = device_.is_timing();
  const std::uint32_t family = is_timing && info.queue_family == VK_QUEUE_FAMILY_IGNORED
                                   ? backend_->config.queue_family
                                   : info.queue_family;
  if (is_timing && buffer == VK_NULL_HANDLE) device_.count(Problem::gpu_misuse);
  if (!is_timing || buffer == VK_NULL_HANDLE || !backend_->can_time(family, usage, secondary)) {
    commands.list_.open_untimed(device_);
    return commands;
  }

  const VkQueueFamilyProperties& properties = backend_->vk.families[family];
  const bool single_use = (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
  commands.backend_ = backend_;
  commands.buffer_ = buffer;
  commands.queue_family_ = family;
  commands.is_secondary_ = secondary;
  commands.is_recording_ = true;
  commands.copies_results_ =
      backend_->can_copy_results(family) && (!single_use || backend_->has_blocking_pool_reads());
  commands.list_.open(device_,
                      {.target = buffer,
                       .secondary = secondary,
                       .single_use = single_use,
                       .resets_after_use = commands.copies_results_,
                       .labels = detail::is_graphics_or_compute(properties),
                       .expected_scopes = info.expected_scopes,
                       .possible_counters = detail::get_family_counters(properties.queueFlags),
                       .allowed_counters = detail::get_allowed_counters(info.counting)});
  if (secondary || backend_->config.host_query_reset) return commands;
  commands.resets_own_queries_ =
      backend_->pages.record_reset(buffer, commands.list_, GpuSlotSet::fresh);
  backend_->pages.record_reset(buffer, commands.list_, GpuSlotSet::refill);
  return commands;
}

void VulkanProvider::submitted(VkQueue queue, const VulkanCommands& commands,
                               const VulkanSubmitInfo& info) noexcept {
  if (commands.backend_ == nullptr || !device_.is_timing()) return;
  if (commands.backend_ != backend_) return device_.count(Problem::gpu_misuse);
  const auto* entry = backend_->find_queue(queue);
  if (entry == nullptr) {
    static_cast<void>(backend_->add_queue(queue, commands.queue_family_, nullptr));
    entry = backend_->find_queue(queue);
  }
  if (entry != nullptr && entry->id) {
    backend_->submits.report_submission(commands.list_, *entry->id, info);
  }
}

Error VulkanProvider::name_queue(VkQueue queue, std::uint32_t family, const char* name) noexcept {
  if (!device_.is_timing()) return Error("Vulkan: name_queue: the provider is not timing");
  if (name == nullptr) return Error("Vulkan: name_queue: name is null");
  return backend_->add_queue(queue, family, name);
}

void VulkanCommands::end() noexcept {
  is_recording_ = false;
  if (!list_.is_recording()) return;
  GpuSlot first_slot = 0;
  const bool has_timestamps = list_.end(first_slot);
  if (is_secondary_) return;
  const detail::QueryPages& pages = backend_->pages;
  if (copies_results_) pages.record_reset(buffer_, list_, GpuSlotSet::skipped);
  if (!has_timestamps) return;
  list_.set_tag(copies_results_ ? pages.record_copy_readback(buffer_, list_, first_slot)
                                : pages.record_pool_readback(buffer_, list_, resets_own_queries_));
}

void VulkanCommands::include(const VulkanCommands& secondary) noexcept {
  // Its queries must be reset even if there is no capacity to read their results.
  if (is_recording_ && !is_secondary_ && secondary.is_secondary_ &&
      secondary.backend_ == backend_ && secondary.list_.is_timed()) {
    resets_own_queries_ |=
        backend_->pages.record_reset(buffer_, secondary.list_, GpuSlotSet::fresh);
    copies_results_ |= secondary.copies_results_;
  }
  list_.include(secondary.list_);
}

void VulkanCommands::set_view_mask(std::uint32_t view_mask) noexcept {
  list_.set_width(static_cast<std::uint32_t>(std::popcount(view_mask)));
}

NVPROF_END_NAMESPACE
