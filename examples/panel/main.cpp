// Shows a scene, the panel, and controls that slow the frame down. Usage: panel_example [FRAMES].
// With FRAMES, it injects a hitch halfway, exits after that many frames and prints the overlay.
#include <glad/gl.h>

#include <GLFW/glfw3.h>
#include <imgui.h>

#include <cstdlib>

#include <nvprof/imgui.hpp>

#include "gl/renderer.hpp"
#include "panel/game.hpp"
#include "panel/window.hpp"
#include "scene/frame_loop.hpp"

namespace {

constexpr float scene_width = 480;
constexpr float scene_height = scene_width * example::image_height / example::image_width;

std::uint64_t frame_limit = 0;

void draw_ui(example::Game& game, nvprof::Panel& panel) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({0, scene_height}, ImGuiCond_Once);
  ImGui::SetNextWindowSize({scene_width, screen.y - scene_height}, ImGuiCond_Once);
  if (ImGui::Begin("Load")) game.draw_controls();
  ImGui::End();

  NVPROF_SCOPE("Panel");
  ImGui::SetNextWindowPos({scene_width, 0}, ImGuiCond_Once);
  ImGui::SetNextWindowSize({screen.x - scene_width, screen.y}, ImGuiCond_Once);
  panel.draw();
}

void run_panel_example() {
  const example::Window window("nvprof", 1360, 800);
  nvprof::Config config;
  config.warmup_frames = 8;  // Skips shader compilation in the driver.
  nvprof::Profiler profiler(config);
  profiler.set_budget("", nvprof::Metric::interval, 1000.0 / 30);
  profiler.set_budget("Simulate/Streaming", nvprof::Metric::cpu, 4);
  nvprof::GlProvider gpu;
  if (auto error = gpu.init(profiler, {glfwGetProcAddress, glfwGetCurrentContext})) {
    std::printf("no GPU times: %s\n", error.message());
  }
  nvprof::Panel panel(profiler);

  example::Game game(profiler);
  example::Scene scene;
  example::GlRenderer renderer(gpu);
  for (std::uint64_t frame = 1; window.is_open(); ++frame) {
    profiler.begin_frame();
    if (frame == frame_limit / 2) game.inject_hitch();
    game.simulate();
    renderer.draw(scene.update(), game.get_workload());
    {
      NVPROF_GL_SCOPE(gpu, "UI");
      example::Window::begin_frame();
      draw_ui(game, panel);
      window.show_image(example::image_width, example::image_height, scene_width);
      example::Window::draw_imgui();
      NVPROF_COUNTER("UI vertices", ImGui::GetDrawData()->TotalVtxCount);
    }
    {
      NVPROF_WAIT("Present");
      window.present();
    }
    profiler.end_frame();
    if (frame == frame_limit) break;
  }
  if (frame_limit != 0) std::printf("%s", profiler.overlay().c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) frame_limit = std::strtoull(argv[1], nullptr, 10);
  if (argc > 2 || (argc == 2 && frame_limit == 0)) {
    std::puts("usage: panel_example [FRAMES]");
    return 2;
  }
  return example::run_example(run_panel_example);
}
