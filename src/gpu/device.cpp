#include "gpu/device.hpp"

namespace nvprof::detail {
namespace {

/// A list that was closed without a confirmed completion may still be running, if the host did not
/// report a submission. Its slots are not reused for this many frames.
constexpr std::uint64_t quarantine_frames = 32;

/// Moves all elements of `source` to the end of `destination`. Returns false if they were dropped.
template <class T>
bool move_elements(Vector<T>& destination, Vector<T>& source) {
  if (destination.empty() && !source.empty()) {
    destination.swap(source);
    return true;
  }
  const bool has_capacity = destination.reserve_additional(source.size());
  if (has_capacity) destination.set_end(std::ranges::copy(source, destination.end()).out);
  source.clear();
  return has_capacity;
}

}  // namespace

Device::Device(GpuRegistry& owner, GpuProvider& gpu_provider,
               const GpuDeviceInfo& device_info) noexcept
    : registry(owner),
      model(owner.model),
      provider(gpu_provider),
      info(device_info),
      pool(model, gpu_provider, device_info),
      results(model.memory),
      trace_events(model.memory),
      queues_(model.memory),
      lists_(model.memory) {
  model.add_reference();
}

Device::~Device() {
  for (Queue* queue : queues_) model.memory.destroy(queue);
  for (List* list : lists_) model.memory.destroy(list);
  api_.release(model.memory);
}

void Device::release() noexcept {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  Model& owner = model;
  owner.memory.destroy(this);
  owner.release_reference();
}

void Device::start() noexcept {
  if (!api_.assign(model.memory, info.api, std::strlen(info.api))) return;
  timing_.store(true);
  registry.add_source(*this);
}

void Device::stop() noexcept {
  const std::scoped_lock lock(mutex);
  abandon_results();
}

void Device::abandon_results() noexcept {
  NVPROF_ASSERT(mutex.is_locked_by_caller());
  if (!timing_.exchange(false)) return;
  pool.stop();
  for (Queue* queue : queues_) {
    queue->get_alignment().set_time(model.clock.now());
    queue->resolve_results(Queue::Mode::abandon);
    model.gpu_queues.release_queue(queue->queue_index);
  }
  publish_results();
}

void Device::close() noexcept {
  poll();
  stop();
  registry.remove_source(*this);
}

void Device::poll() noexcept {
  const std::scoped_lock lock(mutex);
  read_results();
}

void Device::read_results() noexcept {
  NVPROF_ASSERT(mutex.is_locked_by_caller());
  if (!is_timing()) return;
  const bool has_pending_work = std::ranges::any_of(queues_, &Queue::has_work);
  const bool can_read = has_pending_work && provider.begin_reading();
  missed_poll_.store(has_pending_work && !can_read, std::memory_order_relaxed);
  const std::uint64_t now = model.clock.now();
  for (Queue* queue : queues_) {
    queue->get_alignment().set_time(now);
    if (can_read && queue->get_alignment().is_calibration_due() && queue->has_work()) {
      queue->get_alignment().calibrate(provider, queue->id);
    }
    queue->resolve_results(can_read ? Queue::Mode::read : Queue::Mode::skip_reads);
  }
  if (can_read) provider.end_reading();
  recycle_quarantined_lists();
  publish_results();
  if (is_lost) {
    abandon_results();
    model.report_gpu_error(format_error("%s: the device was lost", api_.text));
  }
}

void Device::publish_results() noexcept {
  const Lock lock(model.mutex);
  if (registry.trace.is_open()) trace_gpu_results(model, registry.trace, trace_events, results);
  trace_events.clear();
  SampleBatch& batch = model.batch;
  const std::size_t span_count = results.gpu.size();
  if (!move_elements(batch.gpu, results.gpu)) {
    model.problems.add(Problem::gpu_lost, span_count);
    for (GpuFrameSample& frame : results.gpu_frames) frame.dropped = true;
  }
  if (NVPROF_UNLIKELY(!results.counts.empty()) && !move_elements(batch.counts, results.counts)) {
    model.problems.add(Problem::counter_unread);
    for (GpuFrameSample& frame : results.gpu_frames) frame.dropped = true;
  }
  move_elements(batch.gpu_frames, results.gpu_frames);
  move_elements(batch.gpu_delays, results.gpu_delays);
  // Only the latest progress of each queue is stored, because a frame may have any number of polls.
  for (const GpuProgress& progress : results.gpu_progress) {
    GpuProgress* previous =
        std::ranges::find(batch.gpu_progress, progress.queue, &GpuProgress::queue);
    if (previous != batch.gpu_progress.end()) {
      *previous = progress;
    } else {
      batch.gpu_progress.push_or_drop(progress);
    }
  }
  results.gpu_progress.clear();
  if (model.closed.load(std::memory_order_relaxed)) batch.clear();
}

Error Device::add_queue(const GpuQueueInfo& queue_info, GpuQueue& id) noexcept {
  const char* name = queue_info.name != nullptr ? queue_info.name : "queue";
  if (queue_info.valid_bits == 0 || queue_info.valid_bits > 64) {
    return format_error(
        "add_queue: GpuQueueInfo::valid_bits is %u; expected 1 to 64 timestamp bits on queue %s",
        queue_info.valid_bits, name);
  }
  if (is_invalid(queue_info.ns_per_tick) || queue_info.ns_per_tick <= 0) {
    return format_error(
        "add_queue: GpuQueueInfo::ns_per_tick is %g; expected a positive timestamp period on queue "
        "%s",
        queue_info.ns_per_tick, name);
  }
  const std::scoped_lock lock(mutex);
  const auto queue_index = is_timing() && queues_.reserve_additional(1)
                               ? model.gpu_queues.register_queue(api_.text, name)
                               : std::nullopt;
  const auto next_id = static_cast<GpuQueue>(queues_.size());
  Queue* queue =
      queue_index ? model.memory.create<Queue>(*this, next_id, *queue_index, queue_info) : nullptr;
  if (queue == nullptr) {
    if (queue_index) model.gpu_queues.release_queue(*queue_index);
    return format_error(
        "add_queue: cannot register queue %s: the queue limit or the memory cap was reached", name);
  }
  model.gpu_queues.set_device(*queue_index, queue_info.device != nullptr ? queue_info.device : "",
                              queue_info.valid_bits, queue_info.ns_per_tick);
  queues_.push_reserved(queue);
  id = next_id;
  return {};
}

void Device::select_counters(CounterSet counters, const CounterIds& ids) noexcept {
  const std::scoped_lock lock(mutex);
  // Part of an open frame may have been recorded without the new counters, so they start with the
  // next frame.
  const bool in_frame = model.frame.is_open();
  const CounterSet added = counters & ~selection.counters.exchange(counters);
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    if (!has_counter(added, index)) continue;
    selection.ids[index] = ids[index];
    selection.first_frames[index] = model.frame.get_index() + (in_frame ? 1 : 0);
  }
}

Queue* Device::find_queue(GpuQueue id) noexcept {
  NVPROF_ASSERT(mutex.is_locked_by_caller());
  const auto index = static_cast<std::size_t>(id);
  if (index < queues_.size()) return queues_[index];
  model.problems.add(Problem::gpu_misuse);
  return nullptr;
}

Stream* Device::open_stream(GpuQueue queue, void* target) noexcept {
  const std::scoped_lock lock(mutex);
  Queue* target_queue = is_timing() ? find_queue(queue) : nullptr;
  Stream* stream =
      target_queue != nullptr ? model.memory.create<Stream>(*this, *target_queue, target) : nullptr;
  if (stream == nullptr) return nullptr;
  target_queue->add_stream(*stream);
  pool.allow_stream_block();
  retain();
  return stream;
}

void Device::close_stream(Stream& stream) noexcept {
  if (stream.finish()) {
    const std::scoped_lock lock(mutex);
    stream.is_finished = true;
  }
  release();
}

List* Device::open_list(const GpuListInfo& list_info) noexcept {
  List* list = nullptr;
  if (is_timing()) {
    const std::scoped_lock lock(mutex);
    if (free_lists_ != nullptr) {
      list = std::exchange(free_lists_, free_lists_->next);
    } else if (lists_.reserve_additional(1)) {
      list = model.memory.create<List>(*this);
      if (list != nullptr) lists_.push_reserved(list);
    }
    if (list != nullptr) list->references = 1;
  }
  if (list == nullptr) return nullptr;
  retain();
  list->open(list_info);
  return list;
}

void Device::close_list(List& list) noexcept {
  if (!list.has_ended()) list.stop_recording();
  {
    const std::scoped_lock lock(mutex);
    if (list.submission_count == 0 && !list.was_included && list.has_spans() && is_timing()) {
      model.problems.add(Problem::gpu_abandoned);
    }
    release_list(list);
  }
  release();
}

bool Device::submit(List& list, GpuQueue queue, std::uint64_t task) noexcept {
  const std::scoped_lock lock(mutex);
  Queue* target_queue = is_timing() ? find_queue(queue) : nullptr;
  if (target_queue == nullptr) return false;
  const bool overwrites_results = list.needs_host_reset() && list.unread_submissions != 0;
  const bool misused = !list.has_ended() || list.info.secondary || overwrites_results ||
                       (list.info.single_use && list.submission_count != 0);
  if (misused) model.problems.add(Problem::gpu_misuse);
  if (!list.has_spans() && list.get_first_block() == nullptr) return false;
  if (!list.has_ended()) {
    list.unsynchronized = true;
    list.stop_recording();
  }
  if (overwrites_results || list.unread_submissions >= gpu_max_unread_executions) {
    list.unsynchronized = true;
  }
  const bool timed = target_queue->add_submission(list, !misused, task);
  // This submission will overwrite the results of an earlier one, so those are read now.
  if (list.unread_submissions > 1) read_results();
  return timed;
}

void Device::invalidate_frame(GpuQueue queue) noexcept {
  const std::scoped_lock lock(mutex);
  Queue* target_queue = is_timing() ? find_queue(queue) : nullptr;
  if (target_queue != nullptr) target_queue->invalidate_frame(model.frame.get_index());
}

void Device::release_list(List& list) noexcept {
  NVPROF_ASSERT(mutex.is_locked_by_caller());
  NVPROF_ASSERT(list.references != 0);
  if (--list.references != 0) return;
  const bool holds_slots = list.get_first_block() != nullptr || list.has_spare_blocks();
  if (!holds_slots || (list.has_completed && !list.unsynchronized)) {
    // The blocks of a secondary list are recycled as dirty. The Vulkan validation layer does not
    // track a reset that the primary list records after it, and would report the slots' next use.
    return recycle(list, list.has_completed && !list.info.secondary);
  }
  list.retired_frame = model.frame.get_index();
  list.next = std::exchange(quarantined_, &list);
}

void Device::recycle(List& list, bool has_reset_blocks) noexcept {
  for (const List::Inclusion& inclusion : list.included) {
    List* secondary = inclusion.list;
    secondary->has_completed = secondary->has_completed || list.has_completed;
    secondary->unsynchronized = secondary->unsynchronized || list.unsynchronized;
    release_list(*secondary);
  }
  list.recycle(has_reset_blocks);
  list.next = std::exchange(free_lists_, &list);
}

void Device::recycle_quarantined_lists() noexcept {
  const std::uint64_t frame = model.frame.get_index();
  for (List* next = std::exchange(quarantined_, nullptr); next != nullptr;) {
    List& list = *std::exchange(next, next->next);
    if (frame - list.retired_frame >= quarantine_frames) {
      recycle(list, false);
    } else {
      list.next = std::exchange(quarantined_, &list);
    }
  }
}

}  // namespace nvprof::detail
