#pragma once

#include "nvprof/detail/assert.hpp"
#include "output/section_columns.hpp"
#include "statistics/frame_reader.hpp"
#include "statistics/query.hpp"

namespace nvprof::detail {

constexpr std::size_t indent_per_level = 2;

/// Holds the numbers of one line of the section table, and its position in the tree.
struct OverlayRow {
  /// Returns the value of the single `column`.
  double& operator[](Columns column) noexcept { return values[get_column_index(column)]; }

  std::array<double, section_columns.size()> values;  ///< Invalid where unknown.
  SectionIndex section = no_section;
  std::uint32_t queue = no_queue;  ///< The queue that the GPU columns describe.
  std::uint32_t first_seen = 0;    ///< The index among its siblings before sorting.
  std::uint32_t first_child = 0;   ///< An index into `OverlayRows`.
  std::uint32_t child_count = 0;
  bool is_additional_queue = false;  ///< The section's previous row shows another queue.
};

/// Selects and sorts the sections that the overlay shows, and computes their values.
class OverlayRows {
 public:
  explicit OverlayRows(Query& query) noexcept
      : query_(query), rows_(query.get_statistics().get_model().memory) {}

  /// Removes all rows, and applies `options` to those added next.
  void reset(const OverlayOptions& options) noexcept;

  /// Adds the visible rows of the thread tree at `root`, and returns a row that is their parent.
  OverlayRow add_tree(SectionIndex root) noexcept;

  /// Returns the row of section `index` without children, or nothing if it has no samples.
  std::optional<OverlayRow> measure_section(SectionIndex index) noexcept;

  /// Sets the GPU columns of `row` from `queue`. Returns false if there are no samples.
  bool measure_gpu(OverlayRow& row, std::uint32_t queue) noexcept;

  const OverlayRow& operator[](std::size_t index) const noexcept {
    NVPROF_ASSERT(index < rows_.size());
    return rows_[index];
  }

  /// Returns the width of the widest name, including its indentation.
  std::size_t get_name_width() const noexcept { return name_width_; }

  /// Returns a row for section `index` in which every value is unknown.
  static OverlayRow make_empty_row(SectionIndex index) noexcept;

 private:
  bool fill_values(OverlayRow& row) noexcept;
  bool add_children(OverlayRow& parent, std::uint32_t depth) noexcept;
  void sort_siblings(OverlayRow* first, OverlayRow* last) const noexcept;

  Query& query_;
  OverlayOptions options_;
  Vector<OverlayRow> rows_;
  std::size_t name_width_ = 0;
};

}  // namespace nvprof::detail
