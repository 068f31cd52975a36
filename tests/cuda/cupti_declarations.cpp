// Compares the backend's CUPTI declarations with the toolkit's headers and the real library.
#if __has_include( \
    <cupti_activity.h>)  // The linter also reads this file where there is no toolkit.

#include <cstring>

#include <nvprof/cuda_tasks.hpp>

#include "../../backends/cuda/cupti_source.hpp"
#include "cupti_headers.hpp"
#include "same_abi.hpp"
#include "support/test.hpp"

using namespace nvprof::detail;
using test::has_same_abi;
using test::has_same_value;

template <>
struct test::Abi<CuptiRecord> : Abi<CUpti_Activity> {};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_TYPE(member, parameters, name) \
  static_assert(has_same_abi<CuptiResult parameters, decltype(name)>, #name);
// NOLINTEND(bugprone-macro-parentheses)
NVPROF_CUPTI_FUNCTIONS(CHECK_TYPE)

static_assert(has_same_value(CuptiResult::success, CUPTI_SUCCESS));
static_assert(has_same_value(CuptiResult::max_limit_reached, CUPTI_ERROR_MAX_LIMIT_REACHED));
static_assert(has_same_value(CuptiResult::multiple_subscribers,
                             CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED));
static_assert(has_same_value(CuptiDomain::driver_api, CUPTI_CB_DOMAIN_DRIVER_API));
static_assert(has_same_value(CuptiSite::enter, CUPTI_API_ENTER));
static_assert(has_same_value(CuptiKind::copy, CUPTI_ACTIVITY_KIND_MEMCPY));
static_assert(has_same_value(CuptiKind::fill, CUPTI_ACTIVITY_KIND_MEMSET));
static_assert(has_same_value(CuptiKind::concurrent_kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
static_assert(has_same_value(CuptiKind::peer_copy, CUPTI_ACTIVITY_KIND_MEMCPY2));
static_assert(has_same_value(CuptiDomain::resource, CUPTI_CB_DOMAIN_RESOURCE));
static_assert(has_same_value(CuptiNodeEvent::created, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED));
static_assert(has_same_value(CuptiNodeEvent::cloned, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED));
static_assert(has_same_value(CuptiNodeEvent::destroy_starting,
                             CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING));
static_assert(has_same_value(cupti_flush_forced, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
static_assert(CUPTI_DRIVER_TRACE_CBID_SIZE <= max_cuda_calls);
static_assert(sizeof(fake::cupti::KernelRecord) * CuptiBufferPool::records_per_buffer <=
              CuptiBufferPool::bytes_per_buffer);

#define SAME_FIELD(ours, theirs)                                    \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))

namespace {

template <class Ours, class Theirs>
constexpr bool has_same_call_data() {
  SAME_FIELD(site, callbackSite);
  SAME_FIELD(function_name, functionName);
  SAME_FIELD(result, functionReturnValue);
  SAME_FIELD(correlation_data, correlationData);
  SAME_FIELD(correlation_id, correlationId);
  return true;
}

template <class Ours, class Theirs>
constexpr bool has_same_record_layout() {
  SAME_FIELD(start, start);
  SAME_FIELD(end, end);
  SAME_FIELD(device_id, deviceId);
  SAME_FIELD(stream_id, streamId);
  SAME_FIELD(correlation_id, correlationId);
  SAME_FIELD(graph_node_id, graphNodeId);
  if constexpr (std::is_same_v<Ours, CuptiKernel>) {
    SAME_FIELD(name, name);
  } else {
    SAME_FIELD(bytes, bytes);
  }
  return sizeof(Ours) <= sizeof(Theirs);
}

}  // namespace

static_assert(has_same_call_data<CuptiCallData, CUpti_CallbackData>());
static_assert(offsetof(CuptiResourceData, graph_data) ==
              offsetof(CUpti_ResourceData, resourceDescriptor));
static_assert(offsetof(CuptiGraphData, node) == offsetof(CUpti_GraphData, node));
static_assert(offsetof(CuptiGraphData, original_node) == offsetof(CUpti_GraphData, originalNode));
// These are the toolkit's records and those of CUDA 12.0, which later headers still declare.
static_assert(has_same_record_layout<CuptiKernel, fake::cupti::KernelRecord>());
static_assert(has_same_record_layout<CuptiKernel, CUpti_ActivityKernel9>());
static_assert(has_same_record_layout<CuptiKernel, CUpti_ActivityKernel8>());
static_assert(has_same_record_layout<CuptiCopy, fake::cupti::CopyRecord>());
static_assert(has_same_record_layout<CuptiCopy, CUpti_ActivityMemcpy5>());
static_assert(has_same_record_layout<CuptiCopy, CUpti_ActivityMemset4>());
static_assert(has_same_record_layout<CuptiPeerCopy, CUpti_ActivityMemcpyPtoP4>());

TEST_CASE("each direction of a copy has its name") {
  const auto get_name = [](CUpti_ActivityMemcpyKind direction) {
    fake::cupti::CopyRecord record{};
    record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
    record.copyKind = static_cast<std::uint8_t>(direction);
    CuptiCopy ours{};
    std::memcpy(&ours, &record, sizeof(ours));
    return std::string(
        parse_record(reinterpret_cast<const CuptiRecord&>(ours))->task.name.text.hashed().text);
  };
  CHECK(get_name(CUPTI_ACTIVITY_MEMCPY_KIND_HTOA) == "Copy to device");
  CHECK(get_name(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH) == "Copy to host");
  CHECK(get_name(CUPTI_ACTIVITY_MEMCPY_KIND_ATOH) == "Copy to host");
  CHECK(get_name(CUPTI_ACTIVITY_MEMCPY_KIND_DTOD) == "Copy on device");
  CHECK(get_name(CUPTI_ACTIVITY_MEMCPY_KIND_HTOH) == "Copy on host");
}

TEST_CASE("the real library has each function, and its callback names are classified correctly") {
  CuptiFunctions cupti;
  const std::string load_error = cupti.load(REAL_CUPTI).message();
  if (test::contains(load_error, "needs an NVIDIA driver")) test::skip_without_hardware(load_error);
  REQUIRE(load_error.empty());
  CHECK(cupti.library.toolkit().major == get_cupti_toolkit_version(CUPTI_API_VERSION).major);
  const auto classify_id = [&](std::uint32_t id) {
    const char* name = nullptr;
    REQUIRE(cupti.get_callback_name(CuptiDomain::driver_api, id, &name) == CuptiResult::success);
    return classify_call(name);
  };
#define CHECK_CALL(name, kind) CHECK(classify_id(CUPTI_DRIVER_TRACE_CBID_##name) == CudaCall::kind)
  CHECK_CALL(cuLaunchKernel, kernel);
  CHECK_CALL(cuLaunchKernelEx_ptsz, kernel);
  CHECK_CALL(cuLaunchCooperativeKernel, kernel);
  CHECK_CALL(cuLaunchHostFunc_ptsz, other);
  CHECK_CALL(cuMemcpyDtoH_v2_ptds, transfer);
  CHECK_CALL(cuMemsetD2D32Async, transfer);
  CHECK_CALL(cuMemAlloc_v2, other);
  CHECK_CALL(cuGraphLaunch_ptsz, graph);
  CHECK_CALL(cuGraphAddMemcpyNode, other);
  CHECK_CALL(cuStreamBeginCapture_v2_ptsz, begin_capture);
  CHECK_CALL(cuStreamEndCapture, end_capture);
  CHECK_CALL(cuCtxDestroy_v2, teardown);
  CHECK_CALL(cuDevicePrimaryCtxReset_v2, teardown);
  std::uint64_t now_ns = 0;
  CHECK((cupti.get_timestamp(&now_ns) == CuptiResult::success && now_ns != 0));
}

TEST_CASE("the real library starts, or says why it cannot") {
  nvprof::Profiler profiler;
  nvprof::CudaTasks tasks;
  DynamicLibrary driver("CUDA");
  const bool has_driver = !driver.load(cuda_system_driver);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::string message = tasks.init(profiler, {REAL_CUPTI}).message();
    INFO(message);
    CHECK((has_driver || test::contains(message, "needs an NVIDIA driver")));
    test::run_frame(profiler, [] { NVPROF_SCOPE("Work"); });
    CHECK(profiler.diagnostics().gpu_error.message() == message);
    CHECK(test::get_cpu_timing(profiler, "Work").samples == 1U + unsigned(attempt));
  }
}

#endif
