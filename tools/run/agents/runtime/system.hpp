// Operating system helpers of the agent runtime.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <string>

namespace nvprof::agent {

/// Restores errno on destruction, so that the application does not observe the agent's errors.
class ErrnoGuard {
 public:
  ErrnoGuard() = default;
  ErrnoGuard(const ErrnoGuard&) = delete;
  ErrnoGuard& operator=(const ErrnoGuard&) = delete;
  ~ErrnoGuard() { errno = value_; }

 private:
  int value_ = errno;
};

/// Returns the time of the monotonic clock in nanoseconds.
inline std::uint64_t now_ns() noexcept {
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(time.count());
}

/// Tells whether `write_file` appends to a file or truncates it.
enum class WriteMode : std::uint16_t { append = O_APPEND, replace = O_TRUNC };

/// Writes `text` to `path` according to `mode`, and returns whether all of it was written. A single
/// `write` keeps the records of concurrent writers from interleaving. No descriptor stays open,
/// because the application may close or count its descriptors.
inline bool write_file(const std::string& path, const std::string& text, WriteMode mode) noexcept {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | static_cast<int>(mode), 0666);
  if (file < 0) return false;
  const bool is_complete =
      write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  return close(file) == 0 && is_complete;
}

}  // namespace nvprof::agent
