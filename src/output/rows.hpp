// Computes the results that `nvprof/rows.hpp` declares. The caller holds the statistics lock.
#pragma once

#include "analysis/analyzer.hpp"
#include "nvprof/rows.hpp"

namespace nvprof::detail {

/// Returns the headline numbers of section `index`.
Headline get_headline(Analyzer& analyzer, SectionIndex index) noexcept;

/// Replaces `rows` with the sections that have samples and their ancestors, reusing its storage.
void list_rows(Analyzer& analyzer, std::vector<SectionRow>& rows);

/// Replaces `frames` with the times of each frame in the window, reusing its storage.
void list_frames(const FrameReader& reader, std::vector<FrameTimes>& frames);

/// Compares every section with the baseline. Returns nothing if there is no baseline.
std::optional<Comparison> compare_rows(Analyzer& analyzer);

/// Returns the section times of `frame`, or nothing if neither the window nor a hitch has it.
std::optional<FrameBreakdown> get_breakdown(const Analyzer& analyzer, std::uint64_t frame);

}  // namespace nvprof::detail
