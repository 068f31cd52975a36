#include "context_clock.hpp"

#include <chrono>
#include <utility>

namespace nvprof::detail {
namespace {

constexpr std::uint64_t probe_period_ns = 200'000'000;
constexpr std::uint64_t alignment_lifetime_ns = 300'000'000;
/// An event on an idle stream completes within microseconds. A probe that exceeds this timeout
/// becomes the anchor in a later poll, but does not align the clocks.
constexpr std::uint64_t probe_timeout_ns = 60'000;

/// Returns the CPU's time plus an offset, because a timestamp of zero counts as invalid.
std::uint64_t get_cpu_time_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return (std::uint64_t{1} << 60U) +
         static_cast<std::uint64_t>(std::chrono::nanoseconds(now).count());
}

}  // namespace

CuResult ContextClock::create(const CudaFunctions& cuda) noexcept {
  CuResult result = CuResult::success;
  if (stream_ == nullptr) {
    // Streams of one priority share a few hardware queues, where a probe would wait behind the
    // host's kernels. The probes run nothing, so their priority takes no time from the host.
    int lowest_priority = 0;
    int highest_priority = 0;
    cuda.get_priority_range(&lowest_priority, &highest_priority);
    result = cuda.create_stream(&stream_, cu_stream_non_blocking, highest_priority);
  }
  for (CuEvent* event : {&anchor_.event, &probe_}) {
    if (result != CuResult::success || *event != nullptr) continue;
    result = cuda.create_event(event, cu_event_default);
  }
  return result;
}

void ContextClock::destroy(const CudaFunctions& cuda) noexcept {
  for (CuEvent event : {anchor_.event, probe_}) {
    if (event != nullptr) cuda.destroy_event(event);
  }
  if (stream_ != nullptr) cuda.destroy_stream(stream_);
  *this = ContextClock();
}

/// Makes the probe the anchor, if it has completed.
CuResult ContextClock::promote_probe(const CudaFunctions& cuda) noexcept {
  // The first anchor takes the CPU's time, so that a queue stays nearly aligned when it is
  // reassigned to another context.
  std::uint64_t time_ns = probe_cpu_ns_;
  CuResult result = cuda.query_event(probe_);
  if (result == CuResult::success && anchor_.time_ns != 0) {
    result = measure_event(cuda, anchor_, probe_, time_ns);
  }
  if (result != CuResult::success) return result;
  std::swap(anchor_.event, probe_);
  anchor_.time_ns = time_ns;
  is_probe_pending_ = false;
  return result;
}

CuResult ContextClock::record_probe(const CudaFunctions& cuda) noexcept {
  probe_cpu_ns_ = get_cpu_time_ns();
  CuResult result = cuda.record_event(probe_, stream_);
  if (result != CuResult::success) return result;
  is_probe_pending_ = true;

  std::uint64_t round_trip_ns = 0;
  do {
    result = promote_probe(cuda);
    round_trip_ns = get_cpu_time_ns() - probe_cpu_ns_;
  } while (result == CuResult::not_ready && round_trip_ns < probe_timeout_ns);
  if (result == CuResult::success && round_trip_ns <= 2 * probe_timeout_ns) {
    aligned_cpu_ns_ = probe_cpu_ns_ + round_trip_ns / 2;
    aligned_gpu_ns_ = anchor_.time_ns;
  }
  return result;
}

CuResult ContextClock::refresh(const CudaFunctions& cuda) noexcept {
  if (probe_ == nullptr) return CuResult::not_ready;
  CuResult result = is_probe_pending_ ? promote_probe(cuda) : CuResult::success;
  if (!is_probe_pending_ &&
      (anchor_.time_ns == 0 || get_cpu_time_ns() - probe_cpu_ns_ >= probe_period_ns)) {
    result = record_probe(cuda);
  }
  return result == CuResult::not_ready && anchor_.time_ns != 0 ? CuResult::success : result;
}

std::optional<std::uint64_t> ContextClock::get_time_ns() const noexcept {
  const std::uint64_t age_ns = get_cpu_time_ns() - aligned_cpu_ns_;
  if (age_ns > alignment_lifetime_ns) return std::nullopt;
  return aligned_gpu_ns_ + age_ns;
}

}  // namespace nvprof::detail
