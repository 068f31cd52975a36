#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "nvprof/error.hpp"

NVPROF_BEGIN_NAMESPACE

/// Identifies each way in which data is dropped or the API is misused.
enum class Problem : std::uint8_t {
  invalid_config,       ///< A `Config` field was out of range.
  missing_end_frame,    ///< `begin_frame` inside a frame; that frame was ended there.
  missing_begin_frame,  ///< `end_frame` outside a frame; ignored.
  unbalanced_end,       ///< An end with no open scope on this thread; ignored.
  unended_scope,        ///< A scope was never ended, or ended on another thread; dropped.
  empty_name,           ///< A null or empty name; recorded as "(unnamed)".
  long_name,            ///< A name was truncated to `max_name_bytes`.
  clock_went_back,      ///< A call or frame ended before it began; dropped.
  section_overflow,     ///< Calls beyond the limits on sections, depth or memory.
  counter_overflow,     ///< Updates beyond the limits on counters or memory; dropped.
  invalid_value,        ///< A counter or gauge update that was not finite or too large; dropped.
  queue_overflow,       ///< A `WorkQueue` beyond the limits on names or memory; it is inactive.
  queue_misuse,         ///< A work queue event that was repeated or out of order.
  out_of_memory,        ///< An allocation failed or would have exceeded the memory cap.
  gpu_unavailable,      ///< A provider or queue cannot be timed; `gpu_error` says why.
  gpu_overflow,         ///< GPU spans for which no timestamps were free.
  gpu_invalid,          ///< GPU spans that were reversed, zero, unwritten or disjoint.
  gpu_lost,             ///< GPU spans that were overwritten, or whose results never arrived.
  gpu_abandoned,        ///< Command buffers that were recorded but not reported as submitted.
  gpu_misuse,           ///< Provider calls that were missing or out of order.
  gpu_skipped,          ///< GPU spans omitted during CUDA stream capture.
  capture_failed,       ///< A file could not be written; `Profiler::capture_status` says why.
  counter_unread,       ///< Failed reads of section counters; those samples are missing.
  task_unmatched,       ///< Launches without device tasks, and device tasks without launches.
  task_overflow,        ///< Launches and device tasks beyond a limit, or lost by their source.
  task_name_collision,  ///< Task names whose hash equals that of a different name.
};

/// Gives the number of values of `Problem`.
constexpr std::size_t problem_count = static_cast<std::size_t>(Problem::task_name_collision) + 1;

/// Returns the identifier of `problem`, such as "gpu_overflow". It is the same in every release.
NVPROF_FREE_API const char* get_problem_id(Problem problem) noexcept NVPROF_IF_DISABLED("");

/// Returns a short description of `problem` for a log or an overlay. Its wording may change.
NVPROF_FREE_API const char* describe(Problem problem) noexcept NVPROF_IF_DISABLED("");

/// Holds the problem counts since the last reset, and the profiler's resource usage.
struct Diagnostics {
  std::array<std::uint64_t, problem_count> counts{};  ///< Indexed by `Problem`.

  /// The latest reason for missing GPU times. A reset does not clear it.
  Error gpu_error;

  /// The number of calls in the totals of sections that have since been reclaimed.
  std::uint64_t retired_calls = 0;
  std::size_t sections = 0;      ///< The number of sections that exist.
  std::size_t memory_bytes = 0;  ///< The memory that the profiler has allocated.

  /// Returns how often `problem` has occurred.
  std::uint64_t count(Problem problem) const noexcept {
    return counts[static_cast<std::size_t>(problem)];
  }

  /// Returns the sum of all counts.
  std::uint64_t total() const noexcept {
    std::uint64_t sum = 0;
    for (const std::uint64_t problem_total : counts) sum += problem_total;
    return sum;
  }
};

NVPROF_END_NAMESPACE
