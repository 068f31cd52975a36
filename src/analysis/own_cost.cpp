#include "analysis/own_cost.hpp"

#include <numeric>

namespace nvprof::detail {

std::optional<OwnCost> OwnCostMeter::estimate(Query& query) const noexcept {
  Statistics& statistics = query.get_statistics();
  if (sample_count_ == 0 || statistics.get_window().get_frame_count() == 0) return std::nullopt;
  const Model& model = statistics.get_model();

  OwnCost cost;
  for (SectionIndex index = 0; index < statistics.get_row_count(); ++index) {
    if (!statistics.is_listed(index) ||
        statistics.get_section(index).kind != SectionKind::rolling ||
        (statistics.get_row(index).traits & trait_estimated) != 0) {
      continue;
    }
    if (const std::optional<CpuMeans> means = query.get_cpu_means(index))
      cost.scopes += means->calls;
  }
  const std::uint64_t ticks_per_boundary =
      model.clock.get_read_cost_ticks() + model.counters.get_sample_cost_ticks();
  cost.scopes_ms = model.clock.to_ms(2 * static_cast<double>(ticks_per_boundary) * cost.scopes);
  cost.end_frame_ms = model.clock.to_ms(
      std::accumulate(
          end_frame_ticks_.begin(), end_frame_ticks_.end(), 0.0,
          [](double sum, std::uint64_t ticks) { return sum + static_cast<double>(ticks); }) /
      static_cast<double>(std::min<std::uint64_t>(sample_count_, end_frame_ticks_.size())));
  return cost;
}

}  // namespace nvprof::detail
