#include "fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE_METHOD(LinkerFixture, "a task is a row under the section that launched it") {
  run_frame(profiler, [&] {
    NVPROF_SCOPE("Update");
    run("Physics", task(1, {"_ZN3sim9integrateIfEEvPT_i"}, 2, 0.5));
    run("Physics", task(2, {"_ZN3sim9integrateIfEEvPT_i"}, 3, 2.5));
    nvprof::DeviceTask copy = task(3, {"f"}, 1);
    copy.where = {1, 13};
    copy.bytes = 4096;
    run("Upload", copy);
  });
  const std::string kernel = "Update/Physics/void sim::integrate<float>(float*, int)";
  const nvprof::SectionStats stats = get_section(profiler, kernel);
  CHECK(stats.gpu->last_ms == Approx(5));
  CHECK(stats.gpu_queue.name == "GPU 0 stream 7");
  CHECK_FALSE(stats.cpu);
  CHECK(stats.counter("bytes") == nullptr);
  CHECK(get_last_count(profiler, kernel, "tasks") == 2);
  CHECK(get_last_count(profiler, kernel, "queued") == Approx(3e6));
  CHECK(get_section(profiler, "Update/Upload/f").gpu_queue.name == "GPU 1 stream 13");
  CHECK(get_last_count(profiler, "Update/Upload/f", "bytes") == 4096);
  CHECK(contains(profiler.overlay(), "void sim::integrate"));
  CHECK(linker.counts().linked == 3);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(LinkerFixture, "a frame has no sample until all of its tasks have arrived") {
  const nvprof::DeviceTask late_task = task(2, {"K"}, 2);
  run_frame(profiler, [&] {
    run("A", task(1, {"K"}, 1));
    launch("A", 2);
  });
  run_frames(profiler, 3, [&](int index) { run("A", task(10U + unsigned(index), {"K"}, 4)); });
  CHECK(get_gpu_history(profiler, "A/K").empty());
  linker.finished(late_task);
  profiler.poll_gpu();
  CHECK(get_gpu_history(profiler, "A/K") == History{{0, 3}, {1, 4}, {2, 4}, {3, 4}});
}

TEST_CASE_METHOD(LinkerFixture, "a launch may be reported frames after its task") {
  nvprof::TaskLaunch launch{1};
  run_frame(profiler, [&] {
    NVPROF_SCOPE("A");
    launch.section = nvprof::current_section();
    launch.time = linker.now();
    linker.finished(task(1, {"K"}, 2, 1));
  });
  run_frames(profiler, 2, [](int /*index*/) { advance_clock(500); });
  run_frame(profiler, [&] { linker.launched(launch); });
  CHECK(get_gpu_history(profiler, "A/K") == History{{3, 2}});
  CHECK(get_last_count(profiler, "A/K", "queued") == Approx(1e6));
}

TEST_CASE_METHOD(LinkerFixture, "unmatched records are counted and invalidate their frame") {
  run_frame(profiler, [&] {
    run("A", task(1, {"K"}, 1));
    launch("A", 2);
    linker.finished(task(3, {"K"}, 9));
  });
  run_frame(profiler, [&] { run("A", task(4, {"K"}, 2)); });
  advance_past_timeout();
  CHECK(get_gpu_history(profiler, "A/K") == History{{1, 2}});
  CHECK(get_section(profiler, "A/K").counter("tasks")->samples == 1);
  CHECK(linker.counts().unmatched_launches == 1);
  CHECK(linker.counts().unmatched_tasks == 1);
  CHECK(has_only_problem(profiler, Problem::task_unmatched, 2));
}

TEST_CASE_METHOD(LinkerFixture, "an empty launch is no loss, unless tasks were lost") {
  const bool lost = GENERATE(false, true);
  run_frame(profiler, [&] {
    run("A", task(1, {"K"}, 1));
    linker.launched({.id = 2, .may_be_empty = true});
    linker.lost(lost ? 1 : 0);
  });
  advance_past_timeout();
  CHECK(get_gpu_history(profiler, "A/K").size() == (lost ? 0 : 1));
  CHECK(profiler.diagnostics().total() == (lost ? 1 : 0));
}

TEST_CASE_METHOD(LinkerFixture,
                 "with a reused id, a task is not linked to an earlier launch that lost its task") {
  source.has_clock = GENERATE(true, false);
  run_frame(profiler, [&] { launch("Lost", 5); });
  advance_clock(1);
  run_frame(profiler, [&] {
    linker.finished(task(5, {"K"}, 2));
    launch("Later", 5);
  });
  advance_past_timeout();
  CHECK(get_gpu_history(profiler, "Later/K") == History{{1, 2}});
  CHECK_FALSE(profiler.find("Lost/K"));
  CHECK((get_section(profiler, "Later/K").counter("queued") != nullptr) == source.has_clock);
}

TEST_CASE_METHOD(
    LinkerFixture,
    "a task that arrives after the timeout is not linked to the next launch of its id") {
  const nvprof::DeviceTask stale = task(5, {"Stale"}, 2);
  run_frame(profiler, [&] { launch("A", 5); });
  advance_past_timeout();
  run_frame(profiler, [&] {
    linker.finished(stale);
    run("B", task(5, {"K"}, 1));
  });
  linker.shutdown();
  CHECK(get_gpu_timing(profiler, "B/K").last_ms == Approx(1));
  CHECK_FALSE(profiler.find("B/Stale"));
  CHECK(linker.counts().unmatched_tasks == 1);
}

TEST_CASE_METHOD(LinkerFixture, "one launch may start several tasks") {
  run_frame(profiler, [&] {
    run("Graph", task(1, {"First"}, 1));
    linker.finished(task(1, {"Second"}, 2, 1));
    linker.finished(task(1, {"First"}, 4, 3));
  });
  CHECK(get_gpu_timing(profiler, "Graph/First").last_ms == Approx(5));
  CHECK(get_gpu_timing(profiler, "Graph/Second").last_ms == Approx(2));
}

TEST_CASE_METHOD(LinkerFixture, "hashes are named in any order, and a collision is shown as one") {
  run_frame(profiler, [&] {
    linker.add_name(1, "_Z4blurv");
    for (std::uint64_t hash = 1; hash <= 3; ++hash) run("A", task(hash, {nullptr, hash}, 1));
    linker.add_name(1, "_Z4blurv");
    for (const char* name : {"sort", "scan", "sort", "scan"}) linker.add_name(2, name);
    run("A", task(4, {"sort", 2}, 2));
    run("A", task(5, {}, 3));
  });
  CHECK(get_gpu_timing(profiler, "A/blur()").last_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "A/sort or scan").last_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "A/(task 3)").last_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "A/sort").last_ms == Approx(2));
  CHECK(get_gpu_timing(profiler, "A/(unnamed task)").last_ms == Approx(3));
  CHECK(has_only_problem(profiler, Problem::task_name_collision, 1));
}

TEST_CASE_METHOD(LinkerFixture, "long names that truncate alike stay distinct") {
  const std::string prefix(600, 'x');
  run_frame(profiler, [&] {
    run("A", task(1, {prefix + "1"}, 1));
    run("A", task(2, {prefix + "2"}, 2));
  });
  CHECK(get_gpu_timing(profiler, "A/" + prefix + "1").last_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "A/" + prefix + "2").last_ms == Approx(2));
}

TEST_CASE_METHOD(LinkerFixture, "a task without times invalidates only its own row") {
  run_frame(profiler, [&] {
    run("A",
        {.id = 1, .name = {"Broken"}, .where = {.stream = 7}, .begin_ticks = 0, .end_ticks = 0});
    run("A", task(2, {"Broken"}, 1));
    run("A", task(3, {"K"}, 2));
  });
  CHECK_FALSE(get_section(profiler, "A/Broken").gpu);
  CHECK(get_gpu_timing(profiler, "A/K").last_ms == Approx(2));
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 1));
}

TEST_CASE("the tasks' clock may wrap") {
  LinkerFixture linking({.valid_bits = 32});
  linking.source.clock_mask = 0xFFFFFFFF;
  set_clock_ns((std::uint64_t{2} << 32U) - 7'001'000'000);
  run_frame(linking.profiler, [&] {
    nvprof::DeviceTask device_task = task(1, {"K"}, 2, 0.5);
    device_task.begin_ticks &= 0xFFFFFFFF;
    device_task.end_ticks &= 0xFFFFFFFF;
    REQUIRE(device_task.end_ticks < device_task.begin_ticks);
    linking.run("A", device_task);
  });
  CHECK(get_gpu_timing(linking.profiler, "A/K").last_ms == Approx(2));
  CHECK(get_last_count(linking.profiler, "A/K", "queued") == Approx(0.5e6));
}

TEST_CASE_METHOD(LinkerFixture, "overlapping tasks count once in the verdict") {
  run_frames(profiler, 4, [&](int /*index*/) {
    run("A", task(1, {"K"}, 4));
    run("A", task(2, {"L"}, 4, 2));
    nvprof::DeviceTask parallel_task = task(3, {"M"}, 5);
    parallel_task.where.stream = 8;
    run("A", parallel_task);
    advance_clock(10);
  });
  CHECK(*profiler.verdict().gpu_ms == Approx(6));
}

TEST_CASE_METHOD(LinkerFixture, "a single-shot section keeps the tasks of its last run") {
  run_frames(profiler, 2, [&](int index) {
    NVPROF_ONCE("Load");
    run("Step", task(1U + unsigned(index), {"K"}, 1 + index));
  });
  run_frames(profiler, 200, [](int /*index*/) {});
  CHECK(get_gpu_timing(profiler, "Load/Step/K").last_ms == Approx(2));
  CHECK(get_last_count(profiler, "Load/Step/K", "tasks") == 1);
}

TEST_CASE_METHOD(LinkerFixture, "launches are ignored while the profiler is disabled") {
  profiler.set_enabled(false);
  run_frame(profiler, [&] { launch("A", 1); });
  profiler.set_enabled(true);
  run_frame(profiler, [&] { linker.finished(task(1, {"K"}, 1)); });
  linker.shutdown();
  CHECK_FALSE(contains(profiler.overlay(), "K"));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("launches while the profiler is disabled never count as losses") {
  nvprof::TaskLinkerConfig linker_config;
  linker_config.max_in_flight = 64;
  LinkerFixture linking(linker_config);
  linking.profiler.set_enabled(false);
  std::uint64_t id = 0;
  run_frames(linking.profiler, 100, [&](int /*index*/) {
    for (int launch = 0; launch < 10; ++launch) linking.run("A", task(++id, {"K"}, 1));
  });
  const nvprof::DeviceTask late_task = task(++id, {"K"}, 1);
  linking.launch("A", late_task.id);
  linking.profiler.set_enabled(true);
  run_frame(linking.profiler, [&] {
    linking.linker.finished(late_task);
    linking.run("A", task(++id, {"K"}, 2));
  });
  linking.advance_past_timeout();
  CHECK(get_gpu_history(linking.profiler, "A/K") == History{{0, 2}});
  CHECK(format_problems(linking.profiler) == "");
}

TEST_CASE_METHOD(LinkerFixture, "a launch that lost one of its tasks has no sample") {
  run_frame(profiler, [&] {
    run("A", task(1, {"K"}, 1));
    linker.lost(1);
  });
  CHECK(get_gpu_history(profiler, "A/K").empty());
}

TEST_CASE_METHOD(LinkerFixture, "frames without samples do not lower the counts per frame") {
  run_frames(profiler, 20, [&](int index) {
    launch("A", unsigned(index));
    if (index % 2 == 0) linker.finished(task(unsigned(index), {"K"}, 1));
    advance_clock(index < 19 ? 0 : nvprof::TaskLinkerConfig().max_wait_ms + 1);
  });
  advance_clock(nvprof::TaskLinkerConfig().max_wait_ms + 1);
  profiler.poll_gpu();
  CHECK(get_gpu_timing(profiler, "A/K").per_frame_ms == Approx(1));
  CHECK(get_section(profiler, "A/K").counter("tasks")->per_frame == Approx(1));
}

TEST_CASE_METHOD(LinkerFixture,
                 "a single-shot section has no task samples if its last run is incomplete") {
  const auto run_load = [&](std::uint64_t id, const char* kernel, bool is_complete) {
    {
      NVPROF_ONCE("Load");
      run("Step", task(id, {kernel}, 1));
      if (!is_complete) launch("Step", id + 1);
    }
    advance_past_timeout();
  };
  run_load(10, "First", true);
  CHECK(get_gpu_timing(profiler, "Load/Step/First").last_ms == Approx(1));
  run_load(20, "Second", false);
  for (const char* path : {"Load/Step/First", "Load/Step/Second"}) {
    CHECK_FALSE(get_section(profiler, path).gpu);
    CHECK(get_section(profiler, path).counters.empty());
  }
}

TEST_CASE_METHOD(LinkerFixture, "single-shot tasks need no frame") {
  for (const std::uint64_t ms : {2U, 3U}) {
    {
      NVPROF_ONCE("Load");
      linker.launched({.id = 10 * ms, .may_be_empty = true});
      run("Step", task(10 * ms + 1, {"K"}, double(ms)));
      launch("Step", 10 * ms + 2);
    }
    profiler.poll_gpu();
    CHECK(get_gpu_timing(profiler, "Load/Step/K").last_ms == Approx(double(ms)));
    linker.finished(task(10 * ms + 2, {"K"}, 1));
    profiler.poll_gpu();
    CHECK(get_gpu_timing(profiler, "Load/Step/K").last_ms == Approx(double(ms + 1)));
  }
  advance_past_timeout();
  CHECK(get_gpu_timing(profiler, "Load/Step/K").last_ms == Approx(4));
  CHECK(get_last_count(profiler, "Load/Step/K", "tasks") == 2);
  CHECK(linker.counts().linked == 4);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(LinkerFixture, "a polled single-shot task is invalidated if a later one is lost") {
  {
    NVPROF_ONCE("Load");
    run("Step", task(1, {"K"}, 1));
    profiler.poll_gpu();
    launch("Step", 2);
  }
  profiler.poll_gpu();
  CHECK(get_gpu_timing(profiler, "Load/Step/K").last_ms == Approx(1));
  advance_clock(nvprof::TaskLinkerConfig().max_wait_ms + 1);
  GENERATE(true, false) ? profiler.poll_gpu() : advance_past_timeout();
  CHECK_FALSE(get_section(profiler, "Load/Step/K").gpu);
  CHECK(get_section(profiler, "Load/Step/K").counters.empty());
  CHECK(has_only_problem(profiler, Problem::task_unmatched, 1));
}

TEST_CASE("polled single-shot launches use no capacity") {
  nvprof::TaskLinkerConfig linker_config;
  linker_config.max_in_flight = 8;
  LinkerFixture linking(linker_config);
  for (std::uint64_t id = 1; id <= 100; ++id) {
    {
      NVPROF_ONCE("Load");
      linking.run("Step", task(id, {"K"}, double(id)));
    }
    linking.profiler.poll_gpu();
  }
  CHECK(get_gpu_timing(linking.profiler, "Load/Step/K").last_ms == Approx(100));
  CHECK(format_problems(linking.profiler) == "");
}

TEST_CASE_METHOD(LinkerFixture, "all streams share one reading of the clock") {
  run_frame(profiler, [&] {
    for (std::uint64_t stream = 0; stream < 3; ++stream) {
      nvprof::DeviceTask device_task = task(stream, {"K"}, 1);
      device_task.where.stream = stream;
      run("A", device_task);
    }
  });
  CHECK(source.clock_reads == 1);
}

TEST_CASE_METHOD(LinkerFixture, "parts do not complete their launch, and may have another parent") {
  run_frame(profiler, [&] {
    nvprof::DeviceTask part = task(1, {"node"}, 2);
    part.is_part = true;
    linker.launched({.id = 1, .name = {"Graph"}, .may_be_empty = true});
    linker.finished(part);
    NVPROF_SCOPE("Captured");
    part.section = nvprof::current_section();
    linker.finished(part);
  });
  CHECK_FALSE(profiler.find("Graph/node"));
  linker.finished(task(1, {}, 5));
  profiler.poll_gpu();
  CHECK(get_gpu_timing(profiler, "Graph").last_ms == 5);
  CHECK(get_gpu_timing(profiler, "Graph/node").last_ms == 2);
  CHECK(get_gpu_timing(profiler, "Captured/node").last_ms == 2);
}

TEST_CASE_METHOD(LinkerFixture, "a launch that has only parts is counted as unmatched") {
  run_frame(profiler, [&] {
    nvprof::DeviceTask part = task(1, {"node"}, 2);
    part.is_part = true;
    linker.launched({.id = 1, .name = {"Graph"}, .may_be_empty = true});
    linker.finished(part);
  });
  advance_past_timeout();
  CHECK(linker.counts().unmatched_launches == 1);
  CHECK_FALSE(get_section(profiler, "Graph/node").gpu);
}

TEST_CASE_METHOD(LinkerFixture, "a launch that is reported as empty does not delay its frame") {
  run_frame(profiler, [&] {
    linker.launched({.id = 1});
    linker.report_empty_launch(1);
    run("Pass", task(2, {"k"}, 3));
  });
  CHECK(get_gpu_timing(profiler, "Pass/k").last_ms == 3);
  CHECK(linker.counts().linked == 1);
  CHECK(format_problems(profiler) == "");
}
