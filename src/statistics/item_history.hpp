#pragma once

#include <span>

#include "model/work_queue_samples.hpp"
#include "statistics/history.hpp"

namespace nvprof::detail {

/// The wait or run time of a sampled item, which represents `weight` items.
struct WeightedTime {
  float ns;
  std::uint32_t weight;
};

/// The items of a work queue or a GPU queue: exact sums for each frame, and a bounded random sample
/// of single items for the percentiles. It is trivially copyable, so its owner must release it.
class ItemHistory {
 public:
  /// Adds the sums in `frame`, whose index must not decrease, and a random sample of `items`. The
  /// first call allocates a ring of `frame_capacity` frames from `memory`.
  void add(Memory& memory, std::uint32_t frame_capacity, const ItemFrame& frame,
           std::span<const ItemSample> items) noexcept;

  /// Sums the frames in `window`. The result's `depth` is their maximum.
  ItemFrame sum_frames(Window window) const noexcept;

  /// Returns the queue's depth at the end of the last frame of `window`.
  std::uint64_t get_final_depth(Window window) const noexcept {
    const std::uint64_t first = window.end - std::min(window.get_frame_count(), 1U);
    return sum_frames({.first = first, .end = window.end}).depth;
  }

  /// Computes the statistics of `window`. The rates need its duration, `window_ms`. The percentiles
  /// are sorted in `scratch`; if it is null, they are set to the mean.
  ItemStats get_stats(Window window, std::optional<double> window_ms,
                      Vector<WeightedTime>* scratch) const noexcept;

  /// Returns the sums over all frames since `clear_items`.
  const ItemFrame& get_totals() const noexcept { return totals_; }

  /// Returns the ring of frames, which the owner resizes, clears and releases.
  Ring<ItemFrame>& get_ring() noexcept { return frames_; }

  /// Removes the sampled items and the totals, but not the ring's frames.
  void clear_items() noexcept;

  /// Calls `clear_items` and returns the sampled items' storage to `memory`.
  void release_items(Memory& memory) noexcept;

 private:
  static constexpr std::uint32_t item_capacity = 4096;

  struct Item {
    ItemSample sample;
    std::uint32_t frame;  ///< The low 32 bits of the frame index.
  };

  /// Raises the weight of `sample` to `min_weight_`. Returns true with a probability of the old
  /// weight divided by the new one, so the expected total weight is unchanged.
  bool resample(ItemSample& sample) noexcept;

  /// Frees a quarter of `items_`: first the items that the ring no longer covers at `frame`, then
  /// random ones.
  void downsample_items(std::uint64_t frame) noexcept;

  /// Lowers `min_weight_` if the item rate up to `frame` has fallen.
  void update_min_weight(std::uint64_t frame) noexcept;

  /// Sets the percentiles of `timing` from `member` of the sampled items in `window`.
  void set_percentiles(ItemTiming& timing, float ItemSample::* member, Window window,
                       Vector<WeightedTime>& scratch) const noexcept;

  Ring<ItemFrame> frames_;
  ItemFrame totals_;
  Item* items_ = nullptr;
  std::uint32_t item_count_ = 0;
  std::uint32_t min_weight_ = 1;  ///< A power of two. About one item in this many is stored.
  std::uint64_t random_state_ = 0;
  std::uint64_t next_weight_update_frame_ = 0;
};

}  // namespace nvprof::detail
