// Implements fake_driver.hpp.
#if __has_include(<cuda.h>)  // The linter also reads this file where there is no toolkit.

#include <algorithm>
#include <cmath>

#include "fake_state.hpp"

namespace fake {

std::mutex mutex;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a failed allocation may end a test.
Driver& driver = *new Driver;
std::atomic<Tracer*> tracer{nullptr};
thread_local ThreadState this_thread;

namespace {

using Lock = std::lock_guard<std::mutex>;

std::int64_t convert_to_ns(double ms) { return std::llround(ms * 1e6); }

template <class Object>
std::size_t count_alive(const std::deque<Object>& objects) {
  const Lock lock(mutex);
  return static_cast<std::size_t>(std::count_if(objects.begin(), objects.end(), is_alive<Object>));
}

template <class Object>
Object& allocate_object(std::deque<Object>& objects, bool reuses_handle) {
  const auto destroyed = std::find_if(objects.begin(), objects.end(),
                                      [](const Object& object) { return !object.is_alive; });
  return reuses_handle && destroyed != objects.end() ? *destroyed : objects.emplace_back();
}

template <class Value>
void store_locked(Value& field, Value value) {
  const Lock lock(mutex);
  field = std::move(value);
}

template <class Value>
Value load_locked(const Value& field) {
  const Lock lock(mutex);
  return field;
}

}  // namespace

std::int64_t Driver::get_time_ns() const {
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - clock_start;
  return clock_offset_ns + convert_to_ns(elapsed.count() * clock_rate);
}

CUresult Driver::report_violation(const char* rule, CUresult result) {
  if (violations.size() < 1000) violations.append(rule).append("\n");
  return result;
}

void Driver::initialize_context(CUctx_st& context, int device) {
  context = CUctx_st();
  context.id = next_context_id++;
  context.device = device;
  context.is_alive = true;
}

void reset() {
  store_locked(driver, Driver());
  this_thread = ThreadState();
}

Context use_primary(int device) {
  Context context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, device);
  make_current(context);
  return context;
}

Context create_context(int device, bool reuses_handle) {
  cuInit(0);
  const Lock lock(mutex);
  CUctx_st& context = allocate_object(driver.contexts, reuses_handle);
  driver.initialize_context(context, device);
  make_current(&context);
  return &context;
}

void destroy(Context context) {
  store_locked(context->is_alive, false);
  if (!context->is_primary && get_current_context() == context)
    this_thread.context_stack.pop_back();
}

void make_current(Context context) {
  this_thread.context_stack.assign(context != nullptr ? 1 : 0, context);
}
Context get_current_context() { return this_thread.get_context(); }

std::string format_thread_state() {
  return "depth " + std::to_string(this_thread.context_stack.size()) + ", mode " +
         std::to_string(this_thread.capture_mode);
}

Stream create_stream(bool is_blocking, bool reuses_handle) {
  const Lock lock(mutex);
  Context context = get_current_context();
  return &(allocate_object(driver.streams, reuses_handle) = {
               .context = context, .context_id = context->id, .is_blocking = is_blocking});
}

Stream create_green_stream() {
  Context primary = get_current_context();
  Stream stream = create_stream();
  stream->green_context = create_context(primary->device);
  make_current(primary);
  return stream;
}

void destroy(Stream stream) { store_locked(stream->is_alive, false); }
Stream get_legacy_stream() { return CU_STREAM_LEGACY; }
Stream get_per_thread_stream() { return CU_STREAM_PER_THREAD; }

void launch(Stream stream, double ms) {
  const Lock lock(mutex);
  driver.launch(stream, {.duration_ns = convert_to_ns(ms)});
}

void begin_capture(Stream stream) { cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

double end_capture(Stream stream) {
  CUgraph graph = nullptr;
  if (cuStreamEndCapture(stream, &graph) != CUDA_SUCCESS) return -1;
  std::int64_t duration_ns = 0;
  for (const CUgraphNode_st& node : graph->nodes) duration_ns += node.work.duration_ns;
  return static_cast<double>(duration_ns) / 1e6;
}

std::uint64_t get_time_ns() {
  const Lock lock(mutex);
  return static_cast<std::uint64_t>(driver.get_time_ns());
}

void run_for(double ms) {
  const Lock lock(mutex);
  driver.clock_offset_ns += convert_to_ns(ms);
}

void finish_work() {
  const Lock lock(mutex);
  driver.clock_offset_ns += std::max<std::int64_t>(driver.work_end_ns - driver.get_time_ns(), 0);
}

void follow_cpu_clock(double rate) {
  const Lock lock(mutex);
  driver.clock_offset_ns = driver.get_time_ns();
  driver.clock_start = std::chrono::steady_clock::now();
  driver.clock_rate = rate;
}

void set_latency(double ms) { store_locked(driver.latency_ns, convert_to_ns(ms)); }
void share_hardware_queues() { store_locked(driver.shares_hardware_queues, true); }
void set_version(int version) { store_locked(driver.version, version); }
void fail_init() { store_locked(driver.init_result, CUDA_ERROR_NO_DEVICE); }
void inject_fault(Context context) { store_locked(context->has_faulted, true); }
void deinitialize() { store_locked(driver.status, CUDA_ERROR_DEINITIALIZED); }
void limit_events(std::size_t count) { store_locked(driver.remaining_event_count, count); }
void fail_next_record() { store_locked(driver.fails_next_record, true); }

std::string get_violations() { return load_locked(driver.violations); }
std::size_t get_live_event_count() { return count_alive(driver.events); }
std::size_t get_live_stream_count() { return count_alive(driver.streams); }
std::size_t get_context_query_count() { return load_locked(driver.context_query_count); }
std::size_t get_record_count() { return load_locked(driver.record_count); }
int get_primary_reference_count(int device) {
  return load_locked(driver.get_primary(device).reference_count);
}

}  // namespace fake

#endif
