#include <nvprof/export.hpp>

#include "command/command.hpp"

using namespace test;

TEST_CASE("JSON has the API's numbers and null for what is unknown") {
  nvprof::Profiler profiler(make_config());
  CHECK(Json::parse(nvprof::to_json(profiler.snapshot()))["frame"]["fps"].is_null());
  REQUIRE_FALSE(profiler.set_budget("A", nvprof::Metric::cpu, 1.5));
  run_frames(profiler, 20, [](int index) { run_scope("A", 1 + index % 2); });
  REQUIRE_FALSE(profiler.mark_baseline());
  run_frames(profiler, 20, [](int) { run_scope("A", 3); });

  const nvprof::Snapshot snapshot = profiler.snapshot();
  const Json without_history = Json::parse(nvprof::to_json(snapshot));
  const Json section = get_section_json(without_history, "A");
  CHECK(section["cpu"]["mean_ms"] == 2.25);
  CHECK(section["gpu"].is_null());
  CHECK_FALSE(section.contains("history"));
  CHECK(without_history["frame"]["fps"] == *snapshot.frame.fps);
  CHECK(without_history["budgets"][0]["overruns"] == 30);
  CHECK(without_history["comparison"]["rows"][0]["cpu"]["change"] == "slower");
  CHECK(get_section_json(Json::parse(nvprof::to_json(snapshot, {.history = true})),
                         "A")["history"][1]["cpu_ms"] == 2);
}

TEST_CASE("names stay text in JSON and CSV") {
  const auto [name, expected_json, expected_csv] =
      GENERATE(table<std::string, std::string, std::string>({
          {"a\"b\\", "a\"b\\", R"("a""b\")"},
          {"=cmd()", "=cmd()", "'=cmd()"},
          {" @x;y", " @x;y", "\"' @x;y\""},
          {"-1", "-1", "'-1"},
          {"a-b,c", "a-b,c", "\"a-b,c\""},
          {"\t=a\r\nb", "\t=a\r\nb", "?=a??b"},
          {"\xFF\xC3\xA9", "\xEF\xBF\xBD\xC3\xA9", "?\xC3\xA9"},
      }));
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [scope_name = name] { run_scope(scope_name, 1.5); });
  const nvprof::Snapshot snapshot = profiler.snapshot();
  CHECK(Json::parse(nvprof::to_json(snapshot))["threads"][0]["sections"][0]["name"] ==
        expected_json);
  CHECK(split_lines(nvprof::to_csv(snapshot)).at(3) ==
        "section,frame," + expected_csv + ",cpu_ms,,1,1.5,1.5,1.5,1.5,1.5,1.5,1.5,1,,");
}

TEST_CASE("JSON and CSV have the id of each problem beside its text") {
  nvprof::Profiler profiler(make_config());
  profiler.end_frame();
  profiler.end_frame();
  const nvprof::Snapshot snapshot = profiler.snapshot();
  const std::string text = nvprof::describe(nvprof::Problem::missing_begin_frame);

  const Json diagnostics = Json::parse(nvprof::to_json(snapshot))["diagnostics"];
  CHECK(diagnostics["counts"][text] == 2);
  REQUIRE(diagnostics["problems"].size() == 1);
  CHECK(diagnostics["problems"][0] ==
        Json({{"id", "missing_begin_frame"}, {"text", text}, {"count", 2}}));

  const std::vector<std::string> rows = split_lines(nvprof::to_csv(snapshot));
  CHECK(rows.front() ==
        "kind,thread,name,measure,queue,samples,per_frame,mean,min,p50,p95,p99,max,"
        "calls_per_frame,flags,id");
  CHECK(rows.back() == "problem,," + text + ",count,,2,,,,,,,,,,missing_begin_frame");
}

TEST_CASE("every CSV row has the header's cells") {
  const std::vector<std::string> rows =
      split_lines(run_command("report --csv " + quote_for_shell(fixture_v1)).out);
  REQUIRE(rows.size() > 40);
  for (const std::string& row : rows) {
    bool is_quoted = false;
    int cell_count = 1;
    for (const char character : row) {
      is_quoted = is_quoted != (character == '"');
      cell_count += character == ',' && !is_quoted ? 1 : 0;
    }
    CAPTURE(row);
    CHECK(cell_count == 16);
  }
}
