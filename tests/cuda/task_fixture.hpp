#pragma once

#include <nvprof/cuda_tasks.hpp>

#include "cupti_headers.hpp"
#include "driver_work.hpp"
#include "fake_cupti.hpp"
#include "fixture.hpp"
#include "tasks/fixture.hpp"

namespace test {

/// Returns a `Config` whose clock is the fake GPU's.
inline nvprof::Config make_driver_clock_config() {
  nvprof::Config config = make_config(1024);
  config.clock_ns = fake::get_time_ns;
  return config;
}

/// Adds a `CudaTasks` that has not been started. The destructor checks that CUPTI is left idle.
struct StoppedTasksFixture : CudaFixture {
  StoppedTasksFixture() : CudaFixture(make_driver_clock_config()) { fake::cupti::reset(); }
  ~StoppedTasksFixture() {
    tasks.shutdown();
    CHECK(fake::cupti::is_idle());
  }

  /// Returns the error message, which is empty on success.
  std::string start_tasks() {
    return tasks.init(profiler, {.cupti_library = FAKE_CUPTI}).message();
  }

  /// Finishes all work, and advances the clock until the next `end_frame` flushes CUPTI.
  static void finish_and_allow_flush() {
    fake::finish_work();
    fake::run_for(2);
  }

  nvprof::CudaTasks tasks;
};

struct TasksFixture : StoppedTasksFixture {
  TasksFixture() { REQUIRE(start_tasks().empty()); }
};

}  // namespace test
