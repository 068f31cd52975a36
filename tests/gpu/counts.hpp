// Helpers for the tests of pipeline statistics.
#pragma once

#include <nvprof/pipeline_statistics.hpp>

#include "gpu/results.hpp"

namespace test {

/// Maps a counter's name to its value. An unknown counter is absent.
using Counts = std::map<std::string, double>;

/// Returns the counts of the section `path` in `frame`, which must be its latest frame with counts.
inline Counts get_frame_counts(const nvprof::Profiler& profiler, std::string_view path,
                               std::uint64_t frame) {
  Counts counts;
  for (const nvprof::SectionCounter& counter : get_section(profiler, path).counters) {
    if (counter.last_frame == frame) counts[counter.name] += counter.last;
  }
  return counts;
}

/// Returns the counts of the section `path` in the frame that has just ended.
inline Counts get_last_counts(const nvprof::Profiler& profiler, std::string_view path) {
  return get_frame_counts(profiler, path, profiler.frame_index() - 1);
}

inline Counts make_counts(double vertices, double primitives, double fragments, double compute) {
  return {{"vertices", vertices},
          {"primitives", primitives},
          {"fragment_invocations", fragments},
          {"compute_invocations", compute}};
}

inline void select(nvprof::Profiler& profiler, nvprof::CounterSource& source,
                   std::initializer_list<std::string_view> names) {
  REQUIRE(std::string(profiler.select_counters(source, names).message()) == "");
}

inline void select_all_statistics(nvprof::Profiler& profiler, nvprof::CounterSource& source) {
  select(profiler, source,
         {"vertices", "primitives", "fragment_invocations", "compute_invocations"});
}

/// Returns why `statistic` is unavailable, and checks that selecting it fails for the same reason.
inline std::string get_unavailable_reason(nvprof::Profiler& profiler, nvprof::CounterSource& source,
                                          nvprof::PipelineStatistic statistic = {}) {
  const nvprof::CounterInfo info = source.info(static_cast<std::size_t>(statistic));
  const nvprof::Error error = profiler.select_counters(source, {info.name});
  CHECK(static_cast<bool>(error) == static_cast<bool>(info.unavailable));
  CHECK(contains(error.message(), info.unavailable.message()));
  return info.unavailable.message();
}

}  // namespace test

template <>
struct Catch::StringMaker<test::Counts::value_type> {
  static std::string convert(const test::Counts::value_type& count) {
    return count.first + " " + std::to_string(count.second);
  }
};
