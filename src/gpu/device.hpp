#pragma once

#include "gpu/queue.hpp"

namespace nvprof::detail {

/// The state behind a `GpuDevice`. Open streams and lists share it, so that they may be destroyed
/// after their provider.
class Device final : public GpuResultSource {
 public:
  Device(GpuRegistry& owner, GpuProvider& gpu_provider, const GpuDeviceInfo& device_info) noexcept;
  ~Device();

  /// Adds a reference.
  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }

  /// Drops a reference, and destroys the device with the last one.
  void release() noexcept;

  /// Starts timing, and registers the device so that `end_frame` polls it.
  void start() noexcept;

  /// Counts the results in flight as lost. The provider is not called afterwards.
  void stop() noexcept;

  /// Reads the available results, stops, and unregisters the device from the profiler.
  void close() noexcept;

  bool is_timing() const noexcept { return timing_.load(std::memory_order_relaxed); }

  const char* get_api_name() const noexcept { return api_.text; }

  /// Reads the available results and publishes them to the profiler.
  void poll() noexcept override;

  /// Returns whether the last poll ran on a thread on which the provider cannot read.
  bool has_missed_poll() const noexcept { return missed_poll_.load(std::memory_order_relaxed); }

  Error add_queue(const GpuQueueInfo& queue_info, GpuQueue& id) noexcept;

  void select_counters(CounterSet counters, const CounterIds& ids) noexcept;

  /// Opens a stream, which retains the device until `close_stream`. Returns null on failure.
  Stream* open_stream(GpuQueue queue, void* target) noexcept;

  /// Opens a list, which retains the device until `close_list`. Returns null on failure.
  List* open_list(const GpuListInfo& list_info) noexcept;

  void close_stream(Stream& stream) noexcept;
  void close_list(List& list) noexcept;

  /// Adds a submission of `list` to `queue`. Returns whether it is timed.
  bool submit(List& list, GpuQueue queue, std::uint64_t task) noexcept;

  /// Invalidates all samples of `queue` in the current frame, because untimed work was submitted.
  void invalidate_frame(GpuQueue queue) noexcept;

  /// Drops one reference to `list`, and recycles or quarantines it with the last. Requires `mutex`.
  void release_list(List& list) noexcept;

  GpuRegistry& registry;
  Model& model;
  GpuProvider& provider;
  const GpuDeviceInfo info;
  BlockPool pool;

  Mutex mutex;  ///< Guards the fields below, the queues, and the shared fields of lists.
  CounterSelection selection;
  SampleBatch results;  ///< Samples that `publish_results` has not yet passed to the profiler.
  Vector<TracedSpan> trace_events;
  bool is_lost = false;  ///< The provider returned `GpuReadStatus::device_lost`.

 private:
  Queue* find_queue(GpuQueue id) noexcept;
  void read_results() noexcept;
  void abandon_results() noexcept;
  void publish_results() noexcept;
  void recycle(List& list, bool has_reset_blocks) noexcept;
  void recycle_quarantined_lists() noexcept;

  std::atomic<std::uint32_t> references_{1};
  std::atomic<bool> timing_{false};
  std::atomic<bool> missed_poll_{false};
  StoredName api_;
  Vector<Queue*> queues_;
  Vector<List*> lists_;
  List* free_lists_ = nullptr;
  List* quarantined_ = nullptr;  ///< Closed lists that the GPU may still be running.
};

/// Ends the span of `writer` at `depth`, which began in `begin_generation`. Discards it instead if
/// that recording has ended or the device has stopped.
NVPROF_INLINE void end_or_discard_span(Writer& writer, std::uint32_t begin_generation,
                                       std::uint32_t depth) noexcept {
  if (NVPROF_LIKELY(writer.generation.load(std::memory_order_relaxed) == begin_generation &&
                    writer.device.is_timing())) {
    writer.end_span(depth);
  } else {
    writer.discard_span(begin_generation);
  }
}

}  // namespace nvprof::detail
