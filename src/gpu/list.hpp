#pragma once

#include "gpu/writer.hpp"

namespace nvprof::detail {

/// A writer whose records are final when it ends, and are resolved once for each submission.
class List final : public Writer {
 public:
  struct DroppedSpan {
    SectionHandle section;
    std::uint32_t once_run;
  };

  /// A secondary list that this list executes.
  struct Inclusion {
    List* list;
    /// Whether its results are copied to mirror blocks, which the including list owns, because
    /// another list also includes it.
    bool uses_mirror_blocks;
    /// The slots that the including list had written, if that list has counters.
    std::uint32_t preceding_slot_count;
  };

  using RangeVisitor = void (*)(void*, GpuSlots, GpuSlot, CounterSet);

  explicit List(Device& owner) noexcept;

  void open(const GpuListInfo& list_info) noexcept;
  void write_linked_timestamp(SectionHandle section, std::uint32_t id, TimestampKind kind) noexcept;

  /// Adds `secondary` to the lists that this one executes. Requires `Device::mutex`.
  void include(List& secondary) noexcept;

  /// Updates the query state for an executed secondary list; call it before `include`. Unless
  /// `is_included`, the counts of the open spans become unknown.
  void account_for_secondary(bool is_included) noexcept;

  /// Ends the recording. Returns whether the list has timestamps to read.
  bool end() noexcept;
  void visit_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept;
  void visit_query_ranges(GpuSlotSet set, RangeVisitor visit, void* user) const noexcept;

  /// Calls `visit(block, result_slots)` for each block of this list until it returns false. Returns
  /// whether all calls returned true.
  template <class Visit>
  bool for_each_own_block(Visit visit) const {
    for (const Block* block = first_block_; block != nullptr;
         block = block->next.load(std::memory_order_relaxed)) {
      if (!visit(*block,
                 GpuSlots{block->first_slot, block->used.load(std::memory_order_relaxed)})) {
        return false;
      }
    }
    return true;
  }

  /// Works like `for_each_own_block`, for the blocks of the secondary lists.
  template <class Visit>
  bool for_each_included_block(Visit visit) const {
    const Block* const* mirror = mirror_blocks_.begin();
    return std::ranges::all_of(included, [&](const Inclusion& secondary) {
      return secondary.list->for_each_own_block([&](const Block& block, GpuSlots result_slots) {
        if (secondary.uses_mirror_blocks) result_slots.first = (*mirror++)->first_slot;
        return visit(block, result_slots);
      });
    });
  }

  /// Visits this list's own blocks, and then those of its secondary lists.
  template <class Visit>
  bool for_each_block(Visit visit) const {
    return for_each_own_block(visit) && for_each_included_block(visit);
  }

  /// Returns the blocks to the pool and clears the list for reuse. `has_reset_blocks` says that its
  /// reset commands have executed.
  void recycle(bool has_reset_blocks) noexcept;

  /// Returns whether the host must reset its slots between submissions.
  bool needs_host_reset() const noexcept { return !info.resets_after_use && !info.single_use; }

  /// Resets the slots that it writes. No submission of it may be pending.
  void reset_on_host() const noexcept;

  /// Returns the request for `result_slots` of the submission `execution` on `queue`.
  GpuRead make_read_request(GpuQueue queue, GpuSlots result_slots,
                            std::uint64_t execution) const noexcept {
    return {.queue = queue,
            .slots = result_slots,
            .list_tag = tag,
            .execution = execution,
            .executions = submission_count};
  }

  const Block* get_first_block() const noexcept { return first_block_; }
  bool has_spare_blocks() const noexcept {
    return !spare_blocks_.empty() || !refill_blocks_.empty();
  }

  /// Returns the number of this list's own spans in each submission.
  std::size_t get_span_count() const noexcept { return written_span_count_; }
  bool has_spans() const noexcept {
    return written_span_count_ != 0 || has_links_ || !dropped_spans.empty() || has_unknown_drops ||
           !included.empty();
  }
  std::size_t get_slot_count() const noexcept;

  /// Returns a bit for each `GpuSlotSet` that is nonempty or may become so.
  std::uint32_t get_nonempty_sets() const noexcept;

  /// Returns whether work ran that no query or pause accounts for. None of the list's own spans
  /// then has counts.
  bool has_uncounted_work() const noexcept { return has_uncounted_work_; }

  GpuListInfo info;
  std::uint64_t tag = 0;
  Vector<DroppedSpan> dropped_spans;
  /// Spans were dropped whose sections are unknown, so the whole frame is invalid.
  bool has_unknown_drops = false;
  Vector<Inclusion> included;

  // Guarded by `Device::mutex`.
  std::uint32_t references = 0;  ///< Held by the `GpuList`, unread submissions and includers.
  std::uint64_t submission_count = 0;
  std::uint32_t unread_submissions = 0;
  bool was_included = false;
  bool has_completed = false;  ///< It is known to have run to its end.
  /// The GPU may run it at an unknown time, so its slots cannot be trusted.
  bool unsynchronized = false;
  std::uint64_t retired_frame = 0;  ///< The frame in which its quarantine began.
  List* next = nullptr;             ///< Links the device's free or quarantined lists.

 private:
  Block* acquire_block() noexcept override;
  void invalidate_span(SectionHandle section, std::uint32_t once_run) noexcept override;

  struct SkippedSlots {
    GpuSlots slots;
    CounterSet counters;
  };

  void acquire_reservation() noexcept;
  bool acquire_mirror_blocks(const List& secondary) noexcept;

  Vector<Block*> blocks_to_reset_;  ///< The blocks of `GpuSlotSet::fresh`.
  Vector<Block*> refill_blocks_;    ///< The blocks of `GpuSlotSet::refill`.
  Vector<Block*> mirror_blocks_;    ///< Result storage for `Inclusion::uses_mirror_blocks`.
  Vector<SkippedSlots> skipped_;
  /// `Reservation::list_index`, if the list has a reservation.
  std::optional<std::size_t> list_index_;
  std::size_t dropped_span_count_ = 0;
  bool has_links_ = false;
  bool has_uncounted_work_ = false;
};

}  // namespace nvprof::detail
