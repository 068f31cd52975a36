#include "gpu/count_resolver.hpp"

#include "gpu/list.hpp"

namespace nvprof::detail {
namespace {

bool has_query_masks(const Block& block) {
  return block.counters.load(std::memory_order_acquire) != 0;
}

void reset_cursor(CountCursor& cursor) {
  cursor.current = {};
  cursor.span_begins.clear();
}

}  // namespace

void CumulativeCounts::add_gap(CounterSet counters) noexcept {
  for (std::uint32_t index = 0; index < gaps.size(); ++index) gaps[index] += counters >> index & 1U;
}

CountResolver::CountResolver(Model& model, const CounterSelection& selection,
                             GpuCounterQueries* queries, SampleBatch& results, GpuQueue queue,
                             std::uint32_t queue_index) noexcept
    : model_(model),
      selection_(selection),
      queries_(queries),
      results_(results),
      queue_(queue),
      queue_index_(queue_index),
      counts_(model.memory),
      primary_(model.memory),
      secondary_(model.memory) {}

void CountResolver::exclude_later_counters() noexcept {
  ids_ = selection_.ids;
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    if (frame_ < selection_.first_frames[index]) frame_counters_ &= ~(1U << index);
  }
}

GpuReadStatus CountResolver::read_block(const Block& block, std::uint32_t first,
                                        const GpuRead& request) noexcept {
  const std::size_t offset = counts_.size();
  if (!counts_.resize(offset + request.slots.count)) return GpuReadStatus::lost;
  return has_query_masks(block)
             ? queries_->read(request, block.query_masks.queried + first, &counts_[offset])
             : GpuReadStatus::ready;
}

bool CountResolver::finish_reading(GpuReadStatus status) noexcept {
  if (status != GpuReadStatus::ready) discard_counts();
  return status != GpuReadStatus::pending;
}

bool CountResolver::read_stream_slots(const Block& block, GpuSlots slots) noexcept {
  return finish_reading(
      read_block(block, slots.first - block.first_slot, {.queue = queue_, .slots = slots}));
}

bool CountResolver::read_submission(const List& list, std::uint64_t execution) noexcept {
  GpuReadStatus status = GpuReadStatus::ready;
  list.for_each_block([&](const Block& block, GpuSlots result_slots) {
    status = read_block(block, 0, list.make_read_request(queue_, result_slots, execution));
    return status == GpuReadStatus::ready;
  });
  return finish_reading(status);
}

void CountResolver::begin_resolving(CounterSet possible, std::uint64_t execution) noexcept {
  resolving_counters_ = frame_counters_ & possible;
  execution_ = static_cast<std::uint32_t>(execution);
}

bool CountResolver::finish_resolving() noexcept {
  discard_counts();
  return !std::exchange(has_dropped_samples_, false);
}

bool CountResolver::resolve_stream_slots(const Block& block, GpuSlots slots,
                                         CountCursor& cursor) noexcept {
  begin_resolving(all_pipeline_statistics, 0);
  for (std::uint32_t index = 0; index < slots.count; ++index) {
    resolve_record(block, slots.first - block.first_slot + index, index, cursor);
  }
  return finish_resolving();
}

bool CountResolver::resolve_submission(const List& list, std::uint64_t execution) noexcept {
  begin_resolving(list.info.possible_counters, execution);
  reset_cursor(primary_);
  std::size_t result_index = 0;
  std::size_t included_result_index = list.get_slot_count();
  const List::Inclusion* secondary = list.included.begin();
  const auto add_secondaries_before = [&](std::size_t slot) {
    for (; secondary != list.included.end() && secondary->preceding_slot_count <= slot;
         ++secondary) {
      add_secondary(*secondary->list, included_result_index);
    }
  };
  list.for_each_own_block([&](const Block& block, GpuSlots slots) {
    for (std::uint32_t slot_index = 0; slot_index < slots.count; ++slot_index, ++result_index) {
      add_secondaries_before(result_index);
      if (list.has_uncounted_work()) primary_.current.add_gap(all_pipeline_statistics);
      resolve_record(block, slot_index, result_index, primary_);
    }
    return true;
  });
  add_secondaries_before(~std::size_t{0});
  invalidate_dropped_spans(list);
  return finish_resolving();
}

/// All work of `secondary`, inside its spans or not, counts toward the primary list's open spans.
void CountResolver::add_secondary(const List& secondary, std::size_t& result_index) noexcept {
  reset_cursor(secondary_);
  secondary.for_each_own_block([&](const Block& block, GpuSlots slots) {
    for (std::uint32_t slot_index = 0; slot_index < slots.count; ++slot_index) {
      if (secondary.has_uncounted_work()) secondary_.current.add_gap(all_pipeline_statistics);
      resolve_record(block, slot_index, result_index++, secondary_);
    }
    return true;
  });
  secondary_.current.add_gap(~secondary.get_valid_trailing_counters());
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    primary_.current.totals[index] += secondary_.current.totals[index];
    primary_.current.gaps[index] += secondary_.current.gaps[index];
  }
  invalidate_dropped_spans(secondary);
}

void CountResolver::invalidate_dropped_spans(const List& list) noexcept {
  for (const auto& span : list.dropped_spans) add_span(span.section, span.once_run, nullptr, {});
}

void CountResolver::add_query(const Block& block, std::uint32_t slot_index,
                              std::size_t result_index, CumulativeCounts& current) const noexcept {
  if (result_index >= counts_.size() || !has_query_masks(block)) {
    return current.add_gap(all_pipeline_statistics);
  }
  const std::uint32_t used = block.used.load(std::memory_order_acquire);
  std::uint32_t width = 1;
  while (slot_index + width < used &&
         block.records[slot_index + width].kind == TimestampKind::padding)
    ++width;

  NVPROF_ASSERT(result_index + width <= counts_.size());
  CounterSet valid = block.query_masks.valid[slot_index];
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    if (!has_counter(block.query_masks.queried[slot_index], index)) continue;
    if (counts_[result_index][index] == gpu_no_count) valid &= ~(1U << index);
    // A driver may put the sum of all views in the first slot, and leave the others unwritten.
    for (std::uint32_t view = 0; view < width; ++view) {
      const std::uint64_t count = counts_[result_index + view][index];
      if (count != gpu_no_count) current.totals[index] += count;
    }
  }
  current.add_gap(~valid);
}

void CountResolver::resolve_record(const Block& block, std::uint32_t slot_index,
                                   std::size_t result_index, CountCursor& cursor) noexcept {
  NVPROF_ASSERT(slot_index < gpu_block_slots);
  const TimestampRecord& record = block.records[slot_index];
  if (record.kind == TimestampKind::padding) return;
  add_query(block, slot_index, result_index, cursor.current);
  if (record.is_begin()) {
    // An outer span whose begin was not seen gets different `gaps`, so that it is invalid.
    CumulativeCounts unknown_begin = cursor.current;
    for (std::uint32_t& gaps : unknown_begin.gaps) --gaps;
    if (cursor.span_begins.resize(record.depth, unknown_begin)) {
      cursor.span_begins.push_or_drop(cursor.current);
    }
  } else if (record.is_end()) {
    const bool paired = record.depth < cursor.span_begins.size();
    add_span(
        record.get_section(), record.get_once_run(),
        paired && record.kind == TimestampKind::end ? &cursor.span_begins[record.depth] : nullptr,
        cursor.current);
    if (paired) cursor.span_begins.set_end(&cursor.span_begins[record.depth]);
  } else if (record.kind == TimestampKind::link_end) {
    // The work between the two lists of a linked scope is unknown.
    add_span(record.get_section(), 0, nullptr, cursor.current);
  }
}

void CountResolver::add_span(SectionHandle section, std::uint32_t once_run,
                             const CumulativeCounts* begin, const CumulativeCounts& end) noexcept {
  Vector<CountSample>& samples = results_.counts;
  std::uint32_t& latest_index =
      latest_samples_[get_section_index(section) % latest_samples_.size()];
  std::size_t sample_index = latest_index;
  const auto previous_size = static_cast<std::uint32_t>(samples.size());
  bool all_valid = true;
  for (std::uint32_t index = 0; index < pipeline_statistic_count; ++index) {
    if (!has_counter(resolving_counters_, index)) continue;
    const bool valid = begin != nullptr && begin->gaps[index] == end.gaps[index];
    all_valid = all_valid && valid;
    const double value =
        valid ? static_cast<double>(end.totals[index] - begin->totals[index]) : invalid_sample;
    // Summing repeated calls here is cheaper than in the statistics, and keeps the batch small.
    CountSample* sum = sample_index < previous_size ? &samples[sample_index++] : nullptr;
    if (valid && sum != nullptr && sum->section == section && sum->frame == frame_ &&
        sum->queue == queue_index_ && sum->counter == ids_[index] && once_run == 0) {
      sum->value += value;
    } else {
      latest_index = previous_size;
      if (!samples.push(
              {section, frame_, value, ids_[index], queue_index_, once_run, execution_})) {
        has_dropped_samples_ = true;
        all_valid = false;
      }
    }
  }
  if (!all_valid) model_.problems.add(Problem::counter_unread);
}

}  // namespace nvprof::detail
