// Tells the destructor of a static provider that its device or driver may no longer exist.
#pragma once

#include <atomic>
#include <cstdlib>

namespace nvprof::detail {

inline constinit std::atomic<bool> has_exit_begun{false};

/// Sets `has_exit_begun` at exit, before the static objects that exist now are destroyed.
inline void register_exit_handler() noexcept {
  static_cast<void>(std::atexit([] { has_exit_begun.store(true); }));
}

}  // namespace nvprof::detail
