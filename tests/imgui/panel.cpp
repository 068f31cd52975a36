#include "analysis/delayed_gpu.hpp"
#include "screen.hpp"
#include "support/fake_counter_source.hpp"

namespace {

void run_game_frames(nvprof::Profiler& profiler, int count, double physics_ms = 2) {
  test::run_frames(profiler, count, [&](int /*index*/) {
    {
      NVPROF_SCOPE("Update");
      test::run_scope("Physics", physics_ms);
    }
    test::run_scope("Audio %s##x", 5);
    NVPROF_COUNTER("Draws", 7);
  });
}

struct PanelFixture {
  PanelFixture() {
    run_game_frames(profiler, 64);
    screen.draw_until_refreshed();
  }
  bool shows_text(std::string_view substring) const {
    UNSCOPED_INFO(screen.get_text());
    return screen.shows_text(substring);
  }
  void run_and_draw(int count, double physics_ms = 2) {
    run_game_frames(profiler, count, physics_ms);
    screen.draw_until_refreshed();
  }

  nvprof::Profiler profiler{test::make_config()};
  test::Screen screen{profiler};
};

}  // namespace

TEST_CASE_METHOD(PanelFixture, "the table shows times and names stay text") {
  CHECK(shows_text("7.00 ms 142.9 fps"));
  CHECK(shows_text("Update 2.000 0.000 2.000 1"));
  CHECK(shows_text("Audio %s##x 5.000 5.000 5.000 1"));
  CHECK(shows_text("Update 2.00 Audio %s##x 5.00"));
}

TEST_CASE_METHOD(PanelFixture, "the tree can be sorted and collapsed and filtered") {
  CHECK(screen.find_text("Update 2.000").y < screen.find_text("##x 5.000").y);
  screen.click("CPU ms");
  CHECK(screen.find_text("Update 2.000").y > screen.find_text("##x 5.000").y);
  screen.click("Update 2.000");
  CHECK_FALSE(shows_text("Physics 2.000"));
  screen.click("Filter");
  ImGui::GetIO().AddInputCharactersUTF8("PHYS");
  screen.draw_until_refreshed();
  CHECK(shows_text("Physics 2.000"));
  CHECK_FALSE(shows_text("##x 5.000"));
}

TEST_CASE_METHOD(PanelFixture, "a pause freezes the panel and not the profiler") {
  screen.click("Pause Reset");
  const std::string frozen = screen.get_text();
  run_and_draw(200, 3);
  CHECK(screen.get_text() == frozen);
  CHECK(test::get_cpu_timing(profiler, "Update/Physics").mean_ms == Approx(3));
  screen.click(ImVec2(500, 130));
  CHECK(shows_text(": 7.00 ms"));
  CHECK(shows_text("Update 2.00 Audio"));
  screen.click("Resume");
  CHECK(shows_text("Physics 3.000"));
}

TEST_CASE_METHOD(PanelFixture, "a click on a hitch shows its breakdown") {
  run_and_draw(1, 42);
  run_and_draw(10);
  SECTION("in the graph") { screen.click("47.0"); }
  SECTION("in the list after it has left the window") {
    run_and_draw(200);
    screen.click("Hitches (1)");
    screen.click("64 47.00");
  }
  CHECK(shows_text("Frame 64: 47.00 ms"));
  CHECK(shows_text("Hitch: Update/Physics +40.0 ms"));
  CHECK(shows_text("Physics 42.00"));
}

TEST_CASE_METHOD(PanelFixture, "the panel can pause on a hitch") {
  screen.click("Pause on hitch");
  CHECK_FALSE(screen.panel.paused());
  run_and_draw(1, 42);
  run_and_draw(10);
  CHECK(screen.panel.paused());
  CHECK(shows_text("Frame 64: 47.00 ms"));
}

TEST_CASE_METHOD(PanelFixture, "the buttons compare and reset and stop recording") {
  screen.click("Mark baseline");
  run_and_draw(128, 3);
  CHECK(shows_text("frame +1.00 ms"));
  CHECK(shows_text("Physics 3.000 3.000 3.000 +1.000"));
  screen.click("Clear baseline");
  CHECK_FALSE(profiler.comparison());
  screen.click("Reset");
  CHECK(shows_text("No section has run."));
  screen.click("Record");
  CHECK_FALSE(profiler.enabled());
}

TEST_CASE_METHOD(PanelFixture, "the tabs list counters and queues and budgets and problems") {
  nvprof::WorkQueue queue(profiler, "Uploads");
  test::DelayedGpu gpu(profiler);
  REQUIRE_FALSE(profiler.set_budget("Blur", nvprof::Metric::gpu, 1));
  test::run_frames(profiler, 200, [&](int /*index*/) {
    gpu.run_pass("Blur", 4);
    nvprof::QueueItem item = queue.enqueued();
    test::advance_clock(5);
    queue.started(item);
    test::advance_clock(2);
    queue.finished(item);
    NVPROF_COUNTER("Draws", 7);
  });
  profiler.end_frame();
  screen.draw_until_refreshed();
  CHECK(shows_text("Blur over budget 0.000 0.000 0.000 4.000 4.000 1"));
  screen.click("Counters");
  CHECK(shows_text("Draws 7 7 7 7 7"));
  screen.click("Queues");
  CHECK(shows_text("Uploads 5.000 5.000 2.000 2.000"));
  screen.click("Budgets (1)");
  CHECK(shows_text("Blur GPU 1.000 4.000"));
  screen.click("Problems (1)");
  CHECK(shows_text(describe(nvprof::Problem::missing_begin_frame)));
}

TEST_CASE_METHOD(PanelFixture, "selected counters get columns") {
  test::FakeCounterSource source;
  REQUIRE_FALSE(profiler.select_counters(source, {"widgets", "busy"}));
  test::run_frames(profiler, 128, [](int /*index*/) {
    NVPROF_SCOPE("Update");
    test::advance_clock(2);
    test::FakeCounterSource::widgets += 42;
    test::FakeCounterSource::busy_ns += 1'250'000;
  });
  screen.draw_until_refreshed();
  CHECK(shows_text("calls widgets busy ms"));
  CHECK(shows_text("Update 2.000 2.000 2.000 1 42 1.250"));
}

TEST_CASE_METHOD(PanelFixture, "the panel and the overlay format a small count alike") {
  test::run_frames(profiler, 128, [](int /*index*/) {
    test::advance_clock(7);
    NVPROF_GAUGE("Misses", 0.004);
  });
  screen.click("Counters");
  CHECK(shows_text("Misses (gauge) 0.004 0.004 0.004 0.004 0.004"));
  CHECK(test::contains(profiler.overlay(), "0.004       0.004       0.004       0.004\n"));
}

TEST_CASE_METHOD(PanelFixture, "the panel and the overlay report the same causes of a hitch") {
  test::run_frame(profiler, [] {
    test::run_scope("Load", 30);
    test::run_scope("Compile", 20);
    test::run_scope("Spawn", 10);
  });
  run_and_draw(10);
  screen.click("Hitches (1)");
  const std::string causes = "Load +30.0 ms, Compile +20.0 ms\n";
  CHECK(shows_text("64 60.00 7.00 " + causes));
  CHECK(test::contains(profiler.overlay(), "hitch at frame 64: 60.0 ms, " + causes));
}

TEST_CASE("the window opens with its resize grip on a screen of 720 lines") {
  nvprof::Profiler profiler(test::make_config());
  nvprof::Panel panel(profiler);
  const example::HeadlessImGui imgui;
  ImGui::GetIO().DisplaySize = {1280, 720};
  float bottom = 0;
  for (int frame = 0; frame < 2; ++frame) {
    ImGui::NewFrame();
    panel.draw("Times");
    ImGui::Begin("Times");
    bottom = ImGui::GetWindowPos().y + ImGui::GetWindowSize().y;
    ImGui::End();
    ImGui::Render();
  }
  CHECK(bottom > 600);
  CHECK(bottom <= 720);
}
