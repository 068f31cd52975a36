// Tests the operating system's real thread counters.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <thread>

#include "support/test.hpp"

using namespace test;

namespace {

constexpr double ns_per_ms = 1e6;

void run_for_cpu_ms(int duration) {
  const auto now_ns = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
  };
  for (const double start = now_ns(); now_ns() < start + duration * ns_per_ms;) {
  }
}

void touch_new_pages(std::size_t count) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* memory =
      mmap(nullptr, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (std::size_t index = 0; index < count; ++index)
    static_cast<volatile char*>(memory)[index * page] = 1;
  munmap(memory, count * page);
}

double get_last_count(const nvprof::Profiler& profiler, std::string_view path,
                      std::string_view name) {
  const nvprof::SectionStats stats = get_section(profiler, path);
  REQUIRE(stats.counter(name) != nullptr);
  return stats.counter(name)->last;
}

}  // namespace

// It checks only bounds that hold under any machine load.
TEST_CASE("CPU time and descheduled time are reported separately") {
  nvprof::Profiler profiler;
  nvprof::ThreadCounters counters;
  REQUIRE_FALSE(profiler.select_counters(counters, {"cpu_time", "descheduled"}));
  run_frame(profiler, [] {
    NVPROF_PHASES(step, "Run");
    run_for_cpu_ms(20);
    NVPROF_NEXT(step, "Wait");
    std::thread([] { run_for_cpu_ms(50); }).join();
  });
  CHECK(get_last_count(profiler, "Run", "cpu_time") >= 20 * ns_per_ms);
  CHECK(get_last_count(profiler, "Run", "cpu_time") +
            get_last_count(profiler, "Run", "descheduled") >=
        0.99 * get_cpu_timing(profiler, "Run").last_ms * ns_per_ms);
  CHECK(get_last_count(profiler, "Wait", "cpu_time") <
        get_last_count(profiler, "Wait", "descheduled"));
}

TEST_CASE("page faults and context switches land in their section and thread") {
  nvprof::Profiler profiler;
  nvprof::ThreadCounters counters;
  if (const auto error = profiler.select_counters(counters, {"page_faults", "context_switches"}))
    skip_without_hardware(error.message());
  run_frames(profiler, 2, [](int /*index*/) {
    NVPROF_PHASES(step, "Touch");
    touch_new_pages(200);
    NVPROF_NEXT(step, "Wait");
    std::thread([] {
      for (int round = 0; round < 50; ++round) touch_new_pages(200);
    }).join();
  });
  CHECK(get_last_count(profiler, "Touch", "page_faults") >= 200);
  CHECK(get_last_count(profiler, "Touch", "page_faults") < 1000);
  CHECK(get_last_count(profiler, "Wait", "page_faults") < 5000);
  CHECK(get_last_count(profiler, "Wait", "context_switches") >= 1);
}

TEST_CASE("a hardware counter counts or says why it cannot") {
  nvprof::Profiler profiler;
  nvprof::ThreadCounters counters;
  const nvprof::Error error = profiler.select_counters(counters, {"instructions"});
  run_frames(profiler, 20, [](int /*index*/) {
    NVPROF_SCOPE("Loop");
    for (volatile int step = 0; step < 100'000;) step = step + 1;
  });
  const nvprof::SectionStats stats = get_section(profiler, "Loop");
  if (error) {
    CHECK(contains(error.message(), "instructions cannot be read: "));
    CHECK(contains(error.message(), "perf_event_open"));
    CHECK(stats.counters.empty());
  } else if (stats.counters.empty()) {
    CHECK(get_problem_count(profiler, nvprof::Problem::counter_unread) != 0);
  } else {
    CHECK(stats.counters[0].minimum >= 100'000);
  }
}

TEST_CASE("a forked child can end a selection that a thread was sampling") {
  struct Slow final : nvprof::CounterSource {
    std::size_t size() const noexcept override { return 1; }
    nvprof::CounterInfo info(std::size_t /*index*/) const noexcept override {
      return {"slow", "", nvprof::CounterUnit::count, {}};
    }
    nvprof::CounterSet sample(nvprof::ScopeEdge /*edge*/,
                              nvprof::CounterTotals& /*totals*/) noexcept override {
      for (inside = true; !released;) std::this_thread::yield();
      return 0;
    }
    std::atomic<bool> inside{false};
    std::atomic<bool> released{false};
  } source;
  nvprof::Profiler profiler(make_config());
  REQUIRE_FALSE(profiler.select_counters(source, {"slow"}));
  std::thread worker([] { NVPROF_SCOPE("Held"); });
  while (!source.inside) std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(profiler.select_counters(source, {}) ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  source.released = true;
  worker.join();
  CHECK(status == 0);
}

TEST_CASE("on an overloaded machine a section is not descheduled for longer than it took") {
  nvprof::Profiler profiler;
  nvprof::ThreadCounters counters;
  REQUIRE_FALSE(profiler.select_counters(counters, {"descheduled"}));
  std::atomic<bool> done{false};
  std::vector<std::thread> load_threads(std::size_t{2} * std::thread::hardware_concurrency());
  for (std::thread& thread : load_threads) {
    thread = std::thread([&] {
      while (!done) {
      }
    });
  }
  run_frames(profiler, 31, [](int /*index*/) {
    for (int call = 0; call < 5000; ++call) {
      NVPROF_SCOPE("Empty");
    }
  });
  done = true;
  for (std::thread& thread : load_threads) thread.join();
  const nvprof::SectionStats empty = get_section(profiler, "Empty");
  CHECK(empty.counters.at(0).p50 <= empty.cpu->p50_ms * ns_per_ms);
}
