#include "vulkan/fake_vulkan.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <utility>

namespace test {

struct QueryPool {
  struct Query {
    enum class State : std::uint8_t { undefined, reset, written, skipped } state = State::undefined;
    bool unread = false;
    Family family = graphics;
    std::uint32_t pending_commands = 0;
    std::uint64_t value = 0;  ///< Ticks or shading units.
  };

  std::vector<Query> queries;
  VkQueryPipelineStatisticFlags statistics = 0;
};

namespace {

using Kind = Command::Kind;
using State = QueryPool::Query::State;

constexpr VkQueueFamilyProperties families[] = {
    {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {}},
    {VK_QUEUE_COMPUTE_BIT, 1, 36, {}},
    {VK_QUEUE_TRANSFER_BIT, 1, 64, {}},
    {VK_QUEUE_COMPUTE_BIT, 1, 0, {}},
    {VK_QUEUE_TRANSFER_BIT | VK_QUEUE_VIDEO_DECODE_BIT_KHR, 1, 32, {}}};
constexpr VkQueryResultFlags no_wait_flags =
    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

struct Memory {
  std::vector<char> bytes;
};

struct Buffer {
  VkDeviceSize size;
  char* bytes;
};

struct Fence {};

struct Event {
  char is_set = 0;
};

template <class Object, class Handle>
Object& get_object(Handle handle) {
  return *reinterpret_cast<Object*>(handle);
}

template <class Object, class Handle>
VkResult create_object(VkDevice device, Handle* handle, Object object) {
  auto& vulkan = get_object<FakeVulkan>(device);
  *handle = reinterpret_cast<Handle>(&vulkan);  // After a failure the output is undefined.
  if (vulkan.remaining_creation_count == 0) {
    ++vulkan.failed_creation_count;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  --vulkan.remaining_creation_count;
  ++vulkan.live_object_count;
  *handle = reinterpret_cast<Handle>(new Object(std::move(object)));
  return VK_SUCCESS;
}

template <class Object, class Handle>
void destroy_object(VkDevice device, Handle handle, const VkAllocationCallbacks* /*callbacks*/) {
  if (handle == VK_NULL_HANDLE) return;
  --get_object<FakeVulkan>(device).live_object_count;
  delete &get_object<Object>(handle);
}

template <class Visit>
void for_each_query(const Command& command, Visit visit) {
  for (std::size_t index = 0; command.pool != nullptr && index < command.count; ++index) {
    visit(command.pool->queries.at(command.first + index), index);
  }
}

CommandBuffer& require_recording(VkCommandBuffer handle) {
  auto& buffer = get_object<CommandBuffer>(handle);
  buffer.vulkan.require(buffer.recording, "commands go to a buffer that is being recorded");
  return buffer;
}

CommandBuffer& require_outside_pass(VkCommandBuffer handle) {
  CommandBuffer& buffer = require_recording(handle);
  buffer.vulkan.require(!buffer.in_render_pass, "no reset, copy or barrier in a render pass");
  return buffer;
}

CommandBuffer& require_graphics_or_compute(CommandBuffer& buffer) {
  buffer.vulkan.require(buffer.family != transfer && buffer.family != video,
                        "no reset, result copy, event or label on a transfer queue");
  return buffer;
}

char* get_buffer_range(FakeVulkan& vulkan, VkBuffer buffer, VkDeviceSize offset,
                       VkDeviceSize size) {
  vulkan.require(size != 0 && offset + size <= get_object<Buffer>(buffer).size,
                 "copies stay in their buffer");
  return get_object<Buffer>(buffer).bytes + offset;
}

/// Returns the factor from a query's value to each value of its result.
std::vector<std::uint64_t> get_result_factors(const QueryPool& pool) {
  constexpr std::pair<VkQueryPipelineStatisticFlags, std::uint64_t> statistics[] = {
      {VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT, 3},
      {VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT, 1},
      {VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT, 100},
      {VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT, 64}};
  std::vector<std::uint64_t> factors(pool.statistics == 0 ? 1 : 0, 1);
  for (const auto& [bit, factor] : statistics) {
    if ((pool.statistics & bit) != 0) factors.push_back(factor);
  }
  return factors;
}

void store_result(FakeVulkan& vulkan, const QueryPool& pool, QueryPool::Query& query, char* to) {
  vulkan.require(query.state != State::undefined, "no read of a query that was never reset");
  const std::uint64_t available = query.state == State::written ? 1 : 0;
  for (const std::uint64_t factor : get_result_factors(pool)) {
    const std::uint64_t value = query.value * factor;
    if (available != 0) std::memcpy(to, &value, 8);
    to += 8;
  }
  std::memcpy(to, &available, 8);
  query.unread = false;
}

using FunctionTable = std::map<std::string, PFN_vkVoidFunction>;
#define FAKE(name, ...) table[#name] = reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{__VA_ARGS__})

void add_object_functions(FunctionTable& table) {
  FAKE(vkGetPhysicalDeviceProperties, [](auto device, auto* properties) {
    properties->limits.timestampPeriod = 0.5F;
    properties->vendorID = get_object<FakeVulkan>(device).vendor_id;
    properties->deviceType = get_object<FakeVulkan>(device).device_type;
  });
  FAKE(vkGetPhysicalDeviceQueueFamilyProperties, [](auto, auto* count, auto* properties) {
    *count = family_count;
    std::copy(std::begin(families), std::end(families), properties);
  });
  FAKE(vkGetPhysicalDeviceMemoryProperties, [](auto, auto* properties) {
    properties->memoryTypeCount = 2;
    properties->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    properties->memoryTypes[1].propertyFlags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  });
  FAKE(vkCreateQueryPool, [](auto device, auto* info, auto, auto* pool) {
    get_object<FakeVulkan>(device).query_count += info->queryCount;
    if (info->pipelineStatistics != 0) ++get_object<FakeVulkan>(device).statistics_pool_count;
    return create_object(
        device, pool,
        QueryPool{std::vector<QueryPool::Query>(info->queryCount), info->pipelineStatistics});
  });
  FAKE(vkGetPhysicalDeviceFeatures, [](auto device, auto* features) {
    features->pipelineStatisticsQuery = get_object<FakeVulkan>(device).has_statistics;
  });
  FAKE(vkCreateBuffer, [](auto device, auto* info, auto, auto* buffer) {
    get_object<FakeVulkan>(device).require(info->sharingMode == VK_SHARING_MODE_CONCURRENT &&
                                               info->queueFamilyIndexCount == family_count,
                                           "all queue families share the result buffers");
    return create_object(device, buffer, Buffer{info->size, nullptr});
  });
  FAKE(vkCreateFence,
       [](auto device, auto, auto, auto* fence) { return create_object(device, fence, Fence{}); });
  FAKE(vkCreateEvent,
       [](auto device, auto, auto, auto* event) { return create_object(device, event, Event{}); });
  FAKE(vkAllocateMemory, [](auto device, auto* info, auto, auto* memory) {
    get_object<FakeVulkan>(device).require(info->memoryTypeIndex == 1,
                                           "mapped memory is host-visible");
    return create_object(device, memory, Memory{std::vector<char>(info->allocationSize, 0x5A)});
  });
  FAKE(vkDestroyQueryPool, destroy_object<QueryPool>);
  FAKE(vkDestroyBuffer, destroy_object<Buffer>);
  FAKE(vkDestroyFence, destroy_object<Fence>);
  FAKE(vkDestroyEvent, destroy_object<Event>);
  FAKE(vkFreeMemory, destroy_object<Memory>);
  FAKE(vkGetBufferMemoryRequirements, [](auto, auto buffer, auto* requirements) {
    *requirements = {get_object<Buffer>(buffer).size, 16, 3};
  });
  FAKE(vkBindBufferMemory, [](auto, auto buffer, auto memory, auto offset) {
    get_object<Buffer>(buffer).bytes = get_object<Memory>(memory).bytes.data() + offset;
    return VK_SUCCESS;
  });
  FAKE(vkMapMemory, [](auto, auto memory, auto offset, auto, auto, void** mapped) {
    *mapped = get_object<Memory>(memory).bytes.data() + offset;
    return VK_SUCCESS;
  });
}

void add_host_functions(FunctionTable& table) {
  FAKE(vkGetFenceStatus, [](auto device, auto) {
    const auto& vulkan = get_object<FakeVulkan>(device);
    if (!vulkan.is_lost) return VK_NOT_READY;
    return vulkan.returns_errors_when_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
  });
  FAKE(vkGetEventStatus, [](auto, auto event) {
    return get_object<Event>(event).is_set != 0 ? VK_EVENT_SET : VK_EVENT_RESET;
  });
  FAKE(vkResetEvent, [](auto, auto event) {
    get_object<Event>(event) = {};
    return VK_SUCCESS;
  });
  FAKE(vkResetQueryPool, [](VkDevice device, auto pool, auto first, auto count) {
    auto& vulkan = get_object<FakeVulkan>(device);
    vulkan.require(vulkan.host_reset, "no host reset without the feature");
    vulkan.host_reset_query_count += count;
    for_each_query(
        {Kind::reset, &get_object<QueryPool>(pool), first, count}, [&](auto& query, auto) {
          vulkan.require(query.pending_commands == 0, "no host reset of a pending query");
          query = {State::reset};
        });
  });
  FAKE(vkGetQueryPoolResults, [](VkDevice device, auto pool, auto first, auto count, auto size,
                                 void* data, auto stride, auto flags) {
    auto& vulkan = get_object<FakeVulkan>(device);
    ++vulkan.host_read_count;
    if (vulkan.is_lost && vulkan.returns_errors_when_lost) return VK_ERROR_DEVICE_LOST;
    vulkan.require(flags == no_wait_flags &&
                       stride > 8 * get_result_factors(get_object<QueryPool>(pool)).size() &&
                       size >= count * stride,
                   "the host reads without waiting");
    VkResult result = VK_SUCCESS;
    for_each_query({Kind::copy_results, &get_object<QueryPool>(pool), first, count},
                   [&](auto& query, auto index) {
                     store_result(vulkan, get_object<QueryPool>(pool), query,
                                  static_cast<char*>(data) + index * stride);
                     if (query.state != State::written) result = VK_NOT_READY;
                   });
    return result;
  });
  FAKE(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT, [](auto, auto* count, auto* domains) {
    *count = 1;
    *domains = VK_TIME_DOMAIN_DEVICE_EXT;
    return VK_SUCCESS;
  });
  FAKE(vkGetCalibratedTimestampsEXT, [](auto device, auto, auto, auto* ticks, auto* deviation) {
    *ticks = get_object<FakeVulkan>(device).clock();
    *deviation = 1;
    return VK_SUCCESS;
  });
  FAKE(vkCreateDebugUtilsMessengerEXT, [](auto, auto, auto, auto) { return VK_ERROR_UNKNOWN; });
}

void add_commands(FunctionTable& table) {
  FAKE(vkCmdWriteTimestamp, [](auto handle, auto, auto pool, auto query) {
    CommandBuffer& buffer = require_recording(handle);
    buffer.vulkan.require(buffer.family != untimed, "no timestamp on a queue without valid bits");
    buffer.commands.push_back({Kind::timestamp, &get_object<QueryPool>(pool), query, buffer.views});
  });
  FAKE(vkCmdResetQueryPool, [](auto handle, auto pool, auto first, auto count) {
    require_graphics_or_compute(require_outside_pass(handle))
        .commands.push_back({Kind::reset, &get_object<QueryPool>(pool), first, count});
  });
  FAKE(vkCmdCopyQueryPoolResults, [](auto handle, auto pool, auto first, auto count, auto to,
                                     auto offset, auto stride, VkQueryResultFlags flags) {
    CommandBuffer& buffer = require_graphics_or_compute(require_outside_pass(handle));
    buffer.vulkan.require(
        (flags | VK_QUERY_RESULT_WAIT_BIT) == (no_wait_flags | VK_QUERY_RESULT_WAIT_BIT) &&
            stride > 8 * get_result_factors(get_object<QueryPool>(pool)).size(),
        "results have 64 bits and their availability");
    buffer.commands.push_back({Kind::copy_results, &get_object<QueryPool>(pool), first, count,
                               nullptr, get_buffer_range(buffer.vulkan, to, offset, count * stride),
                               flags != no_wait_flags, stride});
  });
  FAKE(vkCmdCopyBuffer, [](auto handle, auto from, auto to, auto count, auto* regions) {
    CommandBuffer& buffer = require_outside_pass(handle);
    ++buffer.buffer_copy_count;
    const bool is_reversed = buffer.vulkan.reverses_copies && buffer.barrier_count != 0;
    for (std::uint32_t index = 0; index < count; ++index) {
      const VkBufferCopy* region = regions + (is_reversed ? count - 1 - index : index);
      buffer.commands.push_back(
          {Kind::copy, nullptr, 0, region->size,
           get_buffer_range(buffer.vulkan, from, region->srcOffset, region->size),
           get_buffer_range(buffer.vulkan, to, region->dstOffset, region->size)});
    }
  });
  FAKE(vkCmdPipelineBarrier, [](auto handle, auto source_stages, auto...) {
    CommandBuffer& buffer = require_outside_pass(handle);
    buffer.vulkan.require(source_stages == VK_PIPELINE_STAGE_TRANSFER_BIT,
                          "a barrier waits only for transfers");
    ++buffer.barrier_count;
  });
  FAKE(vkCmdSetEvent, [](auto handle, auto event, auto) {
    require_graphics_or_compute(require_outside_pass(handle))
        .commands.push_back({.kind = Kind::set_event, .to = &get_object<Event>(event).is_set});
  });
  FAKE(vkCmdBeginDebugUtilsLabelEXT, [](auto handle, auto* label) {
    require_graphics_or_compute(require_recording(handle))
        .labels.append(label->pLabelName)
        .append("(");
  });
  FAKE(vkCmdEndDebugUtilsLabelEXT, [](auto handle) { require_recording(handle).labels += ")"; });
}

void add_query_commands(FunctionTable& table) {
  FAKE(vkCmdBeginQuery, [](auto handle, auto pool, auto query, auto) {
    CommandBuffer& buffer = require_graphics_or_compute(require_recording(handle));
    buffer.vulkan.require(
        buffer.family == graphics || get_object<QueryPool>(pool).statistics ==
                                         VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
        "no graphics statistics on a compute queue");
    buffer.vulkan.require(!buffer.active_query, "queries do not nest");
    buffer.active_query = {Kind::begin_query, &get_object<QueryPool>(pool), query, buffer.views};
    buffer.query_began_in_pass = buffer.in_render_pass;
    buffer.commands.push_back(*buffer.active_query);
  });
  FAKE(vkCmdEndQuery, [](auto handle, auto pool, auto query) {
    CommandBuffer& buffer = require_recording(handle);
    const std::optional<Command> active = std::exchange(buffer.active_query, std::nullopt);
    buffer.vulkan.require(active && active->pool == &get_object<QueryPool>(pool) &&
                              active->first == query &&
                              buffer.query_began_in_pass == buffer.in_render_pass,
                          "a query ends where it began");
    buffer.commands.push_back({Kind::end_query, &get_object<QueryPool>(pool), query, buffer.views});
  });
}

/// The instance, the physical device and the device are all the `FakeVulkan`.
template <class Handle>
PFN_vkVoidFunction find_function(Handle handle, const char* text) {
  static const FunctionTable functions = [] {
    FunctionTable table;
    add_object_functions(table);
    add_host_functions(table);
    add_commands(table);
    add_query_commands(table);
    FAKE(vkGetDeviceProcAddr, find_function<VkDevice>);
    return table;
  }();
  const auto& vulkan = get_object<FakeVulkan>(handle);
  const std::string name = text;
  const bool is_disabled = (name == "vkCreateDebugUtilsMessengerEXT" && !vulkan.has_debug_utils) ||
                           (name == "vkGetCalibratedTimestampsEXT" && vulkan.clock == nullptr) ||
                           (name == "vkResetQueryPool" && !vulkan.host_reset);
  return is_disabled || functions.count(name) == 0 ? nullptr : functions.at(name);
}

}  // namespace

void CommandBuffer::add_work(double ms) {
  commands.push_back({Kind::work, nullptr, 0, static_cast<std::uint64_t>(std::llround(ms * 1e6))});
}

void CommandBuffer::execute(const CommandBuffer& secondary) {
  vulkan.require(!active_query && !secondary.active_query, "no query is active around a secondary");
  commands.insert(commands.end(), secondary.commands.begin(), secondary.commands.end());
}

void CommandBuffer::cross_subpass(std::uint32_t next_views) {
  vulkan.require(!active_query || !query_began_in_pass, "a query ends in its subpass");
  in_render_pass = next_views != 0;
  views = std::max(next_views, 1U);
}

FakeVulkan::FakeVulkan(bool has_host_reset) : host_reset(has_host_reset) {
  get_ticks(compute) = (std::uint64_t{1} << 36U) - 1001;
}

nvprof::VulkanConfig FakeVulkan::get_config() {
  nvprof::VulkanConfig options{reinterpret_cast<VkInstance>(this),
                               reinterpret_cast<VkPhysicalDevice>(this),
                               reinterpret_cast<VkDevice>(this),
                               find_function<VkInstance>,
                               graphics,
                               host_reset};
  options.pipeline_statistics_query = true;
  return options;
}

void FakeVulkan::require(bool condition, const char* rule) {
  if (condition) return;
  const std::lock_guard lock(mutex_);
  if (rule_violations.find(rule) == std::string::npos) rule_violations.append(rule).append("\n");
}

void FakeVulkan::submit(const CommandBuffer& buffer) {
  require(!buffer.active_query, "no query outlasts its buffer");
  for (const Command& command : buffer.commands) {
    for_each_query(command, [](auto& query, auto) { ++query.pending_commands; });
  }
  if (buffer.commands.empty()) return;
  queues_[buffer.family].submissions.emplace_back(buffer.commands.begin(), buffer.commands.end());
}

void FakeVulkan::execute(const Command& command, Family family) {
  if (command.kind == Kind::work) get_ticks(family) += 2 * command.count;
  std::uint64_t& shaded = queues_[family].shaded;
  if (command.kind == Kind::shade) shaded += command.count;
  if (command.kind == Kind::begin_query) shaded = 0;
  if (command.kind == Kind::set_event) *command.to = 1;
  if (command.kind == Kind::copy) std::memcpy(command.to, command.from, command.count);
  for_each_query(command, [&](QueryPool::Query& query, std::size_t index) {
    --query.pending_commands;
    if (command.kind == Kind::reset) {
      require(query.state != State::written || !query.unread || query.family == family,
              "no reset of a result that another queue has yet to copy");
      query.state = State::reset;
    } else if (command.kind == Kind::copy_results) {
      require(!command.waits || query.state == State::written, "no wait that would never end");
      store_result(*this, *command.pool, query, command.to + index * command.stride);
    } else if (command.kind == Kind::begin_query) {
      require(query.state == State::reset, "no query begins that is not reset");
    } else if (command.kind == Kind::end_query) {
      // Vulkan allows the count to be divided among the queries of the views.
      query = {State::written, true, family, query.pending_commands,
               shaded / command.count + (index == 0 ? shaded % command.count : 0)};
    } else {
      require(query.state == State::reset, "no write to a query that is not reset");
      // The other queries of a multiview timestamp need a reset, but may never become available.
      query.state = index == 0 ? State::written : State::skipped;
      query.unread = index == 0;
      query.family = family;
      query.value =
          get_ticks(family) & ~std::uint64_t{0} >> (64 - families[family].timestampValidBits);
    }
  });
}

bool FakeVulkan::execute_next_command(Family family) {
  auto& submissions = queues_[family].submissions;
  if (submissions.empty() || is_lost) return false;
  execute(submissions.front().front(), family);
  submissions.front().pop_front();
  if (submissions.front().empty()) submissions.pop_front();
  return true;
}

void FakeVulkan::execute_submissions(std::size_t remaining_count) {
  for (const Family family : {graphics, compute, transfer, untimed, video}) {
    while (queues_[family].submissions.size() > remaining_count && execute_next_command(family)) {
    }
  }
}

}  // namespace test
