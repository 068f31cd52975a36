// Uses every macro, after the macros of windows.h and Xlib. It runs with and without
// NVPROF_DISABLE.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform_macros.hpp"

#include <nvprof/coroutine.hpp>
#include <nvprof/gl.hpp>
#include <nvprof/nvprof.hpp>

namespace {

int evaluation_count = 0;

const char* get_name() {
  ++evaluation_count;
  return "Dynamic";
}

void use_macros(nvprof::GlProvider& gpu, int amount, nvprof::SectionRef parent) {
  NVPROF_FUNCTION();
  NVPROF_SCOPE("Literal");
  NVPROF_SCOPE_DYNAMIC(get_name());
  NVPROF_SCOPE_UNDER(parent, "Job");
  NVPROF_SCOPE_UNDER_DYNAMIC(parent, get_name());
  NVPROF_WAIT("Wait");
  NVPROF_SCOPE_SAMPLED("Hot", amount);
  NVPROF_PHASES(step, "a");
  NVPROF_NEXT(step, "b");
  NVPROF_COUNTER("Counter", amount);
  NVPROF_COUNTER_DYNAMIC(get_name(), 0.5F);
  NVPROF_GAUGE("Gauge", amount);
  NVPROF_GAUGE_DYNAMIC(get_name(), sizeof(amount));
  NVPROF_GL_SCOPE(gpu, "Pass");
  NVPROF_GL_SCOPE_DYNAMIC(gpu, get_name());
  NVPROF_GL_SCOPE_ONCE(gpu, "Upload");
  NVPROF_ONCE("Once");
  NVPROF_ONCE_DYNAMIC(get_name());
}

}  // namespace

int main() {
  nvprof::Profiler profiler;
  nvprof::GlProvider gpu;
  nvprof::ThreadCounters counters;
  if (profiler.select_counters(counters, {})) return 1;
  nvprof::TaskScopes task;
  nvprof::set_thread_name("Main");
  if (profiler.select_counters(gpu.counters(), {})) return 1;
  gpu.pause_counting();
  gpu.resume_counting();
  profiler.begin_frame();
  nvprof::OpenSection open = nvprof::begin_section("Open");
  nvprof::split();
  use_macros(gpu, 2, nvprof::current_section());
  task.suspend();
  task.resume();
  nvprof::end_section(open);
  profiler.end_frame();
#ifdef NVPROF_DISABLE
  return evaluation_count == 0 && !profiler.find("Open") && profiler.overlay().empty() ? 0 : 1;
#else
  return evaluation_count == 6 && profiler.find("Open/use_macros") &&
                 profiler.diagnostics().total() == 0
             ? 0
             : 1;
#endif
}
