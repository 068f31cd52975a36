// Runs the scope workloads on nvprof.
#include <nvprof/nvprof.hpp>

#define BENCH_SCOPE(literal) NVPROF_SCOPE(literal)
#include "workloads.hpp"

namespace {

struct NvprofFrames : nvprof::Profiler {
  static void on_thread_exit() {}

  void check_samples(benchmark::State& state) const {
    const auto first = find("Pass00");
    if (!first || !first->cpu || diagnostics().total() != 0) bench::fail(state, "lost samples");
  }
};

const bool registered = bench::register_workloads<NvprofFrames>("nvprof");

}  // namespace
