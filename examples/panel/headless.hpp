#pragma once

#include <imgui.h>

#include <nvprof/imgui.hpp>

namespace example {

/// Runs Dear ImGui at a simulated 60 frames per second without a window or a renderer, for the
/// tests and the benchmark.
class HeadlessImGui {
 public:
  HeadlessImGui() {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1000, 800};
    io.DeltaTime = 1.0F / 60;
    io.Fonts->Build();
  }
  ~HeadlessImGui() { ImGui::DestroyContext(); }
  HeadlessImGui(const HeadlessImGui&) = delete;
  HeadlessImGui& operator=(const HeadlessImGui&) = delete;

  /// Draws `panel` over the whole display. Call it between `ImGui::NewFrame` and `ImGui::Render`.
  static void fill_screen(nvprof::Panel& panel) {
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
    panel.draw();
  }
};

}  // namespace example
