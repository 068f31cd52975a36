#pragma once

#include <nvprof/nvprof.hpp>

namespace test {

/// Returns the number of calls of rolling sections that are in the statistics or counted as lost.
/// After a frame has ended, it must equal the number of calls made.
inline std::uint64_t count_accounted_calls(const nvprof::Profiler& profiler) {
  using nvprof::Problem;
  const nvprof::Snapshot snapshot = profiler.snapshot();
  const nvprof::Diagnostics& losses = snapshot.diagnostics;
  std::uint64_t calls = losses.retired_calls + losses.count(Problem::section_overflow) +
                        losses.count(Problem::unended_scope) +
                        losses.count(Problem::clock_went_back);
  for (const nvprof::ThreadSnapshot& thread : snapshot.threads) {
    for (const nvprof::SectionSnapshot& section : thread.sections) {
      if (section.name != "(overflow)") calls += section.stats.since_reset.count;
    }
  }
  return calls;
}

}  // namespace test
