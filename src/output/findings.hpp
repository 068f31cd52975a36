// Writes the overlay's lines of analysis results. Each function appends to `text`.
#pragma once

#include "analysis/analyzer.hpp"

namespace nvprof::detail {

/// Writes the frame rate and the verdict. With `pacing`, adds lines for the percentiles, the 1% low
/// and the headroom.
void write_frame_lines(std::string& text, Query& query, bool pacing);

/// Writes the line for the profiler's own `cost`.
void write_own_cost(std::string& text, const std::optional<OwnCost>& cost);

/// Writes a line such as "hitch at frame 70000: 50.1 ms, Update/Streaming +40.0 ms".
void write_hitch(std::string& text, const HitchRecord& record);

/// Writes a line for each of the three longest hitches in the window.
void write_hitches(std::string& text, const Analyzer& analyzer);

/// Writes a line for each budget that has an overrun in the window, or no samples.
void write_budgets(std::string& text, const Analyzer& analyzer);

/// Writes the line that compares the frame times with the baseline.
void write_frame_comparison(std::string& text, const FrameComparison& comparison);

/// Writes the suffix that compares a section's row with the baseline.
void append_differences(std::string& text, const SectionDifference& difference);

}  // namespace nvprof::detail
