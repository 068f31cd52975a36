// The state of one GL context of the application: its provider and its open GPU spans.
#pragma once

#include <nvprof/gl.hpp>
#include <nvprof/task.hpp>
#include <optional>

#include "entries.hpp"

namespace nvprof::agent::gl {

/// Times the commands and debug groups of one context. Only the thread on which the context is
/// current may use it; the destructor may run on any thread.
///
/// Timing pauses at each swap and switch of context, and resumes with the next command. So a debug
/// group that is open across either is timed as several spans, and scopes always end in order.
class Context {
 public:
  /// Describes `context_handle` on `context_display`. `context_number` names its GPU queue.
  Context(EntryKind context_window_system, void* context_handle, void* context_display,
          int context_number) noexcept
      : window_system(context_window_system),
        handle(context_handle),
        display(context_display),
        number(context_number) {}
  ~Context() { provider_.context_lost(); }

  /// Initializes the provider unless it is running. This resets the thread's EGL error.
  void start() noexcept;

  /// Opens the "GL commands" span, and a span for each pushed debug group that has none.
  void resume() noexcept;
  /// Closes all spans. Falls back to `abandon` if the context cannot execute a command now.
  void pause() noexcept;

  /// Closes all spans without calling GL, which loses the results that are in flight.
  void abandon() noexcept;

  /// Returns the lowest `EntryKind` whose calls need `resume` first.
  EntryKind get_min_resume_kind() const noexcept;

  /// Handles `glPushDebugGroup` with the application's arguments. Ignores a call that GL rejects.
  void push_group(unsigned source, int length, const char* name) noexcept;
  /// Handles `glPopDebugGroup`. Ignores a call that GL rejects.
  void pop_group() noexcept;
  /// Returns whether a debug group is pushed.
  bool has_groups() const noexcept { return depth_ != 0; }

  /// Handles `glNewList` for `list` and `mode`.
  void begin_list(unsigned list, unsigned mode) noexcept;
  /// Handles `glEndList`.
  void end_list() noexcept;
  /// Records whether the context is `inside` a `glBegin`/`glEnd` pair.
  void set_in_primitive(bool inside) noexcept;

  /// Returns false while a command would be compiled into a display list or raise an error.
  bool can_execute_commands() const noexcept { return list_mode_ == 0 && !in_primitive_; }

  /// GL_GPU_DISJOINT_EXT. Reading it clears it, so an event that the application or the provider
  /// reads is retained for the other.
  static constexpr unsigned gpu_disjoint = 0x8FBB;
  /// Returns whether this is an OpenGL ES context.
  bool is_es() const noexcept { return is_es_; }
  /// Returns the disjoint flag for the application, given the value `seen` that its query read.
  bool take_application_disjoint(bool seen) noexcept;
  /// Reads and returns the disjoint flag for the provider.
  bool take_provider_disjoint() noexcept;

  const EntryKind window_system;
  void* const handle;
  void* const display;
  const int number;

 private:
  static constexpr int max_timed_groups = 64;

  struct Group {
    char name[256];
    std::size_t size = 0;
    std::optional<GpuScope> scope;
  };

  int query_integer(unsigned name) const noexcept;
  void close_groups(int retained_count) noexcept;
  void close_spans() noexcept;

  GlProvider provider_;
  bool started_ = false;
  void (*get_integer_)(unsigned, int*) = nullptr;
  bool is_es_ = false;
  bool application_disjoint_pending_ = false;
  bool provider_disjoint_pending_ = false;

  /// Keeps `commands_` off the thread's scope stack, so that API calls do not become its children.
  std::optional<TaskScopes> task_;
  std::optional<GpuScope> commands_;

  Group groups_[max_timed_groups];
  int depth_ = 0;              ///< Of the application's debug group stack.
  int open_group_count_ = 0;   ///< The number of `groups_` with an open scope.
  int valid_group_count_ = 0;  ///< The number of open scopes whose group is still pushed.

  unsigned list_mode_ = 0;
  bool in_primitive_ = false;
};

}  // namespace nvprof::agent::gl
