#pragma once

#include "capture/captures.hpp"
#include "collect/frame_collector.hpp"
#include "output/overlay.hpp"

namespace nvprof::detail {

/// Owns and connects the parts of one profiler. It lives until the `Profiler` and every thread, GPU
/// device and work queue that records into it have released their references.
class ProfilerState final : public Model {
 public:
  /// Returns a state with one reference, or null without memory. `config` must be valid.
  static ProfilerState* create(const Config& config, const Error& config_error) noexcept;

  /// Frees all results and releases the `Profiler`'s reference.
  void close() noexcept;

  /// Ends the open frame at the tick `now`. Requires `FrameState::mutex`.
  void end_frame(std::uint64_t now) noexcept;

  /// Adds `batch` to the statistics. If a reader holds their lock, it leaves the batch to the next
  /// holder; it only waits once the batch nears 64 MiB or the memory cap.
  void publish_batch() noexcept;

  /// Locks the statistics and brings them up to date. Frames that end meanwhile wait in `batch`.
  class Reader {
   public:
    explicit Reader(ProfilerState& state) noexcept : lock_(state.statistics_mutex_) {
      state.consume_batch();
    }

   private:
    Lock lock_;
  };

  /// Changes the length of the rolling window. Requires a `Reader`.
  Error set_window(std::uint32_t window_frames) noexcept;

  const Error setup_error;

  // The producers.
  TraceBuffer trace{memory.get_allocator()};
  ThreadRegistry threads{*this, trace};
  GpuRegistry gpu{*this, trace};
  WorkQueueRegistry work_queues{threads};
  FrameCollector collector;

  // The consumers. Apart from captures and the delivery of alerts, they require a `Reader`.
  Captures captures{threads, gpu};
  Statistics statistics;
  Query query{statistics};
  Analyzer analyzer{query};
  Overlay overlay{analyzer};

 private:
  ProfilerState(const Config& config, const Error& config_error,
                const Allocator& allocator) noexcept;
  ~ProfilerState() = default;

  static void destroy(Model& model) noexcept;
  void consume_batch() noexcept;
  /// Writes each gauge's current value to the trace buffer, since a file may begin at any frame.
  void trace_gauges() noexcept;

  Config config_;
  Mutex statistics_mutex_;
  // These are swapped with the producers' batches, so that ingesting does not hold `mutex`.
  SampleBatch consumed_batch_{memory};
  WorkQueueBatch consumed_queue_batch_{memory};
};

}  // namespace nvprof::detail
