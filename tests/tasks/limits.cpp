#include "fixture.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("names and streams over the limits share one row and one queue") {
  nvprof::TaskLinkerConfig linker_config;
  linker_config.max_names = 3;
  linker_config.max_streams = 2;
  LinkerFixture linking(linker_config);
  run_frame(linking.profiler, [&] {
    for (std::uint64_t id = 0; id < 1000; ++id) {
      const std::string name = "K" + std::to_string(id);
      nvprof::DeviceTask device_task = task(id, {name}, 1);
      device_task.where.stream = id;
      linking.run("A", device_task);
    }
  });
  const nvprof::SectionStats overflow_section = get_section(linking.profiler, "A/(other tasks)");
  CHECK(overflow_section.gpu->last_ms == Approx(997));
  CHECK(overflow_section.gpu_queue.name == "other streams");
  CHECK(linking.profiler.snapshot().gpu_queues.size() == 3);
  CHECK(linking.profiler.diagnostics().sections == 5);
}

TEST_CASE("unmatched records take bounded memory, and all are counted") {
  nvprof::TaskLinkerConfig linker_config;
  linker_config.max_in_flight = 256;
  const int per_frame = GENERATE(10, 1000);
  LinkerFixture linking(linker_config);
  std::uint64_t records = 0;
  const auto report_unmatched_records = [&](int /*index*/) {
    for (int record_index = 0; record_index < per_frame; ++record_index) {
      linking.launch("A", records++);
      linking.linker.finished(task(records++, {"K"}, 1));
    }
  };
  run_frames(linking.profiler, 200, report_unmatched_records);
  const std::size_t bytes = linking.profiler.diagnostics().memory_bytes;
  run_frames(linking.profiler, 200, report_unmatched_records);
  CHECK(linking.profiler.diagnostics().memory_bytes == bytes);

  linking.advance_past_timeout();
  const nvprof::TaskCounts counts = linking.linker.counts();
  CHECK(counts.unmatched_launches + counts.unmatched_tasks + counts.dropped == records);
  CHECK(linking.profiler.diagnostics().total() == records);
  run_frame(linking.profiler, [&] { linking.run("A", task(records, {"K"}, 1)); });
  CHECK(get_gpu_timing(linking.profiler, "A/K").last_ms == Approx(1));
}

TEST_CASE("a frame with too many launches has no sample") {
  nvprof::TaskLinkerConfig linker_config;
  linker_config.max_in_flight = 8;
  LinkerFixture linking(linker_config);
  std::uint64_t id = 0;
  run_frames(linking.profiler, 3, [&](int index) {
    for (int record_index = 0; record_index < (index == 1 ? 9 : 8); ++record_index)
      linking.run("A", task(++id, {"K"}, 1));
  });
  CHECK(get_gpu_history(linking.profiler, "A/K") == History{{0, 8}, {2, 8}});
  CHECK(has_only_problem(linking.profiler, Problem::task_overflow, 2));
}

TEST_CASE("linking allocates nothing in steady state") {
  const HostAllocator allocator;
  LinkerFixture linking;
  std::uint64_t id = 0;
  const auto record_frame = [&](int /*index*/) {
    for (int record_index = 0; record_index < 50; ++record_index) {
      linking.launch("A", ++id);
      if (id > 100) linking.linker.finished(task(id - 100, {"_Z1kv"}, 1));
    }
    advance_clock(1);
  };
  run_frames(linking.profiler, 300, record_frame);
  const std::size_t requests = allocator.request_count;
  run_frames(linking.profiler, 300, record_frame);
  CHECK(allocator.request_count == requests);
  CHECK(get_gpu_timing(linking.profiler, "A/k()").mean_ms == Approx(50));
}

TEST_CASE("after any failed allocation, a sample is correct or its loss is counted") {
  for (std::size_t failing_request = 0, requests = 1; failing_request <= requests;
       ++failing_request) {
    INFO("request " << failing_request);
    HostAllocator allocator;
    {
      nvprof::Profiler profiler(make_config());
      Source source;
      nvprof::TaskLinker linker;
      allocator.fail(allocator.request_count + failing_request,
                     allocator.request_count + failing_request + 1);
      const std::size_t before = allocator.request_count;
      static_cast<void>(linker.init(profiler, source));
      std::uint64_t id = 0;
      run_frames(profiler, 3, [&](int /*index*/) {
        for (int record_index = 0; record_index < 20; ++record_index) {
          linker.launched({++id});
          linker.finished(task(id, {"K"}, 1));
        }
      });
      linker.shutdown();
      // The loop ends with the first run without a failure.
      requests = allocator.request_count - before;
      const History history = get_gpu_history(profiler, "K");
      const History unnamed = get_gpu_history(profiler, "(other tasks)");
      for (const auto& [index, ms] : history) {
        CHECK(ms + (unnamed.count(index) != 0 ? unnamed.at(index) : 0) == 20);
      }
      CHECK((history.size() == 3 || !format_problems(profiler).empty()));
    }
    CHECK(allocator.allocated_bytes == 0);
  }
}

TEST_CASE("a linker rejects an invalid setting, and may outlive its profiler") {
  Source source;
  nvprof::TaskLinker linker;
  {
    nvprof::Profiler profiler(make_config());
    CHECK(
        contains(linker.init(profiler, source, {.valid_bits = 65}).message(), "valid_bits is 65"));
    linker.launched({1});
    CHECK_FALSE(linker.is_running());
    REQUIRE_FALSE(linker.init(profiler, source));
    run_frame(profiler, [&] { linker.launched({1}); });
  }
  linker.finished(task(1, {"K"}, 1));
  linker.shutdown();
  CHECK(linker.counts().linked == 1);
}
