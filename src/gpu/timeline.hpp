// Arithmetic on the ticks of a GPU queue: wrap-around, coverage and clock alignment.
#pragma once

#include "model/model.hpp"
#include "nvprof/detail/assert.hpp"
#include "nvprof/gpu.hpp"

namespace nvprof::detail {

/// Interprets the ticks of a counter that wraps at `GpuQueueInfo::valid_bits`.
class GpuTicks {
 public:
  explicit GpuTicks(const GpuQueueInfo& info) noexcept
      : unused_bits_(64 - info.valid_bits), ns_per_tick_(info.ns_per_tick) {
    NVPROF_ASSERT(info.valid_bits >= 1 && info.valid_bits <= 64);
  }

  /// Returns `to - from` modulo the counter's range, as the signed value nearest to zero. A
  /// wrap-around gives a positive result, and reversed timestamps a negative one.
  std::int64_t get_distance(std::uint64_t from, std::uint64_t to) const noexcept {
    return static_cast<std::int64_t>((to - from) << unused_bits_) >> unused_bits_;
  }

  double to_ns(std::int64_t ticks) const noexcept {
    return static_cast<double>(ticks) * ns_per_tick_;
  }

  /// Returns the time from `begin` to `end`, or NaN if they cannot be a measurement. Drivers report
  /// zero for a failed timestamp, so a `begin` of zero is valid only for a span under one second.
  double get_duration_ns(std::uint64_t begin, std::uint64_t end) const noexcept {
    const double ns = to_ns(get_distance(begin, end));
    const bool valid = ns >= 0 && end != 0 && end != gpu_no_time && begin != gpu_no_time &&
                       (begin != 0 || ns < 1e9);
    return valid ? ns : invalid_sample;
  }

  /// Returns the longest time that `get_distance` can represent.
  double get_half_range_ns() const noexcept {
    return to_ns(static_cast<std::int64_t>(~std::uint64_t{0} >> unused_bits_ >> 1U));
  }

 private:
  std::uint32_t unused_bits_;
  double ns_per_tick_;
};

/// The times of work that was passed to a queue at once: a submission, or one frame of a stream.
struct SubmissionTiming {
  std::uint64_t frame;
  std::uint64_t cpu_tick;                  ///< When the host issued the work.
  std::uint64_t first_tick = gpu_no_time;  ///< The earliest GPU timestamp.
  std::uint64_t last_tick = gpu_no_time;   ///< The latest GPU timestamp.
};

/// Computes the union of the spans of one frame.
class Coverage {
 public:
  Coverage(Memory& memory, const GpuTicks& ticks) noexcept : ticks_(ticks), intervals_(memory) {}

  void add(std::uint64_t begin, std::uint64_t end) noexcept;

  /// Marks the union as unknown, because a span is missing.
  void invalidate() noexcept { is_invalid_ = true; }

  struct Result {
    double covered_ns;  ///< The length of the union.
    double span_ns;     ///< The time from the first begin to the last end.
    std::uint64_t first_tick;
  };

  /// Returns the result and clears the state. It is empty if no span was added, and NaN after
  /// `invalidate`.
  std::optional<Result> take_result() noexcept;

 private:
  struct Interval {
    std::int64_t begin;  ///< In ticks after `origin_`.
    std::int64_t end;
  };

  /// Adds the union of `intervals_` to `covered_`, and clears them.
  void merge_intervals() noexcept;

  const GpuTicks& ticks_;
  Vector<Interval> intervals_;
  std::optional<std::uint64_t> origin_;
  std::int64_t covered_ = 0;
  /// The extent of the intervals that are merged into `covered_`.
  std::optional<Interval> bounds_;
  bool is_invalid_ = false;
};

/// The ticks of both clocks at the same instant.
struct ClockAnchor {
  std::uint64_t cpu;
  std::uint64_t gpu;
};

/// Relates a queue's clock to the CPU's. Durations never depend on it.
class ClockAlignment {
 public:
  ClockAlignment(const Clock& clock, const GpuTicks& ticks) noexcept
      : clock_(clock), ticks_(ticks) {}

  /// Sets the CPU time that `is_calibration_due` and `get_error_ns` refer to.
  void set_time(std::uint64_t now) noexcept { now_ = now; }

  bool is_calibration_due() const noexcept;

  /// Reads the clock of `queue` between two reads of the CPU clock, a few times at most. The
  /// previous calibration remains if every read takes too long.
  void calibrate(GpuProvider& provider, GpuQueue queue) noexcept;

  /// Copies the time and the calibration of `other`, which must relate the same two clocks.
  void copy_calibration(const ClockAlignment& other) noexcept {
    now_ = other.now_;
    calibration_ = other.calibration_;
  }

  /// Returns the bound of the alignment error, or NaN while the clocks are not aligned.
  double get_error_ns() const noexcept;

  /// Returns the CPU ticks from `cpu_origin` to `gpu_tick`. The clocks must be aligned.
  double get_cpu_ticks_since(std::uint64_t cpu_origin, std::uint64_t gpu_tick) const noexcept;

  /// Returns the latest calibration. The clocks must be aligned.
  ClockAnchor get_anchor() const noexcept {
    NVPROF_ASSERT(calibration_.has_value());
    return {.cpu = calibration_->cpu, .gpu = calibration_->gpu};
  }

 private:
  struct Calibration {
    std::uint64_t cpu;
    std::uint64_t gpu;
    double error_ns;
  };

  const Clock& clock_;
  const GpuTicks& ticks_;
  std::uint64_t now_ = 0;
  std::optional<Calibration> calibration_;
  std::optional<std::uint64_t> last_attempt_;
};

}  // namespace nvprof::detail
