#include "report.hpp"

#include <cmath>
#include <filesystem>
#include <format>

#include "capture_reader.hpp"
#include "common/failure.hpp"
#include "common/io.hpp"
#include "common/table.hpp"
#include "nvprof/export.hpp"
#include "output/display_text.hpp"
#include "section_text.hpp"

namespace nvprof::frames {
namespace {

constexpr unsigned char page_bytes[] = {
#include "page.inc"
};
constexpr std::string_view data_marker = "@DATA@";

void write_report(detail::JsonWriter& json, const Report& report) {
  detail::write_snapshot(json, report.snapshot, {.history = false, .queue_depths = false});
  json.write_object("capture", [&] {
    write_capture_metadata(json, report.name, report.replay.get_frame_count(),
                           report.replay.get_metadata());
  });
}

}  // namespace

std::vector<std::string> get_warnings(const CaptureMetadata& metadata) {
  std::vector<std::string> warnings;
  const auto add_exclusion = [&](std::uint64_t count, std::string_view noun,
                                 std::string_view reason) {
    if (count != 0)
      warnings.push_back(std::format("{} left out{}", format_plural(count, noun), reason));
  };
  if (metadata.cut_off) warnings.emplace_back("the capture was cut off, and is read up to the cut");
  add_exclusion(metadata.partial_frames, "partial frame", "");
  add_exclusion(metadata.unframed_calls, "call", ", in no frame that ended");
  add_exclusion(metadata.unknown_events, "event", ", of a kind that this release does not know");
  if (metadata.dropped_events != 0) {
    warnings.push_back(format_plural(metadata.dropped_events, "event") +
                       " dropped while capturing");
  }
  for (const Loss& loss : metadata.losses)
    warnings.push_back(std::format("{}: {}", loss.text, loss.count));
  if (!metadata.gpu_error.empty())
    warnings.push_back("GPU times unavailable: " + metadata.gpu_error);
  if (metadata.too_many_sections) {
    warnings.push_back(std::format(
        "past {} sections, CPU times go to the overflow row; past {} counters, values are left out",
        max_report_sections, max_counters));
  }
  if (metadata.percentile_error != 0) {
    warnings.push_back(
        std::format("the capture is so long that percentiles are approximate, to within {:.1f}%",
                    std::ceil(1000 * metadata.percentile_error) / 10));
  }
  return warnings;
}

void write_capture_metadata(detail::JsonWriter& json, std::string_view name, std::uint64_t frames,
                            const CaptureMetadata& metadata) {
  json.write_text("file", name);
  json.write_integer("version", metadata.header.get_integer(Key::version));
  json.write_text("library", metadata.header.get_text_or_empty(Key::library));
  json.write_text("kind", metadata.header.get_text_or_empty(Key::kind));
  json.write_text("clock", metadata.header.get_text_or_empty(Key::clock));
  json.write_array("devices", [&] {
    for (const std::string& device : metadata.devices) json.write_text({}, device);
  });
  json.write_integer("frames", frames);
  json.write_integer("partial_frames", metadata.partial_frames);
  json.write_integer("skipped_frames", metadata.skipped_frames);
  json.write_integer("dropped_events", metadata.dropped_events);
  json.write_flag("cut_off", metadata.cut_off);
  json.write_number("percentile_error", metadata.percentile_error);
  json.write_array("notes", [&] {
    for (const std::string& warning : get_warnings(metadata)) json.write_text({}, warning);
  });
}

std::string format_json_report(const Report& report) {
  std::string text;
  detail::JsonWriter json(text);
  json.write_object({}, [&] { write_report(json, report); });
  text += '\n';
  return text;
}

std::string format_html_report(const Report& report) {
  std::string data;
  detail::JsonWriter json(data);
  json.write_object({}, [&] {
    write_report(json, report);
    json.write_object("display", [&] {
      detail::write_display_text(json, report.snapshot);
      json.write_text("duration_s", format_duration_seconds(report.snapshot));
      write_section_text(json, report.snapshot);
    });
    json.write_object("timeline", [&] { report.replay.write_timeline(json); });
  });

  std::string page(std::begin(page_bytes), std::end(page_bytes));
  const std::size_t marker = page.find(data_marker);
  NVPROF_ASSERT(marker != std::string::npos);
  const std::string page_tail = page.substr(marker + data_marker.size());
  page.resize(marker);
  // With every '<' escaped, no name can close the script element that holds the data.
  for (const char character : data) character == '<' ? page += "\\u003c" : page += character;
  page += page_tail;
  return page;
}

void run_report(const ReportOptions& options) {
  std::error_code error;
  if (std::filesystem::equivalent(options.capture, options.html, error)) {
    throw Failure(
        std::format("--html {} would overwrite the capture; give another path", options.html));
  }
  ReplayOptions replay_options = options.replay;
  replay_options.timeline = !options.html.empty();
  const std::unique_ptr<Replay> replay = replay_file(options.capture, replay_options);
  const std::string name = std::filesystem::path(options.capture).filename().string();
  const Report report(name == "-" ? "standard input" : name, *replay);

  if (!options.html.empty()) write_file(options.html, format_html_report(report));
  if (options.json) return write_file("-", format_json_report(report));
  if (!options.csv && options.html.empty())
    return write_file("-", format_text_report(report, options.text));
  if (options.csv) write_file("-", to_csv(report.snapshot));
  for (const std::string& warning : get_warnings(replay->get_metadata())) print_diagnostic(warning);
}

}  // namespace nvprof::frames
