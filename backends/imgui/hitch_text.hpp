#pragma once

#include "nvprof/detail/hitch_text.hpp"
#include "text.hpp"

namespace nvprof::detail::panel {

/// Returns the causes of `hitch` as the overlay words them, such as "Update/Streaming +40.0 ms".
inline Line format_causes(const Hitch& hitch) {
  Line line(hitch.lasting ? "lasting change: " : "");
  const CauseSummary summary(hitch);
  summary.write_text([&](std::string_view part) { line.add(part); });
  if (summary.empty()) line.add("no single cause");
  return line;
}

}  // namespace nvprof::detail::panel
