#include "compare.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "capture_reader.hpp"
#include "common/failure.hpp"
#include "common/io.hpp"
#include "common/table.hpp"
#include "report.hpp"
#include "section_text.hpp"

namespace nvprof::frames {
namespace {

using Presence = ChangeRow::Presence;

/// Holds the results of one capture, so that its replay can be freed before the other is read.
struct CaptureSummary {
  std::string path;
  std::uint64_t frames = 0;
  CaptureMetadata metadata;
  std::vector<ComparisonMetric> measures;
};

struct ComparisonResult {
  CaptureSummary before;
  CaptureSummary after;
  std::vector<ChangeRow> rows;
  std::vector<std::string> warnings;
  std::uint64_t regression_count = 0;
};

CaptureSummary read_summary(const std::string& path, std::uint64_t skip_frames) {
  ReplayOptions options;
  options.aggregation_mode = AggregationMode::comparison;
  options.skip_frames = skip_frames;
  const std::unique_ptr<Replay> replay = replay_file(path, options);
  if (replay->get_frame_count() < min_comparison_frames) {
    throw Failure(
        std::format("{}: a comparison needs {} whole frames, and this has {}{}", path,
                    min_comparison_frames, replay->get_frame_count(),
                    skip_frames != 0 ? std::format(" after --skip-frames {}", skip_frames) : ""));
  }
  return {.path = path,
          .frames = replay->get_frame_count(),
          .metadata = replay->get_metadata(),
          .measures = replay->get_measures()};
}

std::vector<std::string> collect_warnings(const ComparisonResult& result) {
  std::vector<std::string> warnings;
  for (const CaptureSummary* capture : {&result.before, &result.after}) {
    for (const std::string& warning : get_warnings(capture->metadata))
      warnings.push_back(capture->path + ": " + warning);
  }
  if (result.before.metadata.devices != result.after.metadata.devices) {
    warnings.emplace_back("the captures are from different GPUs");
  }
  for (const ChangeRow& row : result.rows) {
    if (row.measure.names.empty() && !row.measure.queue.empty() && !row.difference) {
      warnings.push_back(std::format("GPU times on {} are not compared: a capture has too few",
                                     row.measure.queue));
    }
  }
  return warnings;
}

std::string get_thread_name(const ComparisonMetric& measure) {
  return measure.names.empty() ? std::string() : measure.names[0];
}

std::string get_section_path(const ComparisonMetric& measure) {
  std::string path;
  for (std::size_t level = 1; level < measure.names.size(); ++level) {
    path.append(level > 1 ? "/" : "").append(measure.names[level]);
  }
  return path;
}

const char* get_presence_keyword(Presence presence) {
  constexpr const char* keywords[] = {"both", "added", "gone"};
  return keywords[std::to_underlying(presence)];
}

std::optional<double> get_difference_member(const ChangeRow& row, double Difference::* member) {
  return row.difference ? std::optional((*row.difference).*member) : std::nullopt;
}

std::string format_signed(std::optional<double> value, int decimals, const char* unit = "") {
  return value
             ? format_number({.value = value, .decimals = decimals, .show_plus_sign = true}) + unit
             : "-";
}

std::string format_conclusion(const ChangeRow& row) {
  if (row.presence != Presence::both) return get_presence_keyword(row.presence);
  if (!row.difference) return "too few frames";
  if (row.difference->change == Change::not_measurable) return "no measurable change";
  return std::string(detail::get_change_keyword(row.difference->change)) +
         (row.measure.includes_wait ? ", with waits" : "") + (row.regression ? ", REGRESSION" : "");
}

std::string format_text_comparison(const ComparisonResult& result,
                                   const RegressionThreshold& threshold) {
  std::string out;
  for (const auto& [label, capture] :
       {std::pair("old ", &result.before), std::pair("new ", &result.after)}) {
    out += std::format("{}{}: {}\n", label, make_printable(capture->path),
                       format_plural(capture->frames, "frame"));
  }
  for (const std::string& warning : result.warnings) out += "! " + make_printable(warning) + '\n';

  const bool has_multiple_queues = std::ranges::count_if(result.rows, [](const ChangeRow& row) {
                                     return row.measure.names.empty() && !row.measure.queue.empty();
                                   }) > 1;
  Table table("per frame", {"", "old ms", "new ms", "change", "%", "95% from", "to"});
  for (const ChangeRow& row : result.rows) {
    const ComparisonMetric& measure = row.measure;
    std::string name = measure.names.empty() ? "(frame)" : get_section_path(measure);
    if (!get_thread_name(measure).empty()) name.insert(0, '[' + get_thread_name(measure) + "] ");
    table.add(name,
              {measure.time_kind, format_fixed(get_difference_member(row, &Difference::before_ms)),
               format_fixed(get_difference_member(row, &Difference::after_ms)),
               format_signed(get_difference_member(row, &Difference::change_ms), 3),
               format_signed(row.get_percent(&Difference::change_ms), 1, "%"),
               format_signed(get_difference_member(row, &Difference::low_ms), 3),
               format_signed(get_difference_member(row, &Difference::high_ms), 3)},
              format_conclusion(row) +
                  (has_multiple_queues && !measure.queue.empty() ? "  " + measure.queue : ""));
  }
  table.write(out);
  if (threshold.percent) {
    out += std::format("\n{} over {}%\n",
                       result.regression_count != 0
                           ? format_plural(result.regression_count, "regression")
                           : "no regression",
                       format_count(*threshold.percent));
  }
  return out;
}

std::string format_json_comparison(const ComparisonResult& result,
                                   const RegressionThreshold& threshold) {
  std::string out;
  detail::JsonWriter json(out);
  const auto write_summary_object = [&](std::string_view key, const CaptureSummary& capture) {
    json.write_object(
        key, [&] { write_capture_metadata(json, capture.path, capture.frames, capture.metadata); });
  };
  json.write_object({}, [&] {
    json.write_text("format", "nvprof-comparison");
    json.write_integer("version", 1);
    write_summary_object("before", result.before);
    write_summary_object("after", result.after);
    json.write_number("fail_over_percent", threshold.percent);
    json.write_integer("regressions", result.regression_count);
    json.write_objects("rows", result.rows, [&](const ChangeRow& row) {
      json.write_text("thread", get_thread_name(row.measure));
      json.write_text("path", get_section_path(row.measure));
      json.write_text("measure", row.measure.time_kind);
      json.write_text("queue", row.measure.queue);
      json.write_text("presence", get_presence_keyword(row.presence));
      detail::write_difference(json, "difference", row.difference);
      json.write_number("percent", row.get_percent(&Difference::change_ms));
      json.write_flag("waits", row.measure.includes_wait);
      json.write_flag("regression", row.regression);
    });
    json.write_array("notes", [&] {
      for (const std::string& warning : result.warnings) json.write_text({}, warning);
    });
  });
  out += '\n';
  return out;
}

std::string format_csv_comparison(const ComparisonResult& result) {
  std::string out =
      "thread,path,measure,queue,presence,before_ms,after_ms,change_ms,low_ms,high_ms,percent,"
      "change,regression\n";
  detail::CsvWriter csv(out);
  for (const ChangeRow& row : result.rows) {
    csv.write_text(get_thread_name(row.measure))
        .write_text(get_section_path(row.measure))
        .write_text(row.measure.time_kind);
    csv.write_text(row.measure.queue).write_text(get_presence_keyword(row.presence));
    for (const auto member : {&Difference::before_ms, &Difference::after_ms, &Difference::change_ms,
                              &Difference::low_ms, &Difference::high_ms}) {
      csv.write_number(get_difference_member(row, member));
    }
    csv.write_number(row.get_percent(&Difference::change_ms));
    csv.write_text(row.difference ? detail::get_change_keyword(row.difference->change) : "");
    csv.write_text(row.regression ? "true" : "false").end_row();
  }
  return out;
}

}  // namespace

bool run_compare(const CompareOptions& options) {
  if (options.before == "-" && options.after == "-") {
    throw Failure(R"(OLD and NEW are both "-", but only one capture can come from standard input)");
  }
  ComparisonResult result;
  result.before = read_summary(options.before, options.skip_frames);
  result.after = read_summary(options.after, options.skip_frames);
  result.rows = compare_measures(result.before.measures, result.after.measures, options.threshold);
  result.warnings = collect_warnings(result);
  result.regression_count =
      static_cast<std::uint64_t>(std::ranges::count_if(result.rows, &ChangeRow::regression));

  if (options.csv) {
    write_file("-", format_csv_comparison(result));
    for (const std::string& warning : result.warnings) print_diagnostic(warning);
  } else {
    write_file("-", (options.json ? format_json_comparison : format_text_comparison)(
                        result, options.threshold));
  }
  return result.regression_count != 0;
}

}  // namespace nvprof::frames
