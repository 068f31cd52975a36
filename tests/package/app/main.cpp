// Uses the core and a backend, for each method of consuming the library.
#include <nvprof/gl.hpp>
#include <nvprof/nvprof.hpp>

#ifdef EXPECTED_STANDARD
static_assert(__cplusplus == EXPECTED_STANDARD);
#endif

int main() {
  nvprof::Profiler profiler;
  nvprof::GlProvider gpu;
  const bool has_no_context = static_cast<bool>(gpu.init(profiler, {}));
  profiler.begin_frame();
  {
    NVPROF_SCOPE("Frame");
    NVPROF_GL_SCOPE(gpu, "Draw");
  }
  profiler.end_frame();
  return has_no_context && profiler.find("Frame/Draw") ? 0 : 1;
}
