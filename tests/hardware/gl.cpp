// Checks OpenGL on each EGL device. The work is one dispatch of a compute shader.
#include <memory>
#include <stdexcept>

#include "check.hpp"
#include "compute_program.hpp"
#include "gl_exit.hpp"
#include "support/gl_context.hpp"

namespace {

using example::GlContext;

void check_current_context(hardware::Report& report) {
  nvprof::Profiler profiler;
  nvprof::GlProvider gpu;
  hardware::require_no_error(gpu.init(profiler, GlContext::loader()));
  hardware::bind_compute_program();
  glUniform1ui(0, 4000);

  const auto run_work = [&](std::uint32_t group_count) {
    glFinish();
    const double ms = hardware::measure_wall_ms([&] {
      {
        NVPROF_GL_SCOPE(gpu, "Work");
        glFlush();
        // Each dimension of a dispatch is limited to 65,535 workgroups.
        const std::uint32_t row_count = group_count / 32768 + 1;
        glDispatchCompute(group_count / row_count, row_count, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
      }
      glFinish();
    });
    hardware::require_no_gl_error();
    return ms;
  };
  const std::string device = GlContext::renderer();
  report.compare_times(device, GlContext::is_software_renderer(), profiler, run_work);
  report.check_counter(device, profiler, gpu.counters(), "compute_invocations", 64, run_work);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) hardware::run_exit_child({argv, static_cast<std::size_t>(argc)});

  hardware::Report report("OpenGL");
  const int device_count = GlContext::get_device_count();
  if (device_count == 0) report.report_skipped("no device", "no EGL driver lists one");
  for (int device = 0; device < device_count; ++device) {
    std::unique_ptr<GlContext> context;
    try {
      context = std::make_unique<GlContext>(example::GlOptions{.device = device});
    } catch (const std::exception& error) {
      report.report_skipped("device " + std::to_string(device), error.what());
      continue;
    }
    report.run_check(GlContext::renderer(), [&] { check_current_context(report); });
    hardware::check_exit_without_shutdown(report, argv[0], device);
  }
  return report.get_exit_status();
}
