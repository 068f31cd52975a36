#pragma once

#include <cstddef>
#include <cstdint>

#include "nvprof/detail/api.hpp"

NVPROF_BEGIN_NAMESPACE

/// Limits `Config::window_frames`.
constexpr std::uint32_t max_window_frames = 1U << 24U;
/// Limits the nesting depth of sections. Deeper scopes are recorded in the overflow row.
constexpr std::uint32_t max_depth = 256;
/// Limits the rows of a directly recursive section. Deeper calls are merged into the last row.
constexpr std::uint32_t max_recursion_rows = 8;
/// Limits the stored length of a name. Longer names stay distinct, but are displayed truncated.
constexpr std::uint32_t max_name_bytes = 512;
/// Limits the combined number of frame counters and gauges.
constexpr std::uint32_t max_counters = 4096;
/// Gives the number of frames after which an unused section outside the window may be freed.
constexpr std::uint32_t idle_frames = 2048;

/// Configures a `Profiler`. A field that is out of range is replaced by its default, and
/// `Profiler::setup_error` reports it.
struct Config {
  /// Sets the number of frames that the statistics cover, from 1 to `max_window_frames`.
  std::uint32_t window_frames = 128;

  /// Sets the number of initial frames that are excluded from the statistics.
  std::uint32_t warmup_frames = 0;

  /// Supplies a clock in nanoseconds, for tests and replays. Any recording thread may call it. Null
  /// selects the cycle counter, or the OS clock where the cycle counter is unreliable.
  std::uint64_t (*clock_ns)() = nullptr;

  /// Limits the number of sections, from 1 to 1,048,576. Further sections share the overflow row.
  std::uint32_t max_sections = 16384;

  /// Caps the memory that this profiler allocates; the minimum is 1 MiB. Zero selects 96 MiB,
  /// scaled up for a longer window or more sections, plus 50% for each section counter and 10 MiB
  /// for each additional recording thread.
  std::size_t max_memory_bytes = 0;
};

/// Supplies the memory of profilers. Both functions must be thread-safe. While nvprof calls them,
/// scopes and counters inside them do nothing.
struct Allocator {
  /// Returns `bytes` of memory aligned to `alignment`, or null. The profiler counts a failure and
  /// continues.
  void* (*allocate)(void* user, std::size_t bytes, std::size_t alignment) = nullptr;
  /// Frees `memory`, which `allocate` returned for the same `bytes` and `alignment`.
  void (*release)(void* user, void* memory, std::size_t bytes, std::size_t alignment) = nullptr;
  /// Is passed to both functions.
  void* user = nullptr;
};

/// Sets the allocator of the profilers that are created after this call. If either function of
/// `allocator` is null, the default is restored. The allocator must stay usable until those
/// profilers and their providers, linkers and work queues are destroyed, and every thread that
/// recorded into them has exited or begun another scope.
NVPROF_FREE_API void set_allocator(const Allocator& allocator) noexcept NVPROF_IF_DISABLED();

NVPROF_END_NAMESPACE
