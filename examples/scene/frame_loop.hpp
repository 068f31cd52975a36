#pragma once

#include <cstdio>
#include <exception>

#include <nvprof/nvprof.hpp>

#include "scene/scene.hpp"

namespace example {

/// Draws enough frames with `renderer` to fill the statistics window of `profiler`. The first
/// frames are excluded as warm-up, because the driver compiles its shaders in them.
template <class Renderer>
void run_frames(nvprof::Profiler& profiler, Renderer& renderer) {
  constexpr std::uint32_t warmup_frames = 8;
  Scene scene;
  profiler.reset(warmup_frames);
  while (profiler.frame_index() < warmup_frames + nvprof::Config().window_frames) {
    profiler.begin_frame();
    renderer.draw(scene.update());
    profiler.end_frame();
  }
}

/// Runs `body` and returns the program's exit status. It prints the message of an exception.
inline int run_example(void (*body)()) {
  try {
    body();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
    return 1;
  }
}

}  // namespace example
