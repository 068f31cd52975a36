#include "output/number_format.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/clock.hpp"
#include "model/sample_batch.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

constexpr double powers_of_ten[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// Writes `scaled` / 10^`decimals` so that it ends at `end`, and returns where it begins.
char* write_fixed(char* end, double scaled, int decimals) {
  auto digits = static_cast<std::uint64_t>(static_cast<std::int64_t>(scaled));
  const auto write_digit = [&] {
    *--end = static_cast<char>('0' + digits % 10);
    digits /= 10;
  };
  for (int position = 0; position < decimals; ++position) write_digit();
  if (decimals != 0) *--end = '.';
  do {
    write_digit();
  } while (digits != 0);
  return end;
}

}  // namespace

void write_right_aligned(char* field, std::size_t width, double value, int decimals) noexcept {
  NVPROF_ASSERT(width >= 8);
  NVPROF_ASSERT(decimals >= 0 && std::cmp_less(decimals, std::size(powers_of_ten)));
  std::memset(field, ' ', width);
  char* end = field + width;
  if (is_invalid(value)) {
    end[-1] = '-';
    return;
  }
  const double magnitude = std::fabs(value);
  const std::size_t max_length = std::min<std::size_t>(width - (value < 0 ? 2 : 1), 15);
  const auto get_scaled = [&] { return magnitude * powers_of_ten[decimals] + 0.5; };
  while (decimals > 0 && get_scaled() >= powers_of_ten[max_length - 1]) --decimals;

  if (get_scaled() < powers_of_ten[max_length]) {
    end = write_fixed(end, get_scaled(), decimals);
  } else {
    const double exponent = std::floor(std::log10(magnitude) + 0.003);  // 9.96 rounds to 1.0e1.
    end = write_fixed(end, exponent, 0);
    *--end = 'e';
    const int mantissa_decimals = exponent < 100 ? 1 : 0;
    end = write_fixed(end, magnitude / std::pow(10.0, exponent - mantissa_decimals) + 0.5,
                      mantissa_decimals);
  }
  if (value < 0) *--end = '-';
}

NumberText::NumberText(const DisplayNumber& number) noexcept {
  const double value = number.value.value_or(invalid_sample);
  write_right_aligned(text_, sizeof(text_), value, number.decimals);
  start_ = std::string_view(text_, sizeof(text_)).find_first_not_of(' ');
  // The field always starts with a space, which the sign can replace.
  if (number.show_plus_sign && !is_invalid(value) && value >= 0) text_[--start_] = '+';
}

void append_number(std::string& out, double value, int decimals) {
  out += NumberText({.value = value, .decimals = decimals}).get_view();
}

void append_ms(std::string& out, std::string_view label, double ms, int decimals) {
  out += label;
  append_number(out, ms, decimals);
  out += " ms";
}

int get_count_decimals(double value) noexcept {
  if (is_invalid(value) || std::fabs(value) >= 1e15) return 0;
  if (value == static_cast<double>(static_cast<std::int64_t>(value))) return 0;
  return std::fabs(value) < 0.1 ? 3 : 2;
}

DisplayNumber display_count(std::optional<double> value) noexcept {
  return {.value = value, .decimals = get_count_decimals(value.value_or(invalid_sample))};
}

DisplayNumber display_counter(CounterUnit unit, std::optional<double> value) noexcept {
  if (unit != CounterUnit::nanoseconds) return display_count(value);
  return {.value = value.transform(ns_to_ms)};
}

}  // namespace nvprof::detail
