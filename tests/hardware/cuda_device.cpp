#include "cuda_device.hpp"

#include <format>
#include <stdexcept>

#include "spin_ptx.hpp"

namespace hardware::cuda {

nvprof::Error Driver::load_all(const char* library_file) {
  file = library_file;
  if (nvprof::Error error = load(file)) return error;
  library.load(file);
#define REQUIRE_MEMBER(member, parameters, name, ...) library.require({#name}, member);
  CUDA_WORK_FUNCTIONS(REQUIRE_MEMBER)
#undef REQUIRE_MEMBER
  return library.finish();
}

void Driver::require_success(CuResult result, const char* operation) const {
  if (result != CuResult::success) require_no_error(make_error(operation, result));
}

Device::Device(const Driver& loaded_driver, int device_ordinal)
    : driver(loaded_driver), ordinal(device_ordinal) {
  require_no_error(provider.init(profiler, {.driver_library = driver.file}));
  create_context();
}

Device::~Device() {
  nvprof::detail::CuContext context = nullptr;
  driver.pop_context(&context);
  driver.release_primary(ordinal);
}

void Device::create_context() {
  nvprof::detail::CuContext context = nullptr;
  driver.require_success(driver.retain_primary(&context, ordinal), "cuDevicePrimaryCtxRetain");
  driver.require_success(driver.push_context(context), "cuCtxPushCurrent");
  driver.require_success(driver.load_module(&module_, spin_ptx), "cuModuleLoadData");
  stream = create_stream();
  capture_stream = create_stream();
}

void Device::reset_context() {
  nvprof::detail::CuContext context = nullptr;
  driver.pop_context(&context);
  driver.require_success(driver.reset_primary(ordinal), "cuDevicePrimaryCtxReset");
  driver.release_primary(ordinal);
  create_context();
}

CudaStream Device::create_stream() const {
  CudaStream created = nullptr;
  driver.require_success(driver.create_stream(&created, nvprof::detail::cu_stream_non_blocking, 0),
                         "cuStreamCreateWithPriority");
  return created;
}

void Device::launch(CudaStream target, double ms, const char* kernel_name) const {
  CUfunc_st* kernel = nullptr;
  driver.require_success(driver.get_kernel(&kernel, module_, kernel_name), "cuModuleGetFunction");
  auto duration_ns = static_cast<std::uint64_t>(ms * 1e6);
  void* parameters[] = {&duration_ns};
  driver.require_success(
      driver.launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, target, parameters, nullptr),
      "cuLaunchKernel");
}

void Device::synchronize(CudaStream target) const {
  driver.require_success(driver.synchronize(target), "cuStreamSynchronize");
}

CUgraphExec_st* Device::capture_graph(const std::function<void()>& body) const {
  driver.require_success(driver.begin_capture(capture_stream, cu_capture_global),
                         "cuStreamBeginCapture");
  body();
  CUgraph_st* graph = nullptr;
  CUgraphExec_st* executable = nullptr;
  driver.require_success(driver.end_capture(capture_stream, &graph), "cuStreamEndCapture");
  driver.require_success(driver.instantiate_graph(&executable, graph, 0), "cuGraphInstantiate");
  driver.destroy_graph(graph);
  return executable;
}

void Device::launch_graph(CUgraphExec_st* graph) const {
  driver.require_success(driver.launch_graph(graph, stream), "cuGraphLaunch");
}

double Device::time_work(const std::function<void()>& body) {
  return measure_wall_ms([&] {
    {
      NVPROF_CUDA_SCOPE(provider, stream, "Work");
      body();
    }
    synchronize(stream);
  });
}

double Device::time_kernel(std::uint32_t ms) {
  return time_work([&] { launch(stream, ms); });
}

double Device::time_graph(std::uint32_t ms) {
  // The capture must survive a scope on its stream, a scope on another stream, and a poll.
  CUgraphExec_st* graph = capture_graph([&] {
    {
      NVPROF_CUDA_SCOPE(provider, capture_stream, "Captured");
      NVPROF_CUDA_SCOPE(provider, stream, "Not captured");
      launch(capture_stream, ms);
    }
    profiler.poll_gpu();
  });
  return time_work([&] { launch_graph(graph); });
}

std::string Device::format_problems() const {
  const nvprof::Diagnostics diagnostics = profiler.diagnostics();
  std::string text;
  for (std::size_t index = 0; index < nvprof::problem_count; ++index) {
    if (diagnostics.counts[index] == 0) continue;
    text += std::format(", {} {}", diagnostics.counts[index],
                        nvprof::get_problem_id(static_cast<nvprof::Problem>(index)));
  }
  return text;
}

}  // namespace hardware::cuda
