// The vendor-independent description of counters, and text helpers for building it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nvprof::frames {

/// Describes one counter.
struct Counter {
  std::string name;
  std::string unit;
  std::string description;
  std::string group = {};               ///< The vendor's name for the hardware unit.
  std::string unavailable_reason = {};  ///< Why it cannot be read here; empty if it can.
};

/// Holds the counters of one source, such as a device or a chip.
struct CounterList {
  std::string source;
  std::vector<Counter> counters = {};
  std::string unavailable_reason = {};  ///< Why the source could not be queried; empty on success.
};

/// Returns `text` with its ASCII letters in lower case, independently of the locale.
inline std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

/// Copies `text`, or returns an empty string if it is null.
inline std::string copy_nullable_string(const char* text) { return text != nullptr ? text : ""; }

/// Joins `words` with ", ".
inline std::string join_with_commas(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : ", ").append(word);
  return text;
}

}  // namespace nvprof::frames
