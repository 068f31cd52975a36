// The recording side of streams and lists.
#pragma once

#include "gpu/block_pool.hpp"

namespace nvprof::detail {

/// Writes the timestamps of nested spans into blocks of slots. One thread at a time may use it.
class Writer {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Begins a span of `section`, with `name` as its debug label. `once_run` is the run number of a
  /// single-shot section, and `trace_link` connects the span to its CPU scope in a capture; either
  /// may be zero. Returns the span's depth from one, or zero if no span began.
  NVPROF_INLINE std::uint32_t begin_span(SectionHandle section, std::uint32_t once_run,
                                         const StoredName& name,
                                         std::uint32_t trace_link) noexcept {
    const auto depth = static_cast<std::uint32_t>(open_spans_.size());
    if (NVPROF_UNLIKELY(!can_use_fast_path(depth + 2 + reserved_timestamps_) ||
                        !open_spans_.reserve_additional(1))) {
      return begin_span_slow_path(section, once_run, name.text != nullptr ? name.text : "",
                                  trace_link);
    }
    open_spans_.push_reserved({.section = section, .once_run = once_run, .is_timed = true});
    append_record(TimestampRecord::make_begin(section, trace_link, depth));
    return depth + 1;
  }

  /// Ends the span for which `begin_span` returned `depth`. The generation must be unchanged and
  /// the device timing; `end_or_discard_span` checks both.
  NVPROF_INLINE void end_span(std::uint32_t depth) noexcept {
    NVPROF_ASSERT(!open_spans_.empty());
    const OpenSpan& span = open_spans_.back();
    if (NVPROF_UNLIKELY(!can_use_fast_path(1) || depth != open_spans_.size() || !span.is_timed)) {
      // Scopes that end out of order would pair the wrong timestamps.
      return end_span_slow_path(depth != open_spans_.size());
    }
    open_spans_.pop();
    ++written_span_count_;
    append_record(TimestampRecord::make_end(span.section, span.once_run, depth - 1));
  }

  /// Discards a span that cannot write its end timestamp, because the recording ended or the device
  /// stopped. `begin_generation` is the value of `generation` when the span began.
  void discard_span(std::uint32_t begin_generation) noexcept;

  void set_paused(bool paused) noexcept;
  void set_width(std::uint32_t slots) noexcept;
  bool has_ended() const noexcept { return ended_; }

  void pause_counting(GpuPause pause) noexcept;
  void resume_counting() noexcept;

  /// Returns the counters whose queries have missed no work since the last timestamp.
  CounterSet get_valid_trailing_counters() const noexcept {
    return queries_.counters & ~queries_.missed;
  }

  /// Ends the recording without writing the ends of open spans. Their scopes will still call
  /// `discard_span`, so each retains the device until then.
  void stop_recording() noexcept;

  Device& device;
  const bool is_stream;
  /// Increments when a recording ends, so that scopes which outlive the recording write nothing.
  std::atomic<std::uint32_t> generation{0};

 protected:
  struct OpenSpan {
    SectionHandle section;
    std::uint32_t once_run;
    bool is_timed;  ///< Whether its begin timestamp was written.
  };

  /// The state of the counter queries. writer_queries.cpp explains the scheme.
  struct QueryState {
    /// The counters to query. It changes only directly after a timestamp.
    CounterSet counters = 0;
    CounterSet running = 0;            ///< The counters of the active query.
    CounterSet ended = 0;              ///< Counters with a result for the next timestamp's slot.
    CounterSet missed = 0;             ///< Counters that missed work since the last timestamp.
    GpuSlot slot = 0;                  ///< The slot of the latest query.
    std::uint32_t reserved_slots = 0;  ///< The width of the active query, or zero if there is none.
    std::uint32_t slots_written = 0;   ///< Slots written while counting.
    std::uint32_t pause_depth = 0;
    /// The depth of the outermost `GpuPause::uncounted`, or zero.
    std::uint32_t uncounted_pause_depth = 0;
    bool counts_outside_spans = false;  ///< Whether work outside all spans is queried too.
    bool can_prepare = true;            ///< False once the list can no longer reset queries.
    /// The block for which `GpuCounterQueries::prepare` failed.
    const Block* failed_block = nullptr;
  };

  Writer(Device& owner, bool stream) noexcept;
  ~Writer() = default;

  void start_recording(void* target, bool labels) noexcept;
  void close_open_spans() noexcept;

  /// Ensures capacity for `timestamp_count` more timestamps besides the ends of the open spans, and
  /// acquires blocks if necessary. Returns whether it succeeded.
  bool reserve_additional(std::size_t timestamp_count) noexcept;

  /// Writes a timestamp that is not part of a nested span. Returns false if no slot is available.
  bool write_unnested_record(TimestampRecord record) noexcept;

  bool is_counting() const noexcept { return queries_.counters != 0; }
  void start_counting(bool counts_outside_spans) noexcept;

  /// Prepares the queries of `block` for this writer's counters. Returns whether they are usable.
  bool prepare(Block& block) noexcept;

  /// Returns a block to write to, or null if none is available.
  virtual Block* acquire_block() noexcept = 0;

  /// Invalidates the sample of `section`, whose sum would be too small because a span has no
  /// timestamps.
  virtual void invalidate_span(SectionHandle section, std::uint32_t once_run) noexcept = 0;

  Block* first_block_ = nullptr;                ///< The first block that was written.
  Block* block_ = nullptr;                      ///< The block that is being written.
  std::uint32_t used_slots_ = gpu_block_slots;  ///< The slots written in `block_`.
  Vector<Block*> spare_blocks_;                 ///< Acquired but not yet written, in order of use.
  Vector<OpenSpan> open_spans_;
  bool has_padding_ = false;
  std::size_t written_span_count_ = 0;
  /// Timestamps that need a slot at the end, like the ends of open spans.
  std::uint32_t reserved_timestamps_ = 0;

 private:
  /// Returns whether `timestamp_count` more timestamps fit in the block and need only
  /// `append_record`.
  NVPROF_INLINE bool can_use_fast_path(std::uint32_t timestamp_count) const noexcept {
    return used_slots_ + timestamp_count <= fast_path_slot_limit_ &&
           (!is_stream || frame_.get_index() == first_begin_frame_);
  }

  /// Stores `record` in the next slot of the block, and issues its timestamp.
  NVPROF_INLINE void append_record(TimestampRecord record) noexcept {
    NVPROF_ASSERT(used_slots_ < gpu_block_slots);
    Block& block = *block_;
    const std::uint32_t index = used_slots_++;
    record.frame_offset = frame_offset_;
    block.records[index] = record;
    provider_.write_timestamp(target_, block.first_slot + index);
    // The release store follows the write, so that the reader never requests an unissued timestamp.
    block.used.store(index + 1, std::memory_order_release);
  }

  void update_fast_path_limit() noexcept;
  std::uint32_t begin_span_slow_path(SectionHandle section, std::uint32_t once_run,
                                     const char* name, std::uint32_t trace_link) noexcept;
  bool acquire_spare_blocks(std::size_t timestamp_count) noexcept;
  bool advance_block(std::uint64_t frame) noexcept;
  bool write_record(TimestampRecord record) noexcept;
  void write_standalone_timestamp() noexcept;
  void end_span_slow_path(bool is_out_of_order) noexcept;
  void count_dropped_span(const OpenSpan& span, Problem problem) noexcept;

  /// Begins or ends a query to match the open spans and pauses. With `width_may_grow`, the new
  /// query gets capacity for the widest timestamp, because the host may call `set_width` next.
  void update_active_query(bool width_may_grow) noexcept;
  void begin_query(std::uint32_t required_slots) noexcept;

  /// Ends the active query, if any. Returns the width of the timestamp that must follow.
  std::uint32_t end_query() noexcept;
  void store_query_masks(std::uint32_t width) noexcept;

  GpuProvider& provider_;
  const FrameState& frame_;
  void* target_ = nullptr;
  std::uint32_t width_ = 1;
  std::uint32_t fast_path_slot_limit_ = 0;  ///< `gpu_block_slots`, or zero to force the slow path.
  std::uint16_t frame_offset_ = 0;
  bool paused_ = false;
  bool ended_ = false;
  bool labels_ = false;
  /// The latest frame in which a `TimestampKind::first_begin` was written.
  std::uint64_t first_begin_frame_ = ~std::uint64_t{0};

 protected:
  QueryState queries_;  ///< Declared last, so that the fields of the fast path share cache lines.
};

}  // namespace nvprof::detail
