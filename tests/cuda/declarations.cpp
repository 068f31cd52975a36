// Compares the declarations of the backend and the hardware check with the toolkit's headers.
#if __has_include(<cuda.h>)  // The linter also reads this file where there is no toolkit.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "../../backends/cuda/cuda_functions.hpp"
#include "fake_driver.hpp"
#include "hardware/cuda_work_functions.hpp"
#include "same_abi.hpp"
#include "support/test.hpp"

using namespace nvprof::detail;
using nvprof::CudaStream;
using test::has_same_abi;
using test::has_same_value;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_TYPE(member, parameters, name, ...) \
  static_assert(has_same_abi<CuResult parameters, decltype(name)>, #name);
// NOLINTEND(bugprone-macro-parentheses)
NVPROF_CUDA_FUNCTIONS(CHECK_TYPE)
CUDA_WORK_FUNCTIONS(CHECK_TYPE)

static_assert(has_same_value(CuResult::success, CUDA_SUCCESS));
static_assert(
    has_same_abi<decltype(CudaFunctions::get_stream_contexts), decltype(&cuStreamGetCtx_v2)>);
static_assert(has_same_value(CuResult::invalid_value, CUDA_ERROR_INVALID_VALUE));
static_assert(has_same_value(CuResult::not_initialized, CUDA_ERROR_NOT_INITIALIZED));
static_assert(has_same_value(CuResult::invalid_context, CUDA_ERROR_INVALID_CONTEXT));
static_assert(has_same_value(CuResult::invalid_handle, CUDA_ERROR_INVALID_HANDLE));
static_assert(has_same_value(CuResult::context_is_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED));
static_assert(has_same_value(CuResult::deinitialized, CUDA_ERROR_DEINITIALIZED));
static_assert(has_same_value(CuResult::not_ready, CUDA_ERROR_NOT_READY));
static_assert(has_same_value(CuResult::capture_implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT));
static_assert(has_same_value(CuCaptureStatus::none, CU_STREAM_CAPTURE_STATUS_NONE));
static_assert(has_same_value(CuCaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED));
static_assert(has_same_value(cu_capture_global, CU_STREAM_CAPTURE_MODE_GLOBAL));
static_assert(has_same_value(cu_event_default, CU_EVENT_DEFAULT));
static_assert(has_same_value(cu_stream_non_blocking, CU_STREAM_NON_BLOCKING));

TEST_CASE("driver and runtime streams are the provider's streams") {
  static_assert(std::is_same_v<nvprof::CudaStream, CUstream>);
  static_assert(std::is_same_v<nvprof::CudaStream, cudaStream_t>);
  CHECK(get_legacy_stream() == CU_STREAM_LEGACY);
  CHECK(get_legacy_stream() == cudaStreamLegacy);
  CHECK(get_per_thread_stream() == CU_STREAM_PER_THREAD);
  CHECK(get_per_thread_stream() == cudaStreamPerThread);
}

TEST_CASE("the fake driver records violated rules") {
  fake::reset();
  fake::Context context = fake::create_context();
  fake::Stream stream = fake::create_stream();
  CUevent event = nullptr;
  REQUIRE(cuEventCreate(&event, CU_EVENT_DEFAULT) == CUDA_SUCCESS);
  fake::begin_capture(stream);
  cuEventQuery(event);
  CHECK(fake::end_capture(stream) < 0);
  fake::destroy(context);
  cuEventDestroy(event);
  cuCtxPushCurrent(context);
  CHECK(test::split_lines(fake::get_violations()).size() == 3);
}

#endif
