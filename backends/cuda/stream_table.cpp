#include "stream_table.hpp"

#include <algorithm>
#include <cstdio>

#include "nvprof/detail/utf8.hpp"

namespace nvprof::detail {
namespace {

constexpr int max_numbered_queues_per_context = 32;
constexpr int max_writers_per_queue = 256;

}  // namespace

StreamTable::~StreamTable() {
  for (const StreamQueue& queue : get_queues()) {
    for (CudaWriter* writer = queue.writers.load(); writer != nullptr;) {
      destroy_in(device_, std::exchange(writer, writer->next.load()));
    }
  }
}

CudaWriter* StreamTable::acquire_writer(ContextRef context, CudaStream stream,
                                        StreamId id) noexcept {
  StreamQueue* queue = find_queue(id);
  if (queue == nullptr) queue = select_queue(context, stream, id);
  if (queue == nullptr) return nullptr;
  const std::uint64_t epoch = events_.get_epoch();
  if (queue->last_used_epoch.load(std::memory_order_relaxed) != epoch) {
    queue->last_used_epoch.store(epoch, std::memory_order_relaxed);
    queue->is_long_lived.store(true, std::memory_order_relaxed);
  }

  CudaWriter* writer = acquire_idle_writer(*queue);
  if (writer == nullptr) writer = add_writer(*queue);
  if (queue->is_reserved.load(std::memory_order_relaxed)) queue->is_reserved.store(false);
  if (writer == nullptr) return nullptr;
  if (writer->target.context != context) {
    // Start a new block, because the rest of the writer's block has another context's events.
    writer->stream.open(device_, queue->core_queue, &writer->target);
    writer->target.context = context;
  }
  if (writer->stream_id != id) writer->stream.set_paused(false);
  writer->target.stream = stream;
  writer->stream_id = id;
  writer->epoch = epoch;
  return writer;
}

CudaWriter* StreamTable::add_writer(StreamQueue& queue) noexcept {
  const std::lock_guard lock(mutex_);
  std::atomic<CudaWriter*>* link = &queue.writers;
  int writer_count = 0;
  for (; link->load() != nullptr; link = &link->load()->next) ++writer_count;
  if (writer_count == max_writers_per_queue) return nullptr;
  auto* writer = create_in<CudaWriter>(device_);
  if (writer == nullptr) return nullptr;
  writer->cuda = &cuda_;
  link->store(writer);
  return writer;
}

/// Returns whether `queue` has no open scope and no unread timestamp.
bool StreamTable::is_drained(const StreamQueue& queue) noexcept {
  if (queue.is_reserved.load()) return false;
  std::uint64_t write_count = 0;
  for (const CudaWriter* writer = queue.writers.load(); writer != nullptr;
       writer = writer->next.load()) {
    if (writer->is_acquired.load()) return false;
    write_count += writer->target.write_count.load();
  }
  return write_count == events_.get_read_count(queue.core_queue);
}

StreamTable::StreamQueue* StreamTable::add_queue(const QueueName& name, int device) noexcept {
  if (queue_count_.load() == queues_.size()) return nullptr;
  StreamQueue& queue = queues_[queue_count_.load()];
  std::array<char, 256> device_name{};
  cuda_.get_device_name(device_name.data(), static_cast<int>(device_name.size()) - 1, device);
  if (device_.add_queue({.name = name.data(), .device = device_name.data()}, queue.core_queue)) {
    return nullptr;
  }
  queue.name = name;
  queue.device = device;
  queue_count_.fetch_add(1);
  return &queue;
}

/// Returns the queue called `name` of `context` or of a destroyed context, or else adds one.
StreamTable::StreamQueue* StreamTable::select_named_queue(ContextRef context,
                                                          const QueueName& name) noexcept {
  StreamQueue* selected = nullptr;
  for (StreamQueue& queue : get_queues()) {
    if (!queue.is_named || queue.name != name) continue;
    if (queue.context.id == context.id) return &queue;
    if (selected == nullptr && !queue.context.is_valid()) selected = &queue;
  }
  if (selected == nullptr) selected = add_queue(name, events_.get_device(context));
  if (selected != nullptr) selected->is_named = true;
  return selected;
}

/// A stream that lives for one frame reuses the queue of the previous such stream, so that its
/// sections stay on one queue. Long-lived streams keep their queues until the limit is reached.
StreamTable::StreamQueue* StreamTable::select_numbered_queue(ContextRef context) noexcept {
  const int device = events_.get_device(context);
  int device_queue_count = 0;
  int context_queue_count = 0;
  StreamQueue* least_recent = nullptr;
  for (StreamQueue& queue : get_queues()) {
    if (queue.is_named || queue.device != device) continue;
    ++device_queue_count;
    if (!queue.context.is_valid()) return &queue;
    if (queue.context.id != context.id) continue;
    if (!queue.is_long_lived.load() && is_drained(queue)) return &queue;
    ++context_queue_count;
    if (least_recent == nullptr ||
        queue.last_used_epoch.load() < least_recent->last_used_epoch.load()) {
      least_recent = &queue;
    }
  }
  if (context_queue_count == max_numbered_queues_per_context) return least_recent;
  QueueName name{};
  static_cast<void>(std::snprintf(name.data(), name.size(), "device %d stream %d", device,
                                  device_queue_count + 1));
  StreamQueue* added = add_queue(name, device);
  return added != nullptr ? added : least_recent;
}

void StreamTable::assign_queue(StreamQueue& queue, ContextRef context, StreamId id) noexcept {
  events_.set_queue_context(queue.core_queue, context);
  queue.context = context;
  queue.is_reserved.store(true);
  queue.is_long_lived.store(false);
  queue.last_used_epoch.store(events_.get_epoch());
  queue.stream_id.store(id);
}

StreamTable::StreamQueue* StreamTable::select_queue(ContextRef context, CudaStream stream,
                                                    StreamId id) noexcept {
  const std::lock_guard lock(mutex_);
  StreamQueue* queue = find_queue(id);
  if (queue != nullptr) return queue;
  if (stream == get_legacy_stream()) {
    QueueName name{};
    static_cast<void>(std::snprintf(name.data(), name.size(), "device %d default stream",
                                    events_.get_device(context)));
    queue = select_named_queue(context, name);
  } else {
    queue = select_numbered_queue(context);
  }
  if (queue != nullptr) assign_queue(*queue, context, id);
  return queue;
}

Error StreamTable::name_stream(ContextRef context, StreamId id, const char* name) noexcept {
  QueueName truncated_name{};
  std::ranges::copy(truncate_utf8(name, truncated_name.size() - 1), truncated_name.begin());

  const std::lock_guard lock(mutex_);
  StreamQueue* queue = select_named_queue(context, truncated_name);
  if (queue == nullptr) {
    return format_error("CUDA: name_stream: cannot add a queue for name \"%s\"; the limit is %zu",
                        name, max_cuda_queues);
  }
  if (StreamQueue* previous = find_queue(id)) {
    previous->stream_id.store(no_stream_id);
    previous->is_long_lived.store(false);
  }
  assign_queue(*queue, context, id);
  return {};
}

}  // namespace nvprof::detail
