// Shows CUDA's kernels, copies and graph launches as rows under the sections that launched or
// captured them. Link nvprof::cuda and see docs/cuda.md. CUPTI is loaded at run time.
#pragma once

#include "nvprof/device_tasks.hpp"

namespace nvprof::detail {
class CuptiSource;
}

NVPROF_BEGIN_NAMESPACE

struct CudaTasksConfig {
  /// Names the file or directory of a CUPTI from CUDA 12 or 13. Null uses the system's search path.
  const char* cupti_library = nullptr;

  /// Sets the linker's limits. `api`, `valid_bits`, `ns_per_tick` and `max_early_ms` are ignored.
  TaskLinkerConfig limits = {};
};

/// Traces all threads, streams and devices of the process, so only one can run at a time. Its calls
/// must not overlap each other, but may overlap CUDA calls. It may be a global.
class NVPROF_BACKEND_API CudaTasks {
 public:
  CudaTasks() = default;
  ~CudaTasks() { shutdown(); }
  CudaTasks(const CudaTasks&) = delete;
  CudaTasks& operator=(const CudaTasks&) = delete;

  /// Loads the CUPTI that `config` names and starts adding tasks to `profiler`. If another tool,
  /// such as Nsight, has subscribed to CUPTI, it fails and changes nothing. An error also appears
  /// in the diagnostics.
  [[nodiscard]] Error init(Profiler& profiler, const CudaTasksConfig& config = {}) noexcept
      NVPROF_IF_DISABLED({});

  /// Records the finished tasks, counts the others as lost, and releases CUPTI for other tools.
  void shutdown() noexcept NVPROF_IF_DISABLED();

  /// Returns the counts since `init`, also after `shutdown`.
  TaskCounts counts() const noexcept { return linker_.counts(); }

 private:
  GpuDevice device_;
  TaskLinker linker_;
  detail::CuptiSource* source_ = nullptr;
};

NVPROF_END_NAMESPACE
