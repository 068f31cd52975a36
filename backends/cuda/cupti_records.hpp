// Translates CUPTI's callback names and activity records into the linker's terms.
#pragma once

#include "cupti_functions.hpp"
#include "nvprof/device_tasks.hpp"

namespace nvprof::detail {

enum class CudaCall : std::uint8_t {
  other,
  kernel,
  transfer,  ///< A copy or fill, which starts no task if its size is zero.
  graph,     ///< A graph launch, which starts any number of tasks.
  begin_capture,
  end_capture,
  teardown,  ///< A call that may destroy a context.
};

constexpr bool is_launch(CudaCall call) noexcept {
  return call == CudaCall::kernel || call == CudaCall::transfer || call == CudaCall::graph;
}

/// Classifies a driver function by the prefix of its `name`, which also covers future variants.
CudaCall classify_call(const char* name) noexcept;

struct CuptiTask {
  DeviceTask task;                  ///< Its name points into CUPTI's memory.
  std::uint64_t graph_node_id = 0;  ///< Zero unless a graph launched the task.
};

/// Returns the task that `record` describes, or nothing for other kinds of record.
std::optional<CuptiTask> parse_record(const CuptiRecord& record) noexcept;

}  // namespace nvprof::detail
