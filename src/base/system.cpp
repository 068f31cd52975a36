#include "base/system.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/windows.hpp"

#ifdef _WIN32
#include <process.h>
#include <share.h>
#else
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#endif

namespace nvprof::detail {

Error make_system_error(const char* operation, const char* path, int errno_value) noexcept {
  constexpr std::size_t max_path_bytes = 140;
  const std::size_t omitted_bytes = std::max(std::strlen(path), max_path_bytes) - max_path_bytes;
  return format_error("%s %s%s: %s (errno %d)", operation, omitted_bytes != 0 ? "..." : "",
                      path + omitted_bytes, std::strerror(errno_value), errno_value);
}

namespace {

std::FILE* disable_buffering(std::FILE* file) {
  if (file != nullptr) static_cast<void>(std::setvbuf(file, nullptr, _IONBF, 0));
  return file;
}

}  // namespace

#ifdef _WIN32

std::uint64_t get_process_id() noexcept { return GetCurrentProcessId(); }

std::FILE* open_for_writing(const char* path) noexcept {
  constexpr int max_characters = 4096;
  wchar_t wide[max_characters];
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, max_characters) == 0) {
    errno = EINVAL;
    return nullptr;
  }
  return disable_buffering(_wfsopen(wide, L"wbN", _SH_DENYNO));
}

bool BackgroundThread::start(void (*body)(void*), void* argument) noexcept {
  body_ = body;
  argument_ = argument;
  const auto run = [](void* self) {
    static_cast<BackgroundThread*>(self)->body_(static_cast<BackgroundThread*>(self)->argument_);
    return 0U;
  };
  handle_ = reinterpret_cast<void*>(_beginthreadex(nullptr, 0, run, this, 0, nullptr));
  return handle_ != nullptr;
}

void BackgroundThread::join() noexcept {
  WaitForSingleObject(handle_, INFINITE);
  CloseHandle(handle_);
}

#else

std::uint64_t get_process_id() noexcept { return static_cast<std::uint64_t>(getpid()); }

std::FILE* open_for_writing(const char* path) noexcept {
  // Without O_NONBLOCK, opening a pipe that nobody reads would hang the caller.
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) return nullptr;
  fcntl(descriptor, F_SETFL, 0);
  std::FILE* file = fdopen(descriptor, "wb");
  if (file == nullptr) ::close(descriptor);
  return disable_buffering(file);
}

bool BackgroundThread::start(void (*body)(void*), void* argument) noexcept {
  body_ = body;
  argument_ = argument;
  const auto run = [](void* self) -> void* {
    static_cast<BackgroundThread*>(self)->body_(static_cast<BackgroundThread*>(self)->argument_);
    return nullptr;
  };
  sigset_t all_signals;
  sigset_t host_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &host_mask);
  const bool started = pthread_create(&handle_, nullptr, run, this) == 0;
  pthread_sigmask(SIG_SETMASK, &host_mask, nullptr);
  return started;
}

void BackgroundThread::join() noexcept { pthread_join(handle_, nullptr); }

#endif

}  // namespace nvprof::detail
