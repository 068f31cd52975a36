// The totals of counters and gauges. Their nodes are never opened, and store these records in the
// two words that hold a section's times, so that one sequence lock and one collector serve both.
#pragma once

#include <bit>
#include <cmath>

#include "cpu/tree_node.hpp"

namespace nvprof::detail {

/// Holds a counter's amount in fixed point. A running total in floating point would lose precision
/// as it grew. Both fields wrap around.
struct CounterAmount {
  static constexpr double fraction_unit = 1.0 / 4294967296.0;

  /// Splits `amount`, whose magnitude must be below 2^63.
  static CounterAmount from_real(double amount) noexcept {
    const double whole = std::trunc(amount);
    return {.whole = static_cast<std::int64_t>(whole),
            .fraction = static_cast<std::int64_t>(std::round((amount - whole) / fraction_unit))};
  }

  double to_real() const noexcept {
    return static_cast<double>(whole) + static_cast<double>(fraction) * fraction_unit;
  }

  std::int64_t whole = 0;
  std::int64_t fraction = 0;  ///< In units of `fraction_unit`.
};

struct GaugeValue {
  double value;
  std::uint64_t order;  ///< Later updates, on any thread, have higher numbers.
};

inline void add_counter_amount(NodeTotals& totals, CounterAmount amount) noexcept {
  add_to_total(totals.ticks, static_cast<std::uint64_t>(amount.whole));
  if (amount.fraction != 0)
    add_to_total(totals.self_ticks, static_cast<std::uint64_t>(amount.fraction));
}

/// Returns what was added to a counter's node between the two collections behind `difference`.
inline CounterAmount get_counter_amount(const CallSample& difference) noexcept {
  return {.whole = static_cast<std::int64_t>(difference.ticks),
          .fraction = static_cast<std::int64_t>(difference.self_ticks)};
}

inline void set_gauge_value(NodeTotals& totals, GaugeValue gauge) noexcept {
  totals.ticks.store(std::bit_cast<std::uint64_t>(gauge.value));
  totals.self_ticks.store(gauge.order);
}

inline GaugeValue get_gauge_value(const CollectedTotals& totals) noexcept {
  return {.value = std::bit_cast<double>(totals.ticks), .order = totals.self_ticks};
}

}  // namespace nvprof::detail
