#include "nvprof/error.hpp"

#include <cstdarg>
#include <cstdio>

#include "nvprof/detail/utf8.hpp"

NVPROF_BEGIN_NAMESPACE

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks printf formats.
Error format_error(const char* format, ...) noexcept {
  // One more byte than fits shows whether the limit falls inside a character.
  char text[Error::max_message_bytes + 2] = {};
  std::va_list arguments;
  va_start(arguments, format);
  static_cast<void>(std::vsnprintf(text, sizeof(text), format, arguments));
  va_end(arguments);
  text[detail::truncate_utf8(text, Error::max_message_bytes).size()] = '\0';
  return Error(text);
}

NVPROF_END_NAMESPACE
