#include <pthread.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include <nvprof/task.hpp>

#include "support/allocator.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

TEST_CASE("scopes in thread_local and pthread key destructors lose no call and leak no memory") {
  struct ScopeOnDestruction {
    ~ScopeOnDestruction() { NVPROF_SCOPE("Destructor"); }
  };
  const HostAllocator allocator;
  {
    nvprof::Profiler profiler;
    pthread_key_t key{};
    REQUIRE(pthread_key_create(&key, [](void*) {
              NVPROF_SCOPE("Key");
              NVPROF_COUNTER("Exits", 1);
            }) == 0);
    run_frames(profiler, 20, [&](int index) {
      std::thread([&] {
        thread_local const ScopeOnDestruction destructor_scope;
        pthread_setspecific(key, &key);
        if (index % 2 == 0) run_scope("Body", 0);
      }).join();
    });
    pthread_key_delete(key);
    CHECK(get_section(profiler, "Destructor").since_reset.count == 20);
    CHECK(get_section(profiler, "Key").since_reset.count == 20);
    CHECK(profiler.find_counter("Exits").value().total == 20);
    CHECK(format_problems(profiler).empty());
  }
  CHECK(allocator.allocated_bytes == 0);
}

TEST_CASE("a thread that exits inside a section has it counted") {
  nvprof::Profiler profiler(make_config());
  nvprof::OpenSection left_open;
  run_frame(profiler, [&] {
    Worker().run([&] { left_open = nvprof::begin_section("Left open"); });
    Worker().run([] { run_scope("Next thread", 1); });
  });
  CHECK(get_problem_count(profiler, nvprof::Problem::unended_scope) == 1);
  CHECK(get_cpu_timing(profiler, "Next thread").last_ms == 1);
}

TEST_CASE("a thread may be renamed between jobs or inside one") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    Worker().run([] {
      nvprof::set_thread_name("A");
      run_scope("First", 1);
      nvprof::set_thread_name("B");
      NVPROF_SCOPE("Second");
      nvprof::set_thread_name("C");
    });
  });
  CHECK(contains(profiler.overlay(), "[A]\nFirst"));
  CHECK(contains(profiler.overlay(), "[C]\nSecond"));
}

TEST_CASE("scopes run while profilers are created and switched and destroyed") {
  const HostAllocator allocator;
  std::atomic<bool> stop{false};
  std::atomic<std::uint64_t> rounds{0};
  const auto record = [&] {
    while (!stop) {
      nvprof::TaskScopes task;
      NVPROF_PHASES(step, "a");
      NVPROF_NEXT(step, "b");
      NVPROF_SCOPE_UNDER(nvprof::current_section(), "Job");
      NVPROF_SCOPE_SAMPLED("Hot", 4);
      NVPROF_GAUGE("Level", 1);
      task.suspend();
      if (++rounds % 16 == 0) std::this_thread::yield();
      task.resume();
      nvprof::split();
      NVPROF_WAIT("Wait");
      NVPROF_ONCE("Once");
    }
  };
  std::thread first(record);
  std::thread second(record);
  std::unique_ptr<nvprof::Profiler> profilers[2];
  int found_count = 0;
  for (int turn = 0; turn < 100; ++turn) {
    auto& profiler = profilers[turn % 3 % 2];
    profiler = turn % 7 == 6 ? nullptr : std::make_unique<nvprof::Profiler>();
    if (!profiler) continue;
    profiler->set_enabled(turn % 5 != 0);
    run_frame(*profiler, [&] {
      for (const std::uint64_t until = rounds + 8; rounds < until;) std::this_thread::yield();
    });
    for (const auto& candidate : profilers)
      found_count += candidate && candidate->find("b") ? 1 : 0;
  }
  stop = true;
  first.join();
  second.join();
  for (auto& profiler : profilers) profiler.reset();
  CHECK(found_count > 0);
  CHECK(allocator.allocated_bytes == 0);
}

#ifdef __linux__
TEST_CASE("profiling starts no thread and opens no file or socket") {
  const auto count_entries = [](const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
  };
  const auto threads = count_entries("/proc/self/task");
  const auto descriptors = count_entries("/proc/self/fd");
  nvprof::Profiler profiler;
  REQUIRE_FALSE(profiler.start_flight_recorder());
  run_frames(profiler, 100, [](int) { run_scope("Shadows", 0); });
  CHECK(contains(profiler.overlay(), "Shadows"));
  CHECK(count_entries("/proc/self/task") == threads);
  CHECK(count_entries("/proc/self/fd") == descriptors);
}
#endif

// A test cannot control which addresses the allocator reuses, so it constructs the stale handle.
TEST_CASE("a scope handle of a freed node is harmless when a root has its address") {
  using namespace nvprof::detail;
  nvprof::Profiler profiler;
  run_frame(profiler, [] {
    nvprof::split();
    const ScopeHandle root = get_scope_handle(get_thread_cursor().current);
    for (ScopeHandle flags = 0; flags < 16; ++flags) {
      end_scope(root | flags);
      end_sampled({root | flags, get_thread_cursor().current});
      end_scope(next_scope(root | flags, NVPROF_LITERAL("Next")));
    }
    NVPROF_SCOPE("After");
  });
  CHECK(get_section(profiler, "Next").calls_per_frame == 16);
  CHECK(get_section(profiler, "After").calls_per_frame == 1);
}
