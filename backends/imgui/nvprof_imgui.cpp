// The panel's only source file. Compile it with the include path and definitions of the host's
// Dear ImGui, 1.86 or later.
#include "nvprof/imgui.hpp"

#ifndef NVPROF_DISABLE

// The host's precompiled header or unity build may have included windows.h, which defines these.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <new>

#include "view.hpp"

namespace nvprof::detail::panel {
namespace {

/// Returns the initial size of the current window, limited so that its resize grip is on the
/// screen.
ImVec2 get_initial_size() {
  const float em = ImGui::GetFontSize();
  const ImGuiViewport& screen = *ImGui::GetMainViewport();
  const ImVec2 corner = ImGui::GetWindowPos();
  return {std::clamp(screen.WorkPos.x + screen.WorkSize.x - corner.x - em, 24 * em, 64 * em),
          std::clamp(screen.WorkPos.y + screen.WorkSize.y - corner.y - em, 16 * em, 52 * em)};
}

}  // namespace
}  // namespace nvprof::detail::panel

NVPROF_BEGIN_NAMESPACE

Panel::Panel(Profiler& profiler) noexcept
    : view_(new (std::nothrow) detail::panel::View(profiler)) {}

Panel::~Panel() { delete view_; }

void Panel::draw(const char* title, bool* open) {
  if (view_ == nullptr) return;
  view_->check_pause_on_hitch();
  if (open != nullptr && !*open) return;
  const bool visible = ImGui::Begin(title != nullptr && *title != '\0' ? title : "nvprof", open);
  // This follows Begin, so that the host's SetNextWindowSize takes precedence.
  ImGui::SetWindowSize(detail::panel::get_initial_size(), ImGuiCond_FirstUseEver);
  if (visible) view_->draw();
  ImGui::End();
}

void Panel::draw_contents() {
  if (view_ == nullptr) return;
  view_->check_pause_on_hitch();
  view_->draw();
}

void Panel::set_paused(bool paused) {
  if (view_ != nullptr) view_->get_cache().set_paused(paused);
}

bool Panel::paused() const noexcept { return view_ != nullptr && view_->get_cache().is_paused(); }

NVPROF_END_NAMESPACE

#pragma pop_macro("min")
#pragma pop_macro("max")

#endif
