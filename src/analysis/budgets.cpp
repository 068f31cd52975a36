#include "analysis/budgets.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

BudgetStats get_budget_stats(const Budget& budget) {
  const Budget::Results& results = budget.results;
  return {.name = std::string(budget.get_name()),
          .metric = budget.metric,
          .limit_ms = budget.limit_ms,
          .samples = results.samples,
          .overruns = results.overruns,
          .worst_ms = results.worst_ms,
          .last_overrun_frame = results.last_overrun_frame};
}

Error validate_budget(std::string_view name, Metric metric, double limit_ms) {
  if (is_invalid(limit_ms) || limit_ms < 0) {
    return format_error("set_budget: limit_ms is %g; expected a finite value >= 0", limit_ms);
  }
  if (name.size() > max_name_bytes) {
    return format_error("set_budget: name has %zu bytes; expected at most %zu", name.size(),
                        std::size_t{max_name_bytes});
  }
  if (metric > Metric::queue_run) {
    return format_error("set_budget: metric is %d, which is not a value of Metric",
                        std::to_underlying(metric));
  }
  if (metric == Metric::interval && !name.empty()) {
    return format_error("set_budget: Metric::interval requires an empty name, but name is \"%.*s\"",
                        static_cast<int>(name.size()), name.data());
  }
  if (metric >= Metric::queue_wait && name.empty()) {
    return format_error("set_budget: name is empty, but Metric::%s requires the name of a queue",
                        metric == Metric::queue_wait ? "queue_wait" : "queue_run");
  }
  return {};
}

}  // namespace

Budgets::Budgets(const FrameReader& reader, Alerts& alerts) noexcept
    : reader_(reader),
      alerts_(alerts),
      memory_(reader.get_statistics().get_model().memory),
      budgets_(memory_),
      sections_(memory_) {}

std::size_t Budgets::find_index(std::string_view name, Metric metric) const noexcept {
  const Budget* found = std::ranges::find_if(budgets_, [&](const Budget& budget) {
    return budget.metric == metric && budget.get_name() == name;
  });
  return static_cast<std::size_t>(found - budgets_.begin());
}

Error Budgets::set(std::string_view name, Metric metric, std::optional<double> limit_ms) noexcept {
  if (Error error = validate_budget(name, metric, limit_ms.value_or(0))) return error;
  const std::size_t index = find_index(name, metric);
  if (index == budgets_.size()) {
    if (!limit_ms) return {};
    if (index == max_budgets) {
      return format_error("set_budget: the limit of %u budgets is reached", max_budgets);
    }
    Budget added;
    added.metric = metric;
    if (!budgets_.reserve_additional(1) ||
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too.
        (!name.empty() && !added.name.assign(memory_, name.data(), name.size()))) {
      return format_error("set_budget: not enough memory for a budget whose name has %zu bytes",
                          name.size());
    }
    budgets_.push_reserved(added);
  }
  Budget& budget = budgets_[index];
  if (limit_ms == budget.limit_ms && budget.results.samples != 0) return {};
  if (limit_ms) {
    budget.limit_ms = *limit_ms;
    budget.results = {};
  } else {
    budget.name.release(memory_);
    budgets_.erase(&budget, &budget + 1);
  }
  resolve_paths();
  return {};
}

void Budgets::reset() noexcept {
  for (Budget& budget : budgets_) budget.results = {};
}

void Budgets::release() noexcept {
  for (Budget& budget : budgets_) budget.name.release(memory_);
  budgets_.release();
  sections_.release();
}

// A slash may separate two names or be part of one, so every split of `path` is tried.
void Budgets::add_matching_sections(SectionIndex parent, std::string_view path) noexcept {
  const Statistics& statistics = reader_.get_statistics();
  for (std::size_t end = 0; end != path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    const SectionIndex child =
        statistics.get_model().sections.find_child(parent, Text(path.substr(0, end)).hashed().hash);
    if (!statistics.is_listed(child)) continue;
    if (end == path.size()) {
      sections_.push_or_drop(child);
    } else {
      add_matching_sections(child, path.substr(end + 1));
    }
  }
}

void Budgets::resolve_paths() noexcept {
  Statistics& statistics = reader_.get_statistics();
  for (const SectionIndex index : sections_) statistics.get_row(index).overrun_detection_frame = 0;
  sections_.clear();
  resolved_listing_version_ = statistics.get_listing_version();
  const Lock lock(statistics.get_model().mutex);
  for (Budget& budget : budgets_) {
    budget.first_section = sections_.size();
    if (budget.has_section_path()) {
      reader_.for_each_root(
          [&](SectionIndex root) { add_matching_sections(root, budget.get_name()); });
    }
    budget.end_section = sections_.size();
    propagate_overrun(budget);
  }
}

std::span<const SectionIndex> Budgets::get_sections(const Budget& budget) const noexcept {
  NVPROF_ASSERT(budget.first_section <= budget.end_section &&
                budget.end_section <= sections_.size());
  return {sections_.begin() + budget.first_section, sections_.begin() + budget.end_section};
}

void Budgets::propagate_overrun(const Budget& budget) noexcept {
  for (const SectionIndex index : get_sections(budget)) {
    std::uint64_t& seen_at = reader_.get_statistics().get_row(index).overrun_detection_frame;
    seen_at = std::max(seen_at, budget.results.overrun_detection_frame);
  }
}

double Budgets::get_time_ms(const Budget& budget, std::uint32_t queue,
                            std::uint64_t frame) const noexcept {
  if (budget.metric == Metric::interval) return reader_.get_interval_ms(frame);
  if (!budget.has_section_path()) {
    return queue == no_queue ? reader_.get_work_ms(frame) : reader_.get_covered_ms(queue, frame);
  }
  std::optional<double> sum;
  for (const SectionIndex index : get_sections(budget)) {
    if (const auto ms = reader_.get_time_ms(index, queue, frame)) sum = sum.value_or(0) + *ms;
  }
  return sum.value_or(invalid_sample);
}

void Budgets::check_time(Budget& budget, std::uint64_t frame, double time_ms) noexcept {
  if (is_invalid(time_ms)) return;
  Budget::Results& results = budget.results;
  if (std::exchange(results.last_frame, frame) != frame) ++results.samples;
  results.worst_ms = std::max(results.worst_ms.value_or(0), time_ms);
  constexpr double rounding_ms = 1e-9;
  if (time_ms <= budget.limit_ms + rounding_ms) return;

  const bool is_new_frame = std::exchange(results.last_overrun_frame, frame) != frame;
  if (is_new_frame) ++results.overruns;
  results.pending_alert.add_event(frame, time_ms, is_new_frame);
  results.pending_alert.alert.metric = budget.metric;
  results.pending_alert.alert.limit_ms = budget.limit_ms;
  results.overrun_detection_frame = std::max(frame + 1, reader_.get_statistics().get_window().end);
  propagate_overrun(budget);
}

void Budgets::check_frame(std::uint32_t queue, std::uint64_t frame) noexcept {
  if (resolved_listing_version_ != reader_.get_statistics().get_listing_version()) resolve_paths();
  for (Budget& budget : budgets_) {
    const bool on_cpu = budget.metric == Metric::cpu || budget.metric == Metric::interval;
    if (queue == no_queue ? on_cpu : budget.metric == Metric::gpu) {
      check_time(budget, frame, get_time_ms(budget, queue, frame));
    }
  }
}

void Budgets::check_items(std::string_view queue_name, const ItemFrame& items) noexcept {
  if (items.count == 0) return;
  for (Budget& budget : budgets_) {
    if (budget.metric < Metric::queue_wait || budget.get_name() != queue_name) continue;
    const ItemTimes& times = budget.metric == Metric::queue_wait ? items.wait : items.run;
    check_time(budget, items.frame, ns_to_ms(times.longest_ns));
  }
}

void Budgets::post_alerts() noexcept {
  // When the alert queue is full, the next call resumes at the same budget, so that none starves.
  for (std::size_t remaining = budgets_.size(); remaining != 0; --remaining, ++next_post_index_) {
    if (next_post_index_ >= budgets_.size()) next_post_index_ = 0;
    Budget& budget = budgets_[next_post_index_];
    if (!alerts_.post_if_due(budget.results.pending_alert, budget.get_name())) return;
  }
}

bool Budgets::has_recent_overrun(const Budget& budget) const noexcept {
  return budget.results.overrun_detection_frame > reader_.get_statistics().get_window().first;
}

bool Budgets::has_recent_overrun(SectionIndex index) const noexcept {
  return !empty() && reader_.get_statistics().get_row(index).overrun_detection_frame >
                         reader_.get_statistics().get_window().first;
}

std::vector<BudgetStats> Budgets::get_stats() const {
  std::vector<BudgetStats> result;
  result.reserve(budgets_.size());
  for (const Budget& budget : budgets_) result.push_back(get_budget_stats(budget));
  return result;
}

std::optional<BudgetStats> Budgets::find(std::string_view name, Metric metric) const {
  const std::size_t index = find_index(name, metric);
  return index < budgets_.size() ? std::optional(get_budget_stats(budgets_[index])) : std::nullopt;
}

}  // namespace nvprof::detail
