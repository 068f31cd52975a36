#include <random>

#include "support/test.hpp"

using namespace test;
using nvprof::Columns;

namespace {

void record_game(nvprof::Profiler& profiler) {
  run_frames(profiler, 4, [](int index) {
    {
      NVPROF_SCOPE("Update");
      advance_clock(0.31);
      for (int step = 0; step < 4; ++step) run_scope("Physics", 0.5);
      run_scope("AI", 0.001);
    }
    if (index % 2 == 0) run_scope("Bloom", 8);
    NVPROF_COUNTER("Draws", 1500 + index);
  });
}

/// Returns the indented name of each section row, followed by a semicolon.
std::string list_row_names(const nvprof::Profiler& profiler, nvprof::OverlayOptions options) {
  options.counters = false;
  std::string result;
  const auto lines = split_lines(profiler.overlay(options));
  for (std::size_t row = 2; row < lines.size(); ++row) {
    result += lines[row].substr(0, lines[row].find(' ', lines[row].find_first_not_of(' '))) + ";";
  }
  return result;
}

}  // namespace

TEST_CASE("the overlay is an aligned table") {
  nvprof::Profiler profiler(make_config());
  record_game(profiler);
  CHECK(profiler.overlay() ==
        "frame 6.31 ms   158.5 fps   p99 10.31 ms\n"
        "section         CPU ms     self      p99   GPU ms      p99   calls\n"
        "Update           2.311    0.310    2.311        -        -       1\n"
        "  Physics        2.000    2.000    2.000        -        -       4\n"
        "  AI             0.001    0.001    0.001        -        -       1\n"
        "Bloom            4.000    4.000    8.000        -        -    0.50\n"
        "counter         per frame        last         min         max\n"
        "Draws             1501.50        1503        1500        1503\n");
}

TEST_CASE("an overlay without frames shows no zero") {
  const nvprof::Profiler profiler(make_config());
  CHECK(split_lines(profiler.overlay()).at(0) == "frame - ms   - fps   p99 - ms");
}

TEST_CASE("overlay options choose depth and threshold and order") {
  nvprof::Profiler profiler(make_config());
  record_game(profiler);
  CHECK(list_row_names(profiler, {.depth = 1}) == "Update;Bloom;");
  CHECK(list_row_names(profiler, {.depth = 0}).empty());
  CHECK(list_row_names(profiler, {.threshold_ms = 0.01}) == "Update;  Physics;Bloom;");
  CHECK(list_row_names(profiler, {.threshold_ms = 3}) == "Bloom;");
  CHECK(list_row_names(profiler, {.order = nvprof::Order::cpu}) == "Bloom;Update;  Physics;  AI;");
  CHECK(list_row_names(profiler, {.order = nvprof::Order::name}) == "Bloom;Update;  AI;  Physics;");
  CHECK(list_row_names(profiler, {.order = nvprof::Order::gpu}) == "Update;  Physics;  AI;Bloom;");
}

TEST_CASE("overlay columns can be chosen") {
  nvprof::Profiler profiler(make_config());
  record_game(profiler);
  nvprof::OverlayOptions options;
  options.columns = Columns::maximum | Columns::longest_call;
  std::string text = "old text";
  profiler.overlay(text, options);
  CHECK(split_lines(text).at(1) == "section            max  longest");
  CHECK(split_lines(text).at(3) == "  Physics        2.000    0.500");
}

TEST_CASE("long names and huge numbers keep their columns") {
  nvprof::Profiler profiler(make_config());
  const std::string name(100000, 'n');
  run_frame(profiler, [&] {
    run_scope(name + "1", 9999.9996);
    run_scope(name + "2", 123456.789);
    run_scope("Huge", 5e12);
    NVPROF_COUNTER("Bytes", -9.97e17);
  });
  const auto lines = split_lines(profiler.overlay());
  for (std::size_t row = 2; row < 5; ++row) CHECK(lines.at(row).size() == lines.at(1).size());
  CHECK(contains(lines.at(2), "nnn... 10000.00 "));
  CHECK(contains(lines.at(3), " 123456.8 "));
  CHECK(contains(lines.at(4), " 5.0e12 "));
  CHECK(contains(lines.at(6), " -1.0e18 "));
  CHECK(get_cpu_timing(profiler, name + "2").last_ms == 123456.789);
  CHECK(get_problem_count(profiler, nvprof::Problem::long_name) == 2);
}

TEST_CASE("the overlay's p99 agrees with find however often it is drawn") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const std::uint32_t window = GENERATE(1U, 5U, 128U, 350U, 500U);
  nvprof::Profiler profiler(make_config(window));
  nvprof::OverlayOptions options;
  options.columns = Columns::p99;
  const auto levels = 2 + random() % 1000;
  for (int index = 0; index < 2500; ++index) {
    const int trend = index / 500 % 2 == 0 ? 0 : 500 - index % 500;
    run_frame(profiler, [&] {
      if (random() % 4 != 0) run_scope("A", static_cast<double>(random() % levels) + 10 * trend);
    });
    if (random() % 700 == 0) profiler.reset();
    if (random() % 700 == 0) profiler.set_window(1 + static_cast<std::uint32_t>(random() % window));
    const auto stats = profiler.find("A");
    if (random() % 3 == 0 || !stats || !stats->cpu) continue;
    REQUIRE(std::stod(split_lines(profiler.overlay(options)).at(2).substr(1)) ==
            stats->cpu->p99_ms);
  }
}

TEST_CASE("the overlay can show what the profiler costs") {
  nvprof::OverlayOptions options;
  options.own_cost = true;
  const auto measure_own_cost = [](nvprof::Profiler& profiler, int scopes) {
    profiler.reset();
    test::run_frames(profiler, 30, [&](int /*index*/) {
      for (int call = 0; call < scopes; ++call) {
        NVPROF_SCOPE("Timed");
        NVPROF_SCOPE_SAMPLED("Sampled", 16);
      }
    });
    return profiler.own_cost();
  };
  SECTION("on the real clock") {
    nvprof::Profiler profiler;
    CHECK_FALSE(profiler.own_cost());
    const nvprof::OwnCost cost_of_10 = measure_own_cost(profiler, 10).value();
    const nvprof::OwnCost cost_of_500 = measure_own_cost(profiler, 500).value();
    CHECK(cost_of_500.scopes == 500);
    CHECK(cost_of_500.scopes_ms == Approx(50 * cost_of_10.scopes_ms));
    CHECK(cost_of_500.end_frame_ms > 0);
    CHECK(test::contains(profiler.overlay(options), " ms   500 scopes "));
    CHECK_FALSE(test::contains(profiler.overlay(), "profiler"));
  }
  SECTION("it is unknown with a host-supplied clock") {
    nvprof::Profiler profiler(test::make_config());
    CHECK_FALSE(measure_own_cost(profiler, 10));
    CHECK(test::contains(profiler.overlay(options), "profiler about - ms"));
  }
}
