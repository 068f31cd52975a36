#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace nvprof::detail {
namespace {

struct CodeRange {
  char32_t first;
  char32_t last;
};

constexpr CodeRange unsafe_ranges[] = {{0x00, 0x1F},     {0x7F, 0x9F},        {0x061C, 0x061C},
                                       {0x200E, 0x200F}, {0x2028, 0x202E},    {0x2066, 0x2069},
                                       {0xD800, 0xDFFF}, {0x110000, 0x1FFFFF}};
constexpr CodeRange zero_width_ranges[] = {{0x0300, 0x036F}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
                                           {0x200B, 0x200D}, {0x20D0, 0x20FF}, {0x3099, 0x309A},
                                           {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}};
constexpr CodeRange wide_ranges[] = {{0x1100, 0x115F},   {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                                     {0xF900, 0xFAFF},   {0xFE30, 0xFE6F},   {0xFF00, 0xFF60},
                                     {0xFFE0, 0xFFE6},   {0x1F300, 0x1F64F}, {0x1F680, 0x1F6FF},
                                     {0x1F900, 0x1FAFF}, {0x20000, 0x3FFFD}};

bool is_in_ranges(std::span<const CodeRange> ranges, char32_t code) {
  return std::ranges::any_of(
      ranges, [=](CodeRange range) { return range.first <= code && code <= range.last; });
}

struct Glyph {
  std::size_t bytes;
  std::size_t width;
  bool safe;
  char32_t code = 0xFFFD;
};

/// Decodes the first character of `text`. An invalid sequence yields one unsafe byte.
Glyph decode_glyph(std::string_view text) {
  constexpr Glyph invalid{.bytes = 1, .width = 1, .safe = false};
  constexpr char32_t min_code_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto leading_ones = static_cast<std::size_t>(std::countl_one(lead));
  const std::size_t bytes = std::max<std::size_t>(leading_ones, 1);
  if (leading_ones == 1 || bytes > 4 || bytes > text.size()) return invalid;

  char32_t code = lead & (0x7FU >> leading_ones);
  for (std::size_t index = 1; index < bytes; ++index) {
    const auto next = static_cast<unsigned char>(text[index]);
    if ((next & 0xC0U) != 0x80U) return invalid;
    code = code << 6U | (next & 0x3FU);
  }
  if (code < min_code_by_length[bytes]) return invalid;
  if (is_in_ranges(unsafe_ranges, code)) {
    return {.bytes = bytes, .width = 1, .safe = false, .code = code < 0xD800 ? code : invalid.code};
  }
  if (is_in_ranges(zero_width_ranges, code)) return {.bytes = bytes, .width = 0, .safe = true};
  return {.bytes = bytes, .width = is_in_ranges(wide_ranges, code) ? 2U : 1U, .safe = true};
}

}  // namespace

bool is_printable_ascii(std::string_view text) noexcept {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::size_t get_display_width(std::string_view text) noexcept {
  std::size_t width = 0;
  while (!text.empty()) {
    const Glyph glyph = decode_glyph(text);
    width += glyph.width;
    text.remove_prefix(glyph.bytes);
  }
  return width;
}

std::size_t append_printable(std::string& out, std::string_view text, std::size_t max_width) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Glyph glyph = decode_glyph(text);
    if (width + glyph.width > max_width) break;
    out += glyph.safe ? text.substr(0, glyph.bytes) : "?";
    width += glyph.width;
    text.remove_prefix(glyph.bytes);
  }
  return width;
}

char* write_json_string(char* out, std::string_view text) noexcept {
  *out++ = '"';
  while (!text.empty()) {
    const Glyph glyph = decode_glyph(text);
    if (glyph.safe) {
      if (text[0] == '"' || text[0] == '\\') *out++ = '\\';
      out = std::copy_n(text.begin(), glyph.bytes, out);
    } else {
      out = std::copy_n("\\u", 2, out);
      for (const unsigned shift : {12U, 8U, 4U, 0U})
        *out++ = "0123456789abcdef"[glyph.code >> shift & 15U];
    }
    text.remove_prefix(glyph.bytes);
  }
  *out++ = '"';
  return out;
}

}  // namespace nvprof::detail
