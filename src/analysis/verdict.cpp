#include "analysis/verdict.hpp"

namespace nvprof::detail {
namespace {

/// The fraction of the frame interval for which the CPU or GPU must be busy to be the bottleneck.
constexpr double bottleneck_utilization = 0.9;
/// At this utilization the GPU is the bottleneck even if the CPU appears as busy, because the CPU
/// time then includes a wait that has no NVPROF_WAIT.
constexpr double saturated_utilization = 0.97;

}  // namespace

void GpuLoad::add_queue(const std::optional<Timing>& covered) noexcept {
  if (!covered) return;
  // The median excludes idle frames, so it would overstate the load of a mostly idle queue.
  const bool runs_in_most_frames = 2 * covered->per_frame_ms > covered->mean_ms;
  busiest_ms = std::max(busiest_ms.value_or(0),
                        runs_in_most_frames ? covered->p50_ms : covered->per_frame_ms);
}

Verdict classify_bottleneck(Query& query, const FrameStats& frame) noexcept {
  GpuLoad load;
  for (std::uint32_t queue = 0; queue < query.get_statistics().get_gpu_queues().size(); ++queue) {
    load.add_queue(query.get_covered_timing(queue));
  }
  return classify_bottleneck(load, frame);
}

Verdict classify_bottleneck(const GpuLoad& load, const FrameStats& frame) noexcept {
  Verdict verdict;
  if (!frame.interval || !frame.work) return verdict;
  const double interval = frame.interval->p50_ms;
  const double cpu = frame.work->p50_ms;
  verdict.interval_ms = interval;
  verdict.cpu_ms = cpu;
  verdict.cpu_headroom_ms = std::max(0.0, interval - cpu);
  verdict.gpu_ms = load.busiest_ms;
  if (!verdict.gpu_ms) return verdict;

  const double gpu = *verdict.gpu_ms;
  verdict.gpu_headroom_ms = std::max(0.0, interval - gpu);
  if (std::max(cpu, gpu) < bottleneck_utilization * interval) {
    verdict.bound = Bound::paced;
  } else {
    verdict.bound =
        gpu >= std::min(cpu, saturated_utilization * interval) ? Bound::gpu : Bound::cpu;
  }
  return verdict;
}

}  // namespace nvprof::detail
