// Records CPU scopes and prints the overlay. It needs no GPU.
#include <cmath>
#include <cstdio>
#include <vector>

#include <nvprof/nvprof.hpp>

namespace {

struct Particles {
  void step() {
    NVPROF_FUNCTION();
    for (float& height : heights) height = std::fabs(std::sin(height + 0.1F));
  }

  std::vector<float> heights = std::vector<float>(20000, 1.0F);
};

}  // namespace

int main() {
  nvprof::Profiler profiler;
  Particles particles;
  for (int frame = 0; frame < 200; ++frame) {
    profiler.begin_frame();
    {
      NVPROF_SCOPE("Update");
      for (int substep = 0; substep < 4; ++substep) particles.step();
      NVPROF_COUNTER("Particles", particles.heights.size());
    }
    if (frame % 2 == 0) {
      NVPROF_SCOPE("Every other frame");
      particles.step();
    }
    profiler.end_frame();
  }

  std::printf("%s", profiler.overlay().c_str());
  if (auto step = profiler.find("Update/Particles::step"); step && step->cpu) {
    std::printf("\n%.0f steps a frame take %.3f ms at p95\n", step->calls_per_frame,
                step->cpu->p95_ms);
  }
}
