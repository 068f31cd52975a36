// Measures the GL provider on the machine's driver. The wait for the GPU is excluded.
#include <stdexcept>

#include "support/gl_context.hpp"
#include "workload.hpp"

namespace {

template <bool Counted>
void gl_driver(benchmark::State& state) try {
  const example::GlContext context;
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  if (provider.init(profiler, example::GlContext::loader()))
    return bench::fail(state, "no provider");
  if (Counted && !bench::select_statistics(state, profiler, provider.counters())) return;
  const auto record = [&] { return bench::record_gpu_scopes(provider.writer(), state.range(0)); };
  bench::run_driver_frames(state, profiler, Counted, record, glFinish);
} catch (const std::runtime_error& error) {
  state.SetLabel(error.what());
  for ([[maybe_unused]] auto iteration : state) {
  }
}

BENCHMARK_TEMPLATE(gl_driver, false)->Name("gpu/gl_driver")->Arg(10)->Arg(1000)->UseRealTime();
BENCHMARK_TEMPLATE(gl_driver, true)
    ->Name("gpu/gl_driver_counted")
    ->Arg(10)
    ->Arg(1000)
    ->UseRealTime();

}  // namespace
