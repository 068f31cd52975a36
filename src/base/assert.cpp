#include "nvprof/detail/assert.hpp"

#ifdef NVPROF_ENABLE_ASSERTIONS

#include <cstdio>
#include <cstdlib>

namespace nvprof::detail {

void report_failed_assertion(const char* condition, const char* file, int line) noexcept {
  static_cast<void>(
      std::fprintf(stderr, "%s:%d: nvprof assertion failed: %s\n", file, line, condition));
  std::abort();
}

}  // namespace nvprof::detail

#endif
