// The members of `Profiler` for analysis and for user interfaces.
#include "analysis/verdict.hpp"
#include "api/profiler_state.hpp"
#include "nvprof/profiler.hpp"
#include "nvprof/work_queue.hpp"
#include "output/rows.hpp"

NVPROF_BEGIN_NAMESPACE

namespace {

/// Returns `read(analyzer)` with the statistics locked and up to date, or an empty result if
/// `state` is null.
template <class Read>
auto read_analysis(detail::ProfilerState* state, Read read) -> decltype(read(state->analyzer)) {
  if (state == nullptr) return decltype(read(state->analyzer))();
  const detail::ProfilerState::Reader reader(*state);
  return read(state->analyzer);
}

/// Returns an error that starts with `subject` unless `value` is finite and at least `minimum`.
Error check_minimum(const char* subject, double value, double minimum) {
  if (!detail::is_invalid(value) && value >= minimum) return {};
  return format_error("%s is %g; expected a finite value >= %g", subject, value, minimum);
}

}  // namespace

using detail::Analyzer;

Verdict Profiler::verdict() const noexcept {
  return read_analysis(state_, [](Analyzer& analyzer) {
    return detail::classify_bottleneck(analyzer.query, analyzer.query.get_frame_stats());
  });
}

Error Profiler::set_hitch_rule(const HitchRule& rule) noexcept {
  if (state_ == nullptr) return setup_error();
  for (const Error& error :
       {check_minimum("set_hitch_rule: HitchRule::factor", rule.factor, 1),
        check_minimum("set_hitch_rule: HitchRule::min_extra_ms", rule.min_extra_ms, 0),
        check_minimum("set_hitch_rule: HitchRule::threshold_ms", rule.threshold_ms.value_or(0),
                      0)}) {
    if (error) return error;
  }
  read_analysis(state_, [&](Analyzer& analyzer) { analyzer.hitches.set_rule(rule); });
  return {};
}

std::vector<Hitch> Profiler::hitches() const {
  return read_analysis(state_, [](Analyzer& analyzer) { return analyzer.hitches.get_hitches(); });
}

std::uint64_t Profiler::hitch_count() const noexcept {
  return read_analysis(state_,
                       [](Analyzer& analyzer) { return analyzer.hitches.get_total_count(); });
}

Error Profiler::set_budget(std::string_view name, Metric metric,
                           std::optional<double> limit_ms) noexcept {
  if (state_ == nullptr) return setup_error();
  return read_analysis(
      state_, [&](Analyzer& analyzer) { return analyzer.budgets.set(name, metric, limit_ms); });
}

std::optional<BudgetStats> Profiler::find_budget(std::string_view name, Metric metric) const {
  return read_analysis(state_,
                       [&](Analyzer& analyzer) { return analyzer.budgets.find(name, metric); });
}

std::vector<BudgetStats> Profiler::budgets() const {
  return read_analysis(state_, [](Analyzer& analyzer) { return analyzer.budgets.get_stats(); });
}

Error Profiler::set_alert_handler(const AlertHandler& handler) noexcept {
  if (const Error error =
          check_minimum("set_alert_handler: AlertHandler::period_ms", handler.period_ms, 0)) {
    return error;
  }
  const bool set = read_analysis(
      state_, [&](Analyzer& analyzer) { return analyzer.alerts.set_handler(handler); });
  return set ? Error() : Error("set_alert_handler: not enough memory");
}

std::optional<WorkQueueStats> Profiler::find_work_queue(std::string_view name) const {
  return read_analysis(state_,
                       [&](Analyzer& analyzer) { return analyzer.query.find_work_queue(name); });
}

std::vector<WorkQueueStats> Profiler::work_queues() const {
  return read_analysis(state_,
                       [](Analyzer& analyzer) { return analyzer.query.list_work_queues(); });
}

Error Profiler::mark_baseline() noexcept {
  if (state_ == nullptr) return setup_error();
  return read_analysis(state_, [](Analyzer& analyzer) { return analyzer.baseline.store_window(); });
}

void Profiler::clear_baseline() noexcept {
  read_analysis(state_, [](Analyzer& analyzer) { analyzer.baseline.clear(); });
}

std::optional<Comparison> Profiler::comparison() const {
  return read_analysis(state_, detail::compare_rows);
}

std::optional<FrameComparison> Profiler::frame_comparison() const noexcept {
  return read_analysis(state_, [](Analyzer& analyzer) {
    detail::Baseline& baseline = analyzer.baseline;
    return baseline.is_marked() ? std::optional(baseline.compare_frames()) : std::nullopt;
  });
}

SectionDifference Profiler::difference(SectionRef section) const noexcept {
  return read_analysis(state_, [&](Analyzer& analyzer) {
    const auto index = analyzer.reader.resolve_section_ref(section);
    return index && analyzer.baseline.is_marked() ? analyzer.baseline.compare(*index)
                                                  : SectionDifference();
  });
}

void Profiler::rows(std::vector<SectionRow>& result) const {
  if (state_ == nullptr) result.clear();
  read_analysis(state_, [&](Analyzer& analyzer) { detail::list_rows(analyzer, result); });
}

Headline Profiler::headline(SectionRef section) const noexcept {
  return read_analysis(state_, [&](Analyzer& analyzer) {
    const auto index = analyzer.reader.resolve_section_ref(section);
    return index ? detail::get_headline(analyzer, *index) : Headline();
  });
}

std::optional<SectionStats> Profiler::stats(SectionRef section) const {
  return read_analysis(state_, [&](Analyzer& analyzer) {
    const auto index = analyzer.reader.resolve_section_ref(section);
    return index ? std::optional(analyzer.query.get_section_stats({&*index, 1})) : std::nullopt;
  });
}

void Profiler::history(SectionRef section, SectionHistory& result) const {
  result.cpu.clear();
  result.gpu.clear();
  read_analysis(state_, [&](Analyzer& analyzer) {
    if (const auto index = analyzer.reader.resolve_section_ref(section)) {
      analyzer.query.append_history(*index, result.cpu, result.gpu);
    }
  });
}

void Profiler::frame_history(std::vector<FrameTimes>& result) const {
  if (state_ == nullptr) result.clear();
  read_analysis(state_, [&](Analyzer& analyzer) { detail::list_frames(analyzer.reader, result); });
}

std::optional<FrameBreakdown> Profiler::breakdown(std::uint64_t frame) const {
  return read_analysis(state_,
                       [=](Analyzer& analyzer) { return detail::get_breakdown(analyzer, frame); });
}

std::vector<CounterSnapshot> Profiler::counters() const {
  return read_analysis(state_, [](Analyzer& analyzer) { return analyzer.query.list_counters(); });
}

NVPROF_END_NAMESPACE
