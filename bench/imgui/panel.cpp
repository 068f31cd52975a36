// Measures the mean cost of Panel::draw in a 1000 by 800 window that shows the section table.
#include <string>
#include <vector>

#include "../harness.hpp"
#include "panel/headless.hpp"

namespace {

void panel(benchmark::State& state) {
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(state.range(0)));
  for (std::int64_t index = 0; index < state.range(0); ++index) {
    names.push_back("System " + std::to_string(index));
  }
  const example::HeadlessImGui imgui;
  nvprof::Profiler profiler;
  nvprof::Panel view(profiler);
  const auto run_frame = [&] {
    profiler.begin_frame();
    for (const std::string& name : names) {
      NVPROF_SCOPE_DYNAMIC(name);
    }
    profiler.end_frame();
    ImGui::NewFrame();
    const std::uint64_t start = bench::now();
    example::HeadlessImGui::fill_screen(view);
    const std::uint64_t ticks = bench::now() - start;
    ImGui::Render();
    return ticks;
  };
  for (int frame = 0; frame < bench::warmup_frames; ++frame) run_frame();
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) meter.add(1, run_frame(), 0);
}
// The iteration count is high enough to include the rare frames that rebuild the section list.
BENCHMARK(panel)
    ->Name("ImGui panel, for a frame")
    ->Arg(100)
    ->Arg(1000)
    ->Arg(16000)
    ->Iterations(1000);

}  // namespace
