// Appends formatted numbers to strings. The text does not depend on the locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "nvprof/detail/number_text.hpp"

namespace nvprof::detail {

/// Is the `max_width` with which `append_printable` truncates nothing.
constexpr std::size_t unlimited_width = ~std::size_t{0};

/// Fills the `width` (at least 8) characters at `field` with one or more spaces followed by
/// `value`. To fit, it drops `decimals` first and then uses an exponent. An invalid value is
/// written as '-'.
void write_right_aligned(char* field, std::size_t width, double value, int decimals) noexcept;

/// Appends `value` to `out`, right-aligned in `width` characters.
inline void append_field(std::string& out, std::size_t width, double value, int decimals) {
  out.append(width, ' ');
  write_right_aligned(&out[out.size() - width], width, value, decimals);
}

/// Appends `value` to `out` without padding.
void append_number(std::string& out, double value, int decimals);

/// Appends `label`, `ms` and " ms" to `out`.
void append_ms(std::string& out, std::string_view label, double ms, int decimals = 2);

/// Returns the number of decimals that `display_count` uses for `value`.
int get_count_decimals(double value) noexcept;

}  // namespace nvprof::detail
