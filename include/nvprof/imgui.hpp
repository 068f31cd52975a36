// A Dear ImGui panel. Link nvprof::imgui; docs/analysis.md is the manual.
// It includes no ImGui header: the panel's source is compiled with the host's own.
#pragma once

#include "nvprof/profiler.hpp"

namespace nvprof::detail::panel {
class View;
}

NVPROF_BEGIN_NAMESPACE

/// Displays one profiler. Use it from one thread at a time, which need not be the frame thread. It
/// allocates with the standard allocator.
class Panel {
 public:
  /// Creates a panel for `profiler`, which must outlive every call to the panel.
  explicit Panel(Profiler& profiler) noexcept NVPROF_IF_DISABLED();
  ~Panel() NVPROF_IF_DISABLED();
  Panel(const Panel&) = delete;
  Panel& operator=(const Panel&) = delete;

  /// Draws the panel in its own window. Call it between `ImGui::NewFrame` and `ImGui::Render`.
  /// `title` and `open` are passed to `ImGui::Begin`, and nothing is drawn while `*open` is false.
  void draw(const char* title = "nvprof", bool* open = nullptr) NVPROF_IF_DISABLED();

  /// Draws the panel into the remaining space of the host's current window.
  void draw_contents() NVPROF_IF_DISABLED();

  /// Freezes the display while `paused` is true. The profiler continues to record.
  void set_paused(bool paused) NVPROF_IF_DISABLED();

  /// Returns whether the display is frozen.
  bool paused() const noexcept NVPROF_IF_DISABLED(false);

 private:
  detail::panel::View* view_ = nullptr;
};

NVPROF_END_NAMESPACE
