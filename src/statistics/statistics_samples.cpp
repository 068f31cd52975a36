// Adds samples to `Statistics`.
#include "statistics/statistics.hpp"

namespace nvprof::detail {

bool Statistics::add_frame(const FrameSample& frame, std::span<const CallSample> calls,
                           std::span<const ValueSample> values) noexcept {
  if (frame.counted) end_frame_ = frame.index + 1;
  const bool counted = frame.counted && frame.index >= first_counted_frame_;
  for (const ValueSample& sample : values) {
    add_value(sample, counted ? std::optional(frame.index) : std::nullopt);
  }
  for (const CallSample& sample : calls) {
    if (counted) {
      add_calls(sample, frame.index);
    } else {
      list_row(sample.section);  // Keeps siblings in the order of their first calls.
    }
  }
  if (!counted) return false;

  for (const SectionIndex gauge : gauges_) {
    add_to_series(rows_[gauge].values, frame.index, rows_[gauge].gauge.value);
  }
  if (frame.previous_gap_ticks != 0 && frame.index > first_counted_frame_) {
    add_to_series(interval_ticks_, frame.index - 1, frame.previous_gap_ticks);
  }
  add_to_series(interval_ticks_, frame.index, frame.interval_ticks);
  add_to_series(work_ticks_, frame.index, frame.work_ticks);
  return true;
}

bool Statistics::allocate_call_ring(SectionIndex index) noexcept {
  Ring<CallHistory::Entry>& ring = call_histories_[index].get_ring();
  if (ring.has_storage()) return true;
  const SectionIndex parent = get_section(index).parent;
  return (get_section(parent).kind != SectionKind::rolling || allocate_call_ring(parent)) &&
         ring.set_capacity(memory_, get_history_frames());
}

void Statistics::add_calls(const CallSample& sample, std::uint64_t frame) noexcept {
  if (list_row(sample.section)) {
    CallHistory& history = call_histories_[sample.section];
    rows_[sample.section].traits |= sample.traits;
    rows_[sample.section].last_frame = frame;
    if (allocate_call_ring(sample.section)) return history.add(frame, sample);
  }
  model_.problems.add(Problem::section_overflow, sample.calls);
  call_histories_[SectionTable::overflow].add(frame, to_overflow_sample(sample));
}

void Statistics::add_value(const ValueSample& sample, std::optional<std::uint64_t> frame) noexcept {
  if (!list_row(sample.section)) return model_.problems.add(Problem::counter_overflow);
  Row& row = rows_[sample.section];
  row.last_frame = end_frame_;
  const SectionKind kind = get_section(sample.section).kind;
  if (kind == SectionKind::gauge) {
    if (row.gauge.update_order == 0 && !gauges_.push(sample.section)) {
      return model_.problems.add(Problem::counter_overflow);
    }
    if (sample.order > row.gauge.update_order) {
      row.gauge = {.value = sample.value, .update_order = sample.order};
    }
  } else if (frame) {
    if (!add_to_series(row.values, *frame, sample.value))
      model_.problems.add(Problem::counter_overflow);
    if (kind == SectionKind::counter) row.counter.total += sample.value;
  }
}

void Statistics::add_once(const OnceSample& sample) noexcept {
  const SectionIndex index = sample.calls.section;
  if (!list_row(index)) return model_.problems.add(Problem::section_overflow, sample.calls.calls);
  NVPROF_ASSERT(get_section(index).kind != SectionKind::counter &&
                get_section(index).kind != SectionKind::gauge);
  Row& row = rows_[index];
  if (std::exchange(row.once.run, sample.run) != sample.run) {
    call_histories_[index].clear();
    row.once.suspended_ticks = 0;
  }
  row.traits |= sample.calls.traits;
  row.once.suspended_ticks += sample.suspended_ticks;
  call_histories_[index].add_to_totals(sample.frame, sample.calls);
}

bool Statistics::has_once_sample(SectionIndex index) const noexcept {
  return call_histories_[index].get_totals().calls != 0 &&
         rows_[index].once.run >= rows_[get_section(index).once_root].once.run;
}

SectionTrack* Statistics::find_or_add_track(SectionTrack* Row::* tracks,
                                            const CountSample& sample) noexcept {
  const SectionIndex index = get_section_index(sample.section);
  if (!list_row(index) ||
      (sample.queue != no_queue && find_or_add_gpu_queue(sample.queue) == nullptr))
    return nullptr;
  SectionTrack** link = &(rows_[index].*tracks);
  while (*link != nullptr && ((*link)->queue != sample.queue || (*link)->counter != sample.counter))
    link = &(*link)->next;
  if (*link == nullptr) *link = memory_.create<SectionTrack>();
  if (*link == nullptr) return nullptr;
  (*link)->queue = sample.queue;
  (*link)->counter = sample.counter;
  return *link;
}

NVPROF_INLINE bool Statistics::add_to_track(SectionTrack* Row::* tracks,
                                            const CountSample& sample) noexcept {
  const SectionIndex index = get_section_index(sample.section);
  if (NVPROF_UNLIKELY(!model_.sections.is_alive(sample.section))) return false;
  SectionTrack* track = index < rows_.size() ? rows_[index].*tracks : nullptr;
  if (track == nullptr || track->queue != sample.queue || track->counter != sample.counter)
    track = find_or_add_track(tracks, sample);
  if (NVPROF_LIKELY(track != nullptr)) {
    rows_[index].last_frame = end_frame_;
    if (sample.once_run != 0) {
      track->once.add({.frame = sample.frame, .value = sample.value}, sample.once_run,
                      sample.execution);
      return true;
    }
    const bool may_be_incomplete = NVPROF_UNLIKELY(sample.frame < lost_sample_end_frame_) &&
                                   !track->series.get_ring().has_storage();
    if (sample.frame < first_counted_frame_ ||
        add_to_series(track->series, sample.frame,
                      may_be_incomplete ? invalid_sample : sample.value))
      return true;
  }
  // The sample is lost. If a track is allocated later in the same frame, its sum may lack this
  // sample, so `may_be_incomplete` makes that track's value for the frame invalid.
  lost_sample_end_frame_ = std::max(lost_sample_end_frame_, sample.frame + 1);
  return false;
}

void Statistics::add_gpu_spans(std::span<const GpuSample> samples) noexcept {
  for (const GpuSample& sample : samples) {
    if (!add_to_track(&Row::gpu_tracks, {.section = sample.section,
                                         .frame = sample.frame,
                                         .value = sample.ns,
                                         .counter = 0,
                                         .queue = sample.queue,
                                         .once_run = sample.once_run,
                                         .execution = sample.execution})) {
      model_.problems.add(Problem::gpu_lost);
    }
  }
}

void Statistics::add_counts(std::span<const CountSample> samples) noexcept {
  for (const CountSample& sample : samples) {
    if (!add_to_track(&Row::counter_tracks, sample)) {
      model_.problems.add(Problem::counter_unread);
      continue;
    }
    NVPROF_ASSERT(sample.counter < max_section_counters);
    std::uint64_t& end = counter_end_frames_[sample.counter];
    end = sample.once_run != 0 ? ~std::uint64_t{0} : std::max(end, end_frame_);
  }
}

std::uint64_t Statistics::get_sampled_counter_mask() const noexcept {
  const std::uint64_t first = get_window().first;
  std::uint64_t mask = 0;
  for (std::size_t counter = 0; counter < max_section_counters; ++counter) {
    if (counter_end_frames_[counter] > first) mask |= std::uint64_t{1} << counter;
  }
  return mask;
}

bool Statistics::add_gpu_frame(const GpuFrameSample& sample) noexcept {
  QueueHistory* history = find_or_add_gpu_queue(sample.queue);
  if (history == nullptr || sample.frame < first_counted_frame_) return false;
  if (sample.dropped) {
    add_to_series(history->dropped, sample.frame, 0);
    return true;
  }
  add_to_series(history->covered_ns, sample.frame, sample.covered_ns);
  add_to_series(history->span_ns, sample.frame, sample.span_ns);
  add_to_series(history->start_ticks, sample.frame, sample.start_ticks);
  return true;
}

std::optional<ItemFrame> Statistics::add_gpu_delay(const GpuDelaySample& sample) noexcept {
  QueueHistory* history = find_or_add_gpu_queue(sample.queue);
  if (history == nullptr || sample.frame < first_counted_frame_) return std::nullopt;
  const auto to_item_times = [](double ns) {
    return ItemTimes{.total_ns = ns, .shortest_ns = ns, .longest_ns = ns};
  };
  const ItemFrame items{.frame = sample.frame,
                        .count = 1,
                        .wait = to_item_times(sample.wait_ns),
                        .run = to_item_times(sample.run_ns)};
  const ItemSample item{.wait_ns = static_cast<float>(sample.wait_ns),
                        .run_ns = static_cast<float>(sample.run_ns),
                        .weight = 1};
  history->submissions.add(memory_, get_series_capacity(), items, {&item, 1});
  return items;
}

void Statistics::set_gpu_progress(const GpuProgress& progress) noexcept {
  QueueHistory* history = find_or_add_gpu_queue(progress.queue);
  if (history == nullptr) return;
  if (std::exchange(history->resolved_end, progress.resolved_end) != progress.resolved_end) {
    history->last_progress_end = end_frame_;
  }
  history->alignment_error_ns = progress.alignment_error_ns;
}

bool Statistics::add_work_items(const WorkQueueSample& sample,
                                std::span<const ItemSample> items) noexcept {
  if (sample.items.frame < first_counted_frame_ ||
      (sample.queue >= work_queues_.size() &&
       !work_queues_.resize(sample.queue + std::size_t{1}))) {
    return false;
  }
  WorkQueueHistory& history = work_queues_[sample.queue];
  history.name = sample.name;
  history.items.add(memory_, get_series_capacity(), sample.items, items);
  return true;
}

QueueHistory* Statistics::find_or_add_gpu_queue(std::uint32_t index) noexcept {
  if (index >= gpu_queues_.size() && !gpu_queues_.resize(index + std::size_t{1})) return nullptr;
  gpu_queues_[index].used = true;
  return &gpu_queues_[index];
}

}  // namespace nvprof::detail
