// Prints what a trivial GL call costs, in F: the cost of two bare clock reads.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <nvprof/detail/cpu.hpp>

int main() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  eglInitialize(display, nullptr, nullptr);
  eglBindAPI(EGL_OPENGL_API);
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
  if (context == EGL_NO_CONTEXT || eglMakeCurrent(display, nullptr, nullptr, context) == 0)
    return 1;

  const auto now = nvprof::detail::read_cycle_counter;
  constexpr int call_count = 200;
  std::array<double, 101> ratios{};
  for (double& ratio : ratios) {
    const std::uint64_t start = now();
    for (int call = 0; call < call_count; ++call) glLineWidth(1);
    const std::uint64_t called = now();
    for (int read = 0; read < 2 * call_count; ++read) now();
    ratio = static_cast<double>(called - start) / static_cast<double>(now() - called);
  }
  std::ranges::sort(ratios);
  std::printf("%.2f F (quartiles %.2f, %.2f)\n", ratios[50], ratios[25], ratios[75]);
}
