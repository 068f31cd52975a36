// Declares the part of the CUDA driver API that the provider uses, so that it builds without the
// toolkit. The tests compare every declaration with cuda.h.
#pragma once

#include "nvprof/cuda.hpp"

#ifdef _WIN32
#define NVPROF_CUDA_CALL __stdcall
#else
#define NVPROF_CUDA_CALL
#endif

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUgreenCtx_st;
// NOLINTEND(readability-identifier-naming)

namespace nvprof::detail {

using CuContext = CUctx_st*;
using CuEvent = CUevent_st*;

enum class CuResult : int {
  success = 0,
  invalid_value = 1,
  not_initialized = 3,
  deinitialized = 4,
  invalid_context = 201,
  invalid_handle = 400,
  not_ready = 600,
  context_is_destroyed = 709,
  capture_implicit = 906,
};
enum class CuCaptureStatus : int { none = 0 };
enum class CuCaptureMode : int { relaxed = 2 };

constexpr unsigned cu_event_default = 0;
constexpr unsigned cu_stream_non_blocking = 1;

// NOLINTBEGIN(performance-no-int-to-ptr)
inline CudaStream get_legacy_stream() noexcept {
  return reinterpret_cast<CudaStream>(std::uintptr_t{1});
}
inline CudaStream get_per_thread_stream() noexcept {
  return reinterpret_cast<CudaStream>(std::uintptr_t{2});
}
// NOLINTEND(performance-no-int-to-ptr)

/// Returns whether `result` says that a handle, a context or the driver does not exist. A query
/// that fails in any other way is repeating the error of an earlier launch, such as a kernel fault.
constexpr bool is_missing_object_error(CuResult result) noexcept {
  return result == CuResult::invalid_value || result == CuResult::not_initialized ||
         result == CuResult::deinitialized || result == CuResult::invalid_context ||
         result == CuResult::invalid_handle || result == CuResult::context_is_destroyed;
}

// Lists each function's member name, parameters, exported name, and the suffix of a newer export
// that is preferred. None of them receives stream 0, so the per-thread variants are not needed.
#define NVPROF_CUDA_FUNCTIONS(X)                                                  \
  X(init, (unsigned), cuInit, )                                                   \
  X(get_error_name, (CuResult, const char**), cuGetErrorName, )                   \
  X(get_current_context, (CuContext*), cuCtxGetCurrent, )                         \
  X(get_device, (int*), cuCtxGetDevice, )                                         \
  X(get_device_name, (char*, int, int), cuDeviceGetName, )                        \
  X(get_context_id, (CuContext, unsigned long long*), cuCtxGetId, )               \
  X(push_context, (CuContext), cuCtxPushCurrent_v2, )                             \
  X(pop_context, (CuContext*), cuCtxPopCurrent_v2, )                              \
  X(get_primary_state, (int, unsigned*, int*), cuDevicePrimaryCtxGetState, )      \
  X(retain_primary, (CuContext*, int), cuDevicePrimaryCtxRetain, )                \
  X(release_primary, (int), cuDevicePrimaryCtxRelease_v2, )                       \
  X(exchange_capture_mode, (CuCaptureMode*), cuThreadExchangeStreamCaptureMode, ) \
  X(get_priority_range, (int*, int*), cuCtxGetStreamPriorityRange, )              \
  X(create_stream, (CudaStream*, unsigned, int), cuStreamCreateWithPriority, )    \
  X(destroy_stream, (CudaStream), cuStreamDestroy_v2, )                           \
  X(get_stream_id, (CudaStream, unsigned long long*), cuStreamGetId, )            \
  X(get_stream_context, (CudaStream, CuContext*), cuStreamGetCtx, )               \
  X(get_capture_status, (CudaStream, CuCaptureStatus*), cuStreamIsCapturing, )    \
  X(create_event, (CuEvent*, unsigned), cuEventCreate, )                          \
  X(destroy_event, (CuEvent), cuEventDestroy_v2, )                                \
  X(record_event, (CuEvent, CudaStream), cuEventRecord, )                         \
  X(query_event, (CuEvent), cuEventQuery, )                                       \
  X(get_elapsed_ms, (float*, CuEvent, CuEvent), cuEventElapsedTime, _v2)

struct CudaFunctions {
  /// Loads the driver from `library`, or the system's if that is null, and initializes it. The
  /// driver stays loaded.
  Error load(const char* library) noexcept;

  /// Returns an error that says that `operation` failed with `result`.
  Error make_error(const char* operation, CuResult result) const noexcept;

  /// Returns whether recording an event on `stream` now would join or invalidate a stream capture.
  bool is_capturing(CudaStream stream) const noexcept {
    CuCaptureStatus status = CuCaptureStatus::none;
    const CuResult result = get_capture_status(stream, &status);
    return result == CuResult::success ? status != CuCaptureStatus::none
                                       : result == CuResult::capture_implicit;
  }

  /// Sets `context` to the context whose events can be recorded on `stream`. For a stream of a
  /// green context that is the device's primary context.
  CuResult get_event_context(CudaStream stream, CuContext& context) const noexcept {
    CUgreenCtx_st* green_context = nullptr;
    return get_stream_contexts != nullptr ? get_stream_contexts(stream, &context, &green_context)
                                          : get_stream_context(stream, &context);
  }

  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NVPROF_CUDA_MEMBER(member, parameters, ...) CuResult(NVPROF_CUDA_CALL* member) parameters{};
  NVPROF_CUDA_FUNCTIONS(NVPROF_CUDA_MEMBER)
#undef NVPROF_CUDA_MEMBER

  /// Points to cuStreamGetCtx_v2, or is null in a driver that predates it.
  CuResult(NVPROF_CUDA_CALL* get_stream_contexts)(CudaStream, CuContext*, CUgreenCtx_st**) {};
};

/// Makes a live context current and sets the thread's capture mode to relaxed, so that events can
/// be created and polled during any stream capture. The destructor restores both.
class ContextGuard {
 public:
  ContextGuard(const CudaFunctions& cuda, CuContext context) noexcept
      : cuda_(cuda),
        is_relaxed_(cuda.exchange_capture_mode(&mode_) == CuResult::success),
        result_(cuda.push_context(context)) {}

  ~ContextGuard() {
    CuContext popped_context = nullptr;
    if (result_ == CuResult::success) cuda_.pop_context(&popped_context);
    if (is_relaxed_) cuda_.exchange_capture_mode(&mode_);
  }

  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;

  /// Returns the result of making the context current.
  CuResult get_result() const noexcept { return result_; }

 private:
  const CudaFunctions& cuda_;
  CuCaptureMode mode_ = CuCaptureMode::relaxed;
  const bool is_relaxed_;
  const CuResult result_;
};

}  // namespace nvprof::detail
