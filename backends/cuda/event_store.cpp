#include "event_store.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

/// Holds one context's events for one block of slots.
struct EventSet {
  /// Null after the context is removed. The block that the set is attached to then frees it.
  CudaContext* context = nullptr;
  EventSet* next = nullptr;
  bool is_attached = false;
  std::atomic<std::uint32_t> write_count{0};  ///< A release store of it publishes `is_recorded`.
  std::uint32_t resolved_count = 0;           ///< The number of final entries in `ticks`.
  /// False if recording failed, in which case the event still holds an older time.
  bool is_recorded[gpu_block_slots]{};
  CuEvent events[gpu_block_slots]{};
  std::uint64_t ticks[gpu_block_slots]{};
};

EventStore::~EventStore() {
  for (CudaContext& context : contexts_) {
    if (context.id.load() == 0) continue;
    destroy_events(context);
    remove_context(context);
  }
  for (const Block* block : blocks_) destroy_in(device_, block->event_set);
}

bool EventStore::is_primary_context(CuContext handle, int device) const noexcept {
  unsigned flags = 0;
  int is_active = 0;
  CuContext primary = nullptr;
  // Retaining an inactive primary context would create it.
  if (cuda_.get_primary_state(device, &flags, &is_active) != CuResult::success || is_active == 0 ||
      cuda_.retain_primary(&primary, device) != CuResult::success) {
    return false;
  }
  cuda_.release_primary(device);
  return primary == handle;
}

/// Returns whether `context` is known to be alive, and removes it if it is known to be destroyed.
bool EventStore::verify_context(CudaContext& context) noexcept {
  unsigned flags = 0;
  int is_active = 1;
  CuContext current = context.handle;
  CuResult result = context.is_primary ? cuda_.get_primary_state(context.device, &flags, &is_active)
                                       : cuda_.get_current_context(&current);
  if (result == CuResult::success && current != context.handle) return false;

  unsigned long long id = 0;
  if (result == CuResult::success && is_active != 0) {
    result = cuda_.get_context_id(context.is_primary ? context.handle : nullptr, &id);
    if (result == CuResult::success && id + 1 == context.id.load()) return true;
  }
  if (result != CuResult::success && !is_missing_object_error(result)) report_fault(result);
  remove_context(context);
  return false;
}

void EventStore::remove_context(CudaContext& context) noexcept {
  context.id.store(0);
  while (context.event_sets != nullptr) {
    EventSet* set = std::exchange(context.event_sets, context.event_sets->next);
    set->context = nullptr;
    if (!set->is_attached) destroy_in(device_, set);
  }
  context.clock = ContextClock();
  context.has_faulted = false;
}

/// If `context` is not known to be alive, the driver destroys the events together with it.
void EventStore::destroy_events(CudaContext& context) noexcept {
  if (!verify_context(context)) return;
  const ContextGuard guard(cuda_, context.handle);
  if (guard.get_result() != CuResult::success) return;
  for (const EventSet* set = context.event_sets; set != nullptr; set = set->next) {
    for (CuEvent event : set->events) cuda_.destroy_event(event);
  }
  context.clock.destroy(cuda_);
}

CudaContext* EventStore::find_context(std::uint64_t id) noexcept {
  for (CudaContext& entry : contexts_) {
    if (entry.id.load(std::memory_order_acquire) == id) return &entry;
  }
  return nullptr;
}

std::expected<ContextRef, CuResult> EventStore::use_context_of(CudaStream stream) noexcept {
  CuContext handle = nullptr;
  unsigned long long driver_id = 0;
  CuResult result = cuda_.get_event_context(stream, handle);
  if (result == CuResult::success) result = cuda_.get_context_id(handle, &driver_id);
  if (result != CuResult::success) return std::unexpected(result);

  const ContextRef context{.entry = find_context(driver_id + 1), .id = driver_id + 1};
  if (context.entry == nullptr) return add_context(handle, context.id);
  context.entry->last_used_epoch.store(get_epoch(), std::memory_order_relaxed);
  if (context.entry->has_deferred_read.load()) perform_deferred_read(context);
  return context;
}

std::expected<ContextRef, CuResult> EventStore::add_context(CuContext handle,
                                                            std::uint64_t id) noexcept {
  const std::lock_guard lock(mutex_);
  if (CudaContext* entry = find_context(id)) return ContextRef{.entry = entry, .id = id};
  const ContextGuard guard(cuda_, handle);
  int device = 0;
  CuResult result = guard.get_result();
  if (result == CuResult::success) result = cuda_.get_device(&device);
  if (result != CuResult::success) return std::unexpected(result);

  // The driver may have reused the handle of a context that is still in the table.
  for (CudaContext& context : contexts_) {
    if (context.id.load() != 0) verify_context(context);
  }
  // Take a free entry, or else evict the least recently used context that is not primary.
  CudaContext& entry = *std::ranges::min_element(contexts_, {}, [](const CudaContext& context) {
    return std::tuple(context.id.load() != 0, context.is_primary, context.last_used_epoch.load(),
                      context.id.load());
  });
  if (entry.id.load() != 0) epoch_.fetch_add(1, std::memory_order_relaxed);
  remove_context(entry);
  entry.handle = handle;
  entry.device = device;
  entry.is_primary = is_primary_context(handle, device);
  entry.last_used_epoch.store(get_epoch());
  entry.id.store(id);
  return ContextRef{.entry = &entry, .id = id};
}

void EventStore::perform_deferred_read(ContextRef context) noexcept {
  CudaContext& entry = *context.entry;
  const std::lock_guard lock(mutex_);
  entry.has_deferred_read.store(false);
  if (!context.is_valid() || entry.has_faulted) return;
  const ContextGuard guard(cuda_, entry.handle);
  if (!refresh_clock(entry, guard)) return;
  for (EventSet* set = entry.event_sets; set != nullptr; set = set->next) {
    if (set->is_attached) resolve_events(*set, set->write_count.load(std::memory_order_acquire));
  }
}

void EventStore::report_fault(CuResult result) noexcept {
  if (reported_fault_.exchange(result) == result) return;
  device_.report(cuda_.make_error("a context", result));
}

int EventStore::get_device(ContextRef context) noexcept {
  const std::lock_guard lock(mutex_);
  return context.entry->device;
}

void EventStore::set_queue_context(GpuQueue queue, ContextRef context) noexcept {
  NVPROF_ASSERT(std::to_underlying(queue) < queues_.size());
  const std::lock_guard lock(mutex_);
  queues_[std::to_underlying(queue)].context = context;
}

std::uint64_t EventStore::get_read_count(GpuQueue queue) noexcept {
  const std::lock_guard lock(mutex_);
  return queues_[std::to_underlying(queue)].read_count;
}

bool EventStore::create_slots(GpuSlots slots) noexcept {
  return blocks_.ensure_page(slots.first, [](Block& /*block*/) { return true; });
}

EventSet* EventStore::acquire_event_set(CudaContext& context) noexcept {
  for (EventSet* set = context.event_sets; set != nullptr; set = set->next) {
    if (!set->is_attached) return set;
  }
  const ContextGuard guard(cuda_, context.handle);
  if (context.has_faulted || !check_result(context, guard.get_result())) return nullptr;
  auto* set = create_in<EventSet>(device_);
  if (set == nullptr) return nullptr;
  CuResult result = context.clock.create(cuda_);
  std::uint32_t created_count = 0;
  while (result == CuResult::success && created_count < gpu_block_slots) {
    result = cuda_.create_event(&set->events[created_count], cu_event_default);
    if (result == CuResult::success) ++created_count;
  }
  if (result != CuResult::success) {
    for (CuEvent event : std::span(set->events, created_count)) cuda_.destroy_event(event);
    destroy_in(device_, set);
    device_.report(cuda_.make_error("creating events", result));
    return nullptr;
  }
  set->context = &context;
  set->next = std::exchange(context.event_sets, set);
  return set;
}

/// Gives `block` events of the context of `target`, or none if that context cannot be used.
NVPROF_NOINLINE void EventStore::attach_event_set(Block& block,
                                                  const EventTarget& target) noexcept {
  const std::lock_guard lock(mutex_);
  CudaContext* context =
      target.stream != nullptr && target.context.is_valid() ? target.context.entry : nullptr;
  EventSet*& set = block.event_set;
  if (set == nullptr || context == nullptr || set->context != context) {
    if (set != nullptr) set->is_attached = false;
    if (set != nullptr && set->context == nullptr) destroy_in(device_, set);
    set = context != nullptr ? acquire_event_set(*context) : nullptr;
    if (set == nullptr) return;
  }
  set->is_attached = true;
  set->resolved_count = 0;
  set->write_count.store(0, std::memory_order_relaxed);
}

void EventStore::write_timestamp(void* target, GpuSlot slot) noexcept {
  auto& event_target = *static_cast<EventTarget*>(target);
  event_target.write_count.store(event_target.write_count.load(std::memory_order_relaxed) + 1,
                                 std::memory_order_relaxed);
  Block& block = blocks_.get_page(slot);
  const std::uint32_t index = slot % gpu_block_slots;
  if (NVPROF_UNLIKELY(index == 0)) attach_event_set(block, event_target);
  EventSet* set = block.event_set;
  if (NVPROF_UNLIKELY(set == nullptr)) return;
  set->is_recorded[index] =
      event_target.stream != nullptr &&
      cuda_.record_event(set->events[index], event_target.stream) == CuResult::success;
  set->write_count.store(index + 1, std::memory_order_release);
}

bool EventStore::begin_reading() noexcept {
  epoch_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

/// Returns whether `result` is a success. Any error but "not ready" is sticky, as after a kernel
/// fault, so it ends the timing of `context`.
bool EventStore::check_result(CudaContext& context, CuResult result) noexcept {
  if (result == CuResult::success || result == CuResult::not_ready) {
    return result == CuResult::success;
  }
  context.has_faulted = true;
  if (result != CuResult::deinitialized) report_fault(result);
  return false;
}

/// Returns whether `guard` has made `context` current and its clock has an anchor.
bool EventStore::refresh_clock(CudaContext& context, const ContextGuard& guard) noexcept {
  return check_result(context, guard.get_result()) &&
         check_result(context, context.clock.refresh(cuda_));
}

/// Computes the ticks of the events before index `end`, up to the first that has not completed.
/// Each event is checked, because one set may have been recorded on several streams.
void EventStore::resolve_events(EventSet& set, std::uint32_t end) noexcept {
  CudaContext& context = *set.context;
  if (set.resolved_count >= end) return;
  // Only cuEventQuery reports a fault, and makes a driver that batches launches submit them.
  if (set.is_recorded[end - 1]) check_result(context, cuda_.query_event(set.events[end - 1]));
  if (context.has_faulted) return;
  const TimedEvent anchor = context.clock.get_anchor();
  std::uint32_t index = set.resolved_count;
  for (; index < end; ++index) {
    set.ticks[index] = gpu_no_time;
    if (!set.is_recorded[index]) continue;
    // Spans do not nest within a set, so an event at an odd index ends the span that the previous
    // event began. Measuring from that one keeps the duration exact at any distance from the
    // anchor.
    const bool ends_span = index % 2 != 0 && set.ticks[index - 1] != gpu_no_time;
    const TimedEvent origin =
        ends_span ? TimedEvent{.event = set.events[index - 1], .time_ns = set.ticks[index - 1]}
                  : anchor;
    if (measure_event(cuda_, origin, set.events[index], set.ticks[index]) == CuResult::not_ready) {
      break;
    }
  }
  set.resolved_count = index;
}

/// Resolves the events of `set` before index `end` if their context is known to be alive.
GpuReadStatus EventStore::poll_events(EventSet* set, std::uint32_t end) noexcept {
  if (set == nullptr) return GpuReadStatus::lost;
  const auto is_readable = [set] { return set->context != nullptr && !set->context->has_faulted; };
  if (set->resolved_count < end && is_readable()) {
    CudaContext& context = *set->context;
    if (verify_context(context)) {
      const ContextGuard guard(cuda_, context.handle);
      if (refresh_clock(context, guard)) resolve_events(*set, end);
    } else {
      context.has_deferred_read.store(true);
    }
  }
  if (set->resolved_count >= end) return GpuReadStatus::ready;
  return is_readable() ? GpuReadStatus::pending : GpuReadStatus::lost;
}

GpuReadStatus EventStore::read(const GpuRead& request, std::uint64_t* ticks) noexcept {
  const std::uint32_t first = request.slots.first % gpu_block_slots;
  NVPROF_ASSERT(first + request.slots.count <= gpu_block_slots);
  const std::lock_guard lock(mutex_);
  EventSet* set = blocks_.get_page(request.slots.first).event_set;
  const GpuReadStatus status = poll_events(set, first + request.slots.count);
  if (status == GpuReadStatus::ready) std::copy_n(set->ticks + first, request.slots.count, ticks);
  if (status != GpuReadStatus::pending) {
    queues_[std::to_underlying(request.queue)].read_count += request.slots.count;
  }
  return status;
}

bool EventStore::read_clock(GpuQueue queue, std::uint64_t& ticks) noexcept {
  const std::lock_guard lock(mutex_);
  const ContextRef reference = queues_[std::to_underlying(queue)].context;
  if (!reference.is_valid() || reference.entry->has_faulted) return false;
  CudaContext& context = *reference.entry;
  if (!context.clock.get_time_ns() && verify_context(context)) {
    refresh_clock(context, ContextGuard(cuda_, context.handle));
  }
  ticks = context.clock.get_time_ns().value_or(0);
  return ticks != 0;
}

}  // namespace nvprof::detail
