#include "output/section_columns.hpp"

#include <algorithm>

namespace nvprof::detail {

static_assert(std::to_underlying(Columns::all) == (1U << section_columns.size()) - 1);
static_assert(std::ranges::is_sorted(section_columns, {}, &SectionColumn::id));

DisplayNumber SectionColumn::get_cell(const SectionStats& stats) const noexcept {
  std::optional<double> value;
  if (id == Columns::longest_call) {
    value = stats.longest_call_ms;
  } else if (id == Columns::calls) {
    if (stats.cpu) value = stats.calls_per_frame;
  } else if (const std::optional<Timing>& times = stats.*timing) {
    value = (*times).*field;
  }
  return {.value = value, .decimals = get_decimals(value.value_or(0))};
}

DisplayNumber SectionColumn::get_cell(const QueueTiming& other_queue) const noexcept {
  if (timing != &SectionStats::gpu) return {};
  const double value = other_queue.gpu.*field;
  return {.value = value, .decimals = get_decimals(value)};
}

}  // namespace nvprof::detail
