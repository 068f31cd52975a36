// Draws the panel, which is compiled here from the installed source.
#include <imgui.h>

#include <nvprof/imgui.hpp>

#ifdef EXPECTED_STANDARD
static_assert(__cplusplus == EXPECTED_STANDARD);
#endif

int main() {
  nvprof::Profiler profiler;
  nvprof::Panel panel(profiler);
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {800, 600};
  io.IniFilename = nullptr;
  io.Fonts->Build();
  // A new window is hidden in its first frame.
  for (int frame = 0; frame < 2; ++frame) {
    ImGui::NewFrame();
    panel.draw();
    ImGui::Render();
  }
  const bool has_vertices = ImGui::GetDrawData()->TotalVtxCount > 0;
  ImGui::DestroyContext();
  return has_vertices ? 0 : 1;
}
