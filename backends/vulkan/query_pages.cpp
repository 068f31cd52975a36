// Creates and destroys the query pools, their buffers and their events.
#include "query_pages.hpp"

#include <numeric>
#include <utility>

namespace nvprof::detail {
namespace {

/// Returns a host-coherent type among the bits of `allowed_types`, cached if possible. Vulkan
/// guarantees that every buffer has one.
std::uint32_t find_memory_type(const VkPhysicalDeviceMemoryProperties& properties,
                               std::uint32_t allowed_types) {
  constexpr VkMemoryPropertyFlags coherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const auto required : {coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent}) {
    for (std::uint32_t type = 0; type < properties.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags flags = properties.memoryTypes[type].propertyFlags;
      if ((allowed_types >> type & 1U) != 0 && (flags & required) == required) return type;
    }
  }
  return 0;
}

VkQueryPipelineStatisticFlags get_statistic_flags(CounterSet counters) {
  // Results come in the order of these bits, which is also the order of `PipelineStatistic`.
  constexpr VkQueryPipelineStatisticFlags bits[pipeline_statistic_count] = {
      VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT,
      VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT,
      VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT,
      VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
  VkQueryPipelineStatisticFlags flags = 0;
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    if (has_counter(counters, index)) flags |= bits[index];
  }
  return flags;
}

}  // namespace

QueryPages::QueryPages(GpuDevice& device, const VulkanConfig& config,
                       const VulkanFunctions& vk) noexcept
    : config_(config),
      vk_(vk),
      pages_(device, config.max_scopes_in_flight * (config.host_query_reset ? 1 : 2)) {}

void QueryPages::destroy_store(const Store& store) const noexcept {
  if (store.pool == VK_NULL_HANDLE) return;
  vk_.vkDestroyQueryPool(config_.device, store.pool, config_.allocation_callbacks);
  vk_.vkDestroyBuffer(config_.device, store.buffer, config_.allocation_callbacks);
  vk_.vkFreeMemory(config_.device, store.memory, config_.allocation_callbacks);
}

void QueryPages::destroy_page(const Page& page) const noexcept {
  for (const Store& store : page.stores) destroy_store(store);
  for (VkEvent event : page.events) {
    vk_.vkDestroyEvent(config_.device, event, config_.allocation_callbacks);
  }
}

void QueryPages::destroy_objects() const noexcept {
  for (const Page* page : pages_) destroy_page(*page);
}

/// Assigns `handle` only on success, because a failed call may leave any value in its output.
template <class Create, class Info, class Handle>
Error QueryPages::create_object(const char* name, Create create, const Info& info,
                                Handle& handle) const noexcept {
  Handle created = handle;
  const VkResult result = create(config_.device, &info, config_.allocation_callbacks, &created);
  if (result == VK_SUCCESS) handle = created;
  return to_error(name, result);
}

Error QueryPages::create_store(Store& store, CounterSet counters) const noexcept {
  VkQueryPoolCreateInfo pool{};
  pool.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
  pool.queryType = counters != 0 ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP;
  pool.queryCount = vulkan_page_slots;
  pool.pipelineStatistics = get_statistic_flags(counters);
  if (Error error = create_object("vkCreateQueryPool", vk_.vkCreateQueryPool, pool, store.pool)) {
    return error;
  }

  // Any queue family may get any block, and nothing transfers ownership between them.
  std::uint32_t families[max_vulkan_families];
  std::iota(std::begin(families), std::end(families), 0U);
  VkBufferCreateInfo buffer{};
  buffer.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
  buffer.size = counters == 0 ? get_counter_offset(page_blocks)
                              : get_offset(Region::execution_counters, 0, counters);
  buffer.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (vk_.family_count > 1) buffer.sharingMode = VK_SHARING_MODE_CONCURRENT;
  buffer.queueFamilyIndexCount = vk_.family_count;
  buffer.pQueueFamilyIndices = families;
  if (Error error = create_object("vkCreateBuffer", vk_.vkCreateBuffer, buffer, store.buffer)) {
    return error;
  }

  VkMemoryRequirements requirements{};
  vk_.vkGetBufferMemoryRequirements(config_.device, store.buffer, &requirements);
  VkPhysicalDeviceMemoryProperties properties{};
  vk_.vkGetPhysicalDeviceMemoryProperties(config_.physical_device, &properties);
  const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                    requirements.size,
                                    find_memory_type(properties, requirements.memoryTypeBits)};
  Error error = create_object("vkAllocateMemory", vk_.vkAllocateMemory, memory, store.memory);
  if (error) return error;
  error = to_error("vkBindBufferMemory",
                   vk_.vkBindBufferMemory(config_.device, store.buffer, store.memory, 0));
  if (error) return error;
  void* mapped = nullptr;
  error = to_error("vkMapMemory",
                   vk_.vkMapMemory(config_.device, store.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  store.mapped = static_cast<std::byte*>(mapped);
  return error;
}

Error QueryPages::create_page(GpuSlot slot) noexcept {
  Error error("Vulkan: not enough memory for more queries");
  const bool exists = pages_.ensure_page(slot, [&](Page& page) {
    error = create_store(page.stores[0], 0);
    const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, 0};
    for (VkEvent& event : page.events) {
      if (error || config_.host_query_reset) break;
      error = create_object("vkCreateEvent", vk_.vkCreateEvent, info, event);
    }
    if (error) destroy_page(page);
    return !error;
  });
  return exists ? Error() : error;
}

bool QueryPages::prepare_counters(GpuSlots block, CounterSet counters) noexcept {
  {
    const std::lock_guard lock(counters_mutex_);
    Store& store = pages_.get_page(block.first).stores[counters];
    if (store.pool == VK_NULL_HANDLE && create_store(store, counters)) {
      destroy_store(std::exchange(store, {}));
      return false;
    }
  }
  if (config_.host_query_reset) reset_on_host(block, counters);
  return true;
}

}  // namespace nvprof::detail
