#include <map>
#include <random>
#include <thread>

#include "delayed_gpu.hpp"

using namespace test;

TEST_CASE("rows agree with find and lead to one section's details") {
  nvprof::Profiler profiler(make_config(8));
  DelayedGpu gpu(profiler, 1);
  run_frame(profiler, [] { run_scope("Menu", 1); });
  run_frames(profiler, 20, [&](int index) {
    NVPROF_SCOPE("Render");
    run_scope("Cull", index);
    if (index % 2 == 0) gpu.run_pass("Scene", 4);
    std::thread([] { run_scope("Job", 0); }).join();
    NVPROF_COUNTER("Draws", 3);
  });
  gpu.finish();

  std::vector<nvprof::SectionRow> rows(9);
  profiler.rows(rows);
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].name == "Render");
  CHECK(rows[1].parent == 0U);
  CHECK(rows[1].cpu_ms == get_cpu_timing(profiler, "Render/Cull").per_frame_ms);
  CHECK(rows[1].cpu_p99_ms == 19);
  CHECK_FALSE(rows[1].gpu_ms);
  CHECK(rows[2].gpu_ms == 2);
  CHECK(rows[3].thread == "workers");
  CHECK(profiler.headline(rows[2].section).calls == 0.5);
  CHECK(profiler.stats(rows[1].section).value().cpu->min_ms == 12);
  CHECK(profiler.counters().at(0).history.size() == 8);

  nvprof::SectionHistory history;
  profiler.history(rows[2].section, history);
  CHECK(history.cpu.size() == 4);
  CHECK(history.gpu.at(3).value == 4);

  std::vector<nvprof::FrameTimes> times;
  profiler.frame_history(times);
  REQUIRE(times.size() == 8);
  CHECK(times[0].frame == 13);
  CHECK(times[0].interval_ms == 12);
  CHECK(times[0].gpu_ms == 4);
  CHECK_FALSE(times[1].gpu_ms);
  CHECK(profiler.breakdown(13).value().rows.size() == 4);
  CHECK(profiler.breakdown(14).value().rows.size() == 3);
  CHECK_FALSE(profiler.breakdown(21));

  const nvprof::Profiler other(make_config());
  CHECK_FALSE(other.stats(rows[0].section));
  CHECK_FALSE(profiler.stats({}));
}

TEST_CASE("a breakdown has exactly what ran in its frame") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const std::uint32_t window = GENERATE(1U, 7U, 100U);
  nvprof::Profiler profiler(make_config(window));
  DelayedGpu gpu(profiler);
  using Times = std::map<std::string, double>;
  std::vector<Times> expected_times;
  for (int index = 0; index < 400; ++index) {
    Times& times = expected_times.emplace_back();
    run_frame(profiler, [&] {
      for (unsigned inverse_probability = 1; inverse_probability < 20; inverse_probability += 3) {
        const auto ms = static_cast<double>(1 + random() % 9);
        const std::string name = std::to_string(inverse_probability);
        if (random() % inverse_probability == 0)
          run_scope("CPU " + name, times["CPU " + name] = ms);
        if (random() % inverse_probability == 0)
          gpu.run_pass("GPU " + name, times["GPU " + name] = ms);
      }
    });
    const std::size_t frame =
        expected_times.size() - 1 - random() % std::min<std::size_t>(window, expected_times.size());
    const nvprof::FrameBreakdown breakdown = profiler.breakdown(frame).value();
    Times actual_times;
    for (const nvprof::BreakdownRow& row : breakdown.rows) {
      actual_times[row.name] = row.gpu_ms.value_or(row.cpu_ms.value());
    }
    REQUIRE(actual_times == expected_times[frame]);
  }
}
