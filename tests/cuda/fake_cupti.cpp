// Implements the fake CUPTI. The toolkit's headers supply the function types and record layouts.
#if __has_include(<cupti_activity.h>)  // The linter also reads this file without a toolkit.

#include "fake_cupti.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <set>

#include "cupti_headers.hpp"
#include "fake_state.hpp"

namespace fake::cupti {
namespace {

#define CALL(name) {CUPTI_DRIVER_TRACE_CBID_##name, #name}
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a failed allocation may end a test.
const auto& call_names = *new std::map<CUpti_CallbackId, std::string_view>{
    CALL(cuLaunchKernel),       CALL(cuLaunchHostFunc),
    CALL(cuGraphLaunch),        CALL(cuGraphDestroy),
    CALL(cuGraphExecDestroy),   CALL(cuGraphInstantiateWithFlags),
    CALL(cuMemcpyHtoDAsync_v2), CALL(cuMemcpyDtoH_v2),
    CALL(cuMemcpyPeerAsync),    CALL(cuMemsetD8Async),
    CALL(cuStreamSynchronize),  CALL(cuStreamBeginCapture_v2),
    CALL(cuStreamEndCapture),   CALL(cuDevicePrimaryCtxRelease_v2)};

struct Entry {
  Work work;
  std::uint32_t correlation_id = 0;
  bool uses_default_clock = false;
};

struct Buffer {
  std::uint8_t* data = nullptr;
  std::size_t size = 0;
  std::size_t max_records = 0;
  std::vector<Entry> entries;

  bool is_full() const {
    return (entries.size() + 1) * sizeof(KernelRecord) > size ||
           (max_records != 0 && entries.size() == max_records);
  }
};

struct State {
  std::uint32_t version = CUPTI_API_VERSION;
  bool has_other_subscriber = std::getenv("FAKE_CUPTI_TAKEN") != nullptr;
  int rejected_kind = CUPTI_ACTIVITY_KIND_INVALID;
  /// The default clock is the wall clock.
  std::int64_t epoch_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  CUpti_TimestampCallbackFunc timestamp_callback = nullptr;
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled_callbacks;
  std::set<CUpti_ActivityKind> enabled_kinds;
  CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
  std::list<Buffer> buffers;
  std::uint32_t next_correlation_id = 1;
  bool skips_next_entry = false;
  bool stops_at_unfinished_records = false;
  bool corrupts_graph_ids = false;
  bool next_uses_default_clock = false;
  std::size_t remaining_drop_count = 0;
  std::size_t dropped_count = 0;
  std::size_t flush_count = 0;
};

/// It is locked before the driver's mutex.
std::recursive_mutex state_mutex;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a failed allocation may end a test.
State& state = *new State;
thread_local bool is_delivering = false;

/// A call after the destruction of the library's static objects would crash the real CUPTI.
bool is_unloaded = false;
const struct UnloadDetector {
  ~UnloadDetector() { is_unloaded = true; }
} unload_detector;

std::unique_lock<std::recursive_mutex> lock_state() {
  if (is_unloaded) std::abort();
  return std::unique_lock(state_mutex);
}

CUptiResult report_violation(const char* rule, CUptiResult result = CUPTI_SUCCESS) {
  const std::lock_guard lock(mutex);
  driver.report_violation(rule);
  return result;
}

CUpti_ActivityKind get_activity_kind(const Work& work) {
  switch (work.kind) {
    case Work::Kind::kernel: return CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    case Work::Kind::upload:
    case Work::Kind::download: return CUPTI_ACTIVITY_KIND_MEMCPY;
    case Work::Kind::peer_copy: return CUPTI_ACTIVITY_KIND_MEMCPY2;
    case Work::Kind::fill: return CUPTI_ACTIVITY_KIND_MEMSET;
    default: return CUPTI_ACTIVITY_KIND_INVALID;
  }
}

/// Describes the clocks at the delivery of a buffer.
struct Timebase {
  std::int64_t now_ns = 0;
  std::int64_t epoch_ns = 0;
  std::optional<std::uint64_t> installed_clock_ticks;

  bool has_finished(const Entry& entry) const {
    return entry.work.begin_ns + entry.work.duration_ns <= now_ns;
  }

  /// Every clock that the tests install has three ticks per nanosecond.
  std::uint64_t convert_to_ticks(const Entry& entry, std::int64_t time_ns) const {
    if (!has_finished(entry)) return 0;
    return installed_clock_ticks && !entry.uses_default_clock
               ? *installed_clock_ticks - 3 * static_cast<std::uint64_t>(now_ns - time_ns)
               : static_cast<std::uint64_t>(epoch_ns + time_ns);
  }
};

/// Every record occupies the size of the largest, and unused fields hold garbage.
template <class Record>
void write_record_as(std::uint8_t* destination, const Entry& entry, const Timebase& timebase) {
  static_assert(sizeof(Record) <= sizeof(KernelRecord));
  const Work& work = entry.work;
  Record record;
  std::memset(&record, 0xA5, sizeof(record));
  record.kind = get_activity_kind(work);
  record.start = timebase.convert_to_ticks(entry, work.begin_ns);
  record.end = timebase.convert_to_ticks(entry, work.begin_ns + work.duration_ns);
  record.deviceId = work.device;
  record.streamId = work.stream;
  record.correlationId = entry.correlation_id;
  record.graphNodeId = work.graph_node_id;
  if constexpr (requires { record.name; }) record.name = work.name;
  if constexpr (requires { record.bytes; }) record.bytes = work.bytes;
  if constexpr (requires { record.copyKind; }) {
    record.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
    if (work.kind == Work::Kind::upload) record.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    if (work.kind == Work::Kind::download) record.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  }
  if (state.stops_at_unfinished_records && !timebase.has_finished(entry)) {
    record.kind = CUPTI_ACTIVITY_KIND_INVALID;
  }
  std::memcpy(destination, &record, sizeof(record));
}

void write_record(std::uint8_t* destination, const Entry& entry, const Timebase& timebase) {
  switch (entry.work.kind) {
    case Work::Kind::kernel: return write_record_as<KernelRecord>(destination, entry, timebase);
    case Work::Kind::peer_copy:
      return write_record_as<CUpti_ActivityMemcpyPtoP4>(destination, entry, timebase);
    case Work::Kind::fill:
      return write_record_as<CUpti_ActivityMemset4>(destination, entry, timebase);
    default: return write_record_as<CopyRecord>(destination, entry, timebase);
  }
}

void request_buffer() {
  Buffer buffer;
  state.request_buffer(&buffer.data, &buffer.size, &buffer.max_records);
  if (buffer.data == nullptr) {
    report_violation("a declined buffer, which can crash CUPTI before CUDA 12.9");
  } else if (reinterpret_cast<std::uintptr_t>(buffer.data) % ACTIVITY_RECORD_ALIGNMENT != 0 ||
             std::ranges::count(state.buffers, buffer.data, &Buffer::data) != 0) {
    report_violation("a buffer that is misaligned, or that CUPTI already holds");
  } else {
    state.buffers.push_back(buffer);
  }
}

void add_record(Entry entry) {
  const auto lock = lock_state();
  if (!state.enabled_kinds.contains(get_activity_kind(entry.work))) return;
  if (state.corrupts_graph_ids && entry.work.graph_node_id != 0) entry.correlation_id = 0;
  entry.uses_default_clock = std::exchange(state.next_uses_default_clock, false);
  const auto has_space = [] { return !state.buffers.empty() && !state.buffers.back().is_full(); };
  if (!has_space()) request_buffer();
  if (state.remaining_drop_count == 0 && has_space()) {
    state.buffers.back().entries.push_back(entry);
  } else {
    if (state.remaining_drop_count != 0) --state.remaining_drop_count;
    ++state.dropped_count;
  }
}

enum class Delivery : std::uint8_t { full_and_complete, complete, forced };

/// CUPTI guarantees no order, so buffers and records are delivered newest first.
void deliver_buffers(Delivery delivery) {
  auto lock = lock_state();
  Timebase timebase{.now_ns = static_cast<std::int64_t>(get_time_ns()),
                    .epoch_ns = state.epoch_ns,
                    .installed_clock_ticks = std::nullopt};
  if (state.timestamp_callback != nullptr) {
    timebase.installed_clock_ticks = state.timestamp_callback();
  }
  std::list<Buffer> due_buffers;
  for (auto next = state.buffers.begin(); next != state.buffers.end();) {
    const auto buffer = next++;
    const bool is_complete = std::ranges::all_of(
        buffer->entries, [&](const Entry& entry) { return timebase.has_finished(entry); });
    if (delivery == Delivery::forced ||
        (is_complete && (buffer->is_full() || delivery == Delivery::complete))) {
      due_buffers.splice(due_buffers.begin(), state.buffers, buffer);
    }
  }
  for (Buffer& buffer : due_buffers) {
    std::ranges::reverse(buffer.entries);
    for (std::size_t index = 0; index < buffer.entries.size(); ++index) {
      write_record(buffer.data + index * sizeof(KernelRecord), buffer.entries[index], timebase);
    }
  }
  const CUpti_BuffersCallbackCompleteFunc complete_buffer = state.complete_buffer;
  lock.unlock();
  is_delivering = true;
  for (const Buffer& buffer : due_buffers) {
    complete_buffer(nullptr, 0, buffer.data, buffer.size,
                    buffer.entries.size() * sizeof(KernelRecord));
  }
  is_delivering = false;
}

void invoke_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  auto lock = lock_state();
  if (!state.enabled_callbacks.contains({domain, id})) return;
  const CUpti_CallbackFunc callback = state.callback;
  void* user_data = state.user_data;
  lock.unlock();
  callback(user_data, domain, id, data);
}

void report_node_event(const NodeEvent& event) {
  constexpr CUpti_CallbackId ids[] = {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                                      CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                      CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};
  CUpti_GraphData graph_data{};
  graph_data.node = event.node;
  graph_data.originalNode = event.original_node;
  CUpti_ResourceData data{};
  data.resourceDescriptor = &graph_data;
  invoke_callback(CUPTI_CB_DOMAIN_RESOURCE, ids[std::to_underlying(event.kind)], &data);
}

class CallTracer final : public Tracer {
  CUresult trace_call(const char* function, const std::function<CUresult()>& body) override {
    const CUpti_CallbackId id = std::ranges::find_if(call_names, [=](const auto& call) {
                                  return call.second == function;
                                })->first;
    std::uint64_t correlation_data = 0xA5A5A5A5A5A5A5A5;
    CUpti_CallbackData data{};
    data.functionName = function;
    data.correlationData = &correlation_data;
    auto lock = lock_state();
    data.correlationId = state.next_correlation_id++;
    const bool skips_entry = std::exchange(state.skips_next_entry, false);
    lock.unlock();

    data.callbackSite = CUPTI_API_ENTER;
    if (!skips_entry) invoke_callback(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    this_thread.is_traced = true;
    CUresult result = body();
    this_thread.is_traced = false;
    for (const NodeEvent& event : std::exchange(this_thread.node_events, {})) {
      report_node_event(event);
    }
    for (const Work& work : std::exchange(this_thread.launched_work, {})) {
      add_record({.work = work, .correlation_id = data.correlationId});
    }
    data.callbackSite = CUPTI_API_EXIT;
    data.functionReturnValue = &result;
    invoke_callback(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    return result;
  }
} call_tracer;

template <class Value>
void store_locked(Value& field, std::type_identity_t<Value> value) {
  const auto lock = lock_state();
  field = std::move(value);
}

}  // namespace

void reset() { store_locked(state, State()); }
void set_version(std::uint32_t api_version) { store_locked(state.version, api_version); }
void give_subscription_to_another_tool() { store_locked(state.has_other_subscriber, true); }
void reject_kind(int kind) { store_locked(state.rejected_kind, kind); }
void set_next_correlation_id(std::uint32_t id) { store_locked(state.next_correlation_id, id); }
void skip_next_entry() { store_locked(state.skips_next_entry, true); }
void drop_records(std::size_t count) { store_locked(state.remaining_drop_count, count); }
void stop_iteration_at_unfinished_records() {
  store_locked(state.stops_at_unfinished_records, true);
}
void corrupt_graph_correlation_ids() { store_locked(state.corrupts_graph_ids, true); }
void use_default_clock_for_next_record() { store_locked(state.next_uses_default_clock, true); }
void deliver_full_buffers() { deliver_buffers(Delivery::full_and_complete); }

std::size_t get_flush_count() {
  const auto lock = lock_state();
  return state.flush_count;
}

bool is_idle() {
  const auto lock = lock_state();
  return state.callback == nullptr && state.enabled_kinds.empty();
}

}  // namespace fake::cupti

using namespace fake::cupti;

// The activity API needs no subscription, but using it would disturb another subscriber.
#define ENTER_CUPTI()             \
  const auto lock = lock_state(); \
  if (state.has_other_subscriber) \
  return report_violation("another tool's CUPTI state was changed", CUPTI_ERROR_UNKNOWN)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  const auto lock = lock_state();
  *version = state.version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** name) {
  *name = result == CUPTI_ERROR_NOT_COMPATIBLE ? "CUPTI_ERROR_NOT_COMPATIBLE" : nullptr;
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  const auto lock = lock_state();
  *timestamp = state.timestamp_callback != nullptr
                   ? state.timestamp_callback()
                   : static_cast<std::uint64_t>(state.epoch_ns) + fake::get_time_ns();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback) {
  ENTER_CUPTI();
  if (callback == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  state.timestamp_callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  if (node == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *id = node->work.graph_node_id;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  const auto call = call_names.find(id);
  const bool is_valid = domain == CUPTI_CB_DOMAIN_DRIVER_API && call != call_names.end();
  *name = is_valid ? call->second.data() : nullptr;
  return is_valid ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* user_data) {
  const auto lock = lock_state();
  if (state.has_other_subscriber || state.callback != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&state);
  state.callback = callback;
  state.user_data = user_data;
  fake::tracer.store(&call_tracer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  ENTER_CUPTI();
  if (state.callback == nullptr) return report_violation("no subscriber", CUPTI_ERROR_UNKNOWN);
  state.callback = nullptr;
  state.enabled_callbacks.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  ENTER_CUPTI();
  const bool is_known = domain == CUPTI_CB_DOMAIN_RESOURCE ||
                        (domain == CUPTI_CB_DOMAIN_DRIVER_API && call_names.contains(id));
  if (handle != reinterpret_cast<CUpti_SubscriberHandle>(&state) || state.callback == nullptr ||
      enable == 0 || !is_known) {
    return report_violation("an unknown subscriber, domain or callback",
                            CUPTI_ERROR_INVALID_PARAMETER);
  }
  state.enabled_callbacks.emplace(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  ENTER_CUPTI();
  if (request == nullptr || complete == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  state.request_buffer = request;
  state.complete_buffer = complete;
  fake::tracer.store(&call_tracer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  ENTER_CUPTI();
  if (state.request_buffer == nullptr) {
    return report_violation("activity without buffers", CUPTI_ERROR_NOT_INITIALIZED);
  }
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) report_violation("kernels were serialized");
  if (kind == state.rejected_kind) return CUPTI_ERROR_NOT_COMPATIBLE;
  state.enabled_kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  ENTER_CUPTI();
  state.enabled_kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  {
    ENTER_CUPTI();
    ++state.flush_count;
    if (is_delivering || state.complete_buffer == nullptr) {
      return report_violation("a flush without buffers, or from a buffer callback",
                              CUPTI_ERROR_INVALID_OPERATION);
    }
  }
  deliver_buffers((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0 ? Delivery::forced
                                                                  : Delivery::complete);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  if (buffer == nullptr) return report_violation("no buffer", CUPTI_ERROR_INVALID_PARAMETER);
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(KernelRecord);
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  auto* next_record = reinterpret_cast<CUpti_Activity*>(next);
  if (next_record->kind == CUPTI_ACTIVITY_KIND_INVALID) return CUPTI_ERROR_INVALID_KIND;
  *record = next_record;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped_count) {
  const auto lock = lock_state();
  *dropped_count = std::exchange(state.dropped_count, 0);
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
