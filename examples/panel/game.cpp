#include "panel/game.hpp"

#include <imgui.h>

#include <chrono>
#include <cmath>
#include <utility>

namespace example {
namespace {

void spin_for_ms(double ms) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double, std::milli>(ms);
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace

void Game::simulate() {
  NVPROF_SCOPE("Simulate");
  const double agent_scale = 1 + 0.5 * std::sin(0.07 * static_cast<double>(frame_++));
  NVPROF_GAUGE("Agents", std::round(400 * agent_scale));
  for (int step = 0; step < physics_steps_; ++step) {
    NVPROF_SCOPE("Physics");
    NVPROF_PHASES(phase, "Collide");
    spin_for_ms(0.25);
    NVPROF_NEXT(phase, "Solve");
    spin_for_ms(0.4);
  }
  {
    NVPROF_SCOPE("AI");
    spin_for_ms(1.2 * agent_scale);
  }
  stream_assets();
}

/// Enqueues uploads in bursts, and runs one per frame.
void Game::stream_assets() {
  NVPROF_SCOPE("Streaming");
  if (frame_ % 24 == 1) {
    for (int item = 0; item < 8; ++item) pending_uploads_.push_back(uploads_.enqueued());
  }
  if (!pending_uploads_.empty()) {
    NVPROF_SCOPE("Upload");
    uploads_.started(pending_uploads_.front());
    spin_for_ms(0.8);
    uploads_.finished(pending_uploads_.front());
    pending_uploads_.pop_front();
    NVPROF_COUNTER("Uploaded KiB", 256);
  }
  if (std::exchange(hitch_requested_, false)) {
    NVPROF_SCOPE("Decode texture");
    spin_for_ms(hitch_ms_);
  }
}

void Game::draw_controls() {
  if (ImGui::Button("Inject a hitch")) inject_hitch();
  ImGui::SliderFloat("Hitch", &hitch_ms_, 5, 250, "%.0f ms");
  ImGui::Separator();
  ImGui::TextWrapped("Mark a baseline in the panel, then move one of these.");
  ImGui::SliderInt("Physics steps", &physics_steps_, 1, 32);
  ImGui::SliderInt("Shadow passes", &workload_.shadows, 1, 64);
  ImGui::SliderInt("Scene passes", &workload_.scene, 1, 64);
  ImGui::SliderInt("Post passes", &workload_.post, 1, 64);
}

}  // namespace example
