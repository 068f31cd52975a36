#include <nvprof/task.hpp>

#include "support/accounting.hpp"
#include "support/fiber.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;
using nvprof::Problem;

namespace {

void yield_task(Fiber& fiber, nvprof::TaskScopes& task) {
  task.suspend();
  fiber.yield();
  task.resume();
}

void run_deep_job(Fiber& fiber, nvprof::TaskScopes& task, int levels) {
  NVPROF_SCOPE_DYNAMIC("D" + std::to_string(levels));
  advance_clock(1);
  if (levels > 1) return run_deep_job(fiber, task, levels - 1);
  for (int turn = 0; turn < 3; ++turn) yield_task(fiber, task);
}

}  // namespace

TEST_CASE("a fiber that resumes on another thread has active and elapsed time") {
  nvprof::Profiler profiler(make_config());
  Worker first;
  Worker second;
  run_frames(profiler, 3, [&](int) {
    Fiber job([](Fiber& fiber) {
      nvprof::TaskScopes task;
      NVPROF_SCOPE("Job");
      run_scope("Before", 1.5);
      advance_clock(0.5);
      yield_task(fiber, task);
      run_scope("After", 3);
    });
    first.run([&] {
      NVPROF_SCOPE("Loop");
      job.resume();
      run_scope("Other job", 10);
    });
    second.run([&] {
      NVPROF_SCOPE("Second loop");
      job.resume();
    });
  });
  const nvprof::SectionStats job = get_section(profiler, "Loop/Job");
  CHECK(job.cpu->mean_ms == 5);
  CHECK(job.self->mean_ms == 0.5);
  CHECK(job.elapsed.value().mean_ms == 15);
  CHECK(job.calls_per_frame == 1);
  CHECK(get_cpu_timing(profiler, "Loop/Job/After").mean_ms == 3);
  CHECK(get_cpu_timing(profiler, "Loop/Other job").mean_ms == 10);
  CHECK_FALSE(get_section(profiler, "Loop").elapsed);
  CHECK(get_self_timing(profiler, "Loop").mean_ms == 0);
  CHECK(get_self_timing(profiler, "Second loop").mean_ms == 0);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("without hooks a moved scope is counted and both stacks stay intact") {
  nvprof::Config config = make_config();
  if (GENERATE(false, true)) config.clock_ns = nullptr;  // The inline path.
  nvprof::Profiler profiler(config);
  Worker first;
  Worker second;
  run_frames(profiler, 3, [&](int) {
    Fiber job([](Fiber& fiber) {
      NVPROF_SCOPE("Job");
      fiber.yield();
    });
    first.run([&] { job.resume(); });
    second.run([&] {
      NVPROF_SCOPE("Loop");
      job.resume();
      run_scope("Next", 1);
    });
    first.run([] { run_scope("Later", 1); });
  });
  CHECK(get_problem_count(profiler, Problem::unbalanced_end) == 3);
  CHECK(get_problem_count(profiler, Problem::unended_scope) == 3);
  CHECK(get_cpu_timing(profiler, "Loop/Next").samples == 3);
  CHECK(get_cpu_timing(profiler, "Later").samples == 3);
  CHECK_FALSE(profiler.find("Job"));
}

TEST_CASE("many deep fibers of one kind migrate between threads and frames") {
  nvprof::Config config = make_config();
  const bool test_clock = GENERATE(true, false);
  if (!test_clock) config.clock_ns = nullptr;
  nvprof::Profiler profiler(config);
  std::array<Worker, 3> workers;
  std::vector<std::unique_ptr<Fiber>> jobs(4);
  for (auto& job : jobs) {
    job = std::make_unique<Fiber>([](Fiber& fiber) {
      nvprof::TaskScopes task;
      NVPROF_SCOPE_SAMPLED("Job", 1000);
      run_deep_job(fiber, task, 20);
    });
  }
  std::size_t turn = 0;
  run_frames(profiler, 4, [&](int) {
    for (auto& job : jobs) workers[turn++ % workers.size()].run([&] { job->resume(); });
  });
  CHECK(profiler.diagnostics().sections == 21);
  CHECK(get_section(profiler, "Job/D20/D19").since_reset.count == 4);
  CHECK(get_cpu_timing(profiler, "Job").last_frame == 3);
  if (test_clock) CHECK(get_cpu_timing(profiler, "Job").last_ms == 80);
  if (test_clock) CHECK(get_self_timing(profiler, "Job/D20/D19").last_ms == 4);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a suspended task survives its profiler and follows it to any thread") {
  nvprof::Profiler oldest(make_config());
  auto own = std::make_unique<nvprof::Profiler>(make_config());
  Worker worker;
  Fiber job([](Fiber& fiber) {
    nvprof::TaskScopes task;
    for (int round = 0; round < 2; ++round) {
      NVPROF_SCOPE("Job");
      yield_task(fiber, task);
      run_scope("Child", 1);
      yield_task(fiber, task);
    }
  });
  run_frame(*own, [&] {
    job.resume();
    worker.run([&] {
      job.resume();
      run_scope("Own work", 1);
    });
    job.resume();
  });
  CHECK(get_cpu_timing(*own, "Job/Child").last_ms == 1);
  own.reset();
  job.resume();
  job.resume();
  run_frame(oldest, [] {});
  CHECK(oldest.find("Own work"));
  CHECK_FALSE(oldest.find("Job"));
}

TEST_CASE("a job can be listed under the section that spawned it") {
  nvprof::Profiler profiler(make_config());
  Worker worker;
  run_frames(profiler, 2, [&](int) {
    NVPROF_SCOPE("Physics");
    const nvprof::SectionRef spawner = nvprof::current_section();
    const auto job = [=] {
      NVPROF_SCOPE_UNDER(spawner, "Island");
      run_scope("Solve", 2);
    };
    worker.run(job);
    job();
    worker.run([] { NVPROF_SCOPE_UNDER(nvprof::SectionRef(), "No parent"); });
  });
  CHECK(get_section(profiler, "Physics/Island/Solve").calls_per_frame == 2);
  CHECK(get_cpu_timing(profiler, "Physics/Island").mean_ms == 4);
  CHECK(get_self_timing(profiler, "Physics").mean_ms == 2);  // The time that its own thread waited.
  CHECK(profiler.snapshot().threads.at(0).sections.size() == 3);
  CHECK(profiler.find("No parent"));
}

TEST_CASE("a job goes to the profiler of its parent") {
  nvprof::Profiler oldest(make_config());
  nvprof::Profiler renderer(make_config());
  run_frame(renderer, [] {
    NVPROF_SCOPE("Cull");
    Worker().run([spawner = nvprof::current_section()] {
      {
        NVPROF_SCOPE_UNDER(spawner, "Cell");
        run_scope("Test", 1);
      }
      run_scope("Afterwards", 1);
    });
  });
  run_frame(oldest, [] {});
  CHECK(renderer.find("Cull/Cell/Test"));
  CHECK(oldest.find("Afterwards"));
}

TEST_CASE("jobs that spawn jobs without end are bounded") {
  nvprof::Profiler profiler(make_config());
  nvprof::SectionRef parent;
  run_frames(profiler, 2, [&](int) {
    for (int generation = 0; generation < 1000; ++generation) {
      NVPROF_SCOPE_UNDER(parent, "Job");
      parent = nvprof::current_section();
      advance_clock(1);
    }
  });
  CHECK(profiler.diagnostics().sections <= nvprof::max_depth);
  CHECK(count_accounted_calls(profiler) == 2000);
}

TEST_CASE("a scope that stays open on a worker hides nothing under it") {
  nvprof::Profiler profiler(make_config());
  Worker worker;
  nvprof::OpenSection loop;
  worker.run([&] { loop = nvprof::begin_section("Loop"); });
  run_frames(profiler, 5000, [&](int index) {
    if (index % 100 == 0) worker.run([] { run_scope("Decode", 2); });
  });
  CHECK(get_cpu_timing(profiler, "Loop/Decode").mean_ms == 2);
  CHECK(contains(profiler.overlay(), "\n  Decode"));
  worker.run([&] { nvprof::end_section(loop); });
  run_frame(profiler, [] {});
  CHECK(get_cpu_timing(profiler, "Loop").last_ms == 100);
  CHECK(get_self_timing(profiler, "Loop").last_ms == 0);
}

TEST_CASE("sampled scopes and waits keep their meaning across a suspension") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    nvprof::TaskScopes task;
    for (int call = 0; call < 100; ++call) {
      NVPROF_SCOPE_SAMPLED("Job", 16);
      advance_clock(0.5);
      task.suspend();
      task.resume();
      advance_clock(0.5);
    }
    NVPROF_WAIT("Fence");
    advance_clock(1);
    task.suspend();
    advance_clock(10);
    task.resume();
    advance_clock(2);
  });
  CHECK(get_cpu_timing(profiler, "Job").last_ms == 100);
  CHECK(get_section(profiler, "Fence").wait);
  CHECK(profiler.frame_stats().work.value().last_ms == 110);
}

TEST_CASE("a single-shot run on another thread replaces the last") {
  nvprof::Profiler profiler(make_config());
  for (const char* name : {"Worker 1", "Worker 2"}) {
    Worker().run([=] {
      nvprof::set_thread_name(name);
      NVPROF_ONCE("Load");
      run_scope("Read", 100);
    });
    run_frames(profiler, 2, [](int) {});
  }
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 100);
  CHECK(get_cpu_timing(profiler, "Load/Read").last_ms == 100);
}
