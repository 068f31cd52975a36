// Overrides dlsym. Allocators and sanitizers call dlsym before anything is initialized, so the path
// for a non-GL name must not call any other library function.
#include <dlfcn.h>

#include "entries.hpp"

namespace nvprof::agent::gl {
namespace {

std::atomic<Dlsym> overridden_dlsym{nullptr};

bool has_gl_prefix(const char* name) {
  if (name[0] == 'e') ++name;
  return name[0] == 'g' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
}

struct DlsymResult {
  bool is_intercepted;
  void* address;
};

/// Is a separate function because a local variable whose address is taken would prevent the tail
/// call in `dlsym`.
NVPROF_NOINLINE DlsymResult try_intercept(void* handle, const char* name, const void* caller) {
  if (!has_gl_prefix(name)) return {.is_intercepted = false, .address = nullptr};
  const std::optional<void*> address = intercept_dlsym(handle, name, caller);
  return {.is_intercepted = address.has_value(), .address = address.value_or(nullptr)};
}

}  // namespace

NVPROF_NOINLINE Dlsym get_next_dlsym() noexcept {
  Dlsym next = overridden_dlsym.load(std::memory_order_relaxed);
  // The current symbol version, then the base versions of x86-64, AArch64, x86, ARM and RISC-V.
  for (const char* version :
       {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.0", "GLIBC_2.4", "GLIBC_2.27"}) {
    if (next != nullptr) break;
    next = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", version));
    overridden_dlsym.store(next, std::memory_order_relaxed);
  }
  return next;
}

}  // namespace nvprof::agent::gl

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" NVPROF_AGENT_API void* dlsym(void* handle, const char* name) noexcept {
  namespace gl = nvprof::agent::gl;
  const auto result = gl::try_intercept(handle, name, __builtin_return_address(0));
  if (result.is_intercepted) return result.address;
  // RTLD_NEXT and RTLD_DEFAULT depend on the return address, so this must be a tail call. The build
  // compiles this file with options that guarantee one.
  return gl::get_next_dlsym()(handle, name);
}
