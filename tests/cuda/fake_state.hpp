// Declares the state that the fake driver's entry points and its controls share.
#pragma once

#include <cuda.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "fake_driver.hpp"

namespace fake {

/// Describes one operation on a stream.
struct Work {
  enum class Kind : std::uint8_t { kernel, upload, download, peer_copy, fill, host_function };

  Kind kind = Kind::kernel;
  std::int64_t duration_ns = 0;
  const char* name = nullptr;
  std::uint64_t bytes = 0;
  // The driver sets these.
  std::uint64_t graph_node_id = 0;
  std::int64_t begin_ns = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
};

}  // namespace fake

// NOLINTBEGIN(readability-identifier-naming)
struct CUgraphNode_st {
  fake::Work work;
};

struct CUgraph_st {
  std::uint64_t id = 0;
  std::deque<CUgraphNode_st> nodes;  ///< They run one after another.
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUctx_st* context = nullptr;
  unsigned long long context_id = 0;
  bool is_alive = true;
  bool is_blocking = true;
  int priority = 0;
  CUctx_st* green_context = nullptr;
  std::int64_t busy_until_ns = 0;
  CUstreamCaptureStatus capture_status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph_st* captured_graph = nullptr;
  unsigned long long unique_id = 0;  ///< It is assigned by the first cuStreamGetId.
  std::uint32_t cupti_id = 0;        ///< It is assigned by the first work.
};

struct CUctx_st {
  unsigned long long id = 0;
  int device = 0;
  bool is_alive = false;
  bool is_primary = false;
  bool has_faulted = false;
  int reference_count = 0;
  CUstream_st legacy_stream;
  std::map<std::uint64_t, CUstream_st> per_thread_streams;
};

struct CUevent_st {
  CUctx_st* context = nullptr;
  unsigned long long context_id = 0;
  bool is_alive = true;
  bool has_timing = true;
  std::optional<std::int64_t> time_ns;
};
// NOLINTEND(readability-identifier-naming)

namespace fake {

constexpr int device_count = 2;

struct NodeEvent {
  enum class Kind : std::uint8_t { created, cloned, destroyed };

  Kind kind = Kind::created;
  CUgraphNode node = nullptr;
  CUgraphNode original_node = nullptr;
};

/// The fake CUPTI implements this. It is called without the driver's lock.
class Tracer {
 public:
  /// Calls `body`, which implements `function` and leaves its effects in `this_thread`.
  virtual CUresult trace_call(const char* function, const std::function<CUresult()>& body) = 0;

 protected:
  ~Tracer() = default;
};

struct Driver {
  CUresult status = CUDA_ERROR_NOT_INITIALIZED;
  int version = 12090;
  CUresult init_result = CUDA_SUCCESS;
  std::string violations;
  // Nothing is freed, so that a stale handle can be recognized.
  std::deque<CUctx_st> primary_contexts = std::deque<CUctx_st>(device_count);
  std::deque<CUctx_st> contexts;
  std::deque<CUstream_st> streams;
  std::deque<CUevent_st> events;
  std::deque<CUgraphExec_st> graphs;
  std::deque<std::string> kernel_names;
  std::uint32_t last_cupti_stream_id = 6;
  unsigned long long last_unique_stream_id = 0;
  std::vector<CUstream_st*> capturing_streams;
  unsigned long long next_context_id = 0;
  std::int64_t clock_offset_ns = 0;
  std::int64_t work_end_ns = 0;
  std::int64_t latency_ns = 0;
  bool shares_hardware_queues = false;
  double clock_rate = 0;
  std::chrono::steady_clock::time_point clock_start;
  std::size_t remaining_event_count = SIZE_MAX;
  std::size_t record_count = 0;
  std::size_t context_query_count = 0;
  bool fails_next_record = false;

  CUctx_st& get_primary(int device) {
    return primary_contexts.at(static_cast<std::size_t>(device));
  }
  std::int64_t get_time_ns() const;
  /// Records that `rule` was violated, and returns `result`.
  CUresult report_violation(const char* rule, CUresult result = CUDA_SUCCESS);
  void initialize_context(CUctx_st& context, int device);
  /// Replaces a default stream's handle in `stream` with the stream, and checks that it is usable.
  CUresult resolve_stream(CUstream& stream);
  CUresult launch(CUstream stream, Work work);
};

struct ThreadState {
  std::uint64_t serial_number = 0;  ///< Unlike a thread's id, it is never reused.
  std::vector<CUcontext> context_stack;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  // The effects of the call that is being traced.
  bool is_traced = false;
  std::vector<Work> launched_work;
  std::vector<NodeEvent> node_events;

  CUcontext get_context() const { return context_stack.empty() ? nullptr : context_stack.back(); }
  void add_node_event(const NodeEvent& event) {
    if (is_traced) node_events.push_back(event);
  }
};

template <class Object>
bool is_alive(const Object& object) {
  return object.is_alive && object.context->is_alive && object.context->id == object.context_id;
}

/// Runs `body` through the tracer, if there is one.
CUresult trace_call(const char* function, const std::function<CUresult()>& body);

extern std::mutex mutex;
extern Driver& driver;  ///< It is never destroyed, because programs call the driver during exit.
extern std::atomic<Tracer*> tracer;
extern thread_local ThreadState this_thread;

}  // namespace fake

#define RETURN_IF_FAILED(call) \
  if (const CUresult failure = (call); failure != CUDA_SUCCESS) return failure
#define ENTER_DRIVER()                     \
  const std::lock_guard lock(fake::mutex); \
  RETURN_IF_FAILED(fake::driver.status)
