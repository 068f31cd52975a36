// The cases of the hardware check for `CudaProvider`.
#include <algorithm>
#include <array>
#include <format>

#include "cuda_device.hpp"

namespace hardware::cuda {

void check_scope_times(Device& device, Report& report, const std::string& name) {
  report.compare_times(name, false, device.profiler,
                       [&](std::uint32_t ms) { return device.time_kernel(ms); });
  report.compare_times(name + ", from a graph", false, device.profiler,
                       [&](std::uint32_t ms) { return device.time_graph(ms); });
}

/// The provider caches a stream's context, which a reset replaces under the default handles.
void check_default_streams(Device& device, Report& report, const std::string& name) {
  double min_ms = 1e9;
  for (int round = 0; round < 2; ++round) {
    for (CudaStream stream :
         {nvprof::detail::get_legacy_stream(), nvprof::detail::get_per_thread_stream()}) {
      const std::string section =
          std::format("Stream {} in round {}", static_cast<void*>(stream), round);
      const nvprof::SectionStats stats = run_frame(device.profiler, section.c_str(), [&] {
        NVPROF_CUDA_SCOPE_DYNAMIC(device.provider, stream, section);
        device.launch(stream, 2);
      });
      min_ms = std::min(min_ms, stats.gpu->last_ms);
    }
    device.reset_context();
  }
  const std::string problems = device.format_problems();
  report.report_check(name, min_ms >= 1.99 && problems.empty(),
                      std::format("at least {:.2f} ms for a kernel of 2 ms{}", min_ms, problems));
}

void check_busy_alignment(Device& device, Report& report, const std::string& name) {
  // A context has 8 hardware queues by default, so these streams occupy all of them.
  std::array<CudaStream, 24> streams{};
  for (CudaStream& stream : streams) stream = device.create_stream();
  const auto is_aligned = [](const nvprof::GpuQueueStats& queue) {
    return queue.alignment_error_ms.has_value();
  };
  int frame_count = 0;
  bool has_aligned = false;
  for (; frame_count < 100 && !has_aligned; ++frame_count) {
    device.profiler.begin_frame();
    for (int repetition = 0; repetition < 4; ++repetition) {
      for (CudaStream stream : streams) {
        NVPROF_CUDA_SCOPE(device.provider, stream, "Work");
        device.launch(stream, 10);
      }
    }
    device.profiler.end_frame();  // Only this polls the GPU, and all streams are still busy.
    for (CudaStream stream : streams) device.synchronize(stream);
    has_aligned = std::ranges::any_of(device.profiler.gpu_queues(), is_aligned);
  }
  report.report_check(
      name, has_aligned,
      std::format("{} after {} frames", has_aligned ? "aligned" : "not aligned", frame_count));
}

/// The green context is never current, and no later scope uses its stream.
void check_green_context(Device& device, Report& report, const std::string& name) {
  const Driver& driver = device.driver;
  CuResult (*get_resource)(int, void*, int) = nullptr;
  CuResult (*describe_resource)(void**, void*, unsigned) = nullptr;
  CuResult (*create_context)(CUgreenCtx_st**, void*, int, unsigned) = nullptr;
  CuResult (*create_stream)(CudaStream*, CUgreenCtx_st*, unsigned, int) = nullptr;
  if (!driver.library.find({"cuDeviceGetDevResource"}, get_resource) ||
      !driver.library.find({"cuDevResourceGenerateDesc"}, describe_resource) ||
      !driver.library.find({"cuGreenCtxCreate"}, create_context) ||
      !driver.library.find({"cuGreenCtxStreamCreate"}, create_stream)) {
    return report.report_skipped(name, "the driver has no green contexts");
  }
  constexpr int multiprocessor_resource = 1;
  constexpr unsigned with_default_stream = 1;
  std::array<std::uint64_t, 64> resource{};  // It is larger than a CUdevResource.
  void* description = nullptr;
  CUgreenCtx_st* context = nullptr;
  CudaStream stream = nullptr;
  CuResult result = get_resource(device.ordinal, resource.data(), multiprocessor_resource);
  if (result == CuResult::success) result = describe_resource(&description, resource.data(), 1);
  if (result == CuResult::success) {
    result = create_context(&context, description, device.ordinal, with_default_stream);
  }
  if (result != CuResult::success) {
    return report.report_skipped(name,
                                 driver.make_error("creating a green context", result).message());
  }
  driver.require_success(create_stream(&stream, context, nvprof::detail::cu_stream_non_blocking, 0),
                         "cuGreenCtxStreamCreate");
  const nvprof::SectionStats stats = run_frame(device.profiler, "Work", [&] {
    NVPROF_CUDA_SCOPE(device.provider, stream, "Work");
    device.launch(stream, 20);
  });
  const std::string problems = device.format_problems();
  report.report_check(
      name, stats.gpu->last_ms >= 19.9 && problems.empty(),
      std::format("{:.2f} ms for a kernel of 20 ms{}", stats.gpu->last_ms, problems));
}

void check_kernel_fault(Device& device, Report& report, const std::string& name) {
  run_frame(device.profiler, "Work", [&] { device.time_kernel(1); });
  for (int frame = 0; frame < 3; ++frame) {
    device.profiler.begin_frame();
    {
      NVPROF_CUDA_SCOPE(device.provider, device.stream, "Work");
      if (frame == 0) device.launch(device.stream, 0, "fault");
    }
    device.driver.synchronize(device.stream);
    device.profiler.end_frame();
  }
  const nvprof::Diagnostics diagnostics = device.profiler.diagnostics();
  report.report_check(name,
                      diagnostics.gpu_error &&
                          diagnostics.count(nvprof::Problem::gpu_misuse) == 0 &&
                          diagnostics.count(nvprof::Problem::gpu_lost) == 3,
                      diagnostics.gpu_error.message() + device.format_problems());
}

}  // namespace hardware::cuda
