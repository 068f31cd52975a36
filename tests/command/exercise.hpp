#pragma once

#include <nvprof/export.hpp>

#include "report/compare.hpp"
#include "report/report.hpp"

namespace test {

/// Replays `bytes` in small chunks with a small sample budget, and produces every output for
/// `aggregation_mode`. Returns the number of counted frames. Throws `Failure` if the input is
/// rejected.
inline std::uint64_t replay_all_outputs(std::string_view bytes,
                                        nvprof::frames::AggregationMode aggregation_mode) {
  using namespace nvprof::frames;
  const auto read_chunk = [&] {
    const std::string_view chunk = bytes.substr(0, 61);
    bytes.remove_prefix(chunk.size());
    return chunk;
  };
  ReplayOptions options;
  options.aggregation_mode = aggregation_mode;
  options.timeline = true;
  options.sample_bytes = 2048;
  Replay replay(read_chunk, options);
  if (aggregation_mode == AggregationMode::comparison) {
    const std::vector<ComparisonMetric> measures = replay.get_measures();
    compare_measures(measures, measures, {.percent = 1});
  } else {
    const Report report("bytes", replay);
    format_text_report(report, {});
    format_html_report(report);
    nvprof::to_csv(report.snapshot);
  }
  return replay.get_frame_count();
}

}  // namespace test
