// The number formatting that the overlay, the panel and the reports share. It does not depend on
// the locale.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "nvprof/counters.hpp"

namespace nvprof::detail {

/// Pairs a value with the precision to display it at.
struct DisplayNumber {
  std::optional<double> value;  ///< An empty or non-finite value is displayed as "-".
  int decimals = 3;             ///< From 0 to 15. The default suits milliseconds.
  bool show_plus_sign = false;
};

/// Holds a formatted number without allocating.
class NVPROF_API NumberText {
 public:
  /// Formats `number`. A value that needs more than 15 characters loses decimals first, and then
  /// uses an exponent.
  explicit NumberText(const DisplayNumber& number) noexcept;

  /// Returns the text, which is valid for the lifetime of this object.
  std::string_view get_view() const noexcept { return {text_ + start_, sizeof(text_) - start_}; }

 private:
  char text_[16];
  std::size_t start_;
};

/// Returns `value` at the precision of a count: no decimals for a whole number, three below 0.1,
/// and otherwise two.
NVPROF_API DisplayNumber display_count(std::optional<double> value) noexcept;

/// Returns `value` of a section counter in `unit` for display: nanoseconds as milliseconds, and any
/// other unit as a count.
NVPROF_API DisplayNumber display_counter(CounterUnit unit, std::optional<double> value) noexcept;

/// Returns the text that follows the name of a counter in `unit` when `display_counter` gives its
/// values.
constexpr const char* get_heading_suffix(CounterUnit unit) noexcept {
  return unit == CounterUnit::nanoseconds ? " ms" : "";
}

}  // namespace nvprof::detail
