// Measures a CUDA scope, including the reading of its result, on a stubbed driver.
#include <nvprof/cuda.hpp>
#include <nvprof/nvprof.hpp>

#include "../harness.hpp"

namespace {

void measure_cuda_scopes(benchmark::State& state) {
  nvprof::Profiler profiler;
  nvprof::CudaProvider gpu;
  if (auto error = gpu.init(profiler, {.driver_library = CUDA_STUB_DRIVER})) {
    return bench::fail(state, error.message());
  }
  const auto scope_count = static_cast<std::uint64_t>(state.range(0));
  auto* stream = reinterpret_cast<nvprof::CudaStream>(&state);
  bench::run_frames(state, profiler, [&] {
    for (std::uint64_t scope = 0; scope < scope_count; ++scope) {
      NVPROF_CUDA_SCOPE(gpu, stream, "Kernel");
    }
    return scope_count;
  });
  const auto stats = profiler.find("Kernel");
  if (!stats || !stats->gpu || profiler.diagnostics().total() != 0) {
    bench::fail(state, "GPU times were lost");
  }
}
BENCHMARK(measure_cuda_scopes)
    ->Name("CUDA scope, driver stubbed")
    ->RangeMultiplier(10)
    ->Range(10, 10000);

}  // namespace
