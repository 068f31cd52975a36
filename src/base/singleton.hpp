#pragma once

#include <new>

namespace nvprof::detail {

/// Returns the process's only `T`. It is constructed on first use and never destroyed, so scopes
/// may run before and after `main`.
template <class T>
T& get_singleton() noexcept {
  alignas(T) static unsigned char storage[sizeof(T)];
  static T* const object = new (storage) T();
  return *object;
}

}  // namespace nvprof::detail
