// Under `nvprof-frames run`, the application's Profiler shares the state of the injected agents'
// Profiler, so that its scopes and its API calls are in one tree and one capture.
#pragma once

#include "nvprof/profiler.hpp"

#ifndef NVPROF_DISABLE
namespace nvprof::detail {

/// Holds the agents' callbacks for the creation and destruction of the application's Profiler.
struct SharedProfilerHook {
  /// Returns the agents' profiler for a new Profiler to share, or null. The agents must not end a
  /// frame until `detach` is called.
  Profiler* (*attach)() noexcept;
  void (*detach)() noexcept;
};

/// Installs `hook`. Neither it nor the profiler that it returns may ever be destroyed.
NVPROF_API void set_shared_profiler_hook(const SharedProfilerHook& hook) noexcept;

/// Attaches at most one of the application's Profilers at a time to the agents' state.
class SharedProfiler {
 public:
  /// Makes `profiler` share the agents' state. Returns false if it needs a state of its own.
  static bool begin(Profiler& profiler, const Config& config) noexcept;
  /// Detaches `profiler` and returns the control of frames to the agents.
  static void end(Profiler& profiler) noexcept;

  /// Returns whether `profiler` shares the agents' state. It then cannot pause or stop the capture.
  static bool is_attached(const Profiler& profiler) noexcept;
};

}  // namespace nvprof::detail
#endif
