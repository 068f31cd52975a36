// Declares the driver functions that the hardware check needs in addition to the provider's. The
// tests compare them with cuda.h.
#pragma once

#include "../../backends/cuda/cuda_functions.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct CUmod_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
// NOLINTEND(readability-identifier-naming)

constexpr nvprof::detail::CuCaptureMode cu_capture_global{0};

#define CUDA_WORK_FUNCTIONS(X)                                                                    \
  X(count_devices, (int*), cuDeviceGetCount, )                                                    \
  X(reset_primary, (int), cuDevicePrimaryCtxReset_v2, )                                           \
  X(load_module, (CUmod_st**, const void*), cuModuleLoadData, )                                   \
  X(get_kernel, (CUfunc_st**, CUmod_st*, const char*), cuModuleGetFunction, )                     \
  X(launch_kernel,                                                                                \
    (CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,            \
     CUstream_st*, void**, void**),                                                               \
    cuLaunchKernel, )                                                                             \
  X(launch_host_function, (CUstream_st*, void (*)(void*), void*), cuLaunchHostFunc, )             \
  X(allocate, (unsigned long long*, std::size_t), cuMemAlloc_v2, )                                \
  X(upload, (unsigned long long, const void*, std::size_t, CUstream_st*), cuMemcpyHtoDAsync_v2, ) \
  X(synchronize, (CUstream_st*), cuStreamSynchronize, )                                           \
  X(begin_capture, (CUstream_st*, nvprof::detail::CuCaptureMode), cuStreamBeginCapture_v2, )      \
  X(end_capture, (CUstream_st*, CUgraph_st**), cuStreamEndCapture, )                              \
  X(instantiate_graph, (CUgraphExec_st**, CUgraph_st*, unsigned long long),                       \
    cuGraphInstantiateWithFlags, )                                                                \
  X(destroy_graph, (CUgraph_st*), cuGraphDestroy, )                                               \
  X(destroy_executable_graph, (CUgraphExec_st*), cuGraphExecDestroy, )                            \
  X(launch_graph, (CUgraphExec_st*, CUstream_st*), cuGraphLaunch, )
