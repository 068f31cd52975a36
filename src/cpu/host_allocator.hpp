#pragma once

#include "base/memory.hpp"

namespace nvprof::detail {

// Wraps allocators so that the calling thread's scopes and counters do nothing while they run. An
// engine's allocator or operator new may contain scopes, which would re-enter the library.

/// Returns the allocator from the latest `set_allocator` call. It stays valid after further calls.
Allocator get_process_allocator() noexcept;

Allocator get_default_allocator() noexcept;

}  // namespace nvprof::detail
