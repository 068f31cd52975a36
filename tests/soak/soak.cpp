// Stresses a profiler with concurrent threads, fibers and name floods. Usage: nvprof_soak [FRAMES]
// It fails unless memory use is stable and every call is in the statistics or counted as lost.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <random>

#include <nvprof/task.hpp>

#include "support/accounting.hpp"
#include "support/allocator.hpp"
#include "support/fiber.hpp"
#include "support/worker.hpp"

#ifdef PLUGIN
#include <dlfcn.h>
#endif

namespace {

/// Everything repeats with this period, which is long enough for idle sections to be reclaimed.
constexpr std::uint64_t cycle_frames = 10000;

std::atomic<std::uint64_t> calls{0};
std::atomic<std::uint64_t> next_name{0};

template <class Body>
void run_counted(std::uint64_t scopes, Body body) {
  calls += scopes;
  body();
}

void recurse(int levels, bool same_name) {
  NVPROF_SCOPE_DYNAMIC(same_name ? std::string("Visit") : "Level " + std::to_string(levels));
  if (levels > 1) recurse(levels - 1, same_name);
}

void run_unique_scopes(std::uint64_t names) {
  calls += names;
  for (; names != 0; --names) {
    NVPROF_SCOPE_DYNAMIC("Entity\n\x1b\xff" + std::to_string(next_name++));
  }
}

/// Fibers that suspend inside scopes and go to whichever worker is free.
class JobSystem {
 public:
  JobSystem() {
    for (int index = 0; index < 2; ++index) workers_.emplace_back([this] { run_worker(); });
  }

  ~JobSystem() {
    {
      const std::lock_guard lock(mutex_);
      quit_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  /// Queues a job under `parent`, unless 8 jobs are already waiting.
  void spawn(nvprof::SectionRef parent) {
    const std::lock_guard lock(mutex_);
    if (ready_.size() >= 8) return;
    ready_.push_back(
        {std::make_unique<test::Fiber>([parent](test::Fiber& fiber) { run_job(fiber, parent); }),
         3});
    calls += 3;
    changed_.notify_one();
  }

 private:
  struct Job {
    std::unique_ptr<test::Fiber> fiber;
    int turns_left;
  };

  static void run_job(test::Fiber& fiber, nvprof::SectionRef parent) {
    nvprof::TaskScopes task;
    NVPROF_SCOPE_UNDER(parent, "Job");
    for (int step = 0; step < 2; ++step) {
      NVPROF_SCOPE_SAMPLED("Step", 4);
      NVPROF_COUNTER("Steps", 1);
      task.suspend();
      fiber.yield();
      task.resume();
    }
  }

  void run_worker() {
    nvprof::set_thread_name("Jobs");
    ++calls;
    NVPROF_SCOPE("Open for the whole run");
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return quit_ || !ready_.empty(); });
      if (ready_.empty()) return;
      Job job = std::move(ready_.front());
      ready_.pop_front();
      lock.unlock();
      job.fiber->resume();
      lock.lock();
      if (--job.turns_left != 0) ready_.push_back(std::move(job));
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> ready_;
  bool quit_ = false;
  std::vector<std::thread> workers_;
};

void run_plugin() {
#ifdef PLUGIN
  void* module = dlopen(PLUGIN, RTLD_NOW);
  if (module == nullptr) std::abort();
  run_counted(3, [&] {
    reinterpret_cast<void (*)(void*, void*)>(dlsym(module, "plugin_update"))(nullptr, nullptr);
  });
  dlclose(module);
#endif
}

class Soak {
 public:
  Soak(nvprof::Profiler& profiler, test::HostAllocator& allocator)
      : profiler_(profiler), allocator_(allocator) {}
  ~Soak() { replace_transient_thread(std::thread()); }

  void run_frame(std::uint64_t frame) {
    const std::uint64_t phase = frame % cycle_frames;
    profiler_.begin_frame();
    calls += 2;
    NVPROF_PHASES(step, "Update");
    if (roll_one_in(16)) jobs_.spawn(nvprof::current_section());
    if (phase < 40) run_unique_scopes(500);
    if (phase == 20)
      allocator_.fail(allocator_.request_count + 100, allocator_.request_count + 400);
    if (roll_one_in(1000)) run_counted(300, [&] { recurse(300, roll_one_in(2)); });
    if (roll_one_in(1000))
      run_counted(1, [] { static_cast<void>(nvprof::begin_section("Never ended")); });
    if (roll_one_in(2000)) run_plugin();
    NVPROF_NEXT(step, "Render");
    if (roll_one_in(500))
      replace_transient_thread(std::thread([this, phase] { run_transient_thread(phase); }));
    if (roll_one_in(5000)) {
      nvprof::Profiler other;
      if (other.setup_error()) ++calls;  // Its setup failed, so its scope goes to `profiler_`.
      other.next_frame();
      {
        NVPROF_SCOPE("Elsewhere");
      }
      other.end_frame();
    }
    profiler_.end_frame();
  }

 private:
  bool roll_one_in(std::uint32_t chances) { return random_() % chances == 0; }

  void replace_transient_thread(std::thread next) {
    if (transient_thread_.joinable()) transient_thread_.join();
    transient_thread_ = std::move(next);
  }

  /// Records under a new thread name and reads results. It runs on a short-lived thread.
  void run_transient_thread(std::uint64_t phase) const {
    nvprof::set_thread_name("Visitor " + std::to_string(phase % 50));
    run_counted(5, [] { recurse(5, false); });
    static_cast<void>(profiler_.overlay());
    static_cast<void>(profiler_.find("Update/Job"));
  }

  nvprof::Profiler& profiler_;
  test::HostAllocator& allocator_;
  std::mt19937 random_{1};
  JobSystem jobs_;
  std::thread transient_thread_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::uint64_t frames = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 10'000'000;
  if (argc > 2 || frames < 6 * cycle_frames) {
    std::printf("usage: nvprof_soak [FRAMES], at least %" PRIu64 "\n", 6 * cycle_frames);
    return 2;
  }
  test::HostAllocator allocator;
  std::size_t peak_bytes[2] = {};  // Of each half of the run.
  std::uint64_t accounted = 0;
  {
    nvprof::Profiler profiler;
    {
      Soak soak(profiler, allocator);
      for (std::uint64_t frame = 0; frame < frames; ++frame) {
        soak.run_frame(frame);
        std::size_t& peak = peak_bytes[2 * frame / frames];
        peak = std::max<std::size_t>(peak, allocator.allocated_bytes);
      }
    }
    profiler.next_frame();
    profiler.end_frame();
    accounted = test::count_accounted_calls(profiler);
  }

  const bool flat =
      peak_bytes[1] <= peak_bytes[0] + peak_bytes[0] / 20 && allocator.allocated_bytes == 0;
  std::printf("%" PRIu64 " frames, %" PRIu64 " calls made, %" PRIu64 " accounted for\n", frames,
              calls.load(), accounted);
  std::printf("peak memory %zu KiB in the first half and %zu KiB in the second; %zu bytes left\n",
              peak_bytes[0] >> 10U, peak_bytes[1] >> 10U, allocator.allocated_bytes.load());
  const bool passed = flat && accounted == calls;
  std::printf("%s\n", passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}
