// Moves particles on one stream while another downloads the previous frame's particles, and then
// prints the overlay.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include <nvprof/cuda.hpp>
#include <nvprof/nvprof.hpp>

namespace {

constexpr unsigned particle_count = 1U << 20U;
constexpr unsigned block_size = 256;
constexpr unsigned block_count = particle_count / block_size;
constexpr std::size_t particle_bytes = particle_count * sizeof(float2);

// A particle is a position and a velocity on a spring.
__global__ void initialize(float2* particles) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  particles[index] = {static_cast<float>(index) / particle_count, 0};
}

__global__ void integrate(const float2* from, float2* to) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  float2 particle = from[index];
  for (int step = 0; step < 500; ++step) {
    particle.y -= particle.x * 0.001F;
    particle.x += particle.y * 0.001F;
  }
  to[index] = particle;
}

void exit_on_error(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

}  // namespace

int main() {
  nvprof::Profiler profiler;
  nvprof::CudaProvider gpu;
  // An engine would log this and continue with CPU times, but this program needs a GPU.
  if (auto error = gpu.init(profiler)) {
    std::printf("nothing to run on: %s\n", error.message());
    return 0;
  }
  if (const cudaError_t result = cudaSetDevice(0); result != cudaSuccess) {
    std::printf("nothing to run on: CUDA: %s\n", cudaGetErrorString(result));
    return 0;
  }

  cudaStream_t compute = nullptr;
  cudaStream_t copies = nullptr;
  exit_on_error(cudaStreamCreate(&compute));
  exit_on_error(cudaStreamCreate(&copies));
  gpu.name_stream(compute, "compute");
  gpu.name_stream(copies, "copies");

  float2* particles[2] = {};
  float2* host_particles = nullptr;
  for (float2*& buffer : particles) exit_on_error(cudaMalloc(&buffer, particle_bytes));
  exit_on_error(cudaMallocHost(&host_particles, particle_bytes));
  {
    NVPROF_CUDA_SCOPE_ONCE(gpu, compute, "Initialize");
    initialize<<<block_count, block_size, 0, compute>>>(particles[0]);
  }
  exit_on_error(cudaDeviceSynchronize());

  profiler.reset(8);  // The first launch loads the kernel.
  for (unsigned frame = 0; frame < 200; ++frame) {
    profiler.begin_frame();
    const float2* previous = particles[frame % 2];
    {
      NVPROF_CUDA_SCOPE(gpu, compute, "Integrate");
      integrate<<<block_count, block_size, 0, compute>>>(previous, particles[(frame + 1) % 2]);
    }
    {
      NVPROF_CUDA_SCOPE(gpu, copies, "Download");
      exit_on_error(cudaMemcpyAsync(host_particles, previous, particle_bytes,
                                    cudaMemcpyDeviceToHost, copies));
    }
    {
      NVPROF_WAIT("Wait for GPU");
      exit_on_error(cudaDeviceSynchronize());
    }
    profiler.end_frame();
  }
  exit_on_error(cudaGetLastError());
  std::printf("%s", profiler.overlay().c_str());
  exit_on_error(cudaDeviceReset());  // The provider does not need to be notified.
}
