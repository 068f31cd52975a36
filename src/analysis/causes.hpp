// Attributes a slow frame's extra time to sections.
#pragma once

#include <array>

#include "analysis/short_text.hpp"

namespace nvprof::detail {

/// Retains the `Capacity` values with the largest `get_weight()`, in descending order.
template <class T, std::size_t Capacity>
class TopN {
 public:
  /// Inserts `value`. At capacity, the value with the smallest weight is dropped.
  void insert(const T& value) noexcept {
    has_overflowed_ = has_overflowed_ || size_ == Capacity;
    if (size_ == Capacity && value.get_weight() <= values_.back().get_weight()) return;
    std::size_t index = size_ < Capacity ? size_++ : Capacity - 1;
    for (; index > 0 && values_[index - 1].get_weight() < value.get_weight(); --index) {
      values_[index] = values_[index - 1];
    }
    values_[index] = value;
  }

  /// Returns whether any value was dropped.
  bool has_overflowed() const noexcept { return has_overflowed_; }
  bool empty() const noexcept { return size_ == 0; }
  const T* begin() const noexcept { return values_.data(); }
  const T* end() const noexcept { return values_.data() + size_; }

 private:
  std::array<T, Capacity> values_{};
  std::size_t size_ = 0;
  bool has_overflowed_ = false;
};

/// Holds the fields of a `HitchCause` without allocating.
struct Cause {
  double get_weight() const noexcept { return extra_ms; }

  PathText path;
  LocationText where;
  SectionRef section;
  std::uint64_t frame = 0;
  double time_ms = 0;
  double extra_ms = 0;
  bool wait = false;
};

constexpr std::size_t max_causes_per_source = 4;
using Causes = TopN<Cause, max_causes_per_source>;

/// Compares one frame, on the CPU or one GPU queue, with the median of the frames before it.
class CauseFinder {
 public:
  /// Analyzes `frame` on `queue` (`no_queue`: the CPU). The medians come from the frames before
  /// `reference_end`. A section with less than `min_extra_ms` of extra time is not a cause.
  CauseFinder(const FrameReader& reader, std::uint32_t queue, std::uint64_t frame,
              std::uint64_t reference_end, double min_extra_ms) noexcept;

  /// Inserts into `causes` the deepest sections under `root` that exceeded their median.
  void find_causes(SectionIndex root, Causes& causes) const noexcept;

  /// Returns the extra CPU time that no section of the frame thread covers.
  double get_extra_uncovered_ms() const noexcept;
  /// Returns the extra covered time of the GPU queue.
  double get_extra_covered_ms() const noexcept;

 private:
  static constexpr std::size_t max_reference_frames = 15;

  /// Returns `get_time_ms(frame_)` minus its median over the reference frames, or zero if it is
  /// invalid.
  template <class GetTime>
  double get_extra_ms(GetTime get_time_ms) const noexcept;

  double attribute_extra_time(SectionIndex index, Causes& causes) const noexcept;
  double sum_child_times(SectionIndex parent, std::uint64_t frame) const noexcept;

  const FrameReader& reader_;
  std::uint32_t queue_;
  std::uint64_t frame_;
  double min_extra_ms_;
  std::array<std::uint64_t, max_reference_frames> reference_frames_{};
  std::size_t reference_count_ = 0;
};

}  // namespace nvprof::detail
