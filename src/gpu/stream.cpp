#include "gpu/stream.hpp"

#include "gpu/device.hpp"

namespace nvprof::detail {

Stream::Stream(Device& owner, Queue& queue, void* target) noexcept
    : Writer(owner, true), read_block(&sentinel_), count_cursor(owner.model.memory), queue_(queue) {
  start_recording(target, true);
  block_ = &sentinel_;
}

bool Stream::finish() noexcept {
  const bool has_open_spans = !open_spans_.empty();
  close_open_spans();
  for (Block* block : spare_blocks_) device.pool.release_block(*block, true);
  spare_blocks_.clear();
  return !has_open_spans;
}

Block* Stream::acquire_block() noexcept { return device.pool.acquire_clean_block(); }

// A stream has no slot in which to record the section, so the whole frame becomes invalid.
void Stream::invalidate_span(SectionHandle /*section*/, std::uint32_t /*once_run*/) noexcept {
  const std::uint64_t frame = device.model.frame.get_index();
  if (std::exchange(dropped_frame_, frame) == frame) return;
  const std::scoped_lock lock(device.mutex);
  queue_.invalidate_frame(frame);
}

}  // namespace nvprof::detail
