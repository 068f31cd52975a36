#include <future>
#include <memory>
#include <thread>

#include "delayed_gpu.hpp"

using namespace test;
using nvprof::Metric;
using nvprof::QueueItem;

namespace {

/// Enqueues `count` items at once, then runs them one after another.
void run_burst(nvprof::WorkQueue& queue, std::size_t count, double run_ms) {
  std::vector<QueueItem> items(count);
  for (QueueItem& item : items) item = queue.enqueued();
  for (QueueItem& item : items) {
    queue.started(item);
    advance_clock(run_ms);
    queue.finished(item);
  }
}

}  // namespace

TEST_CASE("a queue's wait times and run times are reported separately") {
  nvprof::Profiler profiler(make_config(10));
  nvprof::WorkQueue queue(profiler, "Jobs");
  REQUIRE_FALSE(profiler.set_budget("Jobs", Metric::queue_wait, 10));
  REQUIRE_FALSE(profiler.set_budget("Jobs", Metric::queue_run, 2));
  run_frames(profiler, 30, [&](int index) {
    run_burst(queue, 10, 2);
    if (index % 5 == 0) queue.found_full();
    if (index == 29) static_cast<void>(queue.enqueued());
  });
  const nvprof::WorkQueueStats stats = profiler.find_work_queue("Jobs").value();
  const nvprof::ItemTiming wait = stats.wait.value();
  CHECK(wait.count == 100);
  CHECK(wait.total_ms == 900);
  CHECK(wait.min_ms == 0);
  CHECK(wait.p50_ms == 8);
  CHECK(wait.p95_ms == 18);
  CHECK_FALSE(wait.estimated);
  CHECK(stats.run.value().p99_ms == 2);
  CHECK(stats.mean_depth == 4.5);
  CHECK(stats.wait_since_reset.count == 300);
  CHECK(stats.found_full_since_reset == 6);
  CHECK(profiler.snapshot().work_queues.at(0).depth == 1);
  CHECK_FALSE(profiler.find_work_queue("Job"));

  const auto lines = split_lines(profiler.overlay());
  REQUIRE(lines.size() == 5);
  CHECK(lines[2] == "queue          wait ms      max   run ms      max    per s    depth     full");
  CHECK(lines[3] == "Jobs             9.000   18.000    2.000    2.000    500.0        1        2");
  CHECK(lines[4] == "budget Jobs wait 10.00 ms: over in 30 of 30 frames, worst 18.00 ms");

  run_burst(queue, 3, 1);
  profiler.reset();
  run_frame(profiler, [] { advance_clock(1); });
  CHECK_FALSE(profiler.work_queues().at(0).wait);
  CHECK(profiler.work_queues().at(0).depth == 1);
}

TEST_CASE("many items per frame give exact sums and unbiased percentiles") {
  nvprof::Profiler profiler(make_config(32));
  nvprof::WorkQueue queue(profiler, "Jobs");
  run_frames(profiler, 40, [&](int /*index*/) { run_burst(queue, 10001, 0.001); });
  const nvprof::ItemTiming wait = profiler.work_queues().at(0).wait.value();
  CHECK(wait.count == 32 * 10001);
  CHECK(wait.mean_ms == 5);
  CHECK(wait.max_ms == 10);
  CHECK(wait.estimated);
  CHECK(wait.p50_ms == Approx(5).epsilon(0.1));
  CHECK(wait.p95_ms == Approx(9.5).epsilon(0.03));

  run_frames(profiler, 100, [&](int /*index*/) { run_burst(queue, 10, 1); });
  CHECK_FALSE(profiler.work_queues().at(0).wait.value().estimated);
}

TEST_CASE("no item is lost between many threads while frames end") {
  nvprof::Profiler profiler(make_config(100000));
  nvprof::WorkQueue queue(profiler, "Jobs");
  // This exceeds the number of threads that can have their own shard.
  constexpr std::size_t thread_count = 300;
  constexpr std::size_t items_per_thread = 50;
  std::vector<QueueItem> items(thread_count * items_per_thread);
  for (QueueItem& item : items) item = queue.enqueued();
  advance_clock(3);

  std::promise<void> exit_promise;
  const std::shared_future<void> exit_signal = exit_promise.get_future().share();
  std::vector<std::thread> threads;
  for (std::size_t thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread, exit_signal] {
      for (std::size_t index = thread * items_per_thread; index < (thread + 1) * items_per_thread;
           ++index) {
        queue.started(items[index]);
        queue.finished(items[index]);
      }
      exit_signal.wait();
    });
    run_frame(profiler, [] {});
  }
  exit_promise.set_value();
  for (std::thread& thread : threads) thread.join();
  run_frame(profiler, [] {});

  const nvprof::WorkQueueStats stats = profiler.work_queues().at(0);
  CHECK(stats.wait.value().count == items.size());
  CHECK(stats.wait.value().mean_ms == 3);
  CHECK(stats.wait.value().min_ms == 3);
  CHECK(stats.wait.value().max_ms == 3);
  CHECK(stats.depth == 0);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("misordered queue events are counted and do not affect the statistics") {
  auto profiler = std::make_unique<nvprof::Profiler>(make_config());
  nvprof::WorkQueue queue(*profiler, "Jobs");
  profiler->set_enabled(false);
  QueueItem untracked = queue.enqueued();
  profiler->set_enabled(true);
  run_frame(*profiler, [&] {
    queue.started(untracked);
    queue.finished(untracked);
    QueueItem item = queue.enqueued();
    queue.cancelled(item);
    item = queue.enqueued();
    queue.finished(item);
    item = queue.enqueued();
    queue.started(item);
    queue.started(item);
    queue.finished(item);
    queue.finished(item);
  });
  CHECK(get_problem_count(*profiler, nvprof::Problem::queue_misuse) == 3);
  CHECK(profiler->work_queues().at(0).run_since_reset.count == 1);
  CHECK(profiler->work_queues().at(0).depth == 0);

  for (std::uint32_t index = 0; index < nvprof::max_work_queues; ++index) {
    nvprof::WorkQueue other(*profiler, std::to_string(index));
    run_burst(other, 1, 0);
  }
  CHECK(get_problem_count(*profiler, nvprof::Problem::queue_overflow) == 1);

  profiler.reset();
  run_burst(queue, 2000, 0);
}

TEST_CASE("a GPU queue reports wait times and run times") {
  nvprof::Profiler profiler(make_config());
  DelayedGpu gpu(profiler, 2);
  REQUIRE_FALSE(profiler.set_budget("GPU queue", Metric::queue_wait, 2));
  run_frames(profiler, 20, [&](int index) {
    gpu.stall(index % 2 == 0 ? 1 : 3);
    gpu.run_pass("Scene", 5);
    advance_clock(10);
  });
  gpu.finish();
  const nvprof::ItemStats stats = profiler.gpu_queues().at(0).submissions;
  CHECK(stats.wait.value().count == 20);
  CHECK(stats.wait.value().p50_ms == 1);
  CHECK(stats.run.value().mean_ms == 5);
  CHECK(stats.per_second == 100);
  CHECK(contains(split_lines(profiler.overlay()).at(1), "   wait 2.00 ms   max 3.00 ms"));
  CHECK(profiler.budgets().at(0).overruns == 10);
}
