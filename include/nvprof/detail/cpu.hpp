// The cycle counter and atomic access, from builtins: <atomic> and <x86intrin.h> would multiply
// the compile time of every file that has a scope.
#pragma once

#include <cstdint>

#include "nvprof/detail/api.hpp"

#if defined(__GNUC__) || defined(__clang__)
#define NVPROF_GNU_BUILTINS
#else
#include <intrin.h>

#include <atomic>
#endif

namespace nvprof::detail {

/// Returns the CPU's cycle counter, or zero if there is none. The library then uses the OS clock.
NVPROF_INLINE std::uint64_t read_cycle_counter() noexcept {
#if defined(NVPROF_GNU_BUILTINS) && defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(NVPROF_GNU_BUILTINS) && defined(__aarch64__)
  std::uint64_t ticks = 0;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#elif defined(_M_ARM64)
  return static_cast<std::uint64_t>(_ReadStatusReg(0x5F02));  // CNTVCT_EL0
#elif defined(_M_X64)
  return __rdtsc();
#else
  return 0;
#endif
}

/// Starts to fetch a cache line that another core has read, so that a later write need not wait.
NVPROF_INLINE void prefetch_for_writing([[maybe_unused]] const void* address) noexcept {
#if defined(NVPROF_GNU_BUILTINS) && defined(__x86_64__)
  // The builtin would fetch for reading unless the host's build names a recent CPU.
  __asm__("prefetchw {%a0|[%0]}" : : "r"(address));
#elif defined(NVPROF_GNU_BUILTINS)
  __builtin_prefetch(address, 1);
#endif
}

/// Reads `word` with a load of its own. GCC's vectorizer would otherwise merge the loads of
/// adjacent fields, and a load that spans two recent stores stalls until both have reached the
/// cache.
NVPROF_INLINE std::uint64_t load_word(const std::uint64_t& word) noexcept {
#ifdef NVPROF_GNU_BUILTINS
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
#else
  return word;
#endif
}

/// Holds an atomic integer that one thread writes on the recording path and another reads. Loads
/// acquire and stores release, except for `load_relaxed`.
template <class T>
class Shared {
 public:
  constexpr explicit Shared(T value = 0) noexcept : value_(value) {}

#ifdef NVPROF_GNU_BUILTINS
  NVPROF_INLINE T load_relaxed() const noexcept {
    return __atomic_load_n(&value_, __ATOMIC_RELAXED);
  }
  NVPROF_INLINE T load() const noexcept { return __atomic_load_n(&value_, __ATOMIC_ACQUIRE); }
  NVPROF_INLINE void store(T value) noexcept { __atomic_store_n(&value_, value, __ATOMIC_RELEASE); }
  T exchange(T value) noexcept { return __atomic_exchange_n(&value_, value, __ATOMIC_ACQ_REL); }
  T set_bits(T bits) noexcept { return __atomic_fetch_or(&value_, bits, __ATOMIC_ACQ_REL); }
  T clear_bits(T bits) noexcept { return __atomic_fetch_and(&value_, ~bits, __ATOMIC_ACQ_REL); }

 private:
  alignas(sizeof(T)) T value_;
#else
  T load_relaxed() const noexcept { return value_.load(std::memory_order_relaxed); }
  T load() const noexcept { return value_.load(std::memory_order_acquire); }
  void store(T value) noexcept { value_.store(value, std::memory_order_release); }
  T exchange(T value) noexcept { return value_.exchange(value); }
  T set_bits(T bits) noexcept { return value_.fetch_or(bits); }
  T clear_bits(T bits) noexcept { return value_.fetch_and(~bits); }

 private:
  std::atomic<T> value_;
#endif
};

}  // namespace nvprof::detail
