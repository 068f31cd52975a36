// Defines the scope workloads as real code, with a call site for each section. Each profiler's
// source file defines BENCH_SCOPE(literal) and then includes this header.
#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "harness.hpp"

// BENCH_GROUP is a function with ten sections that are nested three levels deep.
#define BENCH_LEAF(name) \
  {                      \
    BENCH_SCOPE(name);   \
  }
#define BENCH_BRANCH(name) \
  {                        \
    BENCH_SCOPE(name);     \
    BENCH_LEAF(name "x")   \
    BENCH_LEAF(name "y")   \
  }
#define BENCH_GROUP(name)  \
  [] {                     \
    BENCH_SCOPE(name);     \
    BENCH_BRANCH(name "a") \
    BENCH_BRANCH(name "b") \
    BENCH_BRANCH(name "c") \
  }
#define BENCH_TEN_GROUPS(name)                                                                    \
  BENCH_GROUP(name "0"), BENCH_GROUP(name "1"), BENCH_GROUP(name "2"), BENCH_GROUP(name "3"),     \
      BENCH_GROUP(name "4"), BENCH_GROUP(name "5"), BENCH_GROUP(name "6"), BENCH_GROUP(name "7"), \
      BENCH_GROUP(name "8"), BENCH_GROUP(name "9")

namespace bench {
// NOLINTNEXTLINE(misc-anonymous-namespace-in-header): each profiler needs its own copy.
namespace {

constexpr std::uint64_t scopes_per_group = 10;
void (*const groups[])() = {BENCH_TEN_GROUPS("Pass0"), BENCH_TEN_GROUPS("Pass1"),
                            BENCH_TEN_GROUPS("Pass2"), BENCH_TEN_GROUPS("Pass3"),
                            BENCH_TEN_GROUPS("Pass4"), BENCH_TEN_GROUPS("Pass5"),
                            BENCH_TEN_GROUPS("Pass6"), BENCH_TEN_GROUPS("Pass7"),
                            BENCH_TEN_GROUPS("Pass8"), BENCH_TEN_GROUPS("Pass9")};

template <std::size_t Sections>
std::uint64_t nested() {
  for (std::size_t group = 0; group < Sections / scopes_per_group; ++group) groups[group]();
  return Sections;
}

/// Runs the same 1,000 sections under each of 16 parents, because microprofile allows only 1,024
/// names.
inline std::uint64_t run_16000_nested() {
#define BENCH_THOUSAND(name) \
  {                          \
    BENCH_SCOPE(name);       \
    nested<1000>();          \
  }
#define BENCH_FOUR_THOUSAND(name) \
  BENCH_THOUSAND(name "0a")       \
  BENCH_THOUSAND(name "1a") BENCH_THOUSAND(name "2a") BENCH_THOUSAND(name "3a")
  BENCH_FOUR_THOUSAND("Pass0")
  BENCH_FOUR_THOUSAND("Pass1")
  BENCH_FOUR_THOUSAND("Pass2") BENCH_FOUR_THOUSAND("Pass3") groups[0]();
  return 16 * 1001 + scopes_per_group;
}

#define BENCH_SINGLE(name) [] { BENCH_SCOPE(name); }
#define BENCH_TEN_SINGLE(name)                                                                    \
  BENCH_SINGLE(name "0"), BENCH_SINGLE(name "1"), BENCH_SINGLE(name "2"), BENCH_SINGLE(name "3"), \
      BENCH_SINGLE(name "4"), BENCH_SINGLE(name "5"), BENCH_SINGLE(name "6"),                     \
      BENCH_SINGLE(name "7"), BENCH_SINGLE(name "8"), BENCH_SINGLE(name "9")
void (*const single_scopes[])() = {BENCH_TEN_SINGLE("Pass0"), BENCH_TEN_SINGLE("Pass1"),
                                   BENCH_TEN_SINGLE("Pass2"), BENCH_TEN_SINGLE("Pass3"),
                                   BENCH_TEN_SINGLE("Pass4"), BENCH_TEN_SINGLE("Pass5"),
                                   BENCH_TEN_SINGLE("Pass6"), BENCH_TEN_SINGLE("Pass7"),
                                   BENCH_TEN_SINGLE("Pass8"), BENCH_TEN_SINGLE("Pass9")};

/// Runs 100 scopes, and touches `BytesBetween` bytes of other memory before each to evict the
/// caches. A scope is timed between fences, so its cache misses overlap no other work. The time of
/// an empty call, measured in the same way, is subtracted.
template <class Frames, std::size_t BytesBetween>
void measure_cold_caches(benchmark::State& state, Frames& frames) {
  std::vector<char> host_memory(std::size(single_scopes) * BytesBetween);
  const auto measure_call = [](void (*call)()) {
    benchmark::DoNotOptimize(call);
    const std::uint64_t start = read_fenced_ticks();
    call();
    return read_fenced_ticks() - start;
  };
  const auto run_frame = [&](auto report) {
    std::uint64_t frame_ticks = -read_fenced_ticks();
    frames.begin_frame();
    frame_ticks += read_fenced_ticks();
    std::uint64_t ticks = 0;
    char* byte = host_memory.data();
    for (void (*const scope)() : single_scopes) {
      for (const char* end = byte + BytesBetween; byte != end; byte += 64) ++*byte;
      measure_call([] {});  // This waits for the writes above to finish.
      ticks -= measure_call([] {});
      ticks += measure_call(scope);
    }
    frame_ticks -= read_fenced_ticks();
    frames.end_frame();
    report(std::size(single_scopes), ticks, frame_ticks + read_fenced_ticks());
  };
  measure_frames(state, run_frame);
}

inline std::uint64_t run_ten_names() {
  for (int round = 0; round < 1000; ++round) groups[0]();
  return 1000 * scopes_per_group;
}

/// Runs 5 to 15 of 20 groups in each frame, in a random order.
class ChangingShape {
 public:
  ChangingShape() {
    std::mt19937 random(7);
    for (std::vector<std::uint8_t>& frame : frames_) {
      frame.resize(20);
      std::iota(frame.begin(), frame.end(), 0);
      std::ranges::shuffle(frame, random);
      frame.resize(5 + random() % 11);
    }
  }

  std::uint64_t operator()() {
    const std::vector<std::uint8_t>& frame = frames_[next_++ % frames_.size()];
    for (const std::uint8_t group : frame) groups[group]();
    return frame.size() * scopes_per_group;
  }

 private:
  std::vector<std::vector<std::uint8_t>> frames_{4096};
  std::size_t next_ = 0;
};

/// Runs `Body` on two threads in each frame. The time that they wait for each other is excluded.
template <class Frames, std::uint64_t (*Body)()>
void measure_two_threads(benchmark::State& state, Frames& frames) {
  enum class WorkerState { idle, run, quit };
  alignas(64) std::atomic<WorkerState> worker_state{WorkerState::idle};
  alignas(64) std::uint64_t worker_ticks = 0;
  std::thread worker([&] {
    for (WorkerState next = worker_state.load(); next != WorkerState::quit;
         next = worker_state.load()) {
      if (next != WorkerState::run) continue;
      const std::uint64_t start = now();
      Body();
      worker_ticks = now() - start;
      worker_state.store(WorkerState::idle);
    }
    Frames::on_thread_exit();
  });

  const auto run_frame = [&](auto report) {
    const std::uint64_t start = now();
    frames.begin_frame();
    const std::uint64_t begin_ticks = now() - start;
    worker_state.store(WorkerState::run);
    const std::uint64_t begun = now();
    const std::uint64_t units = Body();
    const std::uint64_t main_thread_ticks = now() - begun;
    while (worker_state.load() == WorkerState::run) {
    }
    const std::uint64_t joined = now();
    frames.end_frame();
    report(2 * units, main_thread_ticks + worker_ticks, now() - joined + begin_ticks);
  };
  measure_frames(state, run_frame);
  worker_state.store(WorkerState::quit);
  worker.join();
}

/// Registers every workload under the name `profiler`. `Frames` must have `begin_frame`,
/// `end_frame`, a static `on_thread_exit`, and `check_samples`, which fails the benchmark unless
/// the profiler has recorded samples.
template <class Frames>
bool register_workloads(const std::string& profiler) {
  const auto add = [&](const char* workload, auto run) {
    const std::string name = profiler + ": " + workload;
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
    benchmark::RegisterBenchmark(name.c_str(), [run](benchmark::State& state) {
      Frames frames;
      run(state, frames);
      frames.check_samples(state);
    });
  };
  add("10 nested", [](auto& state, auto& frames) { run_frames(state, frames, nested<10>); });
  add("100 nested", [](auto& state, auto& frames) { run_frames(state, frames, nested<100>); });
  add("1,000 nested", [](auto& state, auto& frames) { run_frames(state, frames, nested<1000>); });
  add("16,000 nested",
      [](auto& state, auto& frames) { run_frames(state, frames, run_16000_nested); });
  add("10,000 calls of 10 names",
      [](auto& state, auto& frames) { run_frames(state, frames, run_ten_names); });
  add("changing shape",
      [](auto& state, auto& frames) { run_frames(state, frames, ChangingShape()); });
  add("two threads, 1,000 nested each", measure_two_threads<Frames, nested<1000>>);
  add("two threads, 10,000 calls each", measure_two_threads<Frames, run_ten_names>);
  add("cold, 64 KiB between scopes", measure_cold_caches<Frames, 64U << 10U>);
  add("cold, 512 KiB between scopes", measure_cold_caches<Frames, 512U << 10U>);
  return true;
}

}  // namespace
}  // namespace bench
