#include "support/accounting.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;
using nvprof::Problem;

namespace {

void run_nested_scopes(int levels, bool same_name) {
  NVPROF_SCOPE_DYNAMIC(same_name ? std::string("R") : "L" + std::to_string(levels % 7));
  advance_clock(1);
  if (levels > 1) run_nested_scopes(levels - 1, same_name);
}

void run_unique_scopes(int first, int count) {
  for (int name = first; name < first + count; ++name)
    run_scope("Entity " + std::to_string(name), 0.001);
}

double sum_self_ms(const nvprof::Profiler& profiler) {
  double sum = 0;
  const nvprof::Snapshot snapshot = profiler.snapshot();
  for (const auto& section : snapshot.threads.at(0).sections)
    sum += section.stats.self ? section.stats.self->last_ms : 0;
  return sum;
}

}  // namespace

TEST_CASE("16000 sections fit in under 100 MiB") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 3, [](int) { run_unique_scopes(0, 16000); });
  CHECK(split_lines(profiler.overlay()).size() >= 16002);
  CHECK(get_cpu_timing(profiler, "Entity 15999").samples == 3);
  CHECK(profiler.diagnostics().memory_bytes < 100 << 20);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("depth 256 has rows and deeper calls overflow") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] { run_nested_scopes(300, false); });
  CHECK(profiler.diagnostics().sections == nvprof::max_depth);
  CHECK(get_problem_count(profiler, Problem::section_overflow) == 44);
  CHECK(get_cpu_timing(profiler, "(overflow)").last_ms == 44);
  CHECK(get_cpu_timing(profiler, "L6").last_ms == 300);
  CHECK(sum_self_ms(profiler) == 300);
  const auto lines = split_lines(profiler.overlay());
  const auto deepest =
      std::find_if(lines.begin(), lines.end(),
                   [](const auto& line) { return line.rfind("(overflow)", 0) == 0; }) -
      1;
  CHECK(contains(*deepest, " L3 "));
  CHECK(deepest->size() == deepest[-255].size());
}

TEST_CASE("recursion has few rows and is not counted twice") {
  nvprof::Profiler profiler(make_config());
  run_frames(profiler, 2, [](int) { run_nested_scopes(1000, true); });
  CHECK(profiler.diagnostics().sections == nvprof::max_recursion_rows);
  CHECK(get_cpu_timing(profiler, "R").mean_ms == 1000);
  CHECK(get_section(profiler, "R/R/R/R/R/R/R/R").calls_per_frame == 993);
  CHECK(sum_self_ms(profiler) == 1000);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("mutual recursion that branches gets a bounded number of rows") {
  nvprof::Profiler profiler(make_config());
  std::uint64_t calls = 0;
  const std::function<void(int)> visit = [&](int levels) {
    for (const char* name : {"Left", "Right"}) {
      NVPROF_SCOPE_DYNAMIC(name);
      ++calls;
      advance_clock(1);
      if (levels > 1) visit(levels - 1);
    }
  };
  run_frame(profiler, [&] {
    visit(16);
    run_scope("After", 1);
  });
  CHECK(profiler.diagnostics().sections < 1000);
  CHECK(count_accounted_calls(profiler) == calls + 1);
  CHECK(sum_self_ms(profiler) == static_cast<double>(calls + 1));
  CHECK(get_cpu_timing(profiler, "After").last_ms == 1);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a flood of names overflows and a later level gets rows again") {
  nvprof::Config config = make_config();
  if (GENERATE(false, true)) config.max_memory_bytes = 4 << 20;
  nvprof::Profiler profiler(config);
  Worker worker;
  run_frames(profiler, 50, [&](int index) {
    run_scope("Steady", 2);
    NVPROF_SCOPE("Spawner");
    run_unique_scopes(index * 1000, 1000);
    worker.run([&] { run_unique_scopes(index * 1000, 100); });
  });
  CHECK(get_cpu_timing(profiler, "Steady").per_frame_ms == 2);
  CHECK(get_self_timing(profiler, "Spawner").max_ms == Approx(0.1));
  CHECK(get_cpu_timing(profiler, "(overflow)").last_ms == Approx(1.1));
  CHECK(contains(profiler.overlay(), "! calls in the overflow row"));
  CHECK(count_accounted_calls(profiler) == 50 * 1102);
  const std::size_t flooded_bytes = profiler.diagnostics().memory_bytes;
  CHECK(flooded_bytes <= (config.max_memory_bytes != 0 ? config.max_memory_bytes : 96 << 20));

  run_frames(profiler, 3000, [](int) { run_scope("Steady", 2); });
  const std::uint64_t overflowed = get_problem_count(profiler, Problem::section_overflow);
  run_frame(profiler, [] {
    NVPROF_SCOPE("New level");
    run_unique_scopes(-200, 200);
  });
  CHECK(get_cpu_timing(profiler, "New level/Entity -1").last_ms == 0.001);
  CHECK(get_problem_count(profiler, Problem::section_overflow) == overflowed);
  CHECK(count_accounted_calls(profiler) == 50 * 1102 + 3000 + 201);
  CHECK(profiler.diagnostics().memory_bytes < flooded_bytes * 3 / 4);
}

TEST_CASE("a section that was reclaimed comes back") {
  nvprof::Config config = make_config();
  config.max_sections = 8;
  nvprof::Profiler profiler(config);
  Worker idle_worker;
  for (int round = 0; round < 3; ++round) {
    run_frame(profiler, [&] { idle_worker.run([&] { run_unique_scopes(round % 2 * 100, 4); }); });
    CHECK(get_cpu_timing(profiler, "Entity " + std::to_string(round % 2 * 100 + 3)).samples == 1);
    run_frame(profiler, [&] { run_unique_scopes(1000 * round + 1000, 4); });
    run_frames(profiler, 3000, [](int) {});
  }
  CHECK(count_accounted_calls(profiler) == 24);
}

TEST_CASE("counters past the limit are dropped and the others stay right") {
  nvprof::Profiler profiler(make_config(2));
  run_frames(profiler, 2, [](int) {
    for (std::uint32_t name = 0; name < nvprof::max_counters + 10; ++name) {
      NVPROF_COUNTER_DYNAMIC(std::to_string(name), name);
    }
    run_scope("Section", 1);
  });
  CHECK(get_problem_count(profiler, Problem::counter_overflow) == 20);
  CHECK(profiler.find_counter("4095").value().mean == 4095);
  CHECK(get_cpu_timing(profiler, "Section").samples == 2);
}

TEST_CASE("single-shot sections outlast a flood") {
  nvprof::Config config = make_config();
  config.max_sections = 100;
  nvprof::Profiler profiler(config);
  {
    NVPROF_ONCE("Load");
    advance_clock(5);
  }
  run_frames(profiler, 6000, [](int index) { run_unique_scopes(index, 1); });
  CHECK(get_cpu_timing(profiler, "Load").last_ms == 5);
}

TEST_CASE("a job keeps its row on any worker of a pool that is flooded") {
  nvprof::Profiler profiler(make_config());
  std::array<Worker, 4> workers;
  run_frame(profiler, [&] { workers[0].run([] { run_scope("Physics", 1); }); });
  int name = 0;
  run_frames(profiler, 8, [&](int index) {
    for (Worker& worker : workers) worker.run([&] { run_unique_scopes(name += 10000, 10000); });
    workers[static_cast<std::size_t>(index) % workers.size()].run([] { run_scope("Physics", 1); });
  });
  CHECK(get_section(profiler, "Physics").calls_per_frame == 1);
  CHECK(count_accounted_calls(profiler) == 9 + 8 * 40000);
  CHECK(profiler.diagnostics().memory_bytes < 100 << 20);
}

TEST_CASE("16000 sections may all run on every worker") {
  nvprof::Profiler profiler(make_config());
  std::array<Worker, 6> workers;
  run_frames(profiler, 2, [&](int) {
    for (Worker& worker : workers) worker.run([] { run_unique_scopes(0, 16000); });
  });
  CHECK(get_section(profiler, "Entity 15999").calls_per_frame == 6);
  CHECK(format_problems(profiler).empty());
}
