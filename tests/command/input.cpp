// Tests captures that were saved again, truncated or corrupted, and invalid command lines.
#include "command/command.hpp"

using namespace test;

namespace {

Json get_report_for_bytes(const std::string& bytes) {
  Json report = get_json_report(TemporaryFile(bytes).path);
  report["capture"].erase("file");
  return report;
}

void check_bytes_rejected(const std::string& bytes, const std::string& cause) {
  check_rejected("report " + quote_for_shell(TemporaryFile(bytes).path), cause);
}

}  // namespace

TEST_CASE("a capture that was saved another way gives the same report") {
  const std::string original = read_file(fixture_v1);
  const Json expected = get_report_for_bytes(original);
  CHECK(get_report_for_bytes(replace_all(original, "\n", "\r\n")) == expected);
  CHECK(get_report_for_bytes("\xEF\xBB\xBF" + original) == expected);
  CHECK(get_report_for_bytes(replace_all(original, R"("pid":2)",
                                         R"("pid":0.0000000000000001e-2147483639)")) == expected);

  Json parsed = Json::parse(original);
  CHECK(get_report_for_bytes("\n" + parsed.dump(4)) == expected);  // This also sorts the keys.
  std::string utf16 = "\xFF\xFE";
  for (const char ascii : parsed.dump(-1, ' ', true)) utf16.append({ascii, '\0'});
  CHECK(get_report_for_bytes(utf16) == expected);
  CHECK(get_report_for_bytes(R"({"traceEvents":)" + parsed["traceEvents"].dump() +
                             R"(,"otherData":)" + parsed["otherData"].dump() + "}") == expected);

  for (Json& event : parsed["traceEvents"])
    event["later"] = {{"dur", "x"}, {"args", {1, Json::object()}}};
  parsed["traceEvents"].push_back({{"ph", "X"}, {"cat", "later"}, {"dur", "x"}});
  CHECK(get_report_for_bytes(parsed.dump()) == expected);

  Json piped = Json::parse(run_command("report --json - <" + quote_for_shell(fixture_v1)).out);
  piped["capture"].erase("file");
  CHECK(piped == expected);
}

TEST_CASE("a section's events of an unknown kind are reported in a note") {
  const Json report =
      get_report_for_bytes(replace_all(read_file(fixture_v1), R"("cat":"wait")", R"("cat":"nap")"));
  CHECK(contains(report["capture"]["notes"].dump(), "20 events left out"));
}

TEST_CASE("a capture that was cut off is read up to the cut") {
  const std::string original = read_file(fixture_v1);
  const std::string prefix = original.substr(0, original.find(R"("frame":9,"interval")"));
  const std::string flushed = prefix.substr(0, prefix.rfind(",\n")) + "\n]}\n";
  for (const std::string& bytes : {prefix, flushed, prefix + std::string(5000, '\0')}) {
    const Json report = get_report_for_bytes(bytes);
    CHECK(report["frame_count"] == 9);
    CHECK(report["capture"]["cut_off"] == true);
    CHECK(get_section_json(report, "Render/Shadows")["gpu"]["per_frame_ms"] == 3);
  }
  CHECK(contains(run_command("report " + quote_for_shell(TemporaryFile(prefix).path)).out,
                 "! the capture was cut off"));
}

TEST_CASE("a file that is not a capture gets one line with the cause") {
  check_bytes_rejected("", "empty");
  check_bytes_rejected("\xEF\xBB\xBF \n", "empty");
  check_bytes_rejected("\x1F\x8B\x08", "compressed");
  check_bytes_rejected(R"({"displayTimeUnit":"ns","oth)", "ends before");
  for (const char* foreign : {"frame,ms\n1,2\n", "[]", "7", "{}", R"({"otherData":{"version":9}})",
                              R"({"traceEvents":[{"ph":"X","cat":"cpu","dur":1}]})"}) {
    check_bytes_rejected(foreign, "not an nvprof capture");
  }
  check_rejected("report " + quote_for_shell(CaptureFile().path), "No such file");
  check_rejected("report " + quote_for_shell(FIXTURES), "directory");
}

TEST_CASE("a corrupt or newer capture gets one line with the cause") {
  const std::string original = read_file(fixture_v1);
  const auto check_edit = [&](const char* from, const std::string& to, const char* cause) {
    check_bytes_rejected(replace_all(original, from, to), cause);
  };
  check_edit(R"("version":1)", R"("version":2)", "format version 2");
  check_edit(R"("dur":1000.000)", R"("dur":10x0.000)", "corrupt at byte");
  check_edit(R"("dur":1000.000)", std::string(20, '\0'), "corrupt at byte");
  check_edit(R"("dur":1000.000)", R"("dur":-1)", R"("dur" is not a duration)");
  check_edit(R"("dur":1000.000)", R"("dur":"1")", R"("dur" is not a number)");
  check_edit(R"("dur":1000.000,)", "", R"("dur" is missing)");
  check_edit(R"("dur":1000.000)", R"("x":)" + std::string(100, '['), "nested too deeply");
  check_edit(R"("sec":3)", R"("sec":999)", "has not been defined");
  check_edit(R"("frame":9,"interval")", R"("frame":2,"interval")", "out of order");
  check_edit("traceEvents", "events", "traceEvents");
  check_bytes_rejected(original + original, "corrupt at byte");
}

TEST_CASE("bad usage exits with 2 and help with 0") {
  const std::string file = ' ' + quote_for_shell(fixture_v1);
  check_rejected("", "subcommand");
  check_rejected("repot" + file, "repot");
  check_rejected("report", "FILE");
  check_rejected("report --json --csv" + file, "excludes");
  check_rejected("report --skip-frames -1" + file, "--skip-frames");
  check_rejected("compare" + file + file + " --fail-over nan", "--fail-over");
  check_rejected("compare" + file + file + " --fail-over ''", "--fail-over");
  check_rejected("report" + file + " >&-", "cannot write");
  for (const char* help : {"--help", "report --help", "compare --help"}) {
    const CommandResult run = run_command(help);
    CHECK(run.status == 0);
    CHECK(contains(run.out, "Examples:\n  nvprof-frames "));
  }
}
