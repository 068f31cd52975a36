#pragma once

#include "gpu/count_resolver.hpp"
#include "gpu/timeline.hpp"
#include "gpu/writer.hpp"

namespace nvprof::detail {

class Queue;

/// A writer whose timestamps are read as the GPU reaches them, while recording continues.
class Stream final : public Writer {
 public:
  Stream(Device& owner, Queue& queue, void* target) noexcept;

  /// Ends the recording. The stream is destroyed after its timestamps are read. Returns false if
  /// scopes are still open on it; it then stays allocated until its device is destroyed.
  bool finish() noexcept;

  /// Returns the empty block that precedes the first real one, so that the reader always has a
  /// block.
  Block& get_sentinel() noexcept { return sentinel_; }

  // The reader's state, guarded by `Device::mutex`.
  Stream* next_in_queue = nullptr;
  Block* read_block;
  std::uint32_t read_slot_count = 0;  ///< The slots of `read_block` that have been resolved.
  SpanBeginStack span_begins{};
  CountCursor count_cursor;
  std::optional<SubmissionTiming> timing;  ///< The timing of the frame that is being read.
  bool is_finished = false;

 private:
  Block* acquire_block() noexcept override;
  void invalidate_span(SectionHandle section, std::uint32_t once_run) noexcept override;

  Queue& queue_;
  Block sentinel_;
  std::optional<std::uint64_t> dropped_frame_;
};

}  // namespace nvprof::detail
