#include "support/accounting.hpp"
#include "support/allocator.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("100 sections take under a mebibyte and then allocate nothing") {
  const HostAllocator allocator;
  {
    nvprof::Profiler profiler;
    std::vector<std::string> names(100);
    for (std::size_t index = 0; index < names.size(); ++index)
      names[index] = "Pass " + std::to_string(index);
    std::string text;
    const auto body = [&](int index) {
      for (std::size_t name = 0; name < names.size(); ++name) {
        if (static_cast<std::size_t>(index) % (name % 50 + 1) == 0) run_scope(names[name], 0);
      }
      NVPROF_WAIT("Present");
      NVPROF_COUNTER("Draws", 1);
      if (index % 16 == 0) profiler.overlay(text);
    };
    run_frames(profiler, 300, body);
    const std::size_t steady_state = allocator.request_count;
    run_frames(profiler, 10000, body);
    CHECK(allocator.request_count == steady_state);
    CHECK(allocator.allocated_bytes <= 1 << 20);
    CHECK(format_problems(profiler).empty());
  }
  CHECK(allocator.allocated_bytes == 0);
}

TEST_CASE("memory is flat with no reader and with no frame boundary") {
  const HostAllocator allocator;
  nvprof::Profiler profiler;
  const auto body = [](int) { NVPROF_SCOPE("A"); };
  run_frames(profiler, 1000, body);
  const std::size_t steady_state = allocator.allocated_bytes;
  run_frames(profiler, 1000000, body);
  for (int call = 0; call < 10000000; ++call) body(call);
  for (int load = 0; load < 20000; ++load) {
    NVPROF_ONCE("Load");
  }
  run_frame(profiler, [] {});
  CHECK(allocator.allocated_bytes < 2 * steady_state + 65536);
  CHECK(get_section(profiler, "A").since_reset.count == 11001000);
}

TEST_CASE("short-lived threads lose no sample and leak no memory") {
  const HostAllocator allocator;
  nvprof::Profiler profiler(make_config());
  const int threads_per_frame = GENERATE(1, 300);
  const auto churn = [&](int) {
    for (int thread = 0; thread < threads_per_frame; ++thread) {
      std::thread([] { run_scope("Job", 1); }).join();
    }
  };
  run_frames(profiler, 2, churn);
  const std::size_t steady_state = allocator.allocated_bytes;
  run_frames(profiler, 600 / threads_per_frame, churn);
  CHECK(allocator.allocated_bytes <= steady_state + 16384);
  CHECK(get_cpu_timing(profiler, "Job").min_ms == threads_per_frame);
  CHECK(get_section(profiler, "Job").since_reset.total_ms == 600 + 2 * threads_per_frame);
  run_frames(profiler, 64, [](int) {});
  CHECK(allocator.allocated_bytes < steady_state + 1024);
}

TEST_CASE("any failed allocation is survived and every call is accounted for") {
  const bool fails_permanently = GENERATE(false, true);
  for (std::size_t failing = 0;; ++failing) {
    INFO("request " << failing);
    HostAllocator allocator;
    allocator.fail(failing, fails_permanently ? ~std::size_t{0} : failing + 1);
    {
      nvprof::Profiler profiler(make_config(4));
      std::uint64_t calls = 0;
      const auto body = [&](int index) {
        NVPROF_SCOPE("Outer");
        for (int name = 0; name < 12; ++name) run_scope("Name " + std::to_string(name + index), 1);
        NVPROF_WAIT("Wait");
        NVPROF_COUNTER("Draws", 1);
        NVPROF_GAUGE("Level", 1);
        calls += 14;
      };
      {
        Worker worker;
        run_frames(profiler, 3, [&](int index) {
          body(index);
          worker.run([&] { body(index); });
        });
      }
      {
        NVPROF_ONCE("Load");
        ++calls;
      }
      const bool widened = !profiler.set_window(8);
      CHECK(profiler.snapshot().frame_count <= (widened ? 8U : 4U));
      CHECK(!profiler.overlay().empty());
      const bool failed = allocator.request_count > failing;
      allocator.fail(0, 0);
      run_frame(profiler, [] {});
      if (!profiler.setup_error()) REQUIRE(count_accounted_calls(profiler) == calls);
      REQUIRE((get_problem_count(profiler, Problem::out_of_memory) != 0) == failed);
      if (!failed) break;
    }
    REQUIRE(allocator.allocated_bytes == 0);
  }
}

TEST_CASE("scopes and counters inside the host's allocator do nothing") {
  nvprof::set_allocator({[](void*, std::size_t bytes, std::size_t alignment) {
                           NVPROF_WAIT("Allocate");
                           NVPROF_COUNTER("Allocations", 1);
                           return ::operator new(bytes, std::align_val_t{alignment});
                         },
                         [](void*, void* memory, std::size_t, std::size_t alignment) {
                           NVPROF_SCOPE("Release");
                           ::operator delete(memory, std::align_val_t{alignment});
                         }});
  nvprof::Profiler profiler(make_config());
  nvprof::set_allocator({});
  run_frame(profiler, [] { Worker().run([] { run_scope("Job", 1); }); });
  CHECK(profiler.diagnostics().sections == 1);
  CHECK_FALSE(profiler.find_counter("Allocations"));
  CHECK(format_problems(profiler).empty());
}
