// Sets up a CUDA device for the cases of the hardware check, and declares those cases.
#pragma once

#include <string>

#include "../../backends/common/dynamic_library.hpp"
#include "check.hpp"
#include "cuda_work_functions.hpp"

namespace hardware::cuda {

using nvprof::CudaStream;
using nvprof::detail::CuResult;

struct Driver : nvprof::detail::CudaFunctions {
  /// Loads the provider's functions and the check's from `library_file`.
  nvprof::Error load_all(const char* library_file);

  /// Throws an error that names `operation` unless `result` is a success.
  void require_success(CuResult result, const char* operation) const;

  const char* file = nullptr;
  nvprof::detail::DynamicLibrary library{"CUDA"};
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE_MEMBER(member, parameters, ...) CuResult(NVPROF_CUDA_CALL* member) parameters{};
  CUDA_WORK_FUNCTIONS(DECLARE_MEMBER)
#undef DECLARE_MEMBER
};

/// Holds a profiler, a provider and a device whose primary context is current. Failures throw.
class Device {
 public:
  Device(const Driver& loaded_driver, int device_ordinal);

  /// Releases the context before the provider is destroyed, as cudaDeviceReset does.
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Destroys the primary context and creates it again.
  void reset_context();

  /// Creates a non-blocking stream of the default priority.
  CudaStream create_stream() const;

  /// Launches the kernel `kernel_name` of spin.ptx on `target`, to run for `ms`.
  void launch(CudaStream target, double ms, const char* kernel_name = "spin") const;

  /// Waits for the work on `target`.
  void synchronize(CudaStream target) const;

  /// Returns the graph of the work that `body` launches on `capture_stream`.
  CUgraphExec_st* capture_graph(const std::function<void()>& body) const;

  /// Launches `graph` on `stream`.
  void launch_graph(CUgraphExec_st* graph) const;

  /// Implements a `Work` of one kernel that runs for `ms`.
  double time_kernel(std::uint32_t ms);

  /// Implements a `Work` of one graph that runs for `ms`.
  double time_graph(std::uint32_t ms);

  /// Runs `body` in the GPU scope "Work" on `stream`, waits, and returns the CPU's time for both.
  double time_work(const std::function<void()>& body);

  /// Returns the counted problems as text, which is empty if there are none.
  std::string format_problems() const;

  const Driver& driver;
  const int ordinal;
  nvprof::Profiler profiler;
  nvprof::CudaProvider provider;
  CudaStream stream = nullptr;
  CudaStream capture_stream = nullptr;

 private:
  void create_context();

  CUmod_st* module_ = nullptr;
};

// Each case prints its results under the title `name`.

// cuda_scopes.cpp
void check_scope_times(Device& device, Report& report, const std::string& name);
void check_default_streams(Device& device, Report& report, const std::string& name);
void check_busy_alignment(Device& device, Report& report, const std::string& name);
void check_green_context(Device& device, Report& report, const std::string& name);
void check_kernel_fault(Device& device, Report& report, const std::string& name);

// cuda_tasks.cpp
void check_task_times(Device& device, Report& report, const std::string& name);
void check_graph_nodes(Device& device, Report& report, const std::string& name);
void check_unfinished_tasks(Device& device, Report& report, const std::string& name);
void check_launch_cost(Device& device, Report& report, const std::string& name);
void check_other_tool(Device& device, Report& report, const std::string& name);
void check_exit_without_shutdown(Device& device, Report& report, const std::string& name);

}  // namespace hardware::cuda
