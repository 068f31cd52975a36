// The parsed form of a capture's events. docs/formats.md specifies their members.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/failure.hpp"
#include "loss.hpp"

namespace nvprof::frames {

// clang-format off
#define NVPROF_CAPTURE_KEYS(X) \
  X(ph) X(cat) X(tid) X(ts) X(dur) X(name) X(sec) X(self) X(args) X(id) X(parent) X(kind) \
  X(frame) X(interval) X(work) X(partial) X(value) X(queue) X(aligned) X(wait) X(run) X(calls) \
  X(longest) X(shortest) X(estimated) X(api) X(device) X(covered) X(span) X(start) X(dropped) \
  X(dropped_events) X(gpu_error) X(counts) X(format) X(version) X(library) X(clock) \
  X(otherData) X(traceEvents) X(unit) X(problems) X(text) X(count)
// clang-format on

#define NVPROF_ENUMERATOR(key) key,
enum class Key : std::uint8_t { NVPROF_CAPTURE_KEYS(NVPROF_ENUMERATOR) unknown };
#undef NVPROF_ENUMERATOR

/// Returns the key named `text`, or `Key::unknown`.
Key find_key(std::string_view text) noexcept;

/// Reports an event that violates the format. The parser adds the event's number to the message.
class InvalidEvent : public Failure {
 public:
  using Failure::Failure;
};

/// Holds the known members of one JSON object. Unless stated otherwise, a getter throws
/// `InvalidEvent` if the member `key` is missing, has another type or is out of range.
class Fields {
 public:
  enum class Type : std::uint8_t { absent, null, true_value, false_value, number, text, nested };

  /// Marks every member as absent.
  void clear() noexcept { types_ = {}; }
  /// Sets the member `key` to a `type` that has no stored value.
  void set_type(Key key, Type type) noexcept { types_[to_index(key)] = type; }
  /// Sets the member `key` to the number `value`.
  void set_number(Key key, double value) noexcept {
    set_type(key, Type::number);
    numbers_[to_index(key)] = value;
  }
  /// Sets the member `key` to a copy of the string `value`.
  void set_text(Key key, std::string_view value) {
    set_type(key, Type::text);
    if (texts_[to_index(key)] != value) texts_[to_index(key)] = value;
  }

  /// Returns the type of the member `key`. It does not throw.
  Type get_type(Key key) const noexcept { return types_[to_index(key)]; }
  /// Returns whether the member `key` is present. It does not throw.
  bool has(Key key) const noexcept { return get_type(key) != Type::absent; }

  /// Returns the string `key`, or an empty view if it is missing or has another type.
  std::string_view get_text_or_empty(Key key) const noexcept {
    return get_type(key) == Type::text ? std::string_view(texts_[to_index(key)])
                                       : std::string_view();
  }

  /// Returns the string `key`, which is valid until that member is set again.
  std::string_view get_text(Key key) const;
  /// Returns the boolean `key`, or `default_value` if it is missing.
  bool get_flag(Key key, bool default_value = false) const;
  /// Returns the finite number `key`.
  double get_number(Key key) const;
  /// Returns the non-negative integer `key`.
  std::uint64_t get_integer(Key key) const;

  /// Returns the signed time `key`, converted from microseconds to whole nanoseconds.
  double get_time_ns(Key key) const;
  /// Returns the non-negative duration `key`, converted from microseconds to nanoseconds.
  std::uint64_t get_duration_ns(Key key) const;
  /// Returns `get_duration_ns(key)`, or `invalid_sample` if the member is null.
  double get_nullable_duration_ns(Key key) const;

 private:
  static constexpr std::size_t to_index(Key key) noexcept { return static_cast<std::size_t>(key); }
  static constexpr std::size_t key_count = static_cast<std::size_t>(Key::unknown) + 1;

  [[noreturn]] void throw_invalid_member(Key key, const char* expected) const;

  std::array<Type, key_count> types_{};
  std::array<double, key_count> numbers_{};
  std::array<std::string, key_count> texts_;
};

/// Holds one element of `traceEvents`.
struct Event : Fields {
  Fields args;
  std::vector<Loss> counts;    ///< The nonzero members of `args.counts`, which have no ids.
  std::vector<Loss> problems;  ///< The nonzero elements of `args.problems`.
};

}  // namespace nvprof::frames
