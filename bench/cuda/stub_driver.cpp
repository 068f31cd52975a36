// Implements a minimal CUDA driver, so that the benchmark measures only the profiler and its calls
// into a shared library. It has one context, and each event completes 1 us after the previous one.
#include <cstdint>

namespace {

int context;
std::int64_t clock_us;

template <class Value>
int store_result(Value* result, Value value) {
  *result = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned /*flags*/) { return 0; }
int cuGetErrorName(int /*error*/, const char** name) { return store_result(name, "error"); }
int cuCtxGetCurrent(int** current) { return store_result(current, &context); }
int cuCtxGetDevice(int* device) { return store_result(device, 0); }
int cuDeviceGetName(char* name, int /*size*/, int /*device*/) { return store_result(name, '\0'); }
int cuCtxGetId(int* /*context*/, unsigned long long* id) { return store_result(id, 1ULL); }
int cuCtxPushCurrent_v2(int* /*context*/) { return 0; }
int cuCtxPopCurrent_v2(int** popped) { return store_result(popped, &context); }
int cuDevicePrimaryCtxGetState(int /*device*/, unsigned* /*flags*/, int* is_active) {
  return store_result(is_active, 1);
}
int cuDevicePrimaryCtxRetain(int** primary, int /*device*/) {
  return store_result(primary, &context);
}
int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return 0; }
int cuThreadExchangeStreamCaptureMode(int* /*mode*/) { return 0; }
int cuCtxGetStreamPriorityRange(int* /*lowest*/, int* /*highest*/) { return 0; }
int cuStreamGetId(int* /*stream*/, unsigned long long* id) { return store_result(id, 1ULL); }
int cuStreamCreateWithPriority(int** stream, unsigned /*flags*/, int /*priority*/) {
  return store_result(stream, &context);
}
int cuStreamDestroy_v2(int* /*stream*/) { return 0; }
int cuStreamGetCtx(int* /*stream*/, int** owner) { return store_result(owner, &context); }
int cuStreamIsCapturing(int* /*stream*/, int* status) { return store_result(status, 0); }
int cuEventCreate(std::int64_t** event, unsigned /*flags*/) {
  return store_result(event, new std::int64_t);
}
int cuEventRecord(std::int64_t* event, int* /*stream*/) { return store_result(event, ++clock_us); }
int cuEventQuery(std::int64_t* /*event*/) { return 0; }

int cuEventDestroy_v2(const std::int64_t* event) {
  delete event;
  return 0;
}

int cuEventElapsedTime(float* ms, const std::int64_t* start, const std::int64_t* end) {
  return store_result(ms, static_cast<float>(*end - *start) * 0.001F);
}
}
// NOLINTEND(readability-identifier-naming)
