#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nvprof::frames {

/// Formats `value` with `decimals` decimal places, or as "-" if it is unknown.
std::string format_fixed(std::optional<double> value, int decimals = 3);

/// Formats a count. Decimal places appear only if `value` is not an integer.
std::string format_count(double value);

/// Formats `count` with `noun`, as in "1 frame" or "2 frames".
std::string format_plural(std::uint64_t count, std::string_view noun);

/// Formats rows of text: a left-aligned name, right-aligned cells, and an optional suffix.
class Table {
 public:
  /// Creates a table whose header row is `heading`, followed by the titles of `columns`.
  Table(std::string_view heading, std::vector<std::string> columns);

  /// Adds a row with `name`, at most one of `cells` for each column, and a trailing `suffix`.
  void add(std::string_view name, std::vector<std::string> cells, std::string_view suffix = {});

  /// Appends a blank line and the table to `out`. Appends nothing if no row was added.
  void write(std::string& out) const;

 private:
  struct Row {
    std::string name;
    std::vector<std::string> cells;
    std::string suffix;
  };

  std::vector<Row> rows_;
};

}  // namespace nvprof::frames
