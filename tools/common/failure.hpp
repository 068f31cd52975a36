#pragma once

#include <cerrno>
#include <cstring>
#include <format>
#include <stdexcept>
#include <utility>

namespace nvprof::frames {

/// The exit status when `compare` finds a regression.
constexpr int exit_regression = 1;
/// The exit status for invalid usage or input.
constexpr int exit_failure = 2;

/// Ends the command with `exit_failure`. Its message is printed as one line.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a `Failure` whose message is `format` with `arguments`, followed by the text of
/// `error_number`.
template <class... Arguments>
[[noreturn]] void throw_errno(int error_number, std::format_string<Arguments...> format,
                              Arguments&&... arguments) {
  throw Failure(std::format("{}: {}", std::format(format, std::forward<Arguments>(arguments)...),
                            std::strerror(error_number)));
}

}  // namespace nvprof::frames
