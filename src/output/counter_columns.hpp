#pragma once

#include "output/overlay_rows.hpp"

namespace nvprof::detail {

/// Writes the overlay's columns for section counters.
class CounterColumns {
 public:
  explicit CounterColumns(Query& query) noexcept : query_(query) {}

  /// Selects each counter that has a sample in the window, or none if `enabled` is false.
  void select_columns(bool enabled) noexcept;
  bool empty() const noexcept { return counter_mask_ == 0; }

  /// Appends the heading of each selected counter to `text`.
  void write_headings(std::string& text) const;
  /// Appends the per-frame value of each selected counter in `row` to `text`.
  void write_cells(std::string& text, const OverlayRow& row) const;

 private:
  template <class Visit>
  void for_each_column(Visit visit) const;

  Query& query_;
  std::uint64_t counter_mask_ = 0;  ///< Bit `n` is set if counter `n` is selected.
};

}  // namespace nvprof::detail
