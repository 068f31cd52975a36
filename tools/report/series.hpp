// Statistics of a series of any length, in bounded memory.
#pragma once

#include <deque>
#include <vector>

#include "analysis/difference.hpp"
#include "statistics/formulas.hpp"

namespace nvprof::frames {

/// Selects what a `Track` stores besides its count, sum and extremes, which are always exact.
enum class AggregationMode : std::uint8_t {
  percentiles,  ///< A `Distribution`.
  comparison,   ///< `BlockSums`.
};

/// A multiset of values: stored exactly at first, and as a logarithmic histogram after `coarsen`.
/// `bits` is the current precision, the number of mantissa bits that tell bins apart.
class Distribution {
 public:
  static constexpr unsigned exact_bits = 52;  ///< The whole mantissa of a `double`.

  /// Adds `value` at a precision of `bits`.
  void add(double value, unsigned bits);

  /// Reduces the precision from `from_bits` to `to_bits` by merging bins.
  void coarsen(unsigned from_bits, unsigned to_bits);

  /// Returns the size of the allocated storage.
  std::size_t get_size_bytes() const noexcept {
    return sizeof(double) * values_.capacity() + sizeof(Bin) * bins_.capacity();
  }

  /// Returns the value at `rank`, where 1 is the smallest, or the midpoint of its bin.
  double select_value(std::uint64_t rank, unsigned bits);

  /// Sums the largest `count` values, or the midpoints of their bins.
  double sum_largest(std::uint64_t count, unsigned bits);

 private:
  struct Bin {
    std::int32_t key;
    std::uint32_t count;
  };

  /// Moves `values_` into the bins.
  void flush_values(unsigned bits);
  void increment_bin(std::int32_t key);

  std::vector<double> values_;  ///< All values while exact, and later those not yet in a bin.
  std::vector<Bin> bins_;       ///< Sorted by key.
};

/// Sums over blocks of consecutive frames. A block starts as one frame, and doubles in length
/// whenever there would be more than `max_blocks`.
class BlockSums {
 public:
  /// Adds `value` to the block that contains frame number `position`.
  void add(std::uint64_t position, double value, std::size_t max_blocks);

  /// Estimates the mean, in milliseconds, of `frame_count` frames that sum to `total_ns`. A frame
  /// without a value counts as zero. Returns nothing if there are too few blocks.
  std::optional<detail::MeanEstimate> estimate_mean(std::uint64_t frame_count, double total_ns,
                                                    std::size_t max_blocks);

 private:
  /// Merges and appends blocks until one contains `position`.
  void extend_to(std::uint64_t position, std::size_t max_blocks);

  std::vector<double> sums_;
  unsigned log2_block_length_ = 0;
};

/// Identifies a frame of a capture.
struct FramePosition {
  std::uint64_t frame = 0;     ///< The frame's index in the profiled program.
  std::uint64_t position = 0;  ///< The number of counted frames before it in the capture.
};

class TrackPool;

/// One series of a capture. Each `frame_count` parameter includes the frames without a value and
/// those with an invalid one.
class Track {
 public:
  explicit Track(TrackPool& pool) noexcept : pool_(&pool) {}

  /// Adds the `value` of `frame`. Call it at most once for each frame, in order, or once for each
  /// queue item. An invalid `value` excludes its frame from the statistics.
  void add(FramePosition frame, double value);

  /// Returns the count, sum and extremes of the valid values.
  const detail::SampleTotals& get_totals() const noexcept { return totals_; }

  /// Returns the number of values, valid or not.
  std::uint64_t get_count_with_invalid() const noexcept { return totals_.count + invalid_count_; }

  /// Computes the statistics over `frame_count` frames, or nothing if there is no valid value.
  std::optional<ValueStats> get_stats(std::uint64_t frame_count);

  /// Converts `get_stats(frame_count)` from nanoseconds to milliseconds.
  std::optional<Timing> get_timing(std::uint64_t frame_count);

  /// Estimates the mean over `frame_count` frames, converted from nanoseconds to milliseconds.
  /// Needs `AggregationMode::comparison`.
  std::optional<detail::MeanEstimate> estimate_mean(std::uint64_t frame_count);

  /// Computes the mean of the largest 1% of the values, converted from nanoseconds to
  /// milliseconds. There must be a valid value.
  double get_slowest_percent_ms();

 private:
  friend class TrackPool;

  TrackPool* pool_;
  detail::SampleTotals totals_;
  std::uint64_t invalid_count_ = 0;
  Distribution distribution_;
  BlockSums block_sums_;
};

/// Owns tracks that share `budget_bytes` of memory, and lowers their precision to stay within it.
class TrackPool {
 public:
  TrackPool(AggregationMode mode, std::size_t budget_bytes) noexcept
      : mode_(mode), budget_bytes_(budget_bytes) {}
  TrackPool(const TrackPool&) = delete;
  TrackPool& operator=(const TrackPool&) = delete;

  /// Creates an empty track, which lives as long as the pool.
  Track& create_track() { return tracks_.emplace_back(*this); }

  /// Creates a copy of `track`, which must belong to this pool.
  Track& copy_track(const Track& track);

  /// Returns a bound on the relative error of any percentile, which is zero while they are exact.
  double get_percentile_error() const noexcept;

 private:
  friend class Track;

  /// Records `added_bytes` more memory in use, and coarsens all tracks if that exceeds the budget.
  void add_memory_use(std::size_t added_bytes);
  std::size_t get_max_blocks() const noexcept;

  const AggregationMode mode_;
  const std::size_t budget_bytes_;
  std::size_t used_bytes_ = 0;
  unsigned bits_ = Distribution::exact_bits;
  std::deque<Track> tracks_;
};

}  // namespace nvprof::frames
