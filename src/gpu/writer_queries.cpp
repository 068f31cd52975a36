// How a writer divides its work into counter queries.
//
// Queries cannot nest, so one query runs from each timestamp to the next, and a span's count is the
// sum of the queries between its ends. A query uses the slot of the timestamp that ends it, so that
// slot is reserved when the query begins.
#include "gpu/device.hpp"

namespace nvprof::detail {

void Writer::start_counting(bool counts_outside_spans) noexcept {
  queries_.counts_outside_spans = counts_outside_spans;
  update_fast_path_limit();
  update_active_query(true);
}

void Writer::pause_counting(GpuPause pause) noexcept {
  ++queries_.pause_depth;
  if (pause == GpuPause::uncounted && queries_.uncounted_pause_depth == 0) {
    queries_.uncounted_pause_depth = queries_.pause_depth;
  }
  if (is_counting()) update_active_query(false);
}

void Writer::resume_counting() noexcept {
  if (queries_.pause_depth == 0) return device.model.problems.add(Problem::gpu_misuse);
  if (queries_.uncounted_pause_depth == queries_.pause_depth--) queries_.uncounted_pause_depth = 0;
  if (is_counting()) update_active_query(true);
}

void Writer::update_active_query(bool width_may_grow) noexcept {
  const bool should_query =
      queries_.pause_depth == 0 && (queries_.counts_outside_spans || !open_spans_.empty());
  if (!should_query && queries_.reserved_slots != 0) write_standalone_timestamp();
  if (queries_.uncounted_pause_depth != 0) queries_.missed = all_pipeline_statistics;
  if (should_query && queries_.reserved_slots == 0) {
    begin_query(width_may_grow && !is_stream ? max_timestamp_width : width_);
  }
}

bool Writer::prepare(Block& block) noexcept {
  const CounterSet prepared = block.counters.load(std::memory_order_relaxed);
  if ((queries_.counters & ~prepared) == 0) return true;
  if (!queries_.can_prepare || &block == queries_.failed_block) return false;
  if (!device.info.counter_queries->prepare({block.first_slot, gpu_block_slots},
                                            queries_.counters)) {
    // A driver that is out of memory fails slowly, so a list does not retry. A stream does, because
    // it may acquire the same block again later.
    if (!is_stream) queries_.failed_block = &block;
    return false;
  }
  if (prepared == 0) block.query_masks = {};
  block.counters.store(prepared | queries_.counters, std::memory_order_release);
  return true;
}

void Writer::begin_query(std::uint32_t required_slots) noexcept {
  queries_.missed |= std::exchange(queries_.ended, 0);
  const std::uint32_t used = used_slots_;
  const bool needs_block = used + required_slots > gpu_block_slots;
  if (needs_block) used_slots_ = gpu_block_slots;
  if (!reserve_additional(1) || !prepare(needs_block ? *spare_blocks_[0] : *block_)) {
    used_slots_ = used;
    queries_.missed = all_pipeline_statistics;
    return;
  }
  if (needs_block) advance_block(is_stream ? device.model.frame.get_index() : 0);
  queries_.slot = block_->first_slot + used_slots_;
  queries_.reserved_slots = width_;
  queries_.running = device.info.counter_queries->begin(target_, queries_.slot, queries_.counters);
  queries_.missed |= queries_.counters & ~queries_.running;
}

std::uint32_t Writer::end_query() noexcept {
  const std::uint32_t reserved = std::exchange(queries_.reserved_slots, 0);
  if (reserved == 0) return width_;
  if (queries_.running != 0) {
    queries_.ended = device.info.counter_queries->end(target_, queries_.slot, queries_.running);
    queries_.missed |= queries_.running & ~queries_.ended;
  }
  // If the width does not fit in the block, it was set ahead of its render pass and does not apply
  // to this query yet.
  return std::min(reserved, gpu_block_slots - used_slots_);
}

void Writer::store_query_masks(std::uint32_t width) noexcept {
  CounterSet missed = std::exchange(queries_.missed, 0);
  CounterSet ended = std::exchange(queries_.ended, 0);
  if (block_->first_slot + used_slots_ != queries_.slot) missed |= std::exchange(ended, 0);
  NVPROF_ASSERT(used_slots_ + width <= gpu_block_slots);
  queries_.slots_written += width;
  if (!prepare(*block_)) return;
  std::fill_n(block_->query_masks.queried + used_slots_, width, static_cast<std::uint8_t>(ended));
  block_->query_masks.valid[used_slots_] = static_cast<std::uint8_t>(queries_.counters & ~missed);
}

}  // namespace nvprof::detail
