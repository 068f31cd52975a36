#pragma once

#include "analysis/baseline.hpp"
#include "analysis/budgets.hpp"
#include "analysis/hitch_log.hpp"
#include "analysis/own_cost.hpp"
#include "statistics/query.hpp"

namespace nvprof::detail {

/// Derives hitches, budget overruns and alerts from the statistics after each frame, and owns the
/// baseline. Its only input is the statistics, whose lock the caller must hold.
class Analyzer {
 public:
  explicit Analyzer(Query& statistics_query) noexcept;

  /// Allocates the hitch log. Returns false if memory is exhausted.
  [[nodiscard]] bool init() noexcept { return hitches.init(); }
  /// Discards the hitches and the budget results. The budgets and the baseline remain.
  void reset() noexcept;
  /// Frees the hitch log, the budgets and the baseline.
  void release() noexcept;

  void on_frame_recorded(const FrameSample& frame) noexcept;
  void on_gpu_frame_recorded(std::uint32_t queue, std::uint64_t frame) noexcept;
  void on_work_items_recorded(std::string_view queue_name, const ItemFrame& items) noexcept;
  void on_gpu_items_recorded(std::uint32_t queue, const ItemFrame& items) noexcept;
  void on_batch_recorded() noexcept;

  /// Returns the query's snapshot with the verdict, hitches and budgets, but no comparison.
  Snapshot get_snapshot();

  Query& query;
  const FrameReader reader;
  Alerts alerts;
  HitchLog hitches;
  Budgets budgets;
  Baseline baseline;
  OwnCostMeter own_cost;

 private:
  void add_hitch_alert(const HitchRecord& hitch) noexcept;

  PendingAlert hitch_alert_;
  PathText hitch_cause_;  ///< The path of the first cause of the hitch in `hitch_alert_`.
};

}  // namespace nvprof::detail
