// Extracts `Class::method` from the compiler's signature of a function, at compile time.
#pragma once

#include "nvprof/detail/name.hpp"

namespace nvprof::detail {

constexpr bool starts_with(const char* text, const char* prefix) noexcept {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return false;
  }
  return true;
}

constexpr bool is_name_separator(char c) noexcept {
  return c == ' ' || c == ':' || c == '*' || c == '&';
}

/// Returns the index in `text` of the name that ends before `end`, including bracketed parts.
constexpr std::size_t find_name_start(const char* text, std::size_t end) noexcept {
  for (int depth = 0; end > 0; --end) {
    const char c = text[end - 1];
    if (c == '>' || c == ')' || c == '\'') ++depth;
    if (c == '<' || c == '(' || c == '`') --depth;
    if (depth < 0 || (depth == 0 && is_name_separator(c))) break;
  }
  return end;
}

/// Returns `Class::method` from `signature`. `function` is `__func__`; if the signature does not
/// contain it, as for GCC's lambdas, the whole signature is returned.
constexpr Name get_function_name(const char* signature, const char* function) noexcept {
  std::size_t length = 0;
  while (function[length] != '\0') ++length;
  if (!starts_with(function, "operator")) {  // GCC appends a specialization's arguments.
    length = 0;
    while (function[length] != '\0' && function[length] != '<') ++length;
  }

  std::size_t begin = 0;
  for (; signature[begin] != '\0'; ++begin) {
    if (begin > 0 && !is_name_separator(signature[begin - 1])) continue;
    std::size_t matched = 0;
    while (matched < length && signature[begin + matched] == function[matched]) ++matched;
    const char next = signature[begin + matched];
    if (matched == length && (next == '(' || (next == '<' && function[matched] == '<'))) break;
  }
  if (signature[begin] == '\0') return Text(signature, begin).hashed();

  const std::size_t end = begin + length;
  while (begin >= 2 && signature[begin - 1] == ':') {
    const std::size_t owner = find_name_start(signature, begin - 2);
    if (signature[owner] == '{' || signature[owner] == '`' ||
        starts_with(signature + owner, "(anonymous namespace)")) {
      break;
    }
    begin = owner;
    if (signature[owner] != '(') break;  // Clang's closure types also need their function.
  }
  return Text(signature + begin, end - begin).hashed();
}

}  // namespace nvprof::detail
