#pragma once

#include <optional>

#include "cuda_functions.hpp"

namespace nvprof::detail {

/// Pairs a completed event with its time on its context's clock.
struct TimedEvent {
  CuEvent event = nullptr;
  std::uint64_t time_ns = 0;
};

/// Computes `time_ns` of `event` from its distance to `origin`. A distance that is not finite gives
/// `gpu_no_time`, and an error leaves `time_ns` unchanged.
inline CuResult measure_event(const CudaFunctions& cuda, const TimedEvent& origin, CuEvent event,
                              std::uint64_t& time_ns) noexcept {
  float elapsed_ms = 0;
  const CuResult result = cuda.get_elapsed_ms(&elapsed_ms, origin.event, event);
  if (result != CuResult::success) return result;
  const double elapsed_ns = static_cast<double>(elapsed_ms) * 1e6;
  if (elapsed_ns > -1e18 && elapsed_ns < 1e18) {
    const auto rounded_ns = static_cast<std::int64_t>(elapsed_ns + (elapsed_ns < 0 ? -0.5 : 0.5));
    time_ns = origin.time_ns + static_cast<std::uint64_t>(rounded_ns);
  } else {
    time_ns = gpu_no_time;
  }
  return result;
}

/// Defines a nanosecond clock for one context. CUDA reports only the distance between two events,
/// as a float, so events are measured from an anchor event that is replaced regularly. The
/// functions that take `cuda` need a `ContextGuard`.
class ContextClock {
 public:
  /// Creates the stream and the events that do not exist yet.
  CuResult create(const CudaFunctions& cuda) noexcept;

  /// Replaces the anchor if it is due. Returns `not_ready` until the first anchor has completed.
  CuResult refresh(const CudaFunctions& cuda) noexcept;

  /// Destroys the stream and the events.
  void destroy(const CudaFunctions& cuda) noexcept;

  /// Returns the current anchor, which is valid after `refresh` has succeeded.
  const TimedEvent& get_anchor() const noexcept { return anchor_; }

  /// Returns the current time, or nothing unless a recent anchor completed at a known CPU time.
  std::optional<std::uint64_t> get_time_ns() const noexcept;

 private:
  CuResult record_probe(const CudaFunctions& cuda) noexcept;
  CuResult promote_probe(const CudaFunctions& cuda) noexcept;

  CudaStream stream_ = nullptr;  ///< Carries only probes. No other stream waits for it.
  TimedEvent anchor_;            ///< Its time is zero until the first probe has completed.
  CuEvent probe_ = nullptr;      ///< Becomes the next anchor.
  bool is_probe_pending_ = false;
  std::uint64_t probe_cpu_ns_ = 0;
  // One instant on both clocks.
  std::uint64_t aligned_cpu_ns_ = 0;
  std::uint64_t aligned_gpu_ns_ = 0;
};

}  // namespace nvprof::detail
