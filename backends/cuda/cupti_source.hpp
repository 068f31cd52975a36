#pragma once

#include <array>
#include <atomic>

#include "cupti_clock.hpp"
#include "graph_tracker.hpp"
#include "nvprof/cuda_tasks.hpp"

namespace nvprof::detail {

/// Bounds the callback ids of the driver's functions. CUDA 13.0 has about 800.
constexpr std::uint32_t max_cuda_calls = 2048;

/// Observes each driver call on the calling thread. A launch is reported between the two functions.
class CudaCallObserver {
 public:
  /// Runs before the driver function `name`, whose callback id is `id`.
  virtual void enter_call(std::uint32_t id, const char* name) noexcept = 0;

  /// Runs after the driver function `id`, of the class `call`, has returned `result`.
  virtual void exit_call(std::uint32_t id, CudaCall call, CuResult result) noexcept = 0;

 protected:
  ~CudaCallObserver() = default;
};

/// Reports launches and tasks to a linker. Launches come from CUPTI's callbacks, which run on the
/// launching thread, and tasks come from its activity records. Only the driver API is traced,
/// because the runtime API launches through it.
class CuptiSource final : public TaskSource {
 public:
  /// `device` supplies memory and must be attached before `start`. Both arguments must outlive this
  /// object.
  CuptiSource(GpuDevice& device, TaskLinker& linker) noexcept;
  ~CuptiSource() { stop(); }

  /// Starts the linker and tracing. An error is also reported, and leaves nothing running.
  Error start(Profiler& profiler, const CudaTasksConfig& config,
              CudaCallObserver* observer = nullptr) noexcept;

  /// Stops tracing and the linker, and waits for running callbacks, so a callback must not call it.
  void stop() noexcept;

 private:
  class CallbackGuard;

  static void NVPROF_CUDA_CALL on_callback(void* user_data, CuptiDomain domain, std::uint32_t id,
                                           const void* data);
  static void NVPROF_CUDA_CALL on_buffer_requested(std::uint8_t** buffer, std::size_t* bytes,
                                                   std::size_t* max_records);
  static void NVPROF_CUDA_CALL on_buffer_completed(CuContext context, std::uint32_t stream_id,
                                                   std::uint8_t* buffer, std::size_t bytes,
                                                   std::size_t valid_bytes);

  Error subscribe(const char* library) noexcept;
  Error start_tracing() noexcept;
  Error enable_callbacks() noexcept;
  void stop_tracing() noexcept;
  void enter_call(std::uint32_t id, const CuptiCallData& data) noexcept;
  void exit_call(std::uint32_t id, const CuptiCallData& data) noexcept;
  bool report_launch(CudaCall call, std::uint32_t correlation_id) noexcept;
  void track_graph_node(CuptiNodeEvent event, const CuptiGraphData& data) noexcept;
  void read_buffer(std::uint8_t* buffer, std::size_t valid_bytes) noexcept;
  bool flush_buffers(std::uint32_t flags) noexcept;
  void report_unknown_graph_launch() noexcept;
  void report_dropped_records() noexcept;

  void flush() noexcept override;
  bool flush_unfinished() noexcept override;
  bool read_clock(std::uint64_t& ticks) noexcept override;

  GpuDevice& device_;
  TaskLinker& linker_;
  CuptiFunctions cupti_;
  CuptiClock clock_{cupti_};
  GraphTracker graphs_;
  CudaCallObserver* observer_ = nullptr;
  CuptiSubscriber subscriber_ = nullptr;
  long process_id_ = 0;  ///< The process that subscribed. A forked child must not call CUPTI.
  std::array<CudaCall, max_cuda_calls> calls_{};
  std::size_t enabled_kind_count_ = 0;
  std::atomic<int> open_capture_count_{0};
  std::atomic<bool> has_unread_records_{false};  ///< A buffer could not be read to its end.
  std::atomic<bool> has_unknown_graph_launch_{false};
  /// Another tool has taken over CUPTI's activity API, which must then be left alone.
  std::atomic<bool> is_displaced_{false};
};

}  // namespace nvprof::detail
