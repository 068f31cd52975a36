// Loads a vendor's library at run time, so that programs start on machines without it. It is
// header-only, so each backend has its own copy and must link ${CMAKE_DL_LIBS}.
#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <utility>

#include "nvprof/error.hpp"

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX  // The `min` and `max` macros would break `std::min` and `std::max`.
#endif
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace nvprof::detail {

struct LibraryVersion {
  unsigned major = 0;
  unsigned minor = 0;

  constexpr auto operator<=>(const LibraryVersion&) const = default;
};

/// Call `load`, then `require` or `find` for each function and `require_version`, then `finish`.
/// Any error unloads the library, so the functions found earlier must not be called after one.
class DynamicLibrary {
 public:
  /// Uses `api`, which must outlive this object, as the prefix of each error message.
  explicit DynamicLibrary(const char* api) noexcept : api_(api) {}
  ~DynamicLibrary() { unload(); }
  DynamicLibrary(const DynamicLibrary&) = delete;
  DynamicLibrary& operator=(const DynamicLibrary&) = delete;

  /// Loads `file`, which is a path or a name on the system's search path. On Windows that search
  /// excludes the working directory and PATH. `finish` returns the same error.
  Error load(const char* file) noexcept {
    unload();
    error_ = Error();
    if (file == nullptr || *file == '\0') return fail("no library was named");
#ifdef _WIN32
    DWORD host_mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &host_mode);  // Suppress the error dialog.
    handle_ = LoadLibraryExA(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    char reason[32];
    static_cast<void>(std::snprintf(reason, sizeof(reason), "Windows error %lu", GetLastError()));
    SetThreadErrorMode(host_mode, nullptr);
#else
    handle_ = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const char* reason = handle_ == nullptr ? dlerror() : nullptr;
    // Remove the file name from `dlerror`'s text, because `Error` has a fixed capacity.
    const std::size_t length = std::strlen(file);
    if (reason != nullptr && std::strncmp(reason, file, length) == 0 &&
        std::strncmp(reason + length, ": ", 2) == 0) {
      reason += length + 2;
    }
#endif
    return is_loaded() ? Error() : fail("cannot load ", file, reason);
  }

  /// Loads `location` if it is a file. Otherwise loads the first loadable file of `names`, from the
  /// directory `location`, or from the system's search path if `location` is null or empty. On
  /// failure, returns the error of the first name.
  Error load(const char* location, std::initializer_list<const char*> names) noexcept {
    const bool uses_search_path = location == nullptr || *location == '\0';
    if (!uses_search_path && !is_directory(location)) return load(location);
    Error first_error;
    for (const char* name : names) {
      char path[4096];
      static_cast<void>(std::snprintf(path, sizeof(path), "%s%s%s",
                                      uses_search_path ? "" : location, uses_search_path ? "" : "/",
                                      name));
      if (!load(path)) return {};
      if (!first_error) first_error = error_;
    }
    return error_ = first_error;
  }

  /// Returns whether the process has already loaded the library `name`. Loads nothing.
  static bool is_in_process(const char* name) noexcept {
#ifdef _WIN32
    return GetModuleHandleA(name) != nullptr;
#else
    void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    return handle != nullptr && dlclose(handle) == 0;
#endif
  }

  /// Sets `function` to the first of `names` that the library exports, or to null. Returns whether
  /// it found one.
  template <class Function>
  bool find(std::initializer_list<const char*> names, Function*& function) const noexcept {
    function = nullptr;
    for (const char* name : names) {
      if (function != nullptr || !is_loaded()) break;
      function = reinterpret_cast<Function*>(find_symbol(name));
    }
    return function != nullptr;
  }

  /// Sets `function` like `find`, and records an error if the library exports none of `names`.
  template <class Function>
  void require(std::initializer_list<const char*> names, Function*& function) noexcept {
    if (!find(names, function) && !error_) fail("missing entry point ", *names.begin());
  }

  /// Records an error if `found` is older than `oldest` or its major version exceeds `last_major`.
  void require_version(LibraryVersion found, LibraryVersion oldest,
                       unsigned last_major = ~0U) noexcept {
    if (found < oldest) {
      reject(format_error("version %u.%u is too old; %u.%u or later is needed", found.major,
                          found.minor, oldest.major, oldest.minor)
                 .message());
    } else if (found.major > last_major) {
      reject(format_error("version %u.%u is too new; the last known is %u.x", found.major,
                          found.minor, last_major)
                 .message());
    }
  }

  /// Records `cause` as the error, unless there is an earlier one.
  void reject(const char* cause) noexcept {
    if (!error_) fail(cause);
  }

  /// Returns the first error since `load`.
  Error finish() const noexcept { return error_; }

  bool is_loaded() const noexcept { return handle_ != nullptr; }

  /// Unloads the library, if one is loaded.
  void unload() noexcept {
    if (!is_loaded()) return;
#ifdef _WIN32
    FreeLibrary(static_cast<HMODULE>(std::exchange(handle_, nullptr)));
#else
    dlclose(std::exchange(handle_, nullptr));
#endif
  }

  /// Drops the handle without unloading, which is unsafe for a library that has started threads.
  void leave_loaded() noexcept { handle_ = nullptr; }

 private:
  using AnyFunction = void (*)();

  static bool is_directory(const char* path) noexcept {
    struct stat status = {};
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == S_IFDIR;
  }

  AnyFunction find_symbol(const char* name) const noexcept {
#ifdef _WIN32
    return reinterpret_cast<AnyFunction>(GetProcAddress(static_cast<HMODULE>(handle_), name));
#else
    return reinterpret_cast<AnyFunction>(dlsym(handle_, name));
#endif
  }

  Error fail(const char* cause, const char* subject = "", const char* reason = nullptr) noexcept {
    const bool has_reason = reason != nullptr && *reason != '\0';
    error_ = format_error("%s: %s%s%s%s", api_, cause, subject, has_reason ? ": " : "",
                          has_reason ? reason : "");
    unload();
    return error_;
  }

  const char* api_;
  void* handle_ = nullptr;
  Error error_;
};

}  // namespace nvprof::detail
