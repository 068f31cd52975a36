#include <random>

#include "command/command.hpp"
#include "gpu/fake_provider.hpp"

using namespace test;

namespace {

struct Workload {
  double physics_ms = 2;
  double shadows_ms = 4;  ///< Zero for no GPU.
  const char* extra_section = "Audio";
  int frame_count = 200;
  unsigned seed = 1;
};

/// Runs `workload` in frames of 16 ms, as under vsync, with 10% noise in the work.
void run_workload(nvprof::Profiler& profiler, FakeProvider& gpu, const Workload& workload) {
  std::mt19937 random(workload.seed);
  const auto add_noise = [&](double ms) {
    return ms * (0.95 + static_cast<double>(random() % 1000) / 1e4);
  };
  run_frames(profiler, workload.frame_count, [&](int) {
    const std::uint64_t vsync = get_clock_ns() + 16'000'000;
    run_scope("Physics", add_noise(workload.physics_ms));
    run_scope(workload.extra_section, 5);
    if (workload.shadows_ms != 0) gpu.pass("Shadows", add_noise(workload.shadows_ms));
    NVPROF_SCOPE("Finish");
    NVPROF_WAIT("Present");
    set_clock_ns(vsync);
  });
}

struct WorkloadCapture : CaptureFile {
  explicit WorkloadCapture(const Workload& workload) {
    nvprof::Profiler profiler(make_config());
    FakeProvider gpu(profiler);
    REQUIRE_FALSE(profiler.start_capture(path));
    run_workload(profiler, gpu, workload);
    REQUIRE_FALSE(profiler.stop_capture());
  }
};

CommandResult compare_workloads(const Workload& before, const Workload& after,
                                const std::string& options) {
  return run_command("compare " + quote_for_shell(WorkloadCapture(before).path) + ' ' +
                     quote_for_shell(WorkloadCapture(after).path) + ' ' + options);
}

Json find_row(const CommandResult& run, const std::string& path, const std::string& measure) {
  const Json comparison = Json::parse(run.out);
  for (const Json& row : comparison.at("rows")) {
    if (row["path"] == path && row["measure"] == measure) return row;
  }
  FAIL("no row " << path << " in " << run.out);
  return {};
}

}  // namespace

TEST_CASE("a comparison agrees with the live one") {
  const Workload after{.physics_ms = 2.4, .shadows_ms = 3, .seed = 2};
  const CommandResult run = compare_workloads({}, after, "--json");
  nvprof::Profiler profiler(make_config(200));
  FakeProvider gpu(profiler);
  run_workload(profiler, gpu, {});
  REQUIRE_FALSE(profiler.mark_baseline());
  run_workload(profiler, gpu, after);

  const nvprof::Comparison live = profiler.comparison().value();
  for (const auto& [row, expected] :
       {std::pair(find_row(run, "Physics", "CPU"), live.rows.at(0).cpu),
        std::pair(find_row(run, "Shadows", "GPU"), live.rows.at(2).gpu),
        std::pair(find_row(run, "", "work"), live.work)}) {
    CHECK(row["difference"]["low_ms"].get<double>() == Approx(expected.value().low_ms));
    CHECK(row["difference"]["high_ms"].get<double>() == Approx(expected.value().high_ms));
  }
}

TEST_CASE("a measurable regression above the threshold gives exit status 1") {
  const Workload slower{.physics_ms = 2.4, .seed = 2};
  const CommandResult run = compare_workloads({}, slower, "--fail-over 10");
  CHECK(run.status == 1);
  CHECK(contains(run.out, "slower, REGRESSION"));
  CHECK(contains(run.out, "\n1 regression over 10%"));
  CHECK(compare_workloads({}, slower, "--fail-over 10% --csv").status == 1);
  CHECK(compare_workloads({}, {.shadows_ms = 5}, "--fail-over 10 --json").status == 1);

  CHECK(compare_workloads({}, slower, "").status == 0);
  CHECK(compare_workloads({}, slower, "--fail-over 25").status == 0);
  CHECK(compare_workloads({}, slower, "--fail-over 10 --min-ms 0.5").status == 0);
  CHECK(compare_workloads({}, {.frame_count = 300, .seed = 3}, "--fail-over 0").status == 0);
}

TEST_CASE("a longer wait after faster work is no regression") {
  const CommandResult run =
      compare_workloads({.physics_ms = 4}, {.physics_ms = 1}, "--fail-over 5 --json");
  CHECK(run.status == 0);
  CHECK(find_row(run, "Finish", "CPU")["difference"]["change"] == "slower");
  CHECK(find_row(run, "Physics", "CPU")["percent"].get<double>() == Approx(-75).margin(0.5));
}

TEST_CASE("sections that were added or are gone are listed") {
  const CommandResult run =
      compare_workloads({}, {.extra_section = "Sound"}, "--fail-over 5 --json");
  CHECK(run.status == 0);
  CHECK(find_row(run, "Audio", "CPU")["presence"] == "gone");
  CHECK(find_row(run, "Sound", "CPU")["presence"] == "added");
  CHECK(find_row(run, "Sound", "CPU")["difference"]["change_ms"] == 5);
}

TEST_CASE("GPU times that are missing from one capture are not treated as zero") {
  const CommandResult run = compare_workloads({}, {.shadows_ms = 0}, "--json");
  CHECK(find_row(run, "Shadows", "GPU")["difference"].is_null());
  CHECK(contains(run.out, "are not compared"));
}

TEST_CASE("a capture with too few frames is an error and not a pass") {
  const CommandResult run =
      compare_workloads({}, {.physics_ms = 9, .frame_count = 15}, "--fail-over 5");
  CHECK(run.status == 2);
  CHECK(contains(run.err, "needs 16 whole frames, and this has 15"));
}
