#include "gpu/list.hpp"

#include <utility>

#include "gpu/device.hpp"

namespace nvprof::detail {
namespace {

/// Merges slots into maximal ranges in which the slots and their result slots are both consecutive,
/// and passes each range to the visitor.
class SlotRangeMerger {
 public:
  SlotRangeMerger(List::RangeVisitor visit, void* user) : visit_(visit), user_(user) {}
  SlotRangeMerger(const SlotRangeMerger&) = delete;
  SlotRangeMerger& operator=(const SlotRangeMerger&) = delete;
  ~SlotRangeMerger() { flush(); }

  void add(GpuSlots slots, GpuSlot results, CounterSet counters = 0) {
    if (slots.first != range_.first + range_.count || results != results_ + range_.count ||
        counters != counters_) {
      flush();
      range_ = {slots.first, 0};
      results_ = results;
      counters_ = counters;
    }
    range_.count += slots.count;
  }

 private:
  void flush() {
    if (range_.count != 0) visit_(user_, range_, results_, counters_);
  }

  List::RangeVisitor visit_;
  void* user_;
  GpuSlots range_;
  GpuSlot results_ = 0;
  CounterSet counters_ = 0;
};

CounterSet get_prepared_counters(const Block& block) {
  return block.counters.load(std::memory_order_relaxed);
}

/// Prepares the block of queries at `first_slot` for the same counters as `block`.
bool prepare_matching_queries(const Device& device, const Block& block, GpuSlot first_slot) {
  return get_prepared_counters(block) == 0 ||
         device.info.counter_queries->prepare({first_slot, gpu_block_slots},
                                              get_prepared_counters(block));
}

}  // namespace

List::List(Device& owner) noexcept
    : Writer(owner, false),
      dropped_spans(owner.model.memory),
      included(owner.model.memory),
      blocks_to_reset_(owner.model.memory),
      refill_blocks_(owner.model.memory),
      mirror_blocks_(owner.model.memory),
      skipped_(owner.model.memory) {}

void List::open(const GpuListInfo& list_info) noexcept {
  start_recording(list_info.target, list_info.labels);
  info = list_info;
  list_index_.reset();
  if (!device.model.enabled.load(std::memory_order_relaxed)) return;
  queries_.counters = device.selection.counters.load(std::memory_order_relaxed) &
                      info.allowed_counters & info.possible_counters;
  if (!device.info.resets_on_host && !info.secondary) acquire_reservation();
  // A secondary list queries all of its work, which counts toward the primary list's open spans.
  if (NVPROF_UNLIKELY(is_counting())) start_counting(info.secondary);
}

void List::acquire_reservation() noexcept {
  const auto [block_count, list_index] = device.pool.plan_reservation(info, is_counting());
  list_index_ = list_index;
  const bool has_capacity =
      blocks_to_reset_.reserve(block_count) && spare_blocks_.reserve(block_count);
  while (has_capacity && blocks_to_reset_.size() < block_count) {
    Block* block =
        is_counting() ? device.pool.acquire_any_block() : device.pool.acquire_dirty_block();
    if (block == nullptr) break;
    blocks_to_reset_.push_reserved(block);
    spare_blocks_.push_reserved(block);
    queries_.can_prepare = prepare(*block);
  }
  queries_.can_prepare = false;
  // Lists that do not reset their slots after use leave them dirty, for a later list to reset.
  if (info.single_use && !info.resets_after_use) device.pool.acquire_refill_blocks(refill_blocks_);
}

Block* List::acquire_block() noexcept {
  if (!info.secondary || device.info.resets_on_host) return device.pool.acquire_clean_block();
  Block* block = blocks_to_reset_.reserve_additional(1) ? device.pool.acquire_any_block() : nullptr;
  if (block != nullptr) blocks_to_reset_.push_reserved(block);
  return block;
}

void List::invalidate_span(SectionHandle section, std::uint32_t once_run) noexcept {
  ++dropped_span_count_;
  if (!dropped_spans.empty() && dropped_spans.back().section == section) return;
  constexpr std::size_t max_dropped_spans = 65536;
  if (dropped_spans.size() >= max_dropped_spans ||
      !dropped_spans.push({.section = section, .once_run = once_run}))
    has_unknown_drops = true;
}

void List::write_linked_timestamp(SectionHandle section, std::uint32_t id,
                                  TimestampKind kind) noexcept {
  has_links_ = true;
  if (write_unnested_record(TimestampRecord::make_linked(kind, section, id))) {
    if (kind == TimestampKind::link_end) ++written_span_count_;
  } else {
    device.model.problems.add(Problem::gpu_overflow);
    invalidate_span(section, 0);
  }
}

bool List::acquire_mirror_blocks(const List& secondary) noexcept {
  const std::size_t previous_count = mirror_blocks_.size();
  const bool acquired =
      secondary.for_each_own_block([&](const Block& block, GpuSlots /*result_slots*/) {
        Block* mirror =
            mirror_blocks_.reserve_additional(1) ? device.pool.acquire_any_block() : nullptr;
        if (mirror != nullptr) mirror_blocks_.push_reserved(mirror);
        return mirror != nullptr && prepare_matching_queries(device, block, mirror->first_slot);
      });
  for (; !acquired && mirror_blocks_.size() != previous_count; mirror_blocks_.pop()) {
    device.pool.release_block(*mirror_blocks_.back(), false);
  }
  return acquired;
}

void List::account_for_secondary(bool is_included) noexcept {
  if (queries_.pause_depth == 0) has_uncounted_work_ = true;
  if (!is_included) queries_.missed = all_pipeline_statistics;
}

void List::include(List& secondary) noexcept {
  NVPROF_ASSERT(device.mutex.is_locked_by_caller());
  NVPROF_ASSERT(secondary.has_ended() && !has_ended());
  info.resets_after_use = info.resets_after_use || secondary.info.resets_after_use;
  // Another list that includes `secondary` may still run or be unread, so its results need their
  // own storage.
  const bool uses_mirror_blocks = secondary.references > 1 && info.resets_after_use;
  // The Vulkan specification does not require this reset, but the validation layer does: see
  // `Device::release_list`.
  if (device.info.resets_on_host && secondary.references == 1 && secondary.has_completed &&
      !secondary.unsynchronized) {
    secondary.reset_on_host();
    secondary.for_each_own_block([&](const Block& block, GpuSlots slots) {
      return prepare_matching_queries(device, block, slots.first);
    });
  }
  secondary.was_included = true;
  // Reserves a slot for the timestamp that `end` writes after the secondary lists.
  const bool has_capacity = (reserved_timestamps_ != 0 || reserve_additional(1)) &&
                            included.reserve_additional(1) &&
                            (!uses_mirror_blocks || acquire_mirror_blocks(secondary));
  if (has_capacity) {
    included.push_reserved({.list = &secondary,
                            .uses_mirror_blocks = uses_mirror_blocks,
                            .preceding_slot_count = queries_.slots_written});
    ++secondary.references;
    reserved_timestamps_ = 1;
  } else {
    secondary.unsynchronized = true;
    secondary.for_each_own_block([&](const Block& block, GpuSlots slots) {
      return skipped_.push({.slots = slots, .counters = get_prepared_counters(block)});
    });
    device.model.problems.add(Problem::gpu_overflow, secondary.get_span_count());
    has_unknown_drops = true;
  }
}

bool List::end() noexcept {
  if (NVPROF_UNLIKELY(queries_.pause_depth != 0)) {
    device.model.problems.add(Problem::gpu_misuse);
    has_uncounted_work_ = true;
  }
  close_open_spans();
  set_width(1);
  // A final timestamp proves that the secondary lists and the resets of spare blocks have run.
  if (!info.secondary && (!included.empty() || (first_block_ == nullptr && has_spare_blocks()))) {
    reserved_timestamps_ = 0;
    write_unnested_record(TimestampRecord::make_standalone());
  }
  std::size_t block_count =
      dropped_span_count_ * 2 / gpu_block_slots + (dropped_span_count_ != 0 ? 1 : 0);
  for (const Block* block = first_block_; block != nullptr; block = block->next.load()) {
    ++block_count;
  }
  if (list_index_) device.pool.record_demand(*list_index_, block_count);
  return first_block_ != nullptr;
}

void List::visit_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept {
  SlotRangeMerger ranges(visit, user);
  const auto add_used = [&](const Block& block, GpuSlots result_slots) {
    ranges.add({block.first_slot, result_slots.count}, result_slots.first);
    return true;
  };
  if (set == GpuSlotSet::fresh || set == GpuSlotSet::refill) {
    for (const Block* block : set == GpuSlotSet::fresh ? blocks_to_reset_ : refill_blocks_) {
      ranges.add({block->first_slot, gpu_block_slots}, block->first_slot);
    }
  } else if (set == GpuSlotSet::skipped) {
    for (const SkippedSlots& skipped_slots : skipped_) {
      ranges.add(skipped_slots.slots, skipped_slots.slots.first);
    }
  } else if (set == GpuSlotSet::included) {
    for_each_included_block(add_used);
  } else if (set == GpuSlotSet::written && has_padding_) {
    for_each_own_block([&](const Block& block, GpuSlots slots) {
      for (std::uint32_t index = 0; index < slots.count; ++index) {
        if (block.records[index].kind != TimestampKind::padding) {
          ranges.add({slots.first + index, 1}, slots.first + index);
        }
      }
      return true;
    });
  } else {
    for_each_own_block(add_used);
  }
}

void List::visit_query_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept {
  SlotRangeMerger ranges(visit, user);
  const auto add = [&](GpuSlots slots, GpuSlot results, CounterSet counters) {
    if (counters != 0) ranges.add(slots, results, counters);
    return true;
  };
  const auto add_used = [&](const Block& block, GpuSlots result_slots) {
    return add({block.first_slot, result_slots.count}, result_slots.first,
               get_prepared_counters(block));
  };
  if (set == GpuSlotSet::skipped) {
    for (const SkippedSlots& skipped_slots : skipped_) {
      add(skipped_slots.slots, skipped_slots.slots.first, skipped_slots.counters);
    }
  } else if (set == GpuSlotSet::included) {
    for_each_included_block(add_used);
  } else if (!is_counting()) {
    return;
  } else if (set == GpuSlotSet::fresh) {
    for (const Block* block : blocks_to_reset_) {
      add_used(*block, {block->first_slot, gpu_block_slots});
    }
  } else if (set == GpuSlotSet::used) {
    for_each_own_block(add_used);
  }
}

std::uint32_t List::get_nonempty_sets() const noexcept {
  const auto flag_if_empty = [](bool is_empty, GpuSlotSet set) {
    return is_empty ? 1U << std::to_underlying(set) : 0;
  };
  if (!has_ended()) {
    return ~(flag_if_empty(!info.secondary && blocks_to_reset_.empty(), GpuSlotSet::fresh) |
             flag_if_empty(refill_blocks_.empty(), GpuSlotSet::refill));
  }
  return ~(flag_if_empty(blocks_to_reset_.empty(), GpuSlotSet::fresh) |
           flag_if_empty(included.empty(), GpuSlotSet::included) |
           flag_if_empty(skipped_.empty(), GpuSlotSet::skipped) |
           flag_if_empty(refill_blocks_.empty(), GpuSlotSet::refill));
}

void List::reset_on_host() const noexcept {
  for_each_own_block([&](const Block& /*block*/, GpuSlots slots) {
    device.pool.reset_on_host(slots);
    return true;
  });
}

std::size_t List::get_slot_count() const noexcept {
  std::size_t count = 0;
  for_each_own_block([&](const Block& /*block*/, GpuSlots slots) {
    count += slots.count;
    return true;
  });
  return count;
}

void List::recycle(bool has_reset_blocks) noexcept {
  for (Block* remaining = first_block_; remaining != nullptr;) {
    Block& block = *std::exchange(remaining, remaining->next.load());
    if (device.info.resets_on_host && !info.resets_after_use) {
      device.pool.release_recent_block(block);
    } else {
      device.pool.release_block(block, has_reset_blocks && info.resets_after_use);
    }
  }
  for (Block* block : spare_blocks_) device.pool.release_block(*block, has_reset_blocks);
  for (Block* block : refill_blocks_) device.pool.release_block(*block, has_reset_blocks);
  for (Block* block : mirror_blocks_) device.pool.release_block(*block, false);
  first_block_ = nullptr;
  spare_blocks_.clear();
  blocks_to_reset_.clear();
  refill_blocks_.clear();
  mirror_blocks_.clear();
  skipped_.clear();
  dropped_spans.clear();
  included.clear();
  tag = submission_count = dropped_span_count_ = 0;
  has_unknown_drops = has_links_ = has_uncounted_work_ = was_included = has_completed =
      unsynchronized = false;
}

}  // namespace nvprof::detail
