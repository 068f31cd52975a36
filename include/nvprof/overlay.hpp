#pragma once

#include <cstdint>

#include "nvprof/config.hpp"

NVPROF_BEGIN_NAMESPACE

/// Selects overlay columns, combined with `|`. They appear in this order.
enum class Columns : std::uint32_t {
  cpu = 1U << 0U,   ///< CPU time per frame, so that children add up to their parent.
  self = 1U << 1U,  ///< CPU time per frame, excluding direct children.
  last = 1U << 2U,
  minimum = 1U << 3U,
  maximum = 1U << 4U,
  p50 = 1U << 5U,
  p95 = 1U << 6U,
  p99 = 1U << 7U,
  longest_call = 1U << 8U,
  gpu = 1U << 9U,  ///< GPU time per frame whose GPU results have arrived.
  gpu_p99 = 1U << 10U,
  calls = 1U << 11U,  ///< Calls per frame.
  standard = cpu | self | p99 | gpu | gpu_p99 | calls,
  all = (1U << 12U) - 1,
};

/// Returns the union of `a` and `b`.
constexpr Columns operator|(Columns a, Columns b) noexcept {
  return static_cast<Columns>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

/// Selects the order of sibling rows. Times sort in descending order.
enum class Order : std::uint8_t { first_seen, name, cpu, self, gpu };

/// Selects what `Profiler::overlay` shows.
struct OverlayOptions {
  /// Limits the number of tree levels. 1 shows only the top level.
  std::uint32_t depth = max_depth;

  /// Hides a row if its CPU and GPU times per frame, and those of all its descendants, are below
  /// this.
  double threshold_ms = 0;

  Order order = Order::first_seen;
  Columns columns = Columns::standard;

  /// Limits the width of the name column, including indentation, and is clamped to 8 to 1,024.
  /// Longer names are truncated.
  std::uint32_t max_name_width = 64;

  /// Shows the table of counters and gauges.
  bool counters = true;

  /// Shows the table of work queues.
  bool queues = true;

  /// Shows the longest hitches in the window.
  bool hitches = true;

  /// Shows the interval's percentiles, the 1% low, and the CPU and GPU headroom.
  bool pacing = false;

  /// Shows a column with the per-frame value of each section counter.
  bool section_counters = true;

  /// Shows the profiler's own time per frame.
  bool own_cost = false;
};

NVPROF_END_NAMESPACE
