#include <nvprof/coroutine.hpp>

#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

namespace {

struct Job {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

/// An awaiter that stores the coroutine's handle, so that the test can resume or destroy it.
struct ManualAwaiter {
  bool await_ready() const { return ready; }
  bool await_suspend(std::coroutine_handle<> coroutine) {
    if (throws) throw std::runtime_error("await_suspend failed");
    suspended = coroutine;
    return true;
  }
  int await_resume() const { return 42; }

  bool ready = false;
  bool throws = false;
  std::coroutine_handle<> suspended;
};

/// An awaitable that provides its awaiter through `operator co_await`.
struct IndirectAwaitable {
  ManualAwaiter& operator co_await() const { return *awaiter; }
  ManualAwaiter* awaiter;
};

Job load_asset(ManualAwaiter& awaiter, int& result) {
  nvprof::TaskScopes task;
  NVPROF_SCOPE("Load");
  advance_clock(2);
  try {
    result = co_await nvprof::suspending(task, IndirectAwaitable{&awaiter});
    co_await nvprof::suspending(task, std::suspend_never());
  } catch (const std::runtime_error&) {
    result = -1;
  }
  run_scope("Parse", 3);
}

}  // namespace

TEST_CASE("a coroutine that resumes on another thread has active and elapsed time") {
  nvprof::Profiler profiler(make_config());
  ManualAwaiter awaiter;
  int result = 0;
  run_frame(profiler, [&] {
    load_asset(awaiter, result);
    run_scope("Other job", 10);
    Worker().run([&] { awaiter.suspended.resume(); });
  });
  CHECK(result == 42);
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 5);
  CHECK(get_section(profiler, "Load").elapsed.value().last_ms == 15);
  CHECK(get_cpu_timing(profiler, "Load/Parse").last_ms == 3);
  CHECK(profiler.find("Other job"));
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a coroutine whose awaiter is ready or throws keeps its scopes open") {
  nvprof::Profiler profiler(make_config());
  const bool throws = GENERATE(false, true);
  ManualAwaiter awaiter{.ready = !throws, .throws = throws, .suspended = {}};
  int result = 0;
  run_frame(profiler, [&] { load_asset(awaiter, result); });
  CHECK(result == (throws ? -1 : 42));
  CHECK(get_cpu_timing(profiler, "Load/Parse").last_ms == 3);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a coroutine that is destroyed while suspended ends its scopes") {
  nvprof::Profiler profiler(make_config());
  ManualAwaiter awaiter;
  int result = 0;
  run_frame(profiler, [&] {
    load_asset(awaiter, result);
    advance_clock(10);
    Worker().run([&] { awaiter.suspended.destroy(); });
  });
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 2);
  CHECK(format_problems(profiler).empty());
}
