#include "gl_exit.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "support/gl_context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace hardware {
namespace {

// These are constructed before the driver is loaded, so its exit handlers run before their
// destructors. The profiler is created only in the child process.
std::unique_ptr<nvprof::Profiler> global_profiler;
nvprof::GlProvider global_provider;

}  // namespace

void check_exit_without_shutdown(Report& report, const char* program, int device) {
  for (std::string context_state : {"current", "destroyed", "terminated"}) {
    std::string program_argument = program;
    std::string device_argument = std::to_string(device);
    // NOLINTNEXTLINE(misc-const-correctness): posix_spawnp takes pointers to non-const characters.
    char* arguments[] = {program_argument.data(), device_argument.data(), context_state.data(),
                         nullptr};
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, program, nullptr, nullptr, arguments, environ) == 0) {
      waitpid(child, &status, 0);
    }
    report.report_check(example::GlContext::renderer(), status == 0,
                        "exit without shutdown, context " + context_state +
                            (status == 0 ? "" : ": wait status " + std::to_string(status)));
  }
}

void run_exit_child(std::span<char*> arguments) {
  if (arguments.size() != 3) std::exit(2);
  example::GlContext context({.device = std::stoi(arguments[1])});
  global_profiler = std::make_unique<nvprof::Profiler>();
  require_no_error(global_provider.init(*global_profiler, example::GlContext::loader()));
  {
    NVPROF_GL_SCOPE(global_provider, "Pending");
  }

  const std::string_view context_state = arguments[2];
  EGLDisplay display = eglGetCurrentDisplay();
  if (context_state == "destroyed") context.destroy();
  if (context_state != "current") eglTerminate(display);
  // std::exit does not run the destructor of `context`, so a current context stays current.
  std::exit(0);
}

}  // namespace hardware
