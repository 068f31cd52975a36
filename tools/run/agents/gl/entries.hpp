// The table of GL, GLX and EGL functions, and the lookup of their real implementations.
#pragma once

#include <optional>

#include "run/agents/runtime/agent.hpp"

namespace nvprof::agent::gl {

/// Classifies a function: window system, GL state only, or GPU work. The order matters: a call
/// resumes GPU timing if its kind is at least `ThreadState::min_resume_kind`.
enum class EntryKind : std::uint8_t { glx, egl, state, work, none };

/// Describes one intercepted function.
struct Entry {
  constexpr Entry(const char* name, std::size_t size, EntryKind entry_kind, Role role) noexcept
      : function({name, size, detail::hash_text(name, size)}, role), kind(entry_kind) {}

  Function function;
  std::atomic<void*> real{nullptr};  ///< The implementation that the wrapper calls. Set once.
  const EntryKind kind;
};

// Defined by generate.py, sorted by function name.
#pragma GCC visibility push(hidden)
extern Entry entry_table[];
extern void* const wrappers[];
extern const std::size_t entry_count;
#pragma GCC visibility pop

/// Returns the entry of the function `name`, or null if the Khronos registries do not list it.
Entry* find_entry(const char* name) noexcept;

/// Returns the agent's wrapper for `entry`.
inline void* get_wrapper(const Entry& entry) noexcept { return wrappers[&entry - entry_table]; }

/// Finds and stores the function that the application would call for `entry` without the agent.
/// Returns null if no loaded library defines it.
void* resolve_real_function(Entry& entry) noexcept;

/// Returns the real implementation of `entry`, which is resolved on first use, or null.
inline void* get_real_function(Entry& entry) noexcept {
  void* real = entry.real.load(std::memory_order_acquire);
  return NVPROF_LIKELY(real != nullptr) ? real : resolve_real_function(entry);
}

/// Returns the address that the application gets for `name`, after `getter` (`glXGetProcAddress` or
/// `eglGetProcAddress`) has returned `found`.
void* intercept_get_proc_address(const Entry& getter, const char* name, void* found) noexcept;

/// Returns the result of `dlsym(handle, name)` for the code at `caller`, or `std::nullopt` if the
/// call must be forwarded to the C library unchanged.
std::optional<void*> intercept_dlsym(void* handle, const char* name, const void* caller) noexcept;

using Dlsym = void* (*)(void*, const char*) noexcept;

/// Returns the `dlsym` that the agent's definition overrides.
Dlsym get_next_dlsym() noexcept;

}  // namespace nvprof::agent::gl
