// Compares the results of random schedules with a reference model.
#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "fixture.hpp"

using namespace test;

TEST_CASE("late, shuffled and lost tasks with wrapping ids reach the right rows") {
  const unsigned seed = GENERATE(range(0U, 20U));
  INFO("seed " << seed);
  std::mt19937 random(seed);
  LinkerFixture linking;
  const char* const names[] = {"K", "L", "M"};
  std::map<std::string, History> expected;
  std::set<std::uint64_t> incomplete_frames;
  std::multimap<std::uint64_t, nvprof::DeviceTask> delayed_tasks;
  std::uint64_t launch_count = 0;
  std::uint64_t lost_count = 0;

  run_frames(linking.profiler, 100, [&](int index) {
    const auto now = static_cast<std::uint64_t>(index);
    for (auto remaining = index < 80 ? random() % 30 : 0; remaining != 0; --remaining) {
      const std::string parent = "S" + std::to_string(random() % 3);
      const char* name = names[random() % 3];
      const auto ms = static_cast<double>(1 + random() % 4);
      const nvprof::DeviceTask device_task = task(launch_count++ % 16, {name}, ms, 0.25);
      const auto delivery_choice = random() % 200;
      if (delivery_choice < 40) linking.linker.finished(device_task);
      linking.launch(parent, device_task.id);
      if (delivery_choice > 40)
        delayed_tasks.emplace((now + random() % 12) * 1000 + random() % 1000, device_task);
      if (delivery_choice == 40) incomplete_frames.insert(now);
      lost_count += delivery_choice == 40 ? 1 : 0;
      expected[parent + "/" + name][now] += ms;
      advance_clock(0.3);
    }
    for (; !delayed_tasks.empty() && delayed_tasks.begin()->first / 1000 <= now;
         delayed_tasks.erase(delayed_tasks.begin())) {
      linking.linker.finished(delayed_tasks.begin()->second);
    }
  });
  linking.advance_past_timeout();

  for (auto& [path, history] : expected) {
    for (const std::uint64_t index : incomplete_frames) history.erase(index);
    CHECK(get_gpu_history(linking.profiler, path) == history);
  }
  CHECK(linking.linker.counts().linked == launch_count - lost_count);
  CHECK(has_only_problem(linking.profiler, nvprof::Problem::task_unmatched, lost_count));
}

TEST_CASE("threads launch and finish tasks while frames end") {
  constexpr std::uint64_t tasks_per_thread = 5000;
  LinkerFixture linking({}, make_config(4096));
  std::atomic<int> running_thread_count{4};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (std::uint64_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const std::uint64_t first = thread / 2 * tasks_per_thread;
      for (std::uint64_t id = first; id < first + tasks_per_thread; ++id) {
        if (thread % 2 == 0) {
          linking.launch(first == 0 ? "A" : "B", id);
        } else {
          linking.linker.add_name(first, "K");
          linking.linker.finished(task(id, {nullptr, first}, first == 0 ? 1 : 2));
        }
      }
      --running_thread_count;
    });
  }
  for (int index = 0; index < 4000 && running_thread_count != 0; ++index) {
    run_frame(linking.profiler, [] { std::this_thread::yield(); });
  }
  for (std::thread& thread : threads) thread.join();
  run_frame(linking.profiler, [] {});

  const auto get_total_ms = [&](const char* path) {
    const nvprof::Timing timing = get_gpu_timing(linking.profiler, path);
    return timing.mean_ms * timing.samples;
  };
  CHECK(get_total_ms("A/K") == Approx(tasks_per_thread));
  CHECK(get_total_ms("B/K") == Approx(2 * tasks_per_thread));
  CHECK(format_problems(linking.profiler) == "");
}
