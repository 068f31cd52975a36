#pragma once

#include <atomic>
#include <cstddef>
#include <new>
#include <string_view>
#include <utility>

#include "nvprof/config.hpp"
#include "nvprof/detail/assert.hpp"
#include "nvprof/detail/cpu.hpp"

namespace nvprof::detail {

/// Selects whether a memory cap grows with the number of threads and section counters.
enum class CapPolicy : std::uint8_t { fixed, automatic };

/// Allocates from the host's allocator, up to a cap. All functions are thread-safe. A failed
/// allocation returns null and is counted.
class Memory {
 public:
  /// Returns an alignment that suits any type of size `bytes`, including cache-aligned types.
  static constexpr std::size_t get_alignment(std::size_t bytes) noexcept {
    return bytes % 64 == 0 ? 64 : alignof(std::max_align_t);
  }

  Memory(const Allocator& allocator, std::size_t cap_bytes,
         CapPolicy policy = CapPolicy::fixed) noexcept
      : allocator_(allocator), policy_(policy), base_cap_bytes_(cap_bytes) {}

  void* allocate(std::size_t bytes) noexcept { return allocate_below(bytes, get_cap_bytes()); }

  /// Allocates data whose amount grows with the number of distinct names. It fails at 15/16 of the
  /// cap, so that a flood of new names leaves memory for the existing sections.
  void* allocate_bulk(std::size_t bytes) noexcept {
    return allocate_below(bytes, get_bulk_cap_bytes());
  }

  /// Frees `memory`, which may be null. `bytes` must be the size that was allocated.
  void release(void* memory, std::size_t bytes) noexcept;

  template <class T, class... Arguments>
  T* create(Arguments&&... arguments) noexcept {
    void* memory = allocate(sizeof(T));
    return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
  }

  template <class T>
  void destroy(T* object) noexcept {
    if (object == nullptr) return;
    object->~T();
    release(object, sizeof(T));
  }

  const Allocator& get_allocator() const noexcept { return allocator_; }
  std::size_t get_used_bytes() const noexcept {
    return used_bytes_.load(std::memory_order_relaxed);
  }
  std::uint64_t get_failure_count() const noexcept {
    return failure_count_.load(std::memory_order_relaxed);
  }

  /// Returns the base cap plus the allowances for threads and counters.
  std::size_t get_cap_bytes() const noexcept {
    const std::size_t base = base_cap_bytes_.load(std::memory_order_relaxed);
    return base + base / 2 * counter_count_.load(std::memory_order_relaxed) +
           thread_allowance_bytes_.load(std::memory_order_relaxed);
  }
  std::size_t get_bulk_cap_bytes() const noexcept { return get_cap_bytes() - get_cap_bytes() / 16; }

  /// Sets the base cap. Memory that is already allocated stays.
  void set_cap_bytes(std::size_t bytes) noexcept {
    base_cap_bytes_.store(bytes, std::memory_order_relaxed);
  }

  /// Raises an automatic cap by 10 MiB for each of up to 64 threads after the first, because each
  /// thread has its own node for each section that it runs.
  void set_thread_count(std::uint32_t thread_count) noexcept;

  /// Raises an automatic cap by half of the base cap for each of up to 16 section counters, because
  /// each counter has its own history in each section.
  void set_counter_count(std::uint32_t counter_count) noexcept;

 private:
  void* allocate_below(std::size_t bytes, std::size_t limit_bytes) noexcept;

  Allocator allocator_;
  const CapPolicy policy_;
  std::atomic<std::uint32_t> counter_count_{0};
  std::atomic<std::size_t> base_cap_bytes_;
  std::atomic<std::size_t> thread_allowance_bytes_{0};
  std::atomic<std::size_t> used_bytes_{0};
  std::atomic<std::uint64_t> failure_count_{0};
};

/// Starts loading the cache line at `address` for reading. The address need not be valid.
NVPROF_INLINE void prefetch([[maybe_unused]] const void* address) noexcept {
#ifdef NVPROF_GNU_BUILTINS
  __builtin_prefetch(address);
#endif
}

/// Holds a null-terminated copy of a name, truncated between characters to `max_name_bytes`. Its
/// owner must call `release`.
struct StoredName {
  /// Replaces the name by a copy of `source`. Returns false, and keeps the old name, if there is no
  /// memory. With `bulk`, the copy comes from `Memory::allocate_bulk`.
  [[nodiscard]] bool assign(Memory& memory, const char* source, std::size_t source_size,
                            bool bulk = true) noexcept;
  void release(Memory& memory) noexcept;

  std::string_view get_view() const noexcept { return {text, size}; }

  char* text = nullptr;
  std::uint32_t size = 0;
};

}  // namespace nvprof::detail
