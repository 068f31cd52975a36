#pragma once

#include <cstddef>

#include "nvprof/detail/api.hpp"

NVPROF_BEGIN_NAMESPACE

/// Holds the result of a setup call. It is true if the call failed, and its message names the
/// cause.
///
///     if (auto error = gpu.init(profiler, config)) log(error.message());
class Error {
 public:
  /// Limits the length of a message, without its terminator.
  static constexpr std::size_t max_message_bytes = 255;

  /// Constructs the result of a successful call.
  Error() = default;

  /// Copies `cause` followed by `subject`, truncated to `max_message_bytes`.
  explicit Error(const char* cause, const char* subject = "") noexcept {
    append_text(subject, append_text(cause, 0));
  }

  /// Returns whether the call failed.
  explicit operator bool() const noexcept { return text_[0] != '\0'; }

  /// Returns the message, which is empty on success and valid for the lifetime of this object.
  const char* message() const noexcept { return text_; }

 private:
  std::size_t append_text(const char* text, std::size_t size) noexcept {
    while (*text != '\0' && size < max_message_bytes) text_[size++] = *text++;
    return size;
  }

  char text_[max_message_bytes + 1] = {};
};

/// Returns an error whose message `printf` would produce from `format` and the other arguments,
/// truncated between characters to `Error::max_message_bytes`. It allocates nothing.
///
///     return format_error("name_queue: family is %u, but the device has %u", family, count);
NVPROF_PRINTF_FORMAT NVPROF_FREE_API Error format_error(const char* format, ...) noexcept
    NVPROF_IF_DISABLED(Error(format));

NVPROF_END_NAMESPACE
