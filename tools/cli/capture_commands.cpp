// The options of the subcommands that read captures.
#include <CLI/CLI.hpp>
#include <cmath>
#include <format>

#include "commands.hpp"
#include "report/compare.hpp"
#include "report/report.hpp"

namespace nvprof::frames {
namespace {

/// Returns a validator that accepts numbers of at least `min_value`. CLI11's range
/// validators accept "nan", which would disable a regression threshold.
CLI::Validator make_minimum_validator(int min_value) {
  const auto check = [=](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool is_valid = !text.empty() && *end == '\0' && !std::isnan(value) && value >= min_value;
    return is_valid ? "" : std::format("\"{}\" is not a number of at least {}", text, min_value);
  };
  return {check, ""};
}

template <class Number>
CLI::Option* add_number_option(CLI::App& command, const char* name, const char* placeholder,
                               Number& value, const char* help, int min_value = 0) {
  return command.add_option(name, value, help)
      ->type_name(placeholder)
      ->check(make_minimum_validator(min_value));
}

void add_shared_options(CLI::App& command, bool& json, bool& csv, std::uint64_t& skip_frames) {
  CLI::Option* json_flag = command.add_flag("--json", json, "Print JSON");
  command.add_flag("--csv", csv, "Print CSV")->excludes(json_flag);
  add_number_option(command, "--skip-frames", "N", skip_frames,
                    "Skip the first N frames as warm-up");
}

}  // namespace

void add_report_command(CLI::App& app) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App& command = *app.add_subcommand("report", "Show where the time of a capture went");
  command.add_option("FILE", options->capture, "A capture, or - for standard input")
      ->required()
      ->type_name("");
  add_shared_options(command, options->json, options->csv, options->replay.skip_frames);
  command.add_option("--html", options->html, "Write one offline page to OUT")->type_name("OUT");
  add_number_option(command, "--hitch-ms", "MS", options->replay.hitch_ms,
                    "Count every frame over MS as a hitch, instead of detecting outliers", 1);
  add_number_option(command, "--depth", "N", options->text.depth, "Print N levels of the tree", 1);
  add_number_option(command, "--top", "N", options->text.top, "Print N rows of each ranking (10)");
  command.footer(R"(Examples:
  nvprof-frames report level1.json
  nvprof-frames report level1.json --html level1.html
  nvprof-frames report level1.json --json | jq .frame.interval.p99_ms)");
  command.callback([options] { run_report(*options); });
}

void add_compare_command(CLI::App& app) {
  const auto options = std::make_shared<CompareOptions>();
  CLI::App& command =
      *app.add_subcommand("compare", "Show what got faster or slower between two captures");
  command.add_option("OLD", options->before, "The baseline")->required()->type_name("");
  command.add_option("NEW", options->after, "The candidate")->required()->type_name("");
  add_shared_options(command, options->json, options->csv, options->skip_frames);
  CLI::Option* fail_over =
      add_number_option(command, "--fail-over", "PERCENT", options->threshold.percent,
                        "Exit with 1 if a time is measurably slower, by over PERCENT");
  fail_over->transform([](std::string text) {
    if (!text.empty() && text.back() == '%') text.pop_back();
    return text;
  });
  add_number_option(command, "--min-ms", "MS", options->threshold.min_change_ms,
                    "Ignore changes of less than MS per frame")
      ->needs(fail_over);
  command.footer(R"(Examples:
  nvprof-frames compare main.json branch.json
  nvprof-frames compare main.json branch.json --skip-frames 60 --fail-over 5 --min-ms 0.05)");
  command.callback([options] {
    if (run_compare(*options)) throw CLI::RuntimeError(exit_regression);
  });
}

}  // namespace nvprof::frames
