// Defines the frames of all GPU benchmarks. The cost of one scope includes its share of the
// provider's calls for each command buffer, of reading the results and of updating the statistics.
#pragma once

#include <nvprof/gpu.hpp>
#include <nvprof/nvprof.hpp>

#include "../harness.hpp"

namespace bench {

/// Records `scopes` scopes on `writer` and returns their number. They form passes of ten distinct
/// sections, and ten pass names are used in rotation, so there are at most 100 sections.
inline std::uint64_t record_gpu_scopes(const nvprof::GpuWriter& writer, std::int64_t scopes) {
  const auto record_steps = [&] {
    // clang-format off
    { NVPROF_GPU_SCOPE(writer, "Step1"); } { NVPROF_GPU_SCOPE(writer, "Step2"); }
    { NVPROF_GPU_SCOPE(writer, "Step3"); } { NVPROF_GPU_SCOPE(writer, "Step4"); }
    { NVPROF_GPU_SCOPE(writer, "Step5"); } { NVPROF_GPU_SCOPE(writer, "Step6"); }
    { NVPROF_GPU_SCOPE(writer, "Step7"); } { NVPROF_GPU_SCOPE(writer, "Step8"); }
    { NVPROF_GPU_SCOPE(writer, "Step9"); }
    // clang-format on
  };
  static constexpr const char* names[] = {"Pass0", "Pass1", "Pass2", "Pass3", "Pass4",
                                          "Pass5", "Pass6", "Pass7", "Pass8", "Pass9"};
  for (std::int64_t pass = 0; pass < scopes / 10; ++pass) {
    NVPROF_GPU_SCOPE_DYNAMIC(writer, std::string_view(names[pass % 10], 5));
    record_steps();
  }
  return static_cast<std::uint64_t>(scopes);
}

/// Selects all pipeline statistics of `source`. After an error it fails `state` and returns false.
inline bool select_statistics(benchmark::State& state, nvprof::Profiler& profiler,
                              nvprof::CounterSource& source) {
  const nvprof::Error error = profiler.select_counters(
      source, {"vertices", "primitives", "fragment_invocations", "compute_invocations"});
  if (error) fail(state, error.message());
  return !error;
}

/// Fails `state` if GPU samples were lost, or if the presence of counters differs from `counted`.
inline void check_gpu_results(benchmark::State& state, const nvprof::Profiler& profiler,
                              bool counted) {
  const auto last = profiler.find("Pass0/Step9");
  if (!last || !last->gpu || profiler.diagnostics().total() != 0) fail(state, "lost GPU samples");
  if (last && last->counters.empty() == counted) fail(state, "wrong counters");
}

/// Works like `run_frames`, and also calls `execute` after each frame's `body`. `execute` is the
/// host's own driver work, so its time is excluded.
template <class Body, class Execute>
void run_driver_frames(benchmark::State& state, nvprof::Profiler& profiler, bool counted, Body body,
                       Execute execute) {
  const auto run_frame = [&](Meter* meter) {
    const std::uint64_t start = now();
    profiler.begin_frame();
    const std::uint64_t begun = now();
    const std::uint64_t units = body();
    const std::uint64_t recorded = now();
    execute();
    const std::uint64_t executed = now();
    profiler.end_frame();
    if (meter != nullptr) meter->add(units, recorded - begun, now() - executed + begun - start);
  };
  for (int frame = 0; frame < 10; ++frame) run_frame(nullptr);
  {
    Meter meter(state);
    for ([[maybe_unused]] auto iteration : state) run_frame(&meter);
  }
  check_gpu_results(state, profiler, counted);
}

}  // namespace bench
