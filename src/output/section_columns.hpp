// The columns of the section table, which the overlay and the text report share.
#pragma once

#include <array>
#include <bit>
#include <string>
#include <utility>

#include "nvprof/overlay.hpp"
#include "nvprof/statistics.hpp"
#include "output/number_format.hpp"

namespace nvprof::detail {

/// Defines one numeric column: its heading, its precision and the statistic that it shows.
struct SectionColumn {
  /// Returns the number of decimals with which the column shows `value`.
  int get_decimals(double value) const noexcept {
    return id == Columns::calls ? get_count_decimals(value) : 3;
  }

  /// Returns the cell in the row of a section with `stats`.
  DisplayNumber get_cell(const SectionStats& stats) const noexcept;

  /// Returns the cell in the additional row for an entry of `SectionStats::other_queues`. Only the
  /// GPU columns have a value there.
  DisplayNumber get_cell(const QueueTiming& other_queue) const noexcept;

  Columns id;
  std::string_view heading;
  /// The value is `field` of `timing`. Both are null if the value is not part of a `Timing`.
  std::optional<Timing> SectionStats::* timing = nullptr;
  double Timing::* field = nullptr;
};

/// Lists every column, in display order and in the order of the bits of `Columns`.
inline constexpr auto section_columns = std::to_array<SectionColumn>({
    {Columns::cpu, "CPU ms", &SectionStats::cpu, &Timing::per_frame_ms},
    {Columns::self, "self", &SectionStats::self, &Timing::per_frame_ms},
    {Columns::last, "last", &SectionStats::cpu, &Timing::last_ms},
    {Columns::minimum, "min", &SectionStats::cpu, &Timing::min_ms},
    {Columns::maximum, "max", &SectionStats::cpu, &Timing::max_ms},
    {Columns::p50, "p50", &SectionStats::cpu, &Timing::p50_ms},
    {Columns::p95, "p95", &SectionStats::cpu, &Timing::p95_ms},
    {Columns::p99, "p99", &SectionStats::cpu, &Timing::p99_ms},
    {Columns::longest_call, "longest"},
    {Columns::gpu, "GPU ms", &SectionStats::gpu, &Timing::per_frame_ms},
    {Columns::gpu_p99, "p99", &SectionStats::gpu, &Timing::p99_ms},
    {Columns::calls, "calls"},
});

/// Returns the index in `section_columns` of the single `column`.
constexpr std::size_t get_column_index(Columns column) noexcept {
  return static_cast<std::size_t>(std::countr_zero(std::to_underlying(column)));
}

/// Returns whether `set` contains any of `columns`.
constexpr bool contains_any(Columns set, Columns columns) noexcept {
  return (std::to_underlying(set) & std::to_underlying(columns)) != 0;
}

/// Says how a section was measured. The fields are those of `SectionStats`.
struct SectionFlags {
  bool estimated = false;
  bool wait = false;
  bool single_shot = false;
};

/// Returns the flags in `stats`.
inline SectionFlags get_section_flags(const SectionStats& stats) noexcept {
  return {.estimated = stats.estimated, .wait = stats.wait, .single_shot = stats.single_shot};
}

/// Appends `separator` and a keyword to `out` for each of `flags` that is set.
inline void append_section_flags(std::string& out, std::string_view separator, SectionFlags flags) {
  if (flags.estimated) out.append(separator).append("estimated");
  if (flags.wait) out.append(separator).append("wait");
  if (flags.single_shot) out.append(separator).append("once");
}

}  // namespace nvprof::detail
