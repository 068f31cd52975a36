#include "analysis/analyzer.hpp"

#include <algorithm>

#include "analysis/verdict.hpp"

namespace nvprof::detail {

Analyzer::Analyzer(Query& statistics_query) noexcept
    : query(statistics_query),
      reader(query.get_statistics()),
      alerts(query.get_statistics().get_model().memory),
      hitches(reader),
      budgets(reader, alerts),
      baseline(reader) {}

void Analyzer::reset() noexcept {
  hitches.reset();
  budgets.reset();
  own_cost = {};
  hitch_alert_ = {};
}

void Analyzer::release() noexcept {
  hitches.release();
  budgets.release();
  baseline.clear();
}

void Analyzer::on_frame_recorded(const FrameSample& frame) noexcept {
  const double interval_ms = reader.to_ms(frame.interval_ticks);
  if (!is_invalid(interval_ms)) alerts.advance_clock(interval_ms);
  hitches.add_frame(frame.index, interval_ms);
  if (!budgets.empty()) budgets.check_frame(no_queue, frame.index);
}

void Analyzer::on_gpu_frame_recorded(std::uint32_t queue, std::uint64_t frame) noexcept {
  hitches.add_gpu_frame(queue, frame);
  if (!budgets.empty()) budgets.check_frame(queue, frame);
}

void Analyzer::on_work_items_recorded(std::string_view queue_name,
                                      const ItemFrame& items) noexcept {
  budgets.check_items(queue_name, items);
}

void Analyzer::on_gpu_items_recorded(std::uint32_t queue, const ItemFrame& items) noexcept {
  if (!budgets.empty()) budgets.check_items(get_location(reader, no_section, queue).view(), items);
}

void Analyzer::add_hitch_alert(const HitchRecord& hitch) noexcept {
  if (!hitch_alert_.add_event(hitch.frame, hitch.interval_ms)) return;
  hitch_alert_.alert.kind = AlertKind::hitch;
  hitch_alert_.alert.limit_ms = hitch.usual_ms.value_or(0);
  const auto causes = std::ranges::find_if_not(hitch.causes, &Causes::empty);
  hitch_cause_ = causes != hitch.causes.end() ? causes->begin()->path : PathText();
}

void Analyzer::on_batch_recorded() noexcept {
  while (const HitchRecord* hitch = hitches.complete_next_hitch()) add_hitch_alert(*hitch);
  alerts.post_if_due(hitch_alert_, hitch_cause_.view());
  if (!budgets.empty()) budgets.post_alerts();
}

Snapshot Analyzer::get_snapshot() {
  Snapshot result = query.make_snapshot();
  result.verdict = classify_bottleneck(query, result.frame);
  result.hitches = hitches.get_hitches();
  result.hitch_count = hitches.get_total_count();
  result.budgets = budgets.get_stats();
  return result;
}

}  // namespace nvprof::detail
