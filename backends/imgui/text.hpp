// Builds the lines of text that the panel shows. They are never used as format strings or ImGui
// labels, so "%s" and "##" in a name have no effect.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "nvprof/detail/number_text.hpp"
#include "nvprof/statistics.hpp"

namespace nvprof::detail::panel {

/// Concatenates strings and numbers without allocating. Text beyond the capacity is dropped, and
/// control characters become '?'.
class Line {
 public:
  Line() { text_[0] = '\0'; }
  template <class... Parts>
  explicit Line(const Parts&... parts) : Line() {
    add(parts...);
  }

  template <class... Parts>
  Line& add(const Parts&... parts) {
    (append(parts), ...);
    text_[size_] = '\0';
    return *this;
  }

  const char* begin() const { return text_; }
  const char* end() const { return text_ + size_; }

 private:
  void append(char character) {
    if (size_ + 1 < sizeof(text_)) text_[size_++] = character;
  }

  void append(std::string_view part) {
    for (const char character : part)
      append(static_cast<unsigned char>(character) < ' ' ? '?' : character);
  }

  void append(const Line& line) { append(std::string_view(line.text_, line.size_)); }
  void append(const GpuQueueName& queue) { add(queue.api, ' ', queue.name); }

  void append(std::uint64_t count) {
    char digits[20];
    const char* last = std::to_chars(digits, digits + sizeof(digits), count).ptr;
    append(std::string_view(digits, static_cast<std::size_t>(last - digits)));
  }

  void append(const DisplayNumber& number) { append(NumberText(number).get_view()); }

  char text_[1024];
  std::size_t size_ = 0;
};

/// Returns `member` of `stats`, or nothing if `stats` is empty.
template <class Stats, class Member>
std::optional<double> get_field(const std::optional<Stats>& stats, Member member) {
  return stats ? std::optional<double>((*stats).*member) : std::nullopt;
}

/// Appends to `line` the thread and the path of `rows[index]`.
template <class Row>
void append_path(Line& line, const std::vector<Row>& rows, std::size_t index) {
  const RowLabel& row = rows[index];
  if (row.parent) {
    append_path(line, rows, *row.parent);
    line.add('/');
  } else if (!row.thread.empty()) {
    line.add('[', row.thread, "] ");
  }
  line.add(row.name);
}

/// Returns whether `text` contains `part`, ignoring the case of ASCII letters.
inline bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto to_lower = [](char character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
  };
  return std::search(text.begin(), text.end(), part.begin(), part.end(),
                     [&](char a, char b) { return to_lower(a) == to_lower(b); }) != text.end();
}

}  // namespace nvprof::detail::panel
