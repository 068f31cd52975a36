// Implements the fake driver's kernels, copies and graphs. The provider uses none of them; the
// tests and the hardware check do.
#if __has_include(<cuda.h>)  // The linter also reads this file where there is no toolkit.

#include <algorithm>
#include <string_view>

#include "fake_state.hpp"

using fake::driver;
using fake::NodeEvent;
using fake::this_thread;
using fake::Work;

namespace {

CUresult trace_launch(const char* function, CUstream stream, const Work& work) {
  return fake::trace_call(function, [&] {
    ENTER_DRIVER();
    return driver.launch(stream, work);
  });
}

/// Each byte takes one nanosecond, and a transfer of zero bytes launches no work.
CUresult trace_transfer(const char* function, CUstream stream, Work::Kind kind, std::size_t bytes) {
  if (bytes == 0) return fake::trace_call(function, [] { return CUDA_SUCCESS; });
  return trace_launch(
      function, stream,
      {.kind = kind, .duration_ns = static_cast<std::int64_t>(bytes), .bytes = bytes});
}

CUgraphExec create_graph() {
  CUgraphExec_st& graph = driver.graphs.emplace_back();
  graph.id = driver.graphs.size();
  return &graph;
}

/// As in the real driver, the upper half of a node's id is the id of its graph.
CUgraphNode add_node(CUgraph graph, Work work) {
  work.graph_node_id = graph->id << 32U | graph->nodes.size();
  CUgraphNode node = &graph->nodes.emplace_back(work);
  this_thread.add_node_event({.kind = NodeEvent::Kind::created, .node = node});
  return node;
}

CUresult trace_graph_destruction(const char* function, CUgraph graph) {
  return fake::trace_call(function, [&] {
    for (CUgraphNode_st& node : graph->nodes) {
      this_thread.add_node_event({.kind = NodeEvent::Kind::destroyed, .node = &node});
    }
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult fake::trace_call(const char* function, const std::function<CUresult()>& body) {
  Tracer* active_tracer = tracer.load();
  return active_tracer != nullptr ? active_tracer->trace_call(function, body) : body();
}

CUresult fake::Driver::launch(CUstream stream, Work work) {
  RETURN_IF_FAILED(resolve_stream(stream));
  if (stream->capture_status != CU_STREAM_CAPTURE_STATUS_NONE) {
    add_node(stream->captured_graph, work);
    return CUDA_SUCCESS;
  }
  if (stream->cupti_id == 0) stream->cupti_id = ++last_cupti_stream_id;
  work.begin_ns = std::max(stream->busy_until_ns, get_time_ns());
  work.device = static_cast<std::uint32_t>(stream->context->device);
  work.stream = stream->cupti_id;
  if (this_thread.is_traced) this_thread.launched_work.push_back(work);
  stream->busy_until_ns = work.begin_ns + work.duration_ns;
  work_end_ns = std::max(work_end_ns, stream->busy_until_ns);
  if (work.name != nullptr && std::string_view(work.name) == "fault") {
    stream->context->has_faulted = true;
  }
  return CUDA_SUCCESS;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return fake::trace_call("cuStreamBeginCapture_v2", [&] {
    ENTER_DRIVER();
    RETURN_IF_FAILED(driver.resolve_stream(stream));
    stream->capture_status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream->captured_graph = create_graph();
    driver.capturing_streams.push_back(stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return fake::trace_call("cuStreamEndCapture", [&] {
    ENTER_DRIVER();
    RETURN_IF_FAILED(driver.resolve_stream(stream));
    std::erase(driver.capturing_streams, stream);
    const auto status = std::exchange(stream->capture_status, CU_STREAM_CAPTURE_STATUS_NONE);
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    *graph = stream->captured_graph;
    return CUDA_SUCCESS;
  });
}

/// The executable graph has clones of the nodes, with ids of their own.
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return fake::trace_call("cuGraphInstantiateWithFlags", [&] {
    ENTER_DRIVER();
    *executable = create_graph();
    for (CUgraphNode_st& original : graph->nodes) {
      this_thread.add_node_event({.kind = NodeEvent::Kind::cloned,
                                  .node = add_node(*executable, original.work),
                                  .original_node = &original});
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphDestroy(CUgraph graph) { return trace_graph_destruction("cuGraphDestroy", graph); }

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return trace_graph_destruction("cuGraphExecDestroy", graph);
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  return fake::trace_call("cuGraphLaunch", [&] {
    ENTER_DRIVER();
    for (const CUgraphNode_st& node : graph->nodes) {
      RETURN_IF_FAILED(driver.launch(stream, node.work));
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn /*function*/, void* /*data*/) {
  return trace_launch("cuLaunchHostFunc", stream, {.kind = Work::Kind::host_function});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr, const void*, std::size_t bytes, CUstream stream) {
  return trace_transfer("cuMemcpyHtoDAsync_v2", stream, Work::Kind::upload, bytes);
}

CUresult cuMemcpyDtoH(void*, CUdeviceptr, std::size_t bytes) {
  return fake::trace_call("cuMemcpyDtoH_v2", [&] {
    const CUresult result = [&] {
      ENTER_DRIVER();
      return driver.launch(CU_STREAM_LEGACY, {.kind = Work::Kind::download,
                                              .duration_ns = static_cast<std::int64_t>(bytes),
                                              .bytes = bytes});
    }();
    fake::finish_work();
    return result;
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, std::size_t bytes,
                           CUstream stream) {
  return trace_transfer("cuMemcpyPeerAsync", stream, Work::Kind::peer_copy, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, std::size_t bytes, CUstream stream) {
  return trace_transfer("cuMemsetD8Async", stream, Work::Kind::fill, bytes);
}

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t /*bytes*/) {
  *memory = 1;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*image*/) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule /*module*/, const char* name) {
  ENTER_DRIVER();
  *kernel = reinterpret_cast<CUfunction>(driver.kernel_names.emplace_back(name).data());
  return CUDA_SUCCESS;
}

/// A kernel's first parameter is its duration in nanoseconds. A kernel called "fault" faults.
CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream stream, void** parameters, void** /*extra*/) {
  return trace_launch("cuLaunchKernel", stream,
                      {.duration_ns = *static_cast<std::int64_t*>(parameters[0]),
                       .name = reinterpret_cast<const char*>(kernel)});
}

CUresult cuStreamSynchronize(CUstream stream) {
  return fake::trace_call("cuStreamSynchronize", [&] {
    for (;; std::this_thread::sleep_for(std::chrono::microseconds(50))) {
      ENTER_DRIVER();
      RETURN_IF_FAILED(driver.resolve_stream(stream));
      if (stream->busy_until_ns <= driver.get_time_ns()) return CUDA_SUCCESS;
    }
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
