// Tests section counters with a fake source.
#include <map>
#include <memory>
#include <random>

#include <nvprof/export.hpp>
#include <nvprof/task.hpp>

#include "support/allocator.hpp"
#include "support/fake_counter_source.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

namespace {

void run_widget_scope(std::string_view name, std::int64_t widgets) {
  NVPROF_SCOPE_DYNAMIC(name);
  FakeCounterSource::widgets += widgets;
}

struct CounterFixture {
  CounterFixture() { REQUIRE_FALSE(profiler.select_counters(source, {"widgets", "busy"})); }

  nvprof::SectionCounter get_widgets(std::string_view path) const {
    const nvprof::SectionStats stats = get_section(profiler, path);
    REQUIRE(stats.counter("widgets") != nullptr);
    return *stats.counter("widgets");
  }
  bool has_widget_count(std::string_view path) const {
    return get_section(profiler, path).counter("widgets") != nullptr;
  }

  nvprof::Profiler profiler{make_config()};
  FakeCounterSource source;
};

using Expected = std::map<std::string, std::int64_t>;

std::int64_t run_random_calls(std::mt19937& random, const std::string& parent, int depth,
                              Expected& expected) {
  std::int64_t sum = 0;
  for (auto calls = random() % 4; calls > 0 && depth < 4; --calls) {
    const std::string name = std::to_string(depth) + static_cast<char>('a' + random() % 3);
    NVPROF_SCOPE_DYNAMIC(name);
    const auto own = static_cast<std::int64_t>(random() % 100);
    FakeCounterSource::widgets += own;
    const std::int64_t total =
        own + run_random_calls(random, parent + name + '/', depth + 1, expected);
    expected[parent + name] += total;
    sum += total;
  }
  return sum;
}

}  // namespace

TEST_CASE_METHOD(CounterFixture, "a section has the counter deltas of itself and its children") {
  run_frames(profiler, 100, [](int index) {
    FakeCounterSource::widgets += 1000;
    NVPROF_SCOPE("Update");
    FakeCounterSource::busy_ns += 1'500'000;
    for (int call = 0; call < 2; ++call) run_widget_scope("Physics", index + 1);
    if (index % 4 == 0) run_widget_scope("Rare", 8);
    NVPROF_PHASES(step, "First");
    FakeCounterSource::widgets += 1;
    NVPROF_NEXT(step, "Second");
    FakeCounterSource::widgets += 2;
  });
  CHECK(get_widgets("Update").per_frame == Approx(101 + 2 + 3));
  CHECK(get_widgets("Update/Physics").p99 == 198);
  CHECK(get_widgets("Update/Physics").minimum == 2);
  CHECK(get_widgets("Update/Physics").last == 200);
  CHECK(get_widgets("Update/Rare").mean == 8);
  CHECK(get_widgets("Update/Rare").per_frame == 2);
  CHECK(get_widgets("Update/First").mean == 1);
  CHECK(get_widgets("Update/Second").mean == 2);
  CHECK(get_section(profiler, "Update").counter("busy")->unit == nvprof::CounterUnit::nanoseconds);
  CHECK(format_problems(profiler).empty());

  nvprof::OverlayOptions options;
  options.columns = nvprof::Columns::calls;
  const std::vector<std::string> text = split_lines(profiler.overlay(options));
  CHECK(text.at(1) == "section         calls     widgets     busy ms");
  CHECK(text.at(2) == "Update              1         106       1.500");
  CHECK(contains(nvprof::to_csv(profiler.snapshot()), ",Update,busy_ns,,100,"));
  options.section_counters = false;
  CHECK_FALSE(contains(profiler.overlay(options), "widgets"));
}

TEST_CASE_METHOD(CounterFixture, "counts agree with a model on random trees and threads") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  Worker worker;
  Expected expected;
  run_frames(profiler, 100, [&](int /*index*/) {
    run_random_calls(random, "", 0, expected);
    worker.run([&] { run_random_calls(random, "", 0, expected); });
  });
  CHECK(expected.size() > 50);
  for (const auto& [path, sum] : expected) {
    CAPTURE(path);
    CHECK(get_widgets(path).per_frame * 100 == Approx(sum));
  }
}

TEST_CASE("frames from before a selection do not lower its means") {
  nvprof::Profiler profiler(make_config(8));
  FakeCounterSource source;
  const auto run_workload = [&](int count) {
    run_frames(profiler, count, [](int index) {
      if (index % 2 == 0) run_widget_scope("Half", 10);
    });
  };
  run_workload(6);
  CHECK(source.samples == 0);
  REQUIRE_FALSE(profiler.select_counters(source, {"widgets"}));
  run_workload(2);
  CHECK(get_section(profiler, "Half").counters.at(0).samples == 1);
  CHECK(get_section(profiler, "Half").counters.at(0).per_frame == 5);

  REQUIRE_FALSE(profiler.select_counters(source, {}));
  const std::uint64_t samples = source.samples;
  run_workload(8);
  CHECK(source.samples == samples);
  CHECK(get_section(profiler, "Half").counters.empty());
  CHECK_FALSE(contains(profiler.overlay(), "widgets"));
}

TEST_CASE_METHOD(CounterFixture, "a count that is not known for every call is unknown") {
  SECTION("the selection changes inside a call") {
    run_frame(profiler, [&] {
      NVPROF_SCOPE("Across");
      REQUIRE_FALSE(profiler.select_counters(source, {"widgets"}));
      run_widget_scope("After", 3);
    });
    CHECK_FALSE(has_widget_count("Across"));
    CHECK(get_widgets("Across/After").last == 3);
  }
  SECTION("a reading fails inside a call") {
    run_frame(profiler, [&] {
      NVPROF_SCOPE("Outer");
      run_widget_scope("Good", 1);
      source.readable = 2;
      run_widget_scope("Bad", 1);
      source.readable = 3;
      run_widget_scope("Bad", 1);
    });
    CHECK_FALSE(has_widget_count("Outer"));
    CHECK_FALSE(has_widget_count("Outer/Bad"));
    CHECK(has_widget_count("Outer/Good"));
    CHECK(get_section(profiler, "Outer").counter("busy") != nullptr);
    CHECK(get_problem_count(profiler, nvprof::Problem::counter_unread) == 2);
    CHECK(contains(split_lines(profiler.overlay()).at(2), "           -       0.000"));
  }
  SECTION("one of two threads began its call too early") {
    Worker early;
    Worker late;
    nvprof::OpenSection open;
    REQUIRE_FALSE(profiler.select_counters(source, {}));
    early.run([&] { open = nvprof::begin_section("Job"); });
    REQUIRE_FALSE(profiler.select_counters(source, {"widgets"}));
    run_frame(profiler, [&] {
      early.run([&] { nvprof::end_section(open); });
      late.run([] { run_widget_scope("Job", 5); });
    });
    CHECK_FALSE(has_widget_count("Job"));
  }
  SECTION("a call is suspended or sampled") {
    run_frame(profiler, [] {
      for (int call = 0; call < 64; ++call) {
        NVPROF_SCOPE_SAMPLED("Hot", 16);
      }
      nvprof::TaskScopes task;
      NVPROF_SCOPE("Script");
      task.suspend();
      run_widget_scope("Other", 7);
      task.resume();
      run_widget_scope("Step", 2);
    });
    CHECK_FALSE(has_widget_count("Hot"));
    CHECK_FALSE(has_widget_count("Script"));
    CHECK(get_widgets("Script/Step").last == 2);
    CHECK(source.samples == 5);
  }
}

TEST_CASE_METHOD(CounterFixture, "a single-shot section keeps the counts of its last run") {
  const auto load = [](std::int64_t count) {
    NVPROF_ONCE("Load");
    run_widget_scope("Part", count);
    run_widget_scope("Part", count);
  };
  load(5);
  CHECK(get_widgets("Load/Part").last == 10);
  load(1);
  run_frames(profiler, 300, [](int /*index*/) {});
  CHECK(get_widgets("Load").per_frame == 2);
  CHECK(contains(profiler.overlay(), "2       0.000  once"));
  REQUIRE_FALSE(profiler.select_counters(source, {}));
  load(9);
  CHECK_FALSE(has_widget_count("Load"));
}

TEST_CASE_METHOD(CounterFixture, "counts follow resets and changes of the window") {
  run_frames(profiler, 10, [](int /*index*/) { run_widget_scope("Work", 100); });
  run_widget_scope("Work", 1000);
  profiler.reset(1);
  run_frames(profiler, 5, [](int index) { run_widget_scope("Work", index); });
  CHECK(get_widgets("Work").maximum == 4);
  CHECK(get_widgets("Work").samples == 4);
  REQUIRE_FALSE(profiler.set_window(500));
  run_frames(profiler, 400, [](int /*index*/) { run_widget_scope("Work", 1); });
  CHECK(get_widgets("Work").samples == 404);
}

TEST_CASE_METHOD(CounterFixture, "a bad selection names its cause and changes nothing") {
  const auto message = [&](nvprof::CounterSource& candidate, std::string_view name) {
    return std::string(profiler.select_counters(candidate, {name}).message());
  };
  CHECK(message(source, "broken") == "select_counters: broken cannot be read: it is unplugged");
  CHECK(contains(message(source, "widget"), "no counter named \"widget\""));
  CHECK(
      contains(nvprof::Profiler().select_counters(source, {"busy"}).message(), "another profiler"));
  FakeCounterSource second;
  CHECK(contains(message(second, "busy"), "\"busy\" is already selected"));
  second.widgets_name = "\x1b[2Jgadgets";
  CHECK(message(second, second.widgets_name).empty());
  run_frame(profiler, [] { run_widget_scope("Work", 4); });
  CHECK(get_section(profiler, "Work").counters.size() == 3);
  CHECK(contains(profiler.overlay(), "gadgets"));
  CHECK_FALSE(contains(profiler.overlay(), "\x1b"));
}

TEST_CASE("sources and profilers are created and destroyed while threads are in scopes") {
  std::atomic<bool> done{false};
  std::thread busy([&] {
    while (!done) run_widget_scope("Busy", 3);
  });
  for (int round = 0; round < 100; ++round) {
    auto profiler = std::make_unique<nvprof::Profiler>();
    auto source = std::make_unique<FakeCounterSource>();
    REQUIRE_FALSE(profiler->select_counters(*source, {"widgets"}));
    while (source->samples < 20) run_frame(*profiler, [] { std::this_thread::yield(); });
    for (const nvprof::ThreadSnapshot& thread : profiler->snapshot().threads) {
      for (const nvprof::SectionSnapshot& section : thread.sections) {
        const nvprof::SectionCounter* widgets = section.stats.counter("widgets");
        for (const nvprof::CpuSample& sample : section.history) {
          if (widgets == nullptr || sample.frame != widgets->last_frame) continue;
          CHECK(widgets->last == 3 * static_cast<double>(sample.calls));
        }
      }
    }
    if (round % 2 == 0) source.reset();
    profiler.reset();
  }
  done = true;
  busy.join();
}

TEST_CASE("counting allocates nothing in steady state and survives any failure") {
  HostAllocator allocator;
  const auto run = [&] {
    FakeCounterSource source;
    nvprof::Profiler profiler(make_config());
    const bool selected = !profiler.select_counters(source, {"widgets"});
    const auto run_workload = [&] {
      run_frames(profiler, 40, [](int /*index*/) {
        NVPROF_SCOPE("Outer");
        run_widget_scope("Inner", 6);
      });
    };
    run_workload();
    const std::size_t requests = allocator.request_count;
    run_workload();
    const std::size_t steady_requests = allocator.request_count - requests;
    const auto outer = profiler.find("Outer");
    const nvprof::SectionCounter* widgets = outer ? outer->counter("widgets") : nullptr;
    if (widgets != nullptr) CHECK((selected && widgets->minimum == 6 && widgets->maximum == 6));
    return steady_requests;
  };
  CHECK(run() == 0);
  for (std::size_t failing = allocator.request_count; failing-- > 0;) {
    allocator.request_count = 0;
    allocator.fail(failing, failing + 1);
    run();
    CHECK(allocator.allocated_bytes == 0);
  }
}

TEST_CASE("16000 sections all have their counters") {
  nvprof::Profiler profiler(make_config());
  FakeCounterSource source;
  REQUIRE_FALSE(profiler.select_counters(source, {"widgets", "busy"}));
  run_frames(profiler, 2, [](int /*index*/) {
    for (int index = 0; index < 16000; ++index) run_widget_scope(std::to_string(index), index);
  });
  CHECK(format_problems(profiler).empty());
  CHECK(get_section(profiler, "15999").counters.at(0).mean == 15999);
}
