#include "statistics/item_history.hpp"

#include "statistics/formulas.hpp"

namespace nvprof::detail {

bool ItemHistory::resample(ItemSample& sample) noexcept {
  if (sample.weight >= min_weight_) return true;
  const bool is_selected = (mix_hash(++random_state_) & (min_weight_ - 1)) < sample.weight;
  sample.weight = min_weight_;
  return is_selected;
}

void ItemHistory::downsample_items(std::uint64_t frame) noexcept {
  const auto is_expired = [&](const Item& item) {
    return static_cast<std::uint32_t>(frame) - item.frame >= frames_.capacity();
  };
  Item* end = std::remove_if(items_, items_ + item_count_, is_expired);
  while (end - items_ > item_capacity / 4 * 3) {
    min_weight_ = std::min(2 * min_weight_, 1U << 30U);
    Item* retained_end = items_;
    // Each pass drops the first item, so the loop terminates even at the maximum weight.
    for (Item* item = items_ + 1; item != end; ++item) {
      if (resample(item->sample)) *retained_end++ = *item;
    }
    end = retained_end;
  }
  item_count_ = static_cast<std::uint32_t>(end - items_);
}

void ItemHistory::update_min_weight(std::uint64_t frame) noexcept {
  constexpr std::uint64_t min_update_period_frames = 16;
  if (min_weight_ == 1 || frame < next_weight_update_frame_) return;
  const std::uint64_t frame_capacity = frames_.capacity();
  next_weight_update_frame_ = frame + std::max(min_update_period_frames, frame_capacity / 8);
  const std::uint64_t count =
      sum_frames({.first = frame - std::min(frame, frame_capacity), .end = frame + 1}).count;
  while (min_weight_ > 1 && count / min_weight_ < item_capacity / 4) min_weight_ /= 2;
}

void ItemHistory::add(Memory& memory, std::uint32_t frame_capacity, const ItemFrame& frame,
                      std::span<const ItemSample> items) noexcept {
  totals_.add(frame);
  if (!frames_.has_storage() && !frames_.set_capacity(memory, frame_capacity)) return;
  if (frames_.size() != 0 && frames_.get_newest().frame >= frame.frame) {
    frames_.get_newest().add(frame);
  } else {
    frames_.push(frame);
  }

  if (items_ == nullptr && !items.empty()) {
    items_ = static_cast<Item*>(memory.allocate_bulk(item_capacity * sizeof(Item)));
    if (items_ == nullptr) return;
  }
  update_min_weight(frame.frame);
  for (ItemSample sample : items) {
    if (item_count_ == item_capacity) downsample_items(frame.frame);
    NVPROF_ASSERT(item_count_ < item_capacity);
    if (resample(sample)) {
      items_[item_count_++] = {.sample = sample, .frame = static_cast<std::uint32_t>(frame.frame)};
    }
  }
}

ItemFrame ItemHistory::sum_frames(Window window) const noexcept {
  ItemFrame sum;
  for (std::uint32_t age = 0; age < frames_.size(); ++age) {
    const ItemFrame& items = frames_.get_by_age(age);
    if (items.frame < window.first) break;
    if (items.frame < window.end) sum.add(items);
  }
  return sum;
}

void ItemHistory::set_percentiles(ItemTiming& timing, float ItemSample::* member, Window window,
                                  Vector<WeightedTime>& scratch) const noexcept {
  scratch.clear();
  if (!scratch.reserve(item_count_)) return;
  std::uint64_t total_weight = 0;
  for (const Item& item : std::span(items_, item_count_)) {
    if (item.frame - static_cast<std::uint32_t>(window.first) >= window.get_frame_count()) continue;
    scratch.push_reserved({.ns = item.sample.*member, .weight = item.sample.weight});
    total_weight += item.sample.weight;
  }
  if (scratch.empty()) return;
  timing.estimated = scratch.size() != timing.count;
  std::ranges::sort(scratch, {}, &WeightedTime::ns);
  std::size_t index = 0;
  std::uint64_t cumulative_weight = scratch[0].weight;
  const auto advance_to_percentile = [&](std::uint64_t percent) {
    const std::uint64_t rank = get_nearest_rank(total_weight, percent);
    while (cumulative_weight < rank) cumulative_weight += scratch[++index].weight;
    return std::min(std::max(ns_to_ms(scratch[index].ns), timing.min_ms), timing.max_ms);
  };
  timing.p50_ms = advance_to_percentile(50);
  timing.p95_ms = advance_to_percentile(95);
  timing.p99_ms = advance_to_percentile(99);
}

ItemStats ItemHistory::get_stats(Window window, std::optional<double> window_ms,
                                 Vector<WeightedTime>* scratch) const noexcept {
  ItemStats stats;
  stats.wait_since_reset = make_item_totals(totals_.count, totals_.wait);
  stats.run_since_reset = make_item_totals(totals_.count, totals_.run);
  const ItemFrame items = sum_frames(window);
  if (frames_.size() != 0 && window_ms) {
    set_item_rates(stats, items.count, items.wait.total_ns, *window_ms);
  }
  if (items.count == 0) return stats;
  stats.wait = make_item_timing(items.count, items.wait);
  stats.run = make_item_timing(items.count, items.run);
  if (scratch != nullptr) {
    set_percentiles(*stats.wait, &ItemSample::wait_ns, window, *scratch);
    set_percentiles(*stats.run, &ItemSample::run_ns, window, *scratch);
  }
  return stats;
}

void ItemHistory::clear_items() noexcept {
  totals_ = {};
  item_count_ = 0;
  min_weight_ = 1;
}

void ItemHistory::release_items(Memory& memory) noexcept {
  clear_items();
  memory.release(std::exchange(items_, nullptr), item_capacity * sizeof(Item));
}

}  // namespace nvprof::detail
