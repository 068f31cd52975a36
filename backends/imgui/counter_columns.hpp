// The section table's columns for section counters.
#pragma once

#include "columns.hpp"

namespace nvprof::detail::panel {

/// Discovers counters from the visible rows. A new counter gets its column in the next draw,
/// because ImGui fixes the column count when a table begins.
class CounterColumns {
 public:
  /// Adds the columns discovered so far, and returns `size()` for this draw.
  std::size_t begin_draw() { return column_count_ = columns_.size(); }
  std::size_t size() const { return column_count_; }

  ColumnInfo get_info(std::size_t index) const {
    const std::string& heading = columns_[index].heading;
    return {{heading.c_str(), std::max(11.0F, static_cast<float>(heading.size()) + 1)},
            "The counter's delta per frame, including children."};
  }

  void paint_cells(const SectionStats& stats, ImU32 color) {
    for (std::size_t index = 0; index < column_count_; ++index) {
      if (!ImGui::TableNextColumn()) continue;
      const SectionCounter* counter = stats.counter(columns_[index].name);
      paint_right_aligned(
          Line(counter != nullptr ? display_counter(counter->unit, counter->per_frame)
                                  : DisplayNumber{}),
          counter != nullptr ? color : get_dim_color());
    }
    for (const SectionCounter& counter : stats.counters) {
      const auto has_same_name = [&](const CounterColumn& column) {
        return column.name == counter.name;
      };
      if (columns_.size() < max_columns &&
          std::none_of(columns_.begin(), columns_.end(), has_same_name)) {
        columns_.push_back({counter.name, format_heading(counter)});
      }
    }
  }

  /// Draws the row of `counter` in a section's tooltip.
  static void draw_tooltip_row(const SectionCounter& counter) {
    ImGui::TableNextColumn();
    draw_text(Line(format_heading(counter)), counter.queue ? gpu_color : cpu_color);
    for (const double value : {counter.last, counter.mean, counter.minimum, counter.p50,
                               counter.p95, counter.p99, counter.maximum}) {
      draw_number_cell(display_counter(counter.unit, value));
    }
  }

 private:
  static constexpr std::size_t max_columns = 32;  ///< ImGui limits a table to 64 columns.

  struct CounterColumn {
    std::string name;
    std::string heading;
  };

  static std::string format_heading(const SectionCounter& counter) {
    const Line line(counter.name, get_heading_suffix(counter.unit));
    std::string heading(line.begin(), line.end());
    std::replace(heading.begin(), heading.end(), '#', '_');  // ImGui hides what follows "##".
    return heading;
  }

  std::vector<CounterColumn> columns_;
  std::size_t column_count_ = 0;
};

}  // namespace nvprof::detail::panel
