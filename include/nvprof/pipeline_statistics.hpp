// The work that a GPU counts while it runs a section. See docs/counters.md.
#pragma once

#include "nvprof/counters.hpp"

namespace nvprof::detail {
class Device;
}

NVPROF_BEGIN_NAMESPACE

/// Enumerates the counters of `PipelineStatistics`, in the order of their indices.
enum class PipelineStatistic : std::uint8_t {
  vertices,
  primitives,
  fragment_invocations,
  compute_invocations,
};

/// Gives the number of `PipelineStatistic` values.
constexpr std::uint32_t pipeline_statistic_count = 4;

/// Contains every `PipelineStatistic`.
constexpr CounterSet all_pipeline_statistics = (1U << pipeline_statistic_count) - 1;

/// Returns the set that contains only `statistic`.
constexpr CounterSet set_of(PipelineStatistic statistic) noexcept {
  return 1U << static_cast<std::uint32_t>(statistic);
}

/// Describes the work that the host issues while counter queries are paused.
enum class GpuPause : std::uint8_t {
  /// No draw or dispatch, but for those of the secondary buffers that are included in the pause.
  idle,
  /// Any work. The scopes that are open during the pause have no counts.
  uncounted,
};

/// Provides the pipeline statistics of one device; a provider's `counters()` returns it. No thread
/// samples it: the GPU counts between the timestamps of GPU scopes, and the counts arrive with the
/// times.
///
/// An instance without a provider needs no GPU or driver. It lists the same names and descriptions,
/// and reports each counter as unavailable.
class NVPROF_API PipelineStatistics final : public CounterSource {
 public:
  PipelineStatistics() = default;

  /// Returns `pipeline_statistic_count`.
  std::size_t size() const noexcept override NVPROF_IF_DISABLED(0);

  /// Describes the counter at `index`, with the reason if it is unavailable.
  CounterInfo info(std::size_t index) const noexcept override NVPROF_IF_DISABLED({});

  /// Makes the device count `counters`. Fails if one of them is unavailable.
  Error select(CounterSet counters) noexcept override NVPROF_IF_DISABLED({});

  /// Samples nothing, because the GPU does the counting.
  CounterSet sample(ScopeEdge /*edge*/, CounterTotals& /*totals*/) noexcept override { return 0; }

  /// Returns true: the counts belong to GPU spans.
  bool counts_on_device() const noexcept override { return true; }

 private:
  friend class GpuDevice;

  bool supports_profiler(const detail::Model& model) const noexcept override
      NVPROF_IF_DISABLED(true);

  detail::Device* device_ = nullptr;
};

NVPROF_END_NAMESPACE
