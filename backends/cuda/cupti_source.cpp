#include "cupti_source.hpp"

#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <unistd.h>
#endif

namespace nvprof::detail {
namespace {

/// CUPTI's other kind of kernel record would serialize kernels.
constexpr CuptiKind traced_kinds[] = {CuptiKind::concurrent_kernel, CuptiKind::copy,
                                      CuptiKind::peer_copy, CuptiKind::fill};

/// A flush visits every context, which costs too much to repeat in each very short frame.
constexpr std::uint32_t min_flush_period_ms = 2;

// These are global because CUPTI's buffer callbacks take no user pointer and cannot be removed.
std::atomic<CuptiSource*> active_source{nullptr};
std::atomic<int> running_callback_count{0};
CuptiBufferPool buffer_pool;

/// Describes the launch call that the thread is in. CUPTI's `correlationData` is not used, because
/// it is uninitialized at the exit of a call during which tracing began.
struct OpenLaunch {
  std::uint32_t correlation_id = 0;
  std::optional<std::uint64_t> time = std::nullopt;
  SectionRef section = {};  ///< It is set only while a stream capture is open.
};

thread_local OpenLaunch open_launch;
thread_local int thread_capture_count = 0;

long get_current_pid() {
#ifdef _WIN32
  return 0;
#else
  return getpid();
#endif
}

}  // namespace

/// Keeps the active source, if there is one, from being stopped and destroyed during a callback.
class CuptiSource::CallbackGuard {
 public:
  CallbackGuard() noexcept {
    running_callback_count.fetch_add(1);
    source = active_source.load();
  }
  ~CallbackGuard() { running_callback_count.fetch_sub(1); }
  CallbackGuard(const CallbackGuard&) = delete;
  CallbackGuard& operator=(const CallbackGuard&) = delete;

  CuptiSource* source;
};

CuptiSource::CuptiSource(GpuDevice& device, TaskLinker& linker) noexcept
    : device_(device), linker_(linker), graphs_(device, linker, buffer_pool) {}

Error CuptiSource::start(Profiler& profiler, const CudaTasksConfig& config,
                         CudaCallObserver* observer) noexcept {
  observer_ = observer;
  Error error = device_.report(subscribe(config.cupti_library));
  if (!error) error = device_.report(clock_.calibrate());

  TaskLinkerConfig limits = config.limits;
  limits.api = "CUDA";
  limits.valid_bits = 64;
  limits.ns_per_tick = clock_.get_ns_per_tick();
  limits.flush_period_ms = std::max(limits.flush_period_ms, min_flush_period_ms);
  // CUPTI's default clock is the wall clock, which can jump, and ids repeat only after 2^32 calls.
  limits.max_early_ms = ~std::uint32_t{0};
  if (!error) error = linker_.init(profiler, *this, limits);
  if (!error) error = device_.report(start_tracing());
  if (error) stop();
  return error;
}

/// This precedes every other use of CUPTI, whose state may belong to another tool.
Error CuptiSource::subscribe(const char* library) noexcept {
  if (Error error = cupti_.load(library)) return error;
  CuptiSubscriber subscriber = nullptr;
  CuptiResult result = CuptiResult::multiple_subscribers;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `load` has ruled out null.
  if (active_source.load() == nullptr) result = cupti_.subscribe(&subscriber, on_callback, nullptr);
  if (result == CuptiResult::multiple_subscribers) {
    return Error(
        "CUPTI: another tool, such as Nsight or cuda-gdb, holds the process's one subscription");
  }
  if (result != CuptiResult::success) {
    return Error(cupti_.check_result("cuptiSubscribe", result).message(),
                 "; it needs an NVIDIA driver that is no older than itself");
  }
  subscriber_ = subscriber;
  process_id_ = get_current_pid();
  return {};
}

Error CuptiSource::start_tracing() noexcept {
  buffer_pool.attach(device_);
  active_source.store(this);
  CuptiResult result = cupti_.register_buffer_callbacks(on_buffer_requested, on_buffer_completed);
  if (Error error = cupti_.check_result("cuptiActivityRegisterCallbacks", result)) return error;
  for (const CuptiKind kind : traced_kinds) {
    result = cupti_.enable_activity(kind);
    if (Error error = cupti_.check_result("cuptiActivityEnable", result)) return error;
    ++enabled_kind_count_;
  }
#ifndef _WIN32  // Windows destroys a program's globals before those of any DLL.
  // A global `CudaTasks` is destroyed after CUPTI's own static objects, because it was constructed
  // before CUPTI was loaded. An exit handler that is registered now runs before both.
  [[maybe_unused]] static const int exit_handler_status = std::atexit([] {
    if (CuptiSource* source = active_source.load()) source->stop_tracing();
  });
#endif
  return enable_callbacks();
}

Error CuptiSource::enable_callbacks() noexcept {
  const auto enable = [this](CuptiDomain domain, std::uint32_t id) {
    return cupti_.check_result("cuptiEnableCallback",
                               cupti_.enable_callback(1, subscriber_, domain, id));
  };
  for (std::uint32_t id = 1; id < max_cuda_calls; ++id) {
    const char* name = nullptr;
    if (cupti_.get_callback_name(CuptiDomain::driver_api, id, &name) != CuptiResult::success ||
        name == nullptr) {
      continue;
    }
    calls_[id] = classify_call(name);
    const bool is_required = calls_[id] != CudaCall::other;
    if (!is_required && observer_ == nullptr) continue;
    if (Error error = enable(CuptiDomain::driver_api, id); error && is_required) return error;
  }
  for (const CuptiNodeEvent event :
       {CuptiNodeEvent::created, CuptiNodeEvent::cloned, CuptiNodeEvent::destroy_starting}) {
    if (Error error = enable(CuptiDomain::resource, std::to_underlying(event))) return error;
  }
  return {};
}

void CuptiSource::stop_tracing() noexcept {
  CuptiSubscriber subscriber = std::exchange(subscriber_, nullptr);
  if (subscriber == nullptr) return;
  const bool is_forked_child = process_id_ != get_current_pid();
  if (!is_forked_child) {
    const std::span enabled_kinds(traced_kinds, std::exchange(enabled_kind_count_, 0));
    if (!enabled_kinds.empty() && !buffer_pool.is_bypassed()) {
      for (const CuptiKind kind : enabled_kinds) cupti_.disable_activity(kind);
      flush_buffers(cupti_flush_forced);
    }
    cupti_.unsubscribe(subscriber);
  }
  CuptiSource* expected = this;
  if (!active_source.compare_exchange_strong(expected, nullptr) || is_forked_child) return;
  while (running_callback_count.load() != 0) std::this_thread::yield();
  buffer_pool.detach();
}

void CuptiSource::stop() noexcept {
  stop_tracing();
  linker_.shutdown();
}

void CuptiSource::on_callback(void* /*user_data*/, CuptiDomain domain, std::uint32_t id,
                              const void* data) {
  const CallbackGuard guard;
  if (guard.source == nullptr) return;
  if (domain == CuptiDomain::resource) {
    guard.source->track_graph_node(static_cast<CuptiNodeEvent>(id),
                                   *static_cast<const CuptiResourceData*>(data)->graph_data);
  } else if (domain == CuptiDomain::driver_api && id < max_cuda_calls) {
    const auto& call = *static_cast<const CuptiCallData*>(data);
    if (call.site == CuptiSite::enter) {
      guard.source->enter_call(id, call);
    } else {
      guard.source->exit_call(id, call);
    }
  }
}

void CuptiSource::enter_call(std::uint32_t id, const CuptiCallData& data) noexcept {
  const CudaCall call = calls_[id];
  if (call == CudaCall::teardown) flush_buffers(0);
  if (call == CudaCall::graph) graphs_.begin_launch(data.correlation_id);
  // The section is read first, because the observer may open one for this call.
  const bool may_be_captured =
      is_launch(call) && open_capture_count_.load(std::memory_order_relaxed) > 0;
  const SectionRef section = may_be_captured ? current_section() : SectionRef();
  if (observer_ != nullptr) observer_->enter_call(id, data.function_name);
  if (is_launch(call)) {
    open_launch = {
        .correlation_id = data.correlation_id, .time = linker_.now(), .section = section};
  }
}

void CuptiSource::exit_call(std::uint32_t id, const CuptiCallData& data) noexcept {
  const CudaCall call = calls_[id];
  const bool has_succeeded = *data.result == CuResult::success;
  if (call == CudaCall::end_capture) {  // The capture ends even if this call fails.
    if (open_capture_count_.fetch_sub(1) <= 0) open_capture_count_.fetch_add(1);
    thread_capture_count = std::max(thread_capture_count - 1, 0);
  } else if (call == CudaCall::begin_capture && has_succeeded) {
    open_capture_count_.fetch_add(1);
    ++thread_capture_count;
  } else if (is_launch(call)) {
    const bool was_reported = has_succeeded && report_launch(call, data.correlation_id);
    if (call == CudaCall::graph) graphs_.end_launch(data.correlation_id, was_reported);
    open_launch = {};
  }
  if (observer_ != nullptr) observer_->exit_call(id, call, *data.result);
}

/// Returns whether the launch was passed to the linker. A launch by a thread that has an open
/// capture is assumed to be captured, so that its frame does not wait for a task. A launch by
/// another thread may be captured too.
bool CuptiSource::report_launch(CudaCall call, std::uint32_t correlation_id) noexcept {
  const bool is_any_capture_open = open_capture_count_.load(std::memory_order_relaxed) > 0;
  if (!is_any_capture_open) thread_capture_count = 0;  // Another thread may have ended it.
  if (thread_capture_count != 0 || is_displaced_.load(std::memory_order_relaxed)) return false;
  const bool may_be_empty = is_any_capture_open || call != CudaCall::kernel;
  if (!is_any_capture_open && call != CudaCall::transfer) buffer_pool.count_launch();
  linker_.launched(
      {.id = correlation_id,
       .time = open_launch.correlation_id == correlation_id ? open_launch.time : std::nullopt,
       .name = {.text = call == CudaCall::graph ? graph_task_name : nullptr},
       .may_be_empty = may_be_empty});
  return true;
}

/// CUPTI reports a captured node during the launch call that creates it.
void CuptiSource::track_graph_node(CuptiNodeEvent event, const CuptiGraphData& data) noexcept {
  if (event == CuptiNodeEvent::created && open_launch.section.handle == 0) return;
  std::uint64_t node_id = 0;
  std::uint64_t original_id = 0;
  if (cupti_.get_graph_node_id(data.node, &node_id) != CuptiResult::success) return;
  if (event == CuptiNodeEvent::created) {
    graphs_.add_node(node_id, open_launch.section);
  } else if (event == CuptiNodeEvent::destroy_starting) {
    graphs_.retire_node(node_id);
  } else if (cupti_.get_graph_node_id(data.original_node, &original_id) == CuptiResult::success) {
    graphs_.clone_node(node_id, original_id);
  }
}

void CuptiSource::on_buffer_requested(std::uint8_t** buffer, std::size_t* bytes,
                                      std::size_t* max_records) {
  const CallbackGuard guard;
  *buffer = buffer_pool.acquire_buffer();
  *bytes = *buffer != nullptr ? CuptiBufferPool::bytes_per_buffer : 0;
  *max_records = CuptiBufferPool::records_per_buffer;
  if (guard.source != nullptr) guard.source->is_displaced_.store(false);
}

void CuptiSource::on_buffer_completed(CuContext /*context*/, std::uint32_t /*stream_id*/,
                                      std::uint8_t* buffer, std::size_t /*bytes*/,
                                      std::size_t valid_bytes) {
  const CallbackGuard guard;
  if (guard.source != nullptr && buffer != nullptr) guard.source->read_buffer(buffer, valid_bytes);
  buffer_pool.release_buffer(buffer);
  if (guard.source != nullptr) guard.source->graphs_.report_completed_launches();
}

void CuptiSource::read_buffer(std::uint8_t* buffer, std::size_t valid_bytes) noexcept {
  const std::uint64_t now_ticks = clock_.read_ticks();
  CuptiRecord* record = nullptr;
  CuptiResult result = CuptiResult::max_limit_reached;
  while (valid_bytes != 0 &&
         (result = cupti_.get_next_record(buffer, valid_bytes, &record)) == CuptiResult::success) {
    std::optional<CuptiTask> parsed = parse_record(*record);
    if (!parsed) continue;
    DeviceTask& task = parsed->task;
    if (!clock_.is_same_clock(task.end_ticks, now_ticks)) {
      task.begin_ticks = task.end_ticks = gpu_no_time;
    }
    if (parsed->graph_node_id == 0) {
      linker_.finished(task);
    } else if (!graphs_.report_node(*parsed)) {
      report_unknown_graph_launch();
    }
  }
  // CUPTI cannot iterate past an incomplete record. The launches of the records after it are
  // counted when they stop waiting.
  if (result != CuptiResult::max_limit_reached) {
    has_unread_records_.store(true);
    linker_.lost(1);
  }
  report_dropped_records();
}

void CuptiSource::report_unknown_graph_launch() noexcept {
  linker_.lost(1);
  if (has_unknown_graph_launch_.exchange(true)) return;
  device_.report(
      Error("CUPTI: the records of a graph match no launch; before CUDA 13.1 Update 1, "
            "graphs are traced correctly only in a process's first CUPTI session"));
}

void CuptiSource::report_dropped_records() noexcept {
  std::size_t dropped_count = 0;
  if (cupti_.take_dropped_count(nullptr, 0, &dropped_count) == CuptiResult::success) {
    linker_.lost(dropped_count);
  }
}

/// Returns whether CUPTI was flushed and every record that it delivered was read.
bool CuptiSource::flush_buffers(std::uint32_t flags) noexcept {
  // torch.profiler replaces the buffer callbacks without subscribing, so CUPTI reports no conflict.
  // Each flush would then make that tool allocate another buffer.
  if (buffer_pool.is_bypassed()) {
    if (!is_displaced_.exchange(true)) {
      device_.report(
          Error("CUPTI: another tool, such as torch.profiler, has taken over the activity records; "
                "call CudaTasks::init again after it has finished"));
    }
    return false;
  }
  has_unread_records_.store(false);
  const CuptiResult result = cupti_.flush_all(flags);
  report_dropped_records();
  graphs_.report_completed_launches();  // An empty graph completes without any buffer.
  return result == CuptiResult::success && !has_unread_records_.load();
}

void CuptiSource::flush() noexcept {
  const CallbackGuard guard;
  if (guard.source == this) flush_buffers(0);
}

/// A normal flush skips every buffer that holds an unfinished task.
bool CuptiSource::flush_unfinished() noexcept {
  const CallbackGuard guard;
  return guard.source == this && flush_buffers(cupti_flush_forced);
}

bool CuptiSource::read_clock(std::uint64_t& ticks) noexcept {
  const CallbackGuard guard;
  if (guard.source != this || is_displaced_.load()) return false;
  ticks = clock_.read_ticks();
  return ticks != gpu_no_time;
}

}  // namespace nvprof::detail
