#include "gpu/writer.hpp"

#include "gpu/device.hpp"

namespace nvprof::detail {

Writer::Writer(Device& owner, bool stream) noexcept
    : device(owner),
      is_stream(stream),
      spare_blocks_(owner.model.memory),
      open_spans_(owner.model.memory),
      provider_(owner.provider),
      frame_(owner.model.frame) {}

void Writer::start_recording(void* target, bool labels) noexcept {
  labels_ = labels && device.info.labels;
  target_ = target;
  paused_ = ended_ = has_padding_ = false;
  written_span_count_ = reserved_timestamps_ = 0;
  width_ = 1;
  first_block_ = block_ = nullptr;
  used_slots_ = gpu_block_slots;
  open_spans_.clear();
  queries_ = {};
  update_fast_path_limit();
}

void Writer::update_fast_path_limit() noexcept {
  const bool needs_slow_path = paused_ || ended_ || labels_ || width_ != 1 || is_counting();
  fast_path_slot_limit_ = needs_slow_path ? 0 : gpu_block_slots;
}

void Writer::set_paused(bool paused) noexcept {
  paused_ = paused;
  update_fast_path_limit();
}

void Writer::set_width(std::uint32_t slots) noexcept {
  NVPROF_ASSERT(slots >= 1 && slots <= max_timestamp_width);
  width_ = slots;
  if (queries_.reserved_slots != 0) {
    queries_.reserved_slots = std::max(queries_.reserved_slots, slots);
  }
  update_fast_path_limit();
}

NVPROF_NOINLINE bool Writer::acquire_spare_blocks(std::size_t timestamp_count) noexcept {
  const std::size_t timestamps_per_block = gpu_block_slots / width_;
  while ((gpu_block_slots - used_slots_) / width_ + spare_blocks_.size() * timestamps_per_block <
         timestamp_count) {
    Block* block = spare_blocks_.reserve_additional(1) ? acquire_block() : nullptr;
    if (block == nullptr) return false;
    spare_blocks_.push_reserved(block);
  }
  return true;
}

bool Writer::reserve_additional(std::size_t timestamp_count) noexcept {
  timestamp_count += open_spans_.size() + reserved_timestamps_;
  return NVPROF_LIKELY(used_slots_ + timestamp_count * width_ <= gpu_block_slots) ||
         acquire_spare_blocks(timestamp_count);
}

NVPROF_NOINLINE bool Writer::advance_block(std::uint64_t frame) noexcept {
  used_slots_ = gpu_block_slots;
  if (!acquire_spare_blocks(1)) return false;
  Block* block = spare_blocks_[0];
  spare_blocks_.erase(spare_blocks_.begin(), spare_blocks_.begin() + 1);
  block->first_frame = frame;
  if (block_ != nullptr) {
    block_->next.store(block, std::memory_order_release);
  } else {
    first_block_ = block;
  }
  block_ = block;
  used_slots_ = 0;
  return true;
}

NVPROF_INLINE bool Writer::write_record(TimestampRecord record) noexcept {
  const std::uint64_t frame = is_stream ? device.model.frame.get_index() : 0;
  const std::uint32_t width = NVPROF_UNLIKELY(is_counting()) ? end_query() : width_;
  if (NVPROF_UNLIKELY(used_slots_ + width > gpu_block_slots ||
                      frame - block_->first_frame > TimestampRecord::max_frame_offset) &&
      !advance_block(frame)) {
    return false;
  }
  if (is_stream && frame != first_begin_frame_ && record.kind == TimestampKind::begin) {
    first_begin_frame_ = frame;
    record = TimestampRecord::make_first_begin(device.model.clock.now(), record.get_trace_link(),
                                               record.depth);
  }
  frame_offset_ = static_cast<std::uint16_t>(frame - block_->first_frame);
  if (NVPROF_UNLIKELY(is_counting())) store_query_masks(width);
  NVPROF_ASSERT(used_slots_ + width <= gpu_block_slots);
  append_record(record);
  // Only lists have wide timestamps, and nothing reads a list while it is recorded.
  for (std::uint32_t view = 1; view < width; ++view) {
    block_->records[used_slots_++] = TimestampRecord();
    block_->used.store(used_slots_, std::memory_order_relaxed);
    has_padding_ = true;
  }
  if (is_stream) {
    const CounterSet selected = device.selection.counters.load(std::memory_order_relaxed);
    if (NVPROF_UNLIKELY(std::exchange(queries_.counters, selected) != selected)) {
      update_fast_path_limit();
    }
  }
  return true;
}

bool Writer::write_unnested_record(TimestampRecord record) noexcept {
  const bool written = reserve_additional(1) && write_record(record);
  if (NVPROF_UNLIKELY(is_counting())) update_active_query(false);
  return written;
}

void Writer::write_standalone_timestamp() noexcept {
  write_record(TimestampRecord::make_standalone());
}

std::uint32_t Writer::begin_span_slow_path(SectionHandle section, std::uint32_t once_run,
                                           const char* name, std::uint32_t trace_link) noexcept {
  if (NVPROF_UNLIKELY(paused_ || ended_)) {
    device.model.problems.add(ended_ ? Problem::gpu_misuse : Problem::gpu_skipped);
    return 0;
  }
  OpenSpan span{.section = section, .once_run = once_run, .is_timed = false};
  const std::size_t depth = open_spans_.size();
  if (NVPROF_UNLIKELY(depth >= max_span_depth || !open_spans_.reserve_additional(1))) {
    count_dropped_span(span, Problem::gpu_overflow);
    return 0;
  }
  if (labels_) provider_.begin_label(target_, name);
  span.is_timed = reserve_additional(2) &&
                  write_record(TimestampRecord::make_begin(section, trace_link, depth));
  if (NVPROF_UNLIKELY(!span.is_timed)) count_dropped_span(span, Problem::gpu_overflow);
  open_spans_.push_reserved(span);
  if (NVPROF_UNLIKELY(is_counting())) update_active_query(false);
  return static_cast<std::uint32_t>(depth + 1);
}

void Writer::end_span_slow_path(bool is_out_of_order) noexcept {
  const OpenSpan span = open_spans_.back();
  open_spans_.pop();
  TimestampRecord record =
      TimestampRecord::make_end(span.section, span.once_run, open_spans_.size());
  if (is_out_of_order) record.kind = TimestampKind::out_of_order_end;
  if (NVPROF_LIKELY(span.is_timed && !paused_ && write_record(record))) {
    ++written_span_count_;
  } else if (span.is_timed) {
    count_dropped_span(span, paused_ ? Problem::gpu_skipped : Problem::gpu_overflow);
  }
  if (NVPROF_UNLIKELY(is_counting())) update_active_query(false);
  if (labels_) provider_.end_label(target_);
}

NVPROF_NOINLINE void Writer::count_dropped_span(const OpenSpan& span, Problem problem) noexcept {
  device.model.problems.add(problem);
  if (span.section != 0) invalidate_span(span.section, span.once_run);
}

void Writer::discard_span(std::uint32_t begin_generation) noexcept {
  if (generation.load(std::memory_order_relaxed) != begin_generation) return device.release();
  NVPROF_ASSERT(!open_spans_.empty());
  open_spans_.pop();
}

void Writer::close_open_spans() noexcept {
  for (; !open_spans_.empty() && device.is_timing(); device.retain()) end_span_slow_path(false);
  queries_.counts_outside_spans = false;
  if (NVPROF_UNLIKELY(is_counting()) && device.is_timing()) update_active_query(false);
  stop_recording();
}

void Writer::stop_recording() noexcept {
  for (; !open_spans_.empty(); device.retain()) open_spans_.pop();
  ended_ = true;
  update_fast_path_limit();
  generation.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace nvprof::detail
