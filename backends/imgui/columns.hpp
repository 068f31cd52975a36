// Defines the columns of the section table, and the value that each shows and sorts by.
#pragma once

#include "result_cache.hpp"
#include "widgets.hpp"

namespace nvprof::detail::panel {

enum class Column : std::uint8_t {
  name,
  cpu,
  self,
  p50,
  p95,
  p99,
  maximum,
  cpu_history,
  cpu_change,
  gpu,
  gpu_p99,
  gpu_history,
  gpu_change,
  calls,
};

struct ColumnInfo {
  ColumnHeader heading;
  const char* tooltip;
  bool hidden = false;  ///< Hidden until the user enables it.
};

constexpr const char* change_tooltip =
    "Change from the baseline in ms. ~ means no measurable change.";
constexpr const char* history_tooltip = "Recent frames, from zero to the row's own peak.";

/// Indexed by `Column`.
constexpr ColumnInfo column_infos[] = {
    {{"Section"}, "Click a heading to sort by it. Right-click for more columns."},
    {{"CPU ms", 8}, "Mean CPU time per frame, so children add up to their parent."},
    {{"self", 7}, "CPU time excluding direct children."},
    {{"p50", 7}, "Median CPU time of the frames in which it ran.", true},
    {{"p95", 7}, "95th percentile of CPU time, by nearest rank.", true},
    {{"p99", 7}, "99th percentile of CPU time, by nearest rank."},
    {{"max", 7}, "Maximum CPU time of any frame in the window.", true},
    {{"CPU trend", 9}, history_tooltip},
    {{"CPU +/-", 9}, change_tooltip},
    {{"GPU ms", 8}, "Mean GPU time per frame, on the first queue that ran it."},
    {{"GPU p99", 9}, "99th percentile of GPU time, by nearest rank."},
    {{"GPU trend", 9}, history_tooltip},
    {{"GPU +/-", 9}, change_tooltip},
    {{"calls", 7}, "Calls per frame."},
};

inline bool is_gpu(Column column) { return column >= Column::gpu && column <= Column::gpu_change; }
inline bool is_change(Column column) {
  return column == Column::cpu_change || column == Column::gpu_change;
}
inline bool is_history(Column column) {
  return column == Column::cpu_history || column == Column::gpu_history;
}

/// Returns whether the value of `column` comes from `SectionDetail` and not from `Headline`.
inline bool needs_detail(Column column) {
  return column != Column::name && column != Column::cpu && column != Column::self &&
         column != Column::gpu && column != Column::calls;
}

inline const std::optional<Difference>& get_column_difference(Column column,
                                                              const SectionDetail& detail) {
  return is_gpu(column) ? detail.difference.gpu : detail.difference.cpu;
}

inline std::optional<double> get_column_value(Column column, const Headline& row) {
  switch (column) {
    case Column::cpu: return row.cpu_ms;
    case Column::self: return row.self_ms;
    case Column::gpu: return row.gpu_ms;
    case Column::calls: return row.calls;
    default: return std::nullopt;
  }
}

inline std::optional<double> get_column_value(Column column, const SectionDetail& detail) {
  switch (column) {
    case Column::p50: return get_field(detail.stats.cpu, &Timing::p50_ms);
    case Column::p95: return get_field(detail.stats.cpu, &Timing::p95_ms);
    case Column::p99: return get_field(detail.stats.cpu, &Timing::p99_ms);
    case Column::maximum: return get_field(detail.stats.cpu, &Timing::max_ms);
    case Column::gpu_p99: return get_field(detail.stats.gpu, &Timing::p99_ms);
    default: break;
  }
  const std::optional<Difference>& difference = get_column_difference(column, detail);
  if (!is_change(column) || !difference) return std::nullopt;
  return difference->change == Change::not_measurable ? 0 : difference->change_ms;
}

}  // namespace nvprof::detail::panel
