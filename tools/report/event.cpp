#include "event.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "model/sample_batch.hpp"

namespace nvprof::frames {
namespace {

#define NVPROF_KEY_NAME(key) #key,
constexpr std::string_view key_names[] = {NVPROF_CAPTURE_KEYS(NVPROF_KEY_NAME)};
#undef NVPROF_KEY_NAME

constexpr double max_integer = 9e15;
constexpr double max_time_us = 9e12;  // Over 100 days, and still exact in nanoseconds.

constexpr std::uint8_t hash_key(std::string_view text) {
  return static_cast<std::uint8_t>(static_cast<std::size_t>(text.front() * 7 + text.back() * 29) +
                                   text.size() * 67);
}

/// Maps `hash_key` to keys, with linear probing.
constexpr std::array<Key, 256> key_table = [] {
  std::array<Key, 256> table{};
  table.fill(Key::unknown);
  for (std::size_t index = 0; index < std::size(key_names); ++index) {
    std::uint8_t slot = hash_key(key_names[index]);
    while (table[slot] != Key::unknown) ++slot;
    table[slot] = static_cast<Key>(index);
  }
  return table;
}();

/// Returns whether `key` is named `text`. For names this short, a loop is faster than `memcmp`.
bool has_name(Key key, std::string_view text) {
  const std::string_view name = key_names[static_cast<std::size_t>(key)];
  if (name.size() != text.size()) return false;
  for (std::size_t index = 0; index < name.size(); ++index) {
    if (name[index] != text[index]) return false;
  }
  return true;
}

}  // namespace

Key find_key(std::string_view text) noexcept {
  if (text.empty()) return Key::unknown;
  std::uint8_t slot = hash_key(text);
  while (key_table[slot] != Key::unknown && !has_name(key_table[slot], text)) ++slot;
  return key_table[slot];
}

void Fields::throw_invalid_member(Key key, const char* expected) const {
  const std::string_view name = key_names[to_index(key)];
  if (!has(key)) throw InvalidEvent(std::format(R"("{}" is missing)", name));
  const std::string value = get_type(key) == Type::number
                                ? std::format("; its value is {}", numbers_[to_index(key)])
                                : "";
  throw InvalidEvent(std::format(R"("{}" is not {}{})", name, expected, value));
}

std::string_view Fields::get_text(Key key) const {
  if (get_type(key) != Type::text) throw_invalid_member(key, "text");
  return texts_[to_index(key)];
}

bool Fields::get_flag(Key key, bool default_value) const {
  if (!has(key)) return default_value;
  if (get_type(key) != Type::true_value && get_type(key) != Type::false_value)
    throw_invalid_member(key, "true or false");
  return get_type(key) == Type::true_value;
}

double Fields::get_number(Key key) const {
  if (get_type(key) != Type::number || detail::is_invalid(numbers_[to_index(key)]))
    throw_invalid_member(key, "a number");
  return numbers_[to_index(key)];
}

std::uint64_t Fields::get_integer(Key key) const {
  const double value = get_number(key);
  const auto result = static_cast<std::int64_t>(std::clamp(value, 0.0, max_integer));
  if (static_cast<double>(result) != value) throw_invalid_member(key, "an integer from 0 to 9e15");
  return static_cast<std::uint64_t>(result);
}

double Fields::get_time_ns(Key key) const {
  const double us = get_number(key);
  if (std::fabs(us) > max_time_us)
    throw_invalid_member(key, "a time from -9e12 to 9e12 microseconds");
  return std::round(us * 1000);
}

std::uint64_t Fields::get_duration_ns(Key key) const {
  const double us = get_number(key);
  if (us < 0 || us > max_time_us)
    throw_invalid_member(key, "a duration from 0 to 9e12 microseconds");
  return static_cast<std::uint64_t>(std::llround(us * 1000));
}

double Fields::get_nullable_duration_ns(Key key) const {
  return get_type(key) == Type::null ? detail::invalid_sample
                                     : static_cast<double>(get_duration_ns(key));
}

}  // namespace nvprof::frames
