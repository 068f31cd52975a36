// The cells of the section tables, for the text report and the HTML page.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "output/export_writers.hpp"
#include "output/section_columns.hpp"

namespace nvprof::frames {

/// Returns `number` as the overlay displays it.
inline std::string format_number(const detail::DisplayNumber& number) {
  return std::string(detail::NumberText(number).get_view());
}

/// Returns the definition of the single column `id`.
constexpr const detail::SectionColumn& get_column(Columns id) {
  return detail::section_columns[detail::get_column_index(id)];
}

/// Returns one cell for each of `columns`. `row` is a `SectionStats` or a `QueueTiming`.
template <class Row>
std::vector<std::string> format_cells(std::span<const Columns> columns, const Row& row) {
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const Columns id : columns) cells.push_back(format_number(get_column(id).get_cell(row)));
  return cells;
}

/// Writes the member `threads` of the page's `display` object. It has the order of `snapshot`, and
/// holds the `cells`, `flags`, `other_queues` and `counters` of each section as display strings.
void write_section_text(detail::JsonWriter& json, const Snapshot& snapshot);

}  // namespace nvprof::frames
