// Tracks the current context of each thread, and the lifetime of each `Context`.
#pragma once

#include "entries.hpp"

namespace nvprof::agent::gl {

class Context;

/// Holds the agent's state for one thread.
struct ThreadState {
  Context* context;           ///< The current context, or null.
  EntryKind min_resume_kind;  ///< The lowest kind of call that resumes GPU timing.
  bool in_hook;               ///< A `HookScope` is active.
};

// The agent is preloaded, which permits the fastest TLS model.
extern __thread ThreadState this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/// Encloses a call that the agent handles specially. Nested calls, which a GL library makes, are
/// only timed.
class HookScope : detail::ScopeGuardBase {
 public:
  HookScope() noexcept;
  ~HookScope();

  /// Returns the current context. Returns null if there is none, or if this scope is inactive.
  Context* get_context() const noexcept { return active_ ? this_thread.context : nullptr; }

  /// Pauses timing if making `handle` of `window_system` current will replace the current context.
  /// `handle` is null to release the context.
  void before_switch(EntryKind window_system, void* handle) const noexcept;
  /// Records that `handle` of `window_system` on `display` is now current.
  void after_switch(EntryKind window_system, void* handle, void* display) const noexcept;

  /// Removes the record of `handle`. As in GLX and EGL, a current context lives until it is
  /// released.
  void remove_context(EntryKind window_system, void* handle) const noexcept;
  /// Removes the records of all EGL contexts on `display`.
  void remove_egl_contexts(void* display) const noexcept;

  /// Pauses GPU timing.
  void before_swap() const noexcept;
  /// Ends the frame, and restarts the provider if necessary.
  void after_swap() const noexcept;

 private:
  const bool outermost_;
  const bool active_;
};

}  // namespace nvprof::agent::gl
