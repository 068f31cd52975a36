// Launches work on the fake driver, using only the driver API.
#pragma once

#include <cuda.h>

#include <concepts>
#include <cstdint>

namespace test {

inline CUresult launch_kernel(CUstream stream, const char* name, double ms) {
  CUfunction kernel = nullptr;
  cuModuleGetFunction(&kernel, nullptr, name);
  auto ns = static_cast<std::int64_t>(ms * 1e6);
  void* parameters[] = {&ns};
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
}

/// Returns the graph of the work that `body` launches on `stream`.
template <std::invocable Body>
CUgraphExec capture_graph(CUstream stream, Body body) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  body();
  cuStreamEndCapture(stream, &graph);
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  cuGraphDestroy(graph);
  return executable;
}

/// Returns a graph of two kernels called "captured", which take `ms` together.
inline CUgraphExec capture_graph(CUstream stream, double ms) {
  return capture_graph(stream, [=] {
    launch_kernel(stream, "captured", ms / 2);
    launch_kernel(stream, "captured", ms / 2);
  });
}

}  // namespace test
