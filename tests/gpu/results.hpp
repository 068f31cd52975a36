// Helpers for the tests of all GPU providers.
#pragma once

#include <cmath>
#include <map>

#include "support/allocator.hpp"
#include "support/test.hpp"

#if CATCH_MAJOR >= 3
#include <catch2/catch_message.hpp>
#endif

namespace test {

/// Maps a frame index to a time in milliseconds.
using History = std::map<std::uint64_t, double>;

/// Returns the GPU samples of the section `path` on its first queue, rounded to whole nanoseconds.
inline History get_gpu_history(const nvprof::Profiler& profiler, std::string_view path) {
  History history;
  for (const nvprof::ThreadSnapshot& thread : profiler.snapshot().threads) {
    for (std::size_t index = 0; index < thread.sections.size(); ++index) {
      if (thread.path(index) != path) continue;
      for (const nvprof::Sample& sample : thread.sections[index].gpu_history) {
        history[sample.frame] += std::round(sample.value * 1e6) / 1e6;
      }
    }
  }
  return history;
}

/// Returns whether `problem` was counted `times` times, and no other problem was counted.
inline bool has_only_problem(const nvprof::Profiler& profiler, nvprof::Problem problem,
                             std::uint64_t times) {
  UNSCOPED_INFO(format_problems(profiler));
  return get_problem_count(profiler, problem) == times && profiler.diagnostics().total() == times;
}

/// Checks the section `path` after `frames` frames of `scopes` scopes of 1 ms each, run with
/// failing allocations. A sample may be missing only if a problem is counted, and may be too small
/// only by the calls that are counted as `section_overflow` or `gpu_lost`.
inline void check_correct_or_counted(const nvprof::Profiler& profiler, std::string_view path,
                                     std::size_t frames, double scopes) {
  INFO(format_problems(profiler));
  const History history = get_gpu_history(profiler, path);
  const auto unattributed_calls =
      static_cast<double>(get_problem_count(profiler, nvprof::Problem::section_overflow) +
                          get_problem_count(profiler, nvprof::Problem::gpu_lost));
  for (const auto& sample : history) {
    CHECK(sample.second <= scopes);
    CHECK(sample.second >= scopes - unattributed_calls);
  }
  CHECK((history.size() == frames || profiler.setup_error() || !format_problems(profiler).empty()));
}

constexpr std::size_t unlimited = ~std::size_t{0};

}  // namespace test
