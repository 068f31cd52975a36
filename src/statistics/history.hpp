// The per-frame samples that are stored for each section.
#pragma once

#include "model/sample_batch.hpp"
#include "nvprof/snapshot.hpp"
#include "statistics/ring.hpp"

namespace nvprof::detail {

/// The frames from `first` up to, but not including, `end`.
struct Window {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  /// Returns the number of frames in the window.
  std::uint32_t get_frame_count() const noexcept { return static_cast<std::uint32_t>(end - first); }
};

/// A time series with at most one sample for each frame.
class Series {
 public:
  /// Adds `value` to the sample of `frame`, which must not decrease between calls. The first call
  /// allocates `capacity` samples from `memory`. Returns false if that allocation fails.
  NVPROF_INLINE bool add(Memory& memory, std::uint32_t capacity, std::uint64_t frame,
                         double value) noexcept {
    if (ring_.size() != 0 && ring_.get_newest().frame == frame) {
      ring_.get_newest().value += value;
      return true;
    }
    if (!ring_.has_storage() && !ring_.set_capacity(memory, capacity)) return false;
    ring_.push({frame, value});
    return true;
  }

  /// Calls `visit` with each sample in `window`, oldest first, including invalid samples.
  template <class Visit>
  void for_each(Window window, Visit visit) const {
    for (std::uint32_t age = ring_.size(); age-- > 0;) {
      const Sample& sample = ring_.get_by_age(age);
      if (sample.frame >= window.first && sample.frame < window.end) visit(sample);
    }
  }

  /// Returns the ring buffer, which the owner resizes, clears and releases.
  Ring<Sample>& get_ring() noexcept { return ring_; }
  const Ring<Sample>& get_ring() const noexcept { return ring_; }

 private:
  Ring<Sample> ring_;
};

/// The sums over some calls of a section.
struct CallTotals {
  std::uint64_t calls = 0;
  std::uint64_t ticks = 0;
  std::uint64_t self_ticks = 0;

  CallTotals operator-(const CallTotals& earlier) const noexcept {
    return {calls - earlier.calls, ticks - earlier.ticks, self_ticks - earlier.self_ticks};
  }
};

/// The calls of a section in one frame.
struct FrameCalls {
  std::uint64_t frame;
  CallTotals sum;
  double longest_ticks;
};

/// A section's CPU samples, stored as prefix sums. Each entry holds the totals before its frame, so
/// adding a sample reads no older entry, and the sum over a window is one subtraction.
class CallHistory {
 public:
  struct Entry {
    std::uint32_t frame;  ///< The low 32 bits of the frame index.
    float longest_ticks;
    CallTotals totals_before;
  };

  /// Adds `sample` to `frame`, which must not decrease between calls. The ring must have storage.
  NVPROF_INLINE void add(std::uint64_t frame, const CallSample sample) noexcept {
    const auto longest = static_cast<float>(static_cast<std::int64_t>(sample.longest));
    if (NVPROF_UNLIKELY(end_frame_ == frame + 1)) {
      ring_.get_newest().longest_ticks = std::max(ring_.get_newest().longest_ticks, longest);
    } else {
      Entry& entry = ring_.advance();
      entry.frame = static_cast<std::uint32_t>(frame);
      entry.longest_ticks = longest;
      entry.totals_before = totals_;
    }
    add_to_totals(frame, sample);
  }

  /// Adds `sample` of `frame` to the totals without a ring entry. A single-shot section uses only
  /// this, because its totals are its one sample.
  NVPROF_INLINE void add_to_totals(std::uint64_t frame, const CallSample& sample) noexcept {
    end_frame_ = frame + 1;
    totals_.calls += sample.calls;
    totals_.ticks += sample.ticks;
    // Self time is negative if estimated children exceed their parent or the clock stepped back.
    if (NVPROF_LIKELY(!is_negative_duration(sample.self_ticks)))
      totals_.self_ticks += sample.self_ticks;
    if (NVPROF_UNLIKELY(sample.shortest < shortest_ticks_)) shortest_ticks_ = sample.shortest;
    if (NVPROF_UNLIKELY(sample.longest > longest_ticks_)) longest_ticks_ = sample.longest;
  }

  /// Removes all samples and totals, and retains the ring's storage.
  void clear() noexcept {
    Ring<Entry> ring = ring_;
    ring.clear();
    *this = {};
    ring_ = ring;
  }

  /// Counts the samples from `window.first` on. `window` must not end before the newest sample.
  std::uint32_t count_samples(Window window) const noexcept {
    if (end_frame_ <= window.first || ring_.size() == 0) return 0;
    auto high = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(ring_.size(), end_frame_ - window.first));
    if (get_frame(high - 1) >= window.first) return high;
    std::uint32_t low = 1;
    while (low < high) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (get_frame(middle) >= window.first) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// Sums the newest `count` samples.
  CallTotals sum_newest(std::uint32_t count) const noexcept {
    NVPROF_ASSERT(count != 0 && count <= ring_.size());
    return totals_ - ring_.get_by_age(count - 1).totals_before;
  }

  /// Returns the frame index of the sample at `age`, where 0 is the newest.
  std::uint64_t get_frame(std::uint32_t age) const noexcept {
    NVPROF_ASSERT(age < ring_.size());
    const std::uint64_t last = end_frame_ - 1;
    return last - (static_cast<std::uint32_t>(last) - ring_.get_by_age(age).frame);
  }

  /// Returns the sample at `age`, where 0 is the newest.
  FrameCalls get_frame_calls(std::uint32_t age) const noexcept {
    const Entry& entry = ring_.get_by_age(age);
    const CallTotals sum = get_totals_after(age) - entry.totals_before;
    const auto ticks = static_cast<double>(sum.ticks);
    // The longest call is at least the mean. That bound also supplies a value for a frame whose
    // calls were all estimated.
    const double mean = ticks / static_cast<double>(sum.calls);
    return {.frame = get_frame(age),
            .sum = sum,
            .longest_ticks = std::clamp(static_cast<double>(entry.longest_ticks), mean, ticks)};
  }

  /// Returns the total ticks of the sample at `age`, where 0 is the newest.
  std::uint64_t get_ticks(std::uint32_t age) const noexcept {
    return get_totals_after(age).ticks - ring_.get_by_age(age).totals_before.ticks;
  }

  /// Returns the sums over all calls since `clear`.
  const CallTotals& get_totals() const noexcept { return totals_; }

  /// Returns the shortest call since `clear`, or `no_shortest_ticks` if no call was measured.
  std::uint64_t get_shortest_ticks() const noexcept { return shortest_ticks_; }

  /// Returns the longest call since `clear`.
  std::uint64_t get_longest_ticks() const noexcept { return longest_ticks_; }

  /// Returns the newest sample's frame plus one, or 0 if there is no sample.
  std::uint64_t get_end_frame() const noexcept { return end_frame_; }

  /// Returns the ring buffer, which the owner allocates, resizes and releases.
  Ring<Entry>& get_ring() noexcept { return ring_; }

 private:
  const CallTotals& get_totals_after(std::uint32_t age) const noexcept {
    NVPROF_ASSERT(age < ring_.size());
    return age == 0 ? totals_ : ring_.get_by_age(age - 1).totals_before;
  }

  Ring<Entry> ring_;
  std::uint64_t end_frame_ = 0;
  CallTotals totals_;
  std::uint64_t shortest_ticks_ = no_shortest_ticks;
  std::uint64_t longest_ticks_ = 0;
};

}  // namespace nvprof::detail
