#include "table.hpp"

#include <algorithm>
#include <format>

#include "base/text.hpp"
#include "io.hpp"
#include "model/sample_batch.hpp"
#include "output/number_format.hpp"

namespace nvprof::frames {
namespace {

/// A longer name is not truncated; it shifts the cells of its own row.
constexpr std::size_t max_name_width = 64;
constexpr std::size_t min_cell_width = 7;

}  // namespace

std::string format_fixed(std::optional<double> value, int decimals) {
  std::string text;
  detail::append_number(text, value.value_or(detail::invalid_sample), decimals);
  return text;
}

std::string format_count(double value) {
  return format_fixed(value, detail::get_count_decimals(value));
}

std::string format_plural(std::uint64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count != 1 ? "s" : "");
}

Table::Table(std::string_view heading, std::vector<std::string> columns) {
  add(heading, std::move(columns));
}

void Table::add(std::string_view name, std::vector<std::string> cells, std::string_view suffix) {
  rows_.push_back({make_printable(name), std::move(cells), make_printable(suffix)});
}

void Table::write(std::string& out) const {
  if (rows_.size() == 1) return;
  std::size_t name_width = 0;
  std::vector<std::size_t> widths(rows_[0].cells.size(), min_cell_width);
  for (const Row& row : rows_) {
    const std::size_t width = detail::get_display_width(row.name);
    if (width <= max_name_width) name_width = std::max(name_width, width);
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      widths[column] = std::max(widths[column], row.cells[column].size());
    }
  }
  out += '\n';
  for (const Row& row : rows_) {
    out += row.name;
    if (!row.cells.empty()) {
      out.append(name_width - std::min(name_width, detail::get_display_width(row.name)), ' ');
    }
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      out.append(2 + widths[column] - row.cells[column].size(), ' ').append(row.cells[column]);
    }
    if (!row.suffix.empty()) out.append("  ").append(row.suffix);
    out += '\n';
  }
}

}  // namespace nvprof::frames
