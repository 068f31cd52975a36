// A program to run under an NVTX tool. It makes no NVTX call itself.
#include <thread>

#include <nvprof/nvprof.hpp>
#include <nvprof/task.hpp>

namespace {

void load_on_two_threads() {
  nvprof::TaskScopes task;
  nvprof::OpenSection load = nvprof::begin_section("Load");
  task.suspend();
  std::thread([&] {
    nvprof::set_thread_name("IO");
    task.resume();
    {
      NVPROF_SCOPE_DYNAMIC(std::string("Read"));
    }
    nvprof::end_section(load);
  }).join();
}

}  // namespace

int main() {
  nvprof::Profiler profiler;
  for (int frame = 0; frame < 2; ++frame) {
    profiler.begin_frame();
    {
      NVPROF_PHASES(step, "Update");
      for (int call = 0; call < 2; ++call) {
        NVPROF_SCOPE_SAMPLED("Physics", 1000);
      }
      NVPROF_NEXT(step, "Render");
      if (frame == 0) load_on_two_threads();
    }
    NVPROF_WAIT("Present");  // This scope ends after end_frame.
    profiler.end_frame();
  }
  profiler.set_enabled(false);
  NVPROF_SCOPE("Switched off");
  return profiler.diagnostics().total() == 0 && profiler.find("Render/Load/Read") ? 0 : 1;
}
