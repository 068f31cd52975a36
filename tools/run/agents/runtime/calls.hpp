#pragma once

#include "agent.hpp"

namespace nvprof::agent {

/// Tracks the `Function` objects that have been called at least once.
class FunctionRegistry {
 public:
  /// Selects the intercept mode of `function` on its first call, and adds it to the registry.
  static void register_function(Function& function) noexcept;

  /// Stops timing all functions. A forked child needs this, because the profiler's locks may be
  /// owned by threads that do not exist in it.
  static void skip_all() noexcept;
};

}  // namespace nvprof::agent
