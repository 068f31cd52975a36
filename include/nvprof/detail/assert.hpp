// Precondition checks for nvprof's own code. Only builds with NVPROF_ASSERTIONS evaluate them.
#pragma once

#include "nvprof/detail/api.hpp"

#if defined(NVPROF_ENABLE_ASSERTIONS) && !defined(NVPROF_DISABLE)

namespace nvprof::detail {

/// Prints `condition`, `file` and `line` to standard error, and aborts.
[[noreturn]] NVPROF_API void report_failed_assertion(const char* condition, const char* file,
                                                     int line) noexcept;

}  // namespace nvprof::detail

/// Aborts unless `condition` holds. Misuse by the host is counted as a `Problem`, never asserted.
#define NVPROF_ASSERT(condition)      \
  ((condition) ? static_cast<void>(0) \
               : ::nvprof::detail::report_failed_assertion(#condition, __FILE__, __LINE__))

#else
#define NVPROF_ASSERT(condition) static_cast<void>(sizeof(!(condition)))
#endif
