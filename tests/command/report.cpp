#include <nvprof/export.hpp>

#include "command/command.hpp"
#include "command/scene.hpp"

using namespace test;

namespace {

/// Returns `statistics` flattened, with sections, counters and queues keyed by name, and without
/// the fields that a capture does not store.
Json normalize_statistics(Json statistics) {
  Json sections;
  for (Json& thread : statistics["threads"]) {
    for (Json& section : thread["sections"]) {
      section.erase("parent");
      sections[thread["name"].get<std::string>()][section["path"].get<std::string>()] = section;
    }
  }
  statistics["threads"] = sections;
  Json counters;
  for (const Json& counter : statistics["counters"])
    counters[counter["name"].get<std::string>()] = counter;
  statistics["counters"] = counters;
  Json queues;
  for (Json& queue : statistics["gpu_queues"]) {
    queue.erase("alignment_error_ms");
    queues[queue["queue"]["name"].get<std::string>()] = queue;
  }
  statistics["gpu_queues"] = queues;
  for (Json& queue : statistics["work_queues"]) {
    for (const char* key : {"depth", "max_depth", "found_full", "found_full_since_reset"})
      queue.erase(key);
  }
  for (Json& hitch : statistics["hitches"]) hitch.erase("complete");
  statistics.erase("capture");
  return statistics.flatten();
}

}  // namespace

TEST_CASE("a report agrees with the live numbers") {
  const unsigned seed = GENERATE(0U, 1U, 2U, 3U, 4U, 5U);
  CAPTURE(seed);
  nvprof::Profiler profiler(make_config(200));
  Scene scene(profiler, seed);
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  scene.run(200);
  REQUIRE_FALSE(profiler.stop_capture());

  const Json live = normalize_statistics(Json::parse(nvprof::to_json(profiler.snapshot())));
  const Json reported = normalize_statistics(get_json_report(file.path));
  CHECK(live.size() > 500);
  CHECK(reported.size() == live.size());
  for (const auto& [key, value] : live.items()) {
    CAPTURE(key);
    REQUIRE(reported.contains(key));
    if (value.is_number() && reported[key].is_number()) {
      CHECK(reported[key].get<double>() == Approx(value.get<double>()).epsilon(1e-6).margin(1e-9));
    } else {
      CHECK(reported[key].dump() == value.dump());
    }
  }
}

TEST_CASE("a capture of format version 1 gives its known statistics") {
  const Json report = get_json_report(fixture_v1);
  CHECK(report["frame_count"] == 20);
  CHECK(report["capture"]["notes"].empty());
  CHECK(report["verdict"]["gpu_ms"] == 9);
  CHECK(report["verdict"]["interval_ms"] == 10.5);
  CHECK(get_section_json(report, "Update/Physics")["cpu"]["p99_ms"] == 2);
  CHECK(get_section_json(report, "Update/Physics")["since_reset"]["count"] == 40);
  CHECK(get_section_json(report, "Update/Particles")["estimated"] == true);
  CHECK(get_section_json(report, "Update/Script")["elapsed"]["mean_ms"] == 0.55);
  CHECK(get_section_json(report, "Render/Lighting")["gpu"]["per_frame_ms"] == 6);
  CHECK(get_section_json(report, "Render/Upload")["gpu"]["per_frame_ms"] == 0.075);
  CHECK(get_section_json(report, "Load/" + markup_name)["cpu"]["max_ms"] == 30);
  CHECK(get_section_json(report, "Mix")["cpu"]["samples"] == 20);
  CHECK(report["work_queues"][0]["run"]["mean_ms"] == 0.4);
  CHECK(report["work_queues"][0]["depth"].is_null());
  CHECK(report["hitches"][0]["causes"][0]["path"] == "Update/Streaming");
}

TEST_CASE("the text has the tree and rankings and verdict and hitches") {
  const CommandResult run = run_command("report " + quote_for_shell(fixture_v1));
  INFO(run.out);
  CHECK(run.status == 0);
  CHECK(run.err.empty());
  for (const char* part :
       {"20 frames (0 to 19)", "verdict: paced", "\n  Physics  ", "\n[Audio]\nMix ",
        "most self time", "most GPU time", "\nDraws ", "\nJobs ",
        "1 hitch\nhitch at frame 12: 50.6 ms, Update/Streaming +40.0 ms\n"}) {
    CAPTURE(part);
    CHECK(contains(run.out, part));
  }
  CHECK(split_lines(run.out.substr(run.out.find("most GPU time"))).at(1).find("Render/Lighting") ==
        0);
  CHECK_FALSE(contains(run_command("report --depth 1 --top 0 " + quote_for_shell(fixture_v1)).out,
                       "Physics"));
}

TEST_CASE("options select the frames and the hitches") {
  const Json skipped = get_json_report(fixture_v1, "--skip-frames 13");
  CHECK(skipped["first_frame"] == 13);
  CHECK(skipped["hitch_count"] == 0);
  CHECK(get_section_json(skipped, "Render/Shadows")["gpu"]["samples"] == 7);
  CHECK(get_json_report(fixture_v1, "--hitch-ms 60")["hitch_count"] == 0);
}

TEST_CASE("partial frames and pauses are excluded from the statistics") {
  nvprof::Profiler profiler(make_config());
  FakeProvider gpu(profiler);
  gpu.latency_frames = 2;
  const CaptureFile file;
  run_frames(profiler, 30, [&](int index) {
    NVPROF_GAUGE("Frame", index);
    if (index == 2) REQUIRE_FALSE(profiler.start_capture(file.path));
    if (index == 10) profiler.pause_capture();
    if (index == 20) profiler.resume_capture();
    const bool is_complete = index > 20 || (index > 2 && index < 10);
    run_scope("Work", is_complete ? 2 : 100);
    gpu.pass("Pass", is_complete ? 3 : 100);
  });
  run_scope("Too late", 1);
  REQUIRE_FALSE(profiler.stop_capture());

  const Json report = get_json_report(file.path);
  CHECK(report["frame_count"] == 16);
  CHECK(report["capture"]["partial_frames"] >= 2);
  CHECK(get_section_json(report, "Work")["cpu"]["per_frame_ms"] == 2);
  CHECK(get_section_json(report, "Pass")["gpu"]["per_frame_ms"] == 3);
  CHECK(get_section_json(report, "Pass")["gpu"]["samples"] == 14);
  CHECK(contains(run_command("report " + quote_for_shell(file.path)).out,
                 " partial frames left out"));
}

TEST_CASE("a capture without frames is an empty report") {
  nvprof::Profiler profiler(make_config());
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_scope("Alone", 1);
  REQUIRE_FALSE(profiler.stop_capture());
  const Json report = get_json_report(file.path);
  CHECK(report["frame"]["interval"].is_null());
  CHECK(report["capture"]["notes"] == Json{"1 call left out, in no frame that ended"});
}

TEST_CASE("losses appear in every format of the report") {
  nvprof::Profiler profiler(make_config());
  FakeProvider gpu(profiler);
  const CaptureFile file;
  REQUIRE_FALSE(profiler.start_capture(file.path));
  run_frames(profiler, 3, [&](int) { gpu.span("Reversed", 2000, 1000); });
  REQUIRE_FALSE(profiler.stop_capture());

  const std::string cause = nvprof::describe(nvprof::Problem::gpu_invalid);
  CHECK(get_json_report(file.path)["diagnostics"]["counts"][cause] == 3);
  CHECK(contains(run_command("report " + quote_for_shell(file.path)).out, "! " + cause + ": 3"));
  const CommandResult csv = run_command("report --csv " + quote_for_shell(file.path));
  CHECK(contains(csv.out, "problem,,\"" + cause + "\",count,,3,"));
  CHECK(contains(csv.out, ",gpu_invalid\n"));
  CHECK(contains(csv.err, cause));
  CHECK(get_json_report(file.path)["diagnostics"]["problems"] ==
        Json::array({{{"id", "gpu_invalid"}, {"text", cause}, {"count", 3}}}));
}

TEST_CASE("a problem is matched by its id or else by its version 1 text") {
  const auto get_report = [](const Json& losses) {
    Json capture = Json::parse(read_file(fixture_v1));
    capture["traceEvents"].push_back({{"ph", "M"}, {"name", "nvprof_losses"}, {"args", losses}});
    return get_json_report(TemporaryFile(capture.dump()).path);
  };
  const auto get_counts_by_id = [](const Json& report) {
    std::map<std::string, int> counts;
    for (const Json& problem : report["diagnostics"]["problems"])
      counts[problem["id"].get<std::string>()] = problem["count"].get<int>();
    return counts;
  };
  using CountsById = std::map<std::string, int>;

  Json losses = {{"dropped_events", 0},
                 {"counts", {{"null or empty names", 2}, {"allocations refused", 0}}}};
  CHECK(get_counts_by_id(get_report(losses)) == CountsById{{"empty_name", 2}});

  losses["problems"] = Json::array(
      {{{"id", "gpu_lost"}, {"text", "null or empty names"}, {"count", 2}},
       {{"text", "long names shown cut"}, {"count", 3}},
       {{"id", "from_a_later_release"}, {"text", "allocations refused"}, {"count", 4}}});
  const Json report = get_report(losses);
  CHECK(get_counts_by_id(report) == CountsById{{"gpu_lost", 2}, {"long_name", 3}});
  CHECK(report["capture"]["notes"] ==
        Json{"null or empty names: 2", "long names shown cut: 3", "allocations refused: 4"});
}

TEST_CASE("every problem text in the version 1 fixture has its own id") {
  const std::string path = FIXTURES "/version-1-counters.json";
  Json capture = Json::parse(read_file(path));
  std::size_t text_count = 0;
  for (Json& event : capture["traceEvents"]) {
    if (event["name"] != "nvprof_losses") continue;
    for (Json& count : event["args"]["counts"]) count = 1;
    text_count = event["args"]["counts"].size();
  }
  REQUIRE(text_count > 20);
  CHECK(get_json_report(TemporaryFile(capture.dump()).path)["diagnostics"]["problems"].size() ==
        text_count);
}

TEST_CASE("the page holds names only as data and never replaces the capture") {
  const CommandResult page = run_command("report --html - " + quote_for_shell(fixture_v1));
  CHECK(page.status == 0);
  CHECK(contains(page.out, "\\u003cimg src=x"));
  CHECK_FALSE(contains(page.out, "<img"));

  const TemporaryFile copy(read_file(fixture_v1));
  check_rejected("report " + quote_for_shell(copy.path) + " --html " + quote_for_shell(copy.path),
                 "overwrite");
  CHECK(copy.read_contents() == read_file(fixture_v1));
  check_rejected("report " + quote_for_shell(copy.path) + " --html " +
                     quote_for_shell(copy.path + "/page.html"),
                 "cannot write");
}

TEST_CASE("a capture of format version 1 keeps its counters and tasks") {
  const std::string path = FIXTURES "/version-1-counters.json";
  const Json report = get_json_report(path);
  CHECK(get_section_json(report, "Load")["counters"][0]["last"] == 70);
  CHECK(get_section_json(report, "Update")["counters"][0]["per_frame"] == 25);
  CHECK(get_section_json(report, "Update")["counters"][1]["unit"] == "ns");
  CHECK(get_section_json(report, "Update/Copy")["gpu"]["mean_ms"] == 1);
  CHECK(get_section_json(report, "Update/Copy")["counters"][2]["mean"] == 4096);
  CHECK(contains(run_command("report " + quote_for_shell(path)).out, "busy ms"));

  const TemporaryFile undefined(replace_all(read_file(path), "nvprof_counter", "other"));
  check_rejected("report " + quote_for_shell(undefined.path), "its counter has not been defined");
}
