#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "nvprof/hitch.hpp"

namespace nvprof::detail::panel {

/// Downsamples a history to at most `max_bars` bars. Each bar is the maximum of its frames, so that
/// spikes remain visible.
struct Sparkline {
  Sparkline() = default;

  /// Uses the member `value` of those `samples` that belong to one of `frames`.
  template <class Entry>
  Sparkline(const std::vector<Entry>& samples, double Entry::* value,
            const std::vector<FrameTimes>& frames)
      : bar_count(std::min(frames.size(), max_bars)) {
    for (const Entry& sample : samples) {
      if (frames.empty() || sample.frame < frames.front().frame) continue;
      const auto frame_offset = static_cast<std::size_t>(sample.frame - frames.front().frame);
      if (frame_offset >= frames.size()) break;
      std::optional<double>& peak = peaks[frame_offset * bar_count / frames.size()];
      peak = std::max(peak.value_or(sample.*value), sample.*value);
      low = std::min(low, sample.*value);
      high = std::max(high, sample.*value);
    }
  }

  static constexpr std::size_t max_bars = 32;

  std::array<std::optional<double>, max_bars> peaks{};
  std::size_t bar_count = 0;
  double low = 0;  ///< The range always includes zero.
  double high = 0;
};

}  // namespace nvprof::detail::panel
