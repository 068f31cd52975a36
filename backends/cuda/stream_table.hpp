// Maps CUDA streams to the core's queues. CUDA gives no notice when a stream is destroyed, so a
// bounded set of queues is reassigned from stream to stream.
#pragma once

#include <span>

#include "event_store.hpp"

namespace nvprof::detail {

/// Identifies a stream for the life of the process, unlike its handle, which the driver reuses.
using StreamId = unsigned long long;
constexpr StreamId no_stream_id = ~StreamId{0};

/// Serves one open scope at a time, so threads and fibers can share a CUDA stream without a lock.
struct CudaWriter {
  /// Ends the caller's exclusive use.
  void release() noexcept { is_acquired.store(false, std::memory_order_release); }

  std::atomic<bool> is_acquired{true};
  std::atomic<CudaWriter*> next{nullptr};
  const CudaFunctions* cuda = nullptr;
  /// The stream whose context is cached in `target`. A stream never changes its context.
  StreamId stream_id = no_stream_id;
  std::uint64_t epoch = 0;  ///< The store's epoch at the last `StreamTable::acquire_writer`.
  EventTarget target;
  GpuStream stream;
};

class StreamTable {
 public:
  StreamTable(GpuDevice& device, const CudaFunctions& cuda, EventStore& events) noexcept
      : device_(device), cuda_(cuda), events_(events) {}
  ~StreamTable();

  /// Acquires an idle writer that has served the stream `id` in the current epoch, without calling
  /// the driver. Returns null if the first idle writer has not.
  NVPROF_INLINE CudaWriter* acquire_cached_writer(StreamId id) noexcept {
    StreamQueue* queue = find_queue(id);
    CudaWriter* writer = queue != nullptr ? acquire_idle_writer(*queue) : nullptr;
    if (NVPROF_UNLIKELY(writer == nullptr)) return nullptr;
    if (NVPROF_LIKELY(writer->stream_id == id && writer->epoch == events_.get_epoch())) {
      return writer;
    }
    writer->release();
    return nullptr;
  }

  /// Acquires a writer for `stream`, which has `id` and belongs to `context`. Returns null past the
  /// limits on queues and writers.
  CudaWriter* acquire_writer(ContextRef context, CudaStream stream, StreamId id) noexcept;

  /// Assigns the stream `id` of `context` to the queue called `name`.
  Error name_stream(ContextRef context, StreamId id, const char* name) noexcept;

 private:
  using QueueName = std::array<char, 64>;

  /// A scope that races with the reassignment of a queue is listed under that queue. Its time is
  /// still correct, because its writer holds the stream and the context.
  struct StreamQueue {
    std::atomic<StreamId> stream_id{no_stream_id};
    std::atomic<CudaWriter*> writers{nullptr};
    std::atomic<std::uint64_t> last_used_epoch{0};
    std::atomic<bool> is_long_lived{false};  ///< Its stream has been used in more than one epoch.
    std::atomic<bool> is_reserved{
        false};  ///< The scope that it was assigned for has no writer yet.
    GpuQueue core_queue{};
    // The table's mutex guards these.
    ContextRef context;
    int device = 0;
    bool is_named = false;
    QueueName name{};
  };

  std::span<StreamQueue> get_queues() noexcept {
    return {queues_.data(), queue_count_.load(std::memory_order_acquire)};
  }

  NVPROF_INLINE StreamQueue* find_queue(StreamId id) noexcept {
    for (StreamQueue& queue : get_queues()) {
      if (queue.stream_id.load(std::memory_order_relaxed) == id) return &queue;
    }
    return nullptr;
  }

  /// The exchange synchronizes with `CudaWriter::release` in the writer's previous scope.
  NVPROF_INLINE static CudaWriter* acquire_idle_writer(StreamQueue& queue) noexcept {
    CudaWriter* writer = queue.writers.load(std::memory_order_acquire);
    while (writer != nullptr && (writer->is_acquired.load(std::memory_order_relaxed) ||
                                 writer->is_acquired.exchange(true, std::memory_order_acquire))) {
      writer = writer->next.load(std::memory_order_acquire);
    }
    return writer;
  }

  StreamQueue* select_queue(ContextRef context, CudaStream stream, StreamId id) noexcept;
  CudaWriter* add_writer(StreamQueue& queue) noexcept;

  // The caller of these holds `mutex_`.
  bool is_drained(const StreamQueue& queue) noexcept;
  StreamQueue* add_queue(const QueueName& name, int device) noexcept;
  StreamQueue* select_named_queue(ContextRef context, const QueueName& name) noexcept;
  StreamQueue* select_numbered_queue(ContextRef context) noexcept;
  void assign_queue(StreamQueue& queue, ContextRef context, StreamId id) noexcept;

  GpuDevice& device_;
  const CudaFunctions& cuda_;
  EventStore& events_;
  std::mutex mutex_;  ///< It is locked outside the core's locks.
  std::atomic<std::size_t> queue_count_{0};
  std::array<StreamQueue, max_cuda_queues> queues_;
};

}  // namespace nvprof::detail
