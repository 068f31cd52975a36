#pragma once

#include "statistics/query.hpp"

namespace nvprof::detail {

/// Estimates the profiler's own CPU time per frame.
class OwnCostMeter {
 public:
  /// Returns whether to time the current `end_frame`. Only every seventh frame is timed, because
  /// the clock read has a cost too; a prime period avoids aliasing with periodic work.
  static bool should_sample(const Model& model) noexcept {
    return model.frame.get_index() % 7 == 2 && !model.clock.is_host_clock();
  }

  /// Records that one `end_frame` took `ticks`.
  void add_end_frame(std::uint64_t ticks) noexcept {
    if (!is_negative_duration(ticks))
      end_frame_ticks_[sample_count_++ % end_frame_ticks_.size()] = ticks;
  }

  /// Returns the cost in the window of `query`, or nothing if no `end_frame` has been timed.
  std::optional<OwnCost> estimate(Query& query) const noexcept;

 private:
  std::array<std::uint64_t, 18>
      end_frame_ticks_{};  ///< A ring buffer that spans about one default window.
  std::uint64_t sample_count_ = 0;
};

}  // namespace nvprof::detail
