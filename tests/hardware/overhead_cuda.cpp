// Runs the overhead benchmark on CUDA, which has no command buffers. Dependent kernels share one
// stream. Overlapping work goes to several streams in turn, one "buffer" at a time, or one kernel
// at a time if the frame has a single buffer.
#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <vector>

#include <nvprof/cuda.hpp>

#include "check.hpp"
#include "overhead.hpp"
#include "spin_ptx.hpp"

namespace overhead {
namespace {

using Handle = void*;
using nvprof::CudaStream;

constexpr std::uint32_t max_stream_count = 4;
constexpr int cuda_error_not_ready = 600;
constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_disable_timing = 2;

/// Calls one function of the driver API, so that the benchmark builds without the CUDA toolkit.
template <class... Parameters>
class DriverFunction {
 public:
  DriverFunction(void* library, const char* name)
      : name_(name), function_(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, name))) {
    if (function_ == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  }

  /// Returns the function's `CUresult`.
  int try_call(Parameters... arguments) const { return function_(arguments...); }

  /// Throws unless the function succeeds.
  void operator()(Parameters... arguments) const {
    if (const int result = function_(arguments...); result != 0) {
      throw std::runtime_error(name_ + (" failed with CUresult " + std::to_string(result)));
    }
  }

 private:
  const char* name_;
  int (*function_)(Parameters...);
};

struct Driver {
  void* library;
  DriverFunction<unsigned> init{library, "cuInit"};
  DriverFunction<char*, int, int> get_device_name{library, "cuDeviceGetName"};
  DriverFunction<Handle*, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  DriverFunction<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  DriverFunction<Handle*, const void*> load_module{library, "cuModuleLoadData"};
  DriverFunction<Handle*, Handle, const char*> get_kernel{library, "cuModuleGetFunction"};
  DriverFunction<CudaStream*, unsigned> create_stream{library, "cuStreamCreate"};
  DriverFunction<Handle*, unsigned> create_event{library, "cuEventCreate"};
  DriverFunction<Handle> destroy_event{library, "cuEventDestroy_v2"};
  DriverFunction<Handle, CudaStream> record_event{library, "cuEventRecord"};
  DriverFunction<Handle> query_event{library, "cuEventQuery"};
  DriverFunction<float*, Handle, Handle> get_elapsed_ms{
      library, dlsym(library, "cuEventElapsedTime_v2") != nullptr ? "cuEventElapsedTime_v2"
                                                                  : "cuEventElapsedTime"};
  DriverFunction<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                 CudaStream, void**, void**>
      launch_kernel{library, "cuLaunchKernel"};
};

/// Holds what all renderers share. Its objects live until the process exits.
struct CudaDevice {
  const char* driver_library = nullptr;
  Handle kernel = nullptr;
  std::array<CudaStream, max_stream_count> streams{};
};

class CudaRenderer final : public Renderer {
 public:
  CudaRenderer(const Driver& driver, const CudaDevice& device, const Workload& workload,
               nvprof::Profiler* profiler)
      : driver_(driver), device_(device), workload_(workload) {
    if (profiler != nullptr) {
      hardware::require_no_error(
          provider_.init(*profiler, {.driver_library = device.driver_library}));
    }
    for (Frame& frame : frames_) {
      frame.fences.resize(workload.is_dependent ? 1 : max_stream_count);
      for (Handle& fence : frame.fences) driver.create_event(&fence, event_disable_timing);
      if (workload.instrumentation != Instrumentation::bare_timestamps) continue;
      frame.timestamps.resize(std::size_t{2} * workload.shape.get_scope_count());
      for (Handle& timestamp : frame.timestamps) driver.create_event(&timestamp, 0);
    }
  }

  ~CudaRenderer() override {
    for (const Frame& frame : frames_) {
      for (Handle fence : frame.fences) driver_.destroy_event.try_call(fence);
      for (Handle timestamp : frame.timestamps) driver_.destroy_event.try_call(timestamp);
    }
  }

  void submit_frame(std::uint32_t slot) override {
    const Frame& frame = frames_[slot];
    const Shape& shape = workload_.shape;
    const std::uint32_t scopes_per_turn = shape.buffer_count == 1 ? 1 : shape.scopes_per_buffer;
    for (std::uint32_t scope = 0; scope < shape.get_scope_count(); ++scope) {
      launch_scope(frame, scope, device_.streams[scope / scopes_per_turn % frame.fences.size()]);
    }
    for (std::size_t index = 0; index < frame.fences.size(); ++index) {
      driver_.record_event(frame.fences[index], device_.streams[index]);
    }
  }

  void wait_for_frame(std::uint32_t slot) override {
    for (Handle fence : frames_[slot].fences) {
      while (driver_.query_event.try_call(fence) == cuda_error_not_ready) {
      }
      driver_.query_event(fence);  // Throws if the loop ended because of an error.
    }
  }

  void read_timestamps(std::uint32_t slot, std::span<double> durations_ms) override {
    const std::vector<Handle>& timestamps = frames_[slot].timestamps;
    for (std::size_t scope = 0; scope < durations_ms.size(); ++scope) {
      float elapsed_ms = 0;
      driver_.get_elapsed_ms(&elapsed_ms, timestamps[2 * scope], timestamps[2 * scope + 1]);
      durations_ms[scope] = static_cast<double>(elapsed_ms);
    }
  }

 private:
  struct Frame {
    std::vector<Handle> fences;      ///< One event for each stream in use.
    std::vector<Handle> timestamps;  ///< Empty unless the workload has bare timestamps.
  };

  void launch_scope(const Frame& frame, std::uint32_t scope, CudaStream stream) {
    switch (workload_.instrumentation) {
      case Instrumentation::none: launch(stream); break;
      case Instrumentation::bare_timestamps:
        driver_.record_event(frame.timestamps[std::size_t{2} * scope], stream);
        launch(stream);
        driver_.record_event(frame.timestamps[std::size_t{2} * scope + 1], stream);
        break;
      case Instrumentation::profiler: {
        NVPROF_CUDA_SCOPE_DYNAMIC(provider_, stream, get_scope_name(scope));
        launch(stream);
      }
    }
  }

  void launch(CudaStream stream) const {
    std::uint64_t duration_ns = workload_.work_amount;
    void* parameters[] = {&duration_ns};
    driver_.launch_kernel(device_.kernel, workgroup_count, 1, 1, 1, 1, 1, 0, stream, parameters,
                          nullptr);
  }

  const Driver& driver_;
  const CudaDevice& device_;
  const Workload workload_;
  nvprof::CudaProvider provider_;
  std::array<Frame, frames_in_flight> frames_;
};

bool benchmark_cuda(const Options& options) {
  void* library =
      dlopen(options.driver_library != nullptr ? options.driver_library : "libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return false;
  const Driver driver{.library = library};
  if (driver.init.try_call(0) != 0) return false;

  CudaDevice device{.driver_library = options.driver_library};
  Handle context = nullptr;
  Handle module = nullptr;
  char name[256] = "";
  driver.get_device_name(name, sizeof(name), 0);
  driver.retain_context(&context, 0);
  driver.push_context(context);
  driver.load_module(&module, spin_ptx);
  driver.get_kernel(&device.kernel, module, "spin");
  for (CudaStream& stream : device.streams) driver.create_stream(&stream, stream_non_blocking);

  const auto create_renderer = [&](const Workload& workload, nvprof::Profiler* profiler) {
    return std::make_unique<CudaRenderer>(driver, device, workload, profiler);
  };
  Benchmark benchmark(std::string("CUDA, ") + name, options.is_quick);
  benchmark.calibrate(create_renderer);
  benchmark.print_table("Dependent kernels share a stream, and overlapping ones use four",
                        create_renderer);
  return true;
}

}  // namespace
}  // namespace overhead

int main(int argc, char** argv) {
  return overhead::run_program("CUDA", argc, argv, overhead::benchmark_cuda);
}
