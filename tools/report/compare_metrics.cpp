// Matches the times of two captures, and finds the regressions among their changes.
#include <set>

#include "compare.hpp"

namespace nvprof::frames {
namespace {

using Presence = ChangeRow::Presence;

struct IdentityLess {
  bool operator()(const ComparisonMetric* a, const ComparisonMetric* b) const {
    return std::tie(a->names, a->time_kind, a->queue) < std::tie(b->names, b->time_kind, b->queue);
  }
};

class MeasureIndex {
 public:
  explicit MeasureIndex(const std::vector<ComparisonMetric>& measures) {
    for (const ComparisonMetric& measure : measures) measures_.insert(&measure);
  }

  const ComparisonMetric* find(const ComparisonMetric& key) const {
    const auto found = measures_.find(&key);
    return found != measures_.end() ? *found : nullptr;
  }

  /// Returns the estimate for `key`. A missing section counts as zero, unless it is a GPU time and
  /// its queue has no estimate.
  std::optional<detail::MeanEstimate> get_estimate(const ComparisonMetric& key) const {
    if (const ComparisonMetric* measure = find(key)) return measure->estimate;
    const ComparisonMetric* queue = find({{}, key.time_kind, key.queue, {}});
    if (key.time_kind == "GPU" && (queue == nullptr || !queue->estimate)) return std::nullopt;
    return detail::MeanEstimate{0, 0, 1, 1};
  }

 private:
  std::set<const ComparisonMetric*, IdentityLess> measures_;
};

// Waits are exempt because they grow when other work gets faster. Added sections are exempt because
// they may only have been renamed. If either slows the frame, the frame's rows regress.
bool is_regression(const ChangeRow& row, const RegressionThreshold& threshold) {
  return threshold.percent && row.presence == Presence::both && !row.measure.includes_wait &&
         row.difference && row.difference->change == Change::slower &&
         row.difference->change_ms >= threshold.min_change_ms &&
         row.difference->change_ms > (*threshold.percent / 100 + 1e-9) * row.difference->before_ms;
}

}  // namespace

std::optional<double> ChangeRow::get_percent(double Difference::* member) const {
  if (!difference || difference->before_ms <= 0) return std::nullopt;
  return 100 * (*difference).*member / difference->before_ms;
}

std::vector<ChangeRow> compare_measures(const std::vector<ComparisonMetric>& before,
                                        const std::vector<ComparisonMetric>& after,
                                        const RegressionThreshold& threshold) {
  const MeasureIndex old_index(before);
  const MeasureIndex new_index(after);
  std::vector<ChangeRow> rows;
  const auto add_row = [&](const ComparisonMetric& measure, Presence presence) {
    ChangeRow row{.measure = measure, .presence = presence};
    const auto old_mean = old_index.get_estimate(measure);
    const auto new_mean = new_index.get_estimate(measure);
    if (old_mean && new_mean) row.difference = detail::compute_difference(*old_mean, *new_mean);
    row.regression = is_regression(row, threshold);
    rows.push_back(std::move(row));
  };
  for (const ComparisonMetric& measure : after) {
    add_row(measure, old_index.find(measure) != nullptr ? Presence::both : Presence::added);
  }
  for (const ComparisonMetric& measure : before) {
    if (new_index.find(measure) == nullptr) add_row(measure, Presence::gone);
  }
  return rows;
}

}  // namespace nvprof::frames
