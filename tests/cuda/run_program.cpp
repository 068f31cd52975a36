// Runs CUDA work without linking nvprof: cuda_run_program STEPS LAUNCHES WAITS
// WAITS is y to synchronize, c to copy to the host, or n. It prints the rules that were violated.
#if __has_include(<cuda.h>)  // The linter also reads this file where there is no toolkit.

#include <cstdio>
#include <string>

#include "driver_work.hpp"
#include "fake_driver.hpp"

int main(int argc, char** argv) {
  if (argc != 4 || cuInit(0) != CUDA_SUCCESS) return 1;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxPushCurrent(context);
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  CUgraphExec graph = test::capture_graph(stream, 3);
  for (int steps = std::stoi(argv[1]); steps != 0; --steps) {
    cuMemcpyHtoDAsync(1, nullptr, 4096, stream);
    for (int launches = std::stoi(argv[2]); launches != 0; --launches) {
      test::launch_kernel(stream, "_Z4stepIdEvPT_", 2);
    }
    cuGraphLaunch(graph, stream);
    fake::finish_work();
    if (argv[3][0] == 'y') cuStreamSynchronize(stream);
    if (argv[3][0] == 'c') cuMemcpyDtoH(nullptr, 1, 4096);
  }
  cuCtxPopCurrent(&context);
  test::launch_kernel(CU_STREAM_LEGACY, "without_context", 1);
  cuDevicePrimaryCtxRelease(0);
  std::printf("done%s\n", fake::get_violations().c_str());
}

#else
int main() {}
#endif
