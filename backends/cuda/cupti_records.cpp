#include "cupti_records.hpp"

#include <cstring>
#include <string_view>

namespace nvprof::detail {
namespace {

/// Returns the row name for a CUpti_ActivityMemcpyKind. CUDA arrays are on the device.
const char* get_copy_name(std::uint8_t direction) {
  switch (direction) {
    case 1:
    case 3: return "Copy to device";
    case 2:
    case 4: return "Copy to host";
    case 5:
    case 6:
    case 7:
    case 8: return "Copy on device";
    case 9: return "Copy on host";
    case 10: return "Copy between devices";
    default: return "Copy";
  }
}

template <class Record>
CuptiTask parse_as(const CuptiRecord& header) {
  Record record;
  std::memcpy(&record, &header, sizeof(record));
  DeviceTask task{.id = record.correlation_id,
                  .where = {.device = record.device_id, .stream = record.stream_id},
                  .begin_ticks = record.start,
                  .end_ticks = record.end};
  if constexpr (std::is_same_v<Record, CuptiKernel>) {
    task.name.text = record.name;
  } else {
    task.name.text = record.kind == CuptiKind::fill ? "Fill" : get_copy_name(record.direction);
    task.bytes = record.bytes;
  }
  return {.task = task, .graph_node_id = record.graph_node_id};
}

}  // namespace

CudaCall classify_call(const char* name) noexcept {
  struct Rule {
    std::string_view prefix;
    CudaCall call;
  };
  constexpr Rule rules[] = {
      {"cuLaunchHostFunc", CudaCall::other},
      {"cuLaunch", CudaCall::kernel},
      {"cuMemcpy", CudaCall::transfer},
      {"cuMemset", CudaCall::transfer},
      {"cuGraphLaunch", CudaCall::graph},
      {"cuStreamBeginCapture", CudaCall::begin_capture},
      {"cuStreamEndCapture", CudaCall::end_capture},
      {"cuCtxDestroy", CudaCall::teardown},
      {"cuDevicePrimaryCtxReset", CudaCall::teardown},
      {"cuDevicePrimaryCtxRelease", CudaCall::teardown},
  };
  for (const Rule& rule : rules) {
    if (std::string_view(name).starts_with(rule.prefix)) return rule.call;
  }
  return CudaCall::other;
}

std::optional<CuptiTask> parse_record(const CuptiRecord& record) noexcept {
  switch (record.kind) {
    case CuptiKind::concurrent_kernel: return parse_as<CuptiKernel>(record);
    case CuptiKind::copy:
    case CuptiKind::fill: return parse_as<CuptiCopy>(record);
    case CuptiKind::peer_copy: return parse_as<CuptiPeerCopy>(record);
  }
  return std::nullopt;
}

}  // namespace nvprof::detail
