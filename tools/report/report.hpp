// `nvprof-frames report`.
#pragma once

#include "replay.hpp"

namespace nvprof::frames {

/// Limits the length of the text report.
struct TextOptions {
  std::uint32_t depth = max_depth;  ///< Levels of the tree.
  std::uint32_t top = 10;           ///< Rows of each ranking.
  bool lists_hitches = true;        ///< If false, hitches are only counted.
};

/// Holds the command line of `report`.
struct ReportOptions {
  std::string capture;
  bool json = false;
  bool csv = false;
  std::string html;  ///< A path, or empty for no page.
  TextOptions text;
  ReplayOptions replay;
};

/// Reads `options.capture`, and writes the report in the formats that `options` selects. Throws
/// `Failure`.
void run_report(const ReportOptions& options);

/// Holds the statistics of one capture.
struct Report {
  /// Takes a snapshot of `source`, which must outlive this object. `capture_name` is the title.
  Report(std::string capture_name, Replay& source)
      : name(std::move(capture_name)), replay(source), snapshot(source.get_snapshot()) {}

  std::string name;
  Replay& replay;
  Snapshot snapshot;
};

/// Returns `report` as text for a terminal, within the limits of `options`.
std::string format_text_report(const Report& report, const TextOptions& options);
/// Returns `report` as one JSON object and a newline.
std::string format_json_report(const Report& report);
/// Returns `report` as a self-contained HTML page. Requires `ReplayOptions::timeline`.
std::string format_html_report(const Report& report);

/// Returns the total time of the frames in `snapshot`, in seconds, or "-" if it has none.
std::string format_duration_seconds(const Snapshot& snapshot);

/// Returns one warning for each kind of data that `metadata` reports as lost, excluded or
/// approximate.
std::vector<std::string> get_warnings(const CaptureMetadata& metadata);

/// Writes the members of the JSON object that describes the capture `name`, which has `frames`
/// counted frames and `metadata`.
void write_capture_metadata(detail::JsonWriter& json, std::string_view name, std::uint64_t frames,
                            const CaptureMetadata& metadata);

}  // namespace nvprof::frames
