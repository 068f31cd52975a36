#include <cstdio>

#include <nvprof/nvprof.hpp>

#include "blitter_provider.hpp"

int main() {
  nvprof::Profiler profiler;
  example::Blitter blitter;
  BlitterProvider gpu(blitter);
  if (const nvprof::Error error = gpu.init(profiler)) std::printf("%s\n", error.message());

  for (int frame = 0; frame < 100; ++frame) {
    profiler.begin_frame();
    {
      BLITTER_SCOPE(gpu, "Streaming");
      blitter.copy(5000000);
      BLITTER_SCOPE(gpu, "Textures");
      blitter.copy(20000000);
    }
    if (frame % 3 == 0) blitter.run();  // Results arrive up to two frames late.
    profiler.end_frame();
  }
  std::printf("%s", profiler.overlay().c_str());
}
