#pragma once

#include <nvprof/cuda.hpp>

#include "fake_driver.hpp"
#include "support/test.hpp"

namespace test {

/// Sets up a provider on the fake driver, with device 0's primary context current. The destructor
/// checks that no rule was violated and that the thread's CUDA state is unchanged.
struct CudaFixture {
  explicit CudaFixture(const nvprof::Config& config = make_config()) : profiler(config) {
    fake::reset();
    REQUIRE_FALSE(provider.init(profiler));
    primary = fake::use_primary();
    stream = fake::create_stream();
  }

  ~CudaFixture() {
    const std::string thread_state = fake::format_thread_state();
    provider.shutdown();
    CHECK(fake::format_thread_state() == thread_state);
    CHECK(contains(thread_state, "mode 0"));
    CHECK(fake::get_violations() == "");
  }

  /// Launches a kernel of `ms` on `target`, inside a CUDA scope called `name`.
  void time_kernel(const std::string& name, fake::Stream target, double ms) {
    NVPROF_CUDA_SCOPE_DYNAMIC(provider, target, name);
    fake::launch(target, ms);
  }

  /// Runs `count` frames of `body`. The GPU finishes each frame's work before the frame ends.
  template <class Body>
  void run_finished_frames(int count, Body body) {
    run_frames(profiler, count, [&](int /*index*/) {
      body();
      fake::finish_work();
    });
    profiler.poll_gpu();
  }

  double get_last_ms(std::string_view path) const { return get_gpu_timing(profiler, path).last_ms; }
  std::uint32_t get_sample_count(std::string_view path) const {
    return get_gpu_timing(profiler, path).samples;
  }
  std::string get_queue_name(std::string_view path) const {
    return get_section(profiler, path).gpu_queue.name;
  }
  std::uint64_t get_count(nvprof::Problem problem) const {
    return get_problem_count(profiler, problem);
  }

  nvprof::Profiler profiler;
  nvprof::CudaProvider provider;
  fake::Context primary = nullptr;
  fake::Stream stream = nullptr;
};

}  // namespace test
