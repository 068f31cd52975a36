// Wrappers for threads and files, whose standard classes report failure by throwing.
#pragma once

#include <cstdint>
#include <cstdio>

#include "nvprof/error.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace nvprof::detail {

std::uint64_t get_process_id() noexcept;

/// Returns the error "`operation` `path`: description (errno `errno_value`)". A long `path` is
/// truncated at its start.
Error make_system_error(const char* operation, const char* path, int errno_value) noexcept;

/// Creates or truncates the file at the UTF-8 `path`, unbuffered and not inherited by child
/// processes. Returns null and sets `errno` on failure.
std::FILE* open_for_writing(const char* path) noexcept;

/// Runs a thread with all signals blocked. It never handles the host's signals, and a closed pipe
/// or a file size limit makes a write fail instead of terminating the process.
class BackgroundThread {
 public:
  [[nodiscard]] bool start(void (*body)(void*), void* argument) noexcept;
  void join() noexcept;

 private:
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
#ifdef _WIN32
  void* handle_ = nullptr;
#else
  pthread_t handle_{};
#endif
};

}  // namespace nvprof::detail
