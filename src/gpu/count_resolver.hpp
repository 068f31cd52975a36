#pragma once

#include "gpu/block_pool.hpp"

namespace nvprof::detail {

class List;

/// The profiler's id of each counter, indexed by `PipelineStatistic`.
using CounterIds = std::array<std::uint32_t, pipeline_statistic_count>;

/// The pipeline statistics that are selected on a device. Writers read `counters` without a lock;
/// the other fields require `Device::mutex`.
struct CounterSelection {
  std::atomic<CounterSet> counters{0};
  CounterIds ids{};
  /// The first frame that each counter covers completely.
  std::array<std::uint64_t, pipeline_statistic_count> first_frames{};
};

/// The sums of a writer's queries up to one timestamp.
struct CumulativeCounts {
  /// Records that `counters` missed some work since the previous timestamp.
  void add_gap(CounterSet counters) noexcept;

  GpuCounts totals{};
  /// Counts the `add_gap` calls. The difference of two `totals` is valid only if their `gaps` are
  /// equal.
  std::array<std::uint32_t, pipeline_statistic_count> gaps{};
};

/// The position of a pass over the timestamps of one writer.
struct CountCursor {
  explicit CountCursor(Memory& memory) noexcept : span_begins(memory) {}

  CumulativeCounts current;
  /// The sums at the begin of each open span, indexed by depth.
  Vector<CumulativeCounts> span_begins;
};

/// Reads the counter queries of one queue and sums them into the counts of spans.
class CountResolver {
 public:
  CountResolver(Model& model, const CounterSelection& selection, GpuCounterQueries* queries,
                SampleBatch& results, GpuQueue queue, std::uint32_t queue_index) noexcept;

  /// Starts resolving `frame`. Its counters are fixed on first entry, so that no sum is partial.
  void enter_frame(std::uint64_t frame) noexcept {
    if (std::exchange(frame_, frame) == frame) return;
    frame_counters_ = selection_.counters.load(std::memory_order_relaxed);
    if (NVPROF_UNLIKELY(frame_counters_ != 0)) exclude_later_counters();
  }

  /// Returns whether the frame has counters, which the functions below require.
  bool is_enabled() const noexcept { return frame_counters_ != 0; }

  /// Reads the counts of `slots` in `block` for `resolve_stream_slots`. Returns false while they
  /// are pending.
  bool read_stream_slots(const Block& block, GpuSlots slots) noexcept;

  /// Reads the counts of the submission `execution` of `list` for `resolve_submission`. Returns
  /// false while they are pending.
  bool read_submission(const List& list, std::uint64_t execution) noexcept;

  /// Adds a sample for each span that ends in `slots` of `block`, and advances `cursor`. The
  /// samples are invalid unless the counts were read. Returns false if samples were dropped.
  bool resolve_stream_slots(const Block& block, GpuSlots slots, CountCursor& cursor) noexcept;

  /// Works like `resolve_stream_slots`, for all spans of the submission `execution` of `list`.
  bool resolve_submission(const List& list, std::uint64_t execution) noexcept;

  /// Discards counts that were read but will not be resolved.
  void discard_counts() noexcept { counts_.clear(); }

 private:
  void exclude_later_counters() noexcept;
  GpuReadStatus read_block(const Block& block, std::uint32_t first,
                           const GpuRead& request) noexcept;

  /// Discards the counts unless `status` is `ready`. Returns false if it is `pending`.
  bool finish_reading(GpuReadStatus status) noexcept;
  void begin_resolving(CounterSet possible, std::uint64_t execution) noexcept;
  bool finish_resolving() noexcept;
  void add_secondary(const List& secondary, std::size_t& result_index) noexcept;
  void invalidate_dropped_spans(const List& list) noexcept;

  /// Adds the query at `slot_index` of `block`, whose result is `counts_[result_index]`, to
  /// `current`.
  void add_query(const Block& block, std::uint32_t slot_index, std::size_t result_index,
                 CumulativeCounts& current) const noexcept;
  void resolve_record(const Block& block, std::uint32_t slot_index, std::size_t result_index,
                      CountCursor& cursor) noexcept;

  /// Adds the difference of `end` and `begin` to the samples of `section`. A null `begin` makes
  /// them invalid.
  void add_span(SectionHandle section, std::uint32_t once_run, const CumulativeCounts* begin,
                const CumulativeCounts& end) noexcept;

  Model& model_;
  const CounterSelection& selection_;
  GpuCounterQueries* const queries_;
  SampleBatch& results_;
  const GpuQueue queue_;
  const std::uint32_t queue_index_;
  std::uint64_t frame_ = ~std::uint64_t{0};
  CounterSet frame_counters_ = 0;
  CounterIds ids_{};

  Vector<GpuCounts> counts_;  ///< One for each slot, in the order of `List::for_each_block`.
  CountCursor primary_;
  CountCursor secondary_;
  /// Caches the index in `results_.counts` of a section's latest samples. Sections may collide.
  std::array<std::uint32_t, 256> latest_samples_{};

  // Valid between `begin_resolving` and `finish_resolving`.
  CounterSet resolving_counters_ = 0;
  std::uint32_t execution_ = 0;
  bool has_dropped_samples_ = false;
};

}  // namespace nvprof::detail
