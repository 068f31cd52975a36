// Implements the fake driver's contexts, streams and events. cuda.h supplies each entry point's
// type and versioned name.
#if __has_include(<cuda.h>)  // The linter also reads this file where there is no toolkit.

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "fake_state.hpp"

using fake::driver;
using fake::is_alive;
using fake::this_thread;

namespace {

/// cuda.h says of each function that it may return the error of an earlier launch.
CUresult check_fault(CUcontext context) {
  return context->has_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

/// A destroyed context may be queried only if it is current, or primary, whose handle stays valid.
CUresult check_context(CUcontext context, bool is_current) {
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (context->is_alive) return check_fault(context);
  if (!is_current && !context->is_primary) driver.report_violation("a destroyed context was used");
  return CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult check_event(CUevent event) {
  if (event != nullptr && is_alive(*event)) return CUDA_SUCCESS;
  return driver.report_violation("a destroyed event was used", CUDA_ERROR_INVALID_HANDLE);
}

/// The documentation does not list the calls that are unsafe during a capture, so this is strict.
CUresult check_unsafe_call() {
  if (driver.capturing_streams.empty() ||
      this_thread.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
    return {};
  for (CUstream stream : driver.capturing_streams)
    stream->capture_status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  return driver.report_violation("an unsafe call during a capture",
                                 CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUstream find_blocking_capture(CUstream stream) {
  for (CUstream other : driver.capturing_streams) {
    if (stream == &other->context->legacy_stream && other->is_blocking) return other;
  }
  return nullptr;
}

template <class Object>
Object* create_in_current(std::deque<Object>& objects) {
  Object& object = objects.emplace_back();
  object.context = this_thread.get_context();
  object.context_id = object.context->id;
  return &object;
}

void inject_tool() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  void* entry = tool != nullptr ? dlsym(tool, "InitializeInjection") : nullptr;
  if (path != nullptr && (entry == nullptr || reinterpret_cast<int (*)()>(entry)() == 0)) {
    const std::lock_guard lock(fake::mutex);
    driver.report_violation("the injected tool did not start");
  }
}

}  // namespace

CUresult fake::Driver::resolve_stream(CUstream& stream) {
  if (stream == nullptr)
    return report_violation("stream 0 is ambiguous", CUDA_ERROR_INVALID_HANDLE);
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
    CUcontext context = this_thread.get_context();
    RETURN_IF_FAILED(check_context(context, true));
    static std::uint64_t thread_count = 0;
    if (this_thread.serial_number == 0) this_thread.serial_number = ++thread_count;
    stream = stream == CU_STREAM_LEGACY ? &context->legacy_stream
                                        : &context->per_thread_streams[this_thread.serial_number];
    stream->context = context;
    stream->context_id = context->id;
  }
  if (is_alive(*stream)) return check_fault(stream->context);
  return report_violation("a destroyed stream was used", CUDA_ERROR_INVALID_HANDLE);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned flags) {
  // This variable serves programs that do not link the controls.
  if (const char* rate = std::getenv("FAKE_CUDA_CLOCK_RATE")) {
    fake::follow_cpu_clock(std::strtod(rate, nullptr));
  }
  static std::once_flag first_call;
  std::call_once(first_call, [] {
    static_cast<void>(std::atexit(fake::deinitialize));
    inject_tool();
  });
  const std::lock_guard lock(fake::mutex);
  RETURN_IF_FAILED(flags == 0 ? driver.init_result : CUDA_ERROR_INVALID_VALUE);
  if (driver.status == CUDA_ERROR_NOT_INITIALIZED) driver.status = CUDA_SUCCESS;
  return driver.status;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = nullptr;
  if (error == CUDA_ERROR_NO_DEVICE) *name = "CUDA_ERROR_NO_DEVICE";
  if (error == CUDA_ERROR_ILLEGAL_ADDRESS) *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  ENTER_DRIVER();
  *context = this_thread.get_context();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_context(this_thread.get_context(), true));
  *device = this_thread.get_context()->device;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  ENTER_DRIVER();
  CUcontext queried = context != nullptr ? context : this_thread.get_context();
  RETURN_IF_FAILED(check_context(queried, context == nullptr));
  *id = queried->id;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_context(context, false));
  this_thread.context_stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  ENTER_DRIVER();
  if (this_thread.context_stack.empty())
    return driver.report_violation("a pop without a push", CUDA_ERROR_INVALID_CONTEXT);
  *context = this_thread.get_context();
  this_thread.context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  ENTER_DRIVER();
  *flags = 0;
  *active = driver.get_primary(device).is_alive ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ENTER_DRIVER();
  *context = &driver.get_primary(device);
  if (!(*context)->is_alive) driver.initialize_context(**context, device);
  (*context)->is_primary = true;
  ++(*context)->reference_count;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return fake::trace_call("cuDevicePrimaryCtxRelease_v2", [&] {
    ENTER_DRIVER();
    if (--driver.get_primary(device).reference_count == 0)
      driver.get_primary(device).is_alive = false;
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  ENTER_DRIVER();
  driver.get_primary(device).is_alive = false;
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  ENTER_DRIVER();
  std::swap(*mode, this_thread.capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* lowest, int* highest) {
  *lowest = 0;
  *highest = -5;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_context(this_thread.get_context(), true));
  RETURN_IF_FAILED(check_unsafe_call());
  *stream = create_in_current(driver.streams);
  (*stream)->is_blocking = (flags & CU_STREAM_NON_BLOCKING) == 0;
  (*stream)->priority = priority;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  RETURN_IF_FAILED(check_unsafe_call());
  stream->is_alive = false;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  if (stream->capture_status != CU_STREAM_CAPTURE_STATUS_NONE) {
    return driver.report_violation("the id of a capturing stream was queried",
                                   CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  if (stream->unique_id == 0) stream->unique_id = ++driver.last_unique_stream_id;
  *id = stream->unique_id;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  ENTER_DRIVER();
  ++driver.context_query_count;
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  *context = stream->green_context != nullptr ? stream->green_context : stream->context;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  ENTER_DRIVER();
  ++driver.context_query_count;
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  *context = stream->context;
  *green_context = reinterpret_cast<CUgreenCtx>(stream->green_context);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  if (find_blocking_capture(stream) != nullptr) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *status = stream->capture_status;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_context(this_thread.get_context(), true));
  RETURN_IF_FAILED(check_unsafe_call());
  if (driver.remaining_event_count == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  --driver.remaining_event_count;
  *event = create_in_current(driver.events);
  (*event)->has_timing = (flags & CU_EVENT_DISABLE_TIMING) == 0;
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_event(event));
  RETURN_IF_FAILED(check_unsafe_call());
  event->is_alive = false;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_event(event));
  RETURN_IF_FAILED(driver.resolve_stream(stream));
  if (std::exchange(driver.fails_next_record, false)) return CUDA_ERROR_UNKNOWN;
  if (event->context != stream->context && event->context != stream->green_context) {
    return driver.report_violation("an event of another context", CUDA_ERROR_INVALID_HANDLE);
  }
  if (CUstream capturing = find_blocking_capture(stream)) {
    capturing->capture_status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return driver.report_violation("the legacy stream in a capture",
                                   CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  if (stream->capture_status != CU_STREAM_CAPTURE_STATUS_NONE)
    driver.report_violation("a captured event");
  stream->busy_until_ns = std::max(stream->busy_until_ns, driver.get_time_ns() + driver.latency_ns);
  if (driver.shares_hardware_queues && stream->priority == 0 && stream->cupti_id == 0) {
    stream->busy_until_ns = std::max(stream->busy_until_ns, driver.work_end_ns);
  }
  driver.work_end_ns = std::max(driver.work_end_ns, stream->busy_until_ns);
  event->time_ns = stream->busy_until_ns;
  ++driver.record_count;
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_event(event));
  RETURN_IF_FAILED(check_unsafe_call());
  RETURN_IF_FAILED(check_fault(event->context));
  return event->time_ns.value_or(0) <= driver.get_time_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  ENTER_DRIVER();
  RETURN_IF_FAILED(check_event(start));
  RETURN_IF_FAILED(check_event(end));
  RETURN_IF_FAILED(check_unsafe_call());
  if (!start->time_ns || !end->time_ns || !start->has_timing || !end->has_timing ||
      start->context != end->context) {
    return driver.report_violation("events that cannot be compared", CUDA_ERROR_INVALID_HANDLE);
  }
  if (std::max(*start->time_ns, *end->time_ns) > driver.get_time_ns()) return CUDA_ERROR_NOT_READY;
  *ms = static_cast<float>(static_cast<double>(*end->time_ns - *start->time_ns) / 1e6);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const std::lock_guard lock(fake::mutex);
  if (driver.version == 0) return CUDA_ERROR_STUB_LIBRARY;
  *version = driver.version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = fake::device_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  static_cast<void>(std::snprintf(name, static_cast<std::size_t>(size), "fake %d", device));
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
