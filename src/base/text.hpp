// Escapes names for output. A name may contain any bytes, but must not break a line or a column.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace nvprof::detail {

/// Returns whether `text` has only printable ASCII characters, and so needs no escaping.
bool is_printable_ascii(std::string_view text) noexcept;

/// Returns the number of terminal columns that `append_printable` would use for `text`.
std::size_t get_display_width(std::string_view text) noexcept;

/// Appends at most `max_width` columns of `text` to `out` and returns their number. Each control
/// character, line separator, direction override and invalid UTF-8 byte becomes '?'.
std::size_t append_printable(std::string& out, std::string_view text, std::size_t max_width);

/// Writes `text` to `out` as a quoted JSON string and returns its end. `out` must hold `6 *
/// text.size() + 2` bytes. Unprintable characters are escaped, and invalid bytes become U+FFFD.
char* write_json_string(char* out, std::string_view text) noexcept;

}  // namespace nvprof::detail
