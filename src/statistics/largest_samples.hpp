#pragma once

#include <array>

#include "statistics/formulas.hpp"
#include "statistics/history.hpp"

namespace nvprof::detail {

/// A cache of the largest few samples of a `CallHistory` in the window. The 99th percentile of a
/// short window is one of them, so an overlay that is drawn every frame reads each sample about
/// once instead of sorting the window.
class LargestSamples {
 public:
  /// Returns whether `update_p99_ticks` supports a window with `count` samples.
  static bool can_find_p99(std::uint32_t count) noexcept {
    return count != 0 && get_p99_index(count) < capacity;
  }

  /// Updates the cache from `history`, and returns the 99th percentile of its `count` samples in
  /// `window`.
  std::uint64_t update_p99_ticks(const CallHistory& history, Window window,
                                 std::uint32_t count) noexcept {
    NVPROF_ASSERT(can_find_p99(count));
    evict_before(window.first);
    std::uint32_t new_count = 0;
    while (new_count < count && history.get_frame(new_count) >= end_frame_) ++new_count;
    insert_newest(history, new_count, size_ == count - new_count);
    if (size_ <= get_p99_index(count)) {  // Too many were evicted, so scan the whole window.
      size_ = 0;
      insert_newest(history, count, true);
    }
    end_frame_ = window.end;
    return ticks_[get_p99_index(count)];
  }

 private:
  static constexpr std::uint32_t capacity = 4;

  /// Returns the index of the 99th percentile among `count` samples in descending order.
  static std::uint64_t get_p99_index(std::uint32_t count) noexcept {
    return count - get_nearest_rank(count, 99);
  }

  void evict_before(std::uint64_t first_frame) noexcept {
    std::uint32_t retained_count = 0;
    for (std::uint32_t index = 0; index < size_; ++index) {
      const std::uint64_t age = static_cast<std::uint32_t>(end_frame_) - frames_[index];
      if (end_frame_ - age < first_frame) continue;
      ticks_[retained_count] = ticks_[index];
      frames_[retained_count++] = frames_[index];
    }
    size_ = retained_count;
  }

  /// Inserts those of the newest `count` samples of `history` that are among the largest. A sample
  /// below the smallest cached one is inserted only if `has_all_older` says that no older sample of
  /// the window is missing from the cache, since a missing one could be larger.
  void insert_newest(const CallHistory& history, std::uint32_t count, bool has_all_older) noexcept {
    for (std::uint32_t age = 0; age < count; ++age) {
      const std::uint64_t ticks = history.get_ticks(age);
      const bool can_append = has_all_older && size_ < capacity;
      // The newest sample wins a tie, because it stays in the window longest.
      if (!can_append && (size_ == 0 || ticks < ticks_[size_ - 1] + (age == 0 ? 0 : 1))) continue;
      std::uint32_t index = size_ < capacity ? size_++ : capacity - 1;
      for (; index > 0 && ticks_[index - 1] <= ticks; --index) {
        ticks_[index] = ticks_[index - 1];
        frames_[index] = frames_[index - 1];
      }
      ticks_[index] = ticks;
      frames_[index] = static_cast<std::uint32_t>(history.get_frame(age));
    }
  }

  std::array<std::uint64_t, capacity> ticks_{};   ///< In descending order.
  std::array<std::uint32_t, capacity> frames_{};  ///< The low 32 bits of each sample's frame.
  std::uint64_t end_frame_ = 0;                   ///< The window's end at the last update.
  std::uint32_t size_ = 0;
};

}  // namespace nvprof::detail
