#pragma once

#include <cstddef>
#include <string_view>

namespace nvprof::detail {

/// Returns the longest prefix of `text` that has at most `max_bytes` and splits no UTF-8 sequence.
/// Invalid text loses at most three further bytes, the longest run of valid continuation bytes.
constexpr std::string_view truncate_utf8(std::string_view text, std::size_t max_bytes) noexcept {
  if (text.size() <= max_bytes) return text;
  std::size_t size = max_bytes;
  while (size != 0 && max_bytes - size < 3 &&
         (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) {
    --size;
  }
  text.remove_suffix(text.size() - size);
  return text;
}

}  // namespace nvprof::detail
