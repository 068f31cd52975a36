#include "gpu/queue.hpp"

#include "gpu/device.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t max_submissions = 65536;
/// `has_later_completed_frame` checks a pending submission once it is this many frames old.
constexpr std::uint64_t overtaken_after_frames = 16;

Problem get_read_problem(GpuReadStatus status) {
  const bool arrived = status == GpuReadStatus::ready || status == GpuReadStatus::invalid;
  return arrived ? Problem::gpu_invalid : Problem::gpu_lost;
}

}  // namespace

Queue::Queue(Device& device, GpuQueue queue_id, std::uint32_t registered_index,
             const GpuQueueInfo& info) noexcept
    : id(queue_id),
      queue_index(registered_index),
      device_(device),
      span_resolver_(device.registry, device.results, device.trace_events, registered_index, info),
      count_resolver_(device.model, device.selection, device.info.counter_queries, device.results,
                      queue_id, registered_index),
      submissions_(device.model.memory),
      invalid_frames_(device.model.memory),
      submission_ticks_(device.model.memory),
      resolved_end_(device.model.frame.get_index()) {
  static_cast<void>(invalid_frames_.reserve(1));
}

Queue::~Queue() {
  while (streams_ != nullptr) {
    device_.model.memory.destroy(std::exchange(streams_, streams_->next_in_queue));
  }
}

void Queue::add_stream(Stream& stream) noexcept {
  stream.next_in_queue = std::exchange(streams_, &stream);
}

bool Queue::add_submission(List& list, bool is_readable, std::uint64_t task) noexcept {
  NVPROF_ASSERT(device_.mutex.is_locked_by_caller());
  Model& model = device_.model;
  const Submission submission{.list = &list,
                              .frame = model.frame.get_index(),
                              .execution = list.submission_count++,
                              .cpu_tick = model.clock.now(),
                              .task = task,
                              .is_readable = is_readable,
                              .is_enabled = model.enabled.load(std::memory_order_relaxed)};
  if (submissions_.size() < max_submissions && submissions_.push(submission)) {
    ++list.references;
    ++list.unread_submissions;
  } else {
    list.unsynchronized = true;
    model.problems.add(Problem::gpu_overflow, list.get_span_count());
    invalidate_frame(submission.frame);
  }
  return submission.is_enabled && list.has_spans();
}

void Queue::invalidate_frame(std::uint64_t frame) noexcept {
  NVPROF_ASSERT(device_.mutex.is_locked_by_caller());
  constexpr std::size_t max_ranges = 256;
  const bool starts_new_range =
      invalid_frames_.empty() ||
      (frame > invalid_frames_.back().last + 1 && invalid_frames_.size() < max_ranges);
  if (starts_new_range && invalid_frames_.push({.first = frame, .last = frame})) return;
  if (!invalid_frames_.empty()) {
    invalid_frames_.back().last = std::max(invalid_frames_.back().last, frame);
  }
}

bool Queue::has_work() const noexcept {
  for (const Stream* stream = streams_; stream != nullptr; stream = stream->next_in_queue) {
    if (stream->read_block->next.load(std::memory_order_relaxed) != nullptr ||
        stream->read_block->used.load(std::memory_order_relaxed) != stream->read_slot_count) {
      return true;
    }
  }
  return !submissions_.empty();
}

std::optional<std::uint64_t> Queue::seek_next_frame(Stream& stream) noexcept {
  for (;;) {
    Block& block = *stream.read_block;
    // `next` is loaded first: once it is set, `used` is final.
    Block* next = block.next.load(std::memory_order_acquire);
    if (stream.read_slot_count < block.used.load(std::memory_order_acquire)) {
      return block.first_frame + block.records[stream.read_slot_count].frame_offset;
    }
    if (next == nullptr) return std::nullopt;
    stream.read_block = next;
    stream.read_slot_count = 0;
    if (&block != &stream.get_sentinel()) device_.pool.release_block(block, false);
  }
}

std::optional<std::uint64_t> Queue::find_oldest_frame() noexcept {
  std::optional<std::uint64_t> oldest;
  const auto include_frame = [&](std::uint64_t frame) {
    oldest = std::min(oldest.value_or(frame), frame);
  };
  if (!submissions_.empty()) include_frame(submissions_[0].frame);
  if (!invalid_frames_.empty()) include_frame(invalid_frames_[0].first);
  for (Stream* stream = streams_; stream != nullptr; stream = stream->next_in_queue) {
    if (const auto frame = seek_next_frame(*stream)) include_frame(*frame);
  }
  return oldest;
}

GpuReadStatus Queue::read(const GpuRead& request, std::uint64_t* ticks, Mode mode) noexcept {
  if (mode == Mode::abandon) return GpuReadStatus::lost;
  if (mode == Mode::skip_reads || device_.is_lost) return GpuReadStatus::pending;
  const GpuReadStatus status = device_.provider.read(request, ticks);
  if (status != GpuReadStatus::device_lost) return status;
  device_.is_lost = true;
  return GpuReadStatus::pending;
}

/// All `records` belong to one frame, so only end timestamps can precede a `first_begin`.
void Queue::update_stream_timing(Stream& stream, std::span<const TimestampRecord> records,
                                 const std::uint64_t* ticks) noexcept {
  if (stream.timing && stream.timing->frame != resolving_frame_) finish_stream_timing(stream);
  if (ticks == nullptr) return stream.timing.reset();
  NVPROF_ASSERT(!records.empty());
  const auto begin = std::ranges::find_if(records, &TimestampRecord::is_begin);
  if (!stream.timing && begin != records.end() && begin->kind == TimestampKind::first_begin) {
    stream.timing = SubmissionTiming{.frame = resolving_frame_, .cpu_tick = begin->get_cpu_tick()};
    span_resolver_.extend_timing(*stream.timing, ticks[begin - records.begin()]);
  }
  if (stream.timing) span_resolver_.extend_timing(*stream.timing, ticks[records.size() - 1]);
}

void Queue::finish_stream_timing(Stream& stream) noexcept {
  if (stream.timing) span_resolver_.add_queue_delay(*stream.timing);
  stream.timing.reset();
}

void Queue::resolve_stream_counts(Stream& stream, const Block& block, GpuSlots slots) noexcept {
  if (NVPROF_LIKELY(!count_resolver_.is_enabled())) return stream.count_cursor.span_begins.clear();
  if (!count_resolver_.resolve_stream_slots(block, slots, stream.count_cursor)) {
    span_resolver_.invalidate_frame();
  }
}

bool Queue::resolve_stream(Stream& stream, std::uint64_t frame, Mode mode) noexcept {
  for (auto next = seek_next_frame(stream); next && *next <= frame;
       next = seek_next_frame(stream)) {
    const Block& block = *stream.read_block;
    const TimestampRecord* first = block.records + stream.read_slot_count;
    const TimestampRecord* last =
        std::partition_point(first, block.records + block.used.load(std::memory_order_acquire),
                             [&](const TimestampRecord& record) {
                               return block.first_frame + record.frame_offset <= frame;
                             });
    const GpuSlots slots{block.first_slot + stream.read_slot_count,
                         static_cast<std::uint32_t>(last - first)};
    // The counts are read first, because a stream's timestamps can be read only once.
    if (NVPROF_UNLIKELY(count_resolver_.is_enabled()) && mode == Mode::read && !device_.is_lost &&
        !count_resolver_.read_stream_slots(block, slots)) {
      return false;
    }
    std::uint64_t ticks[gpu_block_slots];
    const GpuReadStatus status = read({.queue = id, .slots = slots}, ticks, mode);
    if (status == GpuReadStatus::pending) {
      count_resolver_.discard_counts();
      return false;
    }
    resolve_stream_counts(stream, block, slots);
    const std::uint64_t* valid_ticks = status == GpuReadStatus::ready ? ticks : nullptr;
    span_resolver_.resolve_records({first, last}, valid_ticks, stream.span_begins, 0,
                                   get_read_problem(status));
    update_stream_timing(stream, {first, last}, valid_ticks);
    stream.read_slot_count += slots.count;
  }
  return true;
}

GpuReadStatus Queue::read_submission(const Submission& submission, Mode mode) noexcept {
  const List& list = *submission.list;
  if (!submission.is_readable || list.unsynchronized) return GpuReadStatus::lost;
  GpuReadStatus status = GpuReadStatus::ready;
  submission_ticks_.clear();
  list.for_each_block([&](const Block& /*block*/, GpuSlots result_slots) {
    std::uint64_t discarded[gpu_block_slots];
    const bool has_capacity = submission_ticks_.reserve_additional(result_slots.count);
    status = read(list.make_read_request(id, result_slots, submission.execution),
                  has_capacity ? submission_ticks_.end() : discarded, mode);
    if (has_capacity) submission_ticks_.set_end(submission_ticks_.end() + result_slots.count);
    if (!has_capacity && status == GpuReadStatus::ready) status = GpuReadStatus::lost;
    return status == GpuReadStatus::ready;
  });
  return status;
}

bool Queue::has_later_completed_frame(const Submission& submission) noexcept {
  if (device_.model.frame.get_index() - submission.frame < overtaken_after_frames) return false;
  constexpr std::ptrdiff_t max_probes = 4;
  const Submission* later = &submission;
  const Submission* const end = submissions_.end();
  for (std::ptrdiff_t probe = 0; probe < max_probes; ++probe) {
    // Threads may report the submissions of one frame out of order, so only later frames count.
    later = std::find_if(later + 1, end, [&](const Submission& candidate) {
      return candidate.frame > later->frame && candidate.list != submission.list &&
             candidate.is_readable && !candidate.list->unsynchronized &&
             candidate.list->get_first_block() != nullptr;
    });
    if (later == end) return false;
    // Results that have been overwritten also prove that their submission has executed.
    if (read_submission(*later, Mode::read) != GpuReadStatus::pending) {
      return read_submission(submission, Mode::read) == GpuReadStatus::pending;
    }
  }
  return false;
}

void Queue::resolve_submission(const Submission& submission, GpuReadStatus status) noexcept {
  const List& list = *submission.list;
  const auto execution = static_cast<std::uint32_t>(submission.execution);
  const std::uint64_t* ticks = status == GpuReadStatus::ready ? submission_ticks_.begin() : nullptr;
  SubmissionTiming timing{.frame = submission.frame, .cpu_tick = submission.cpu_tick};
  list.for_each_block([&](const Block& block, GpuSlots result_slots) {
    const std::uint32_t used = result_slots.count;
    span_resolver_.resolve_records({block.records, used}, ticks, submission_span_begins_, execution,
                                   get_read_problem(status));
    if (ticks == nullptr) return true;
    std::uint32_t last = used - 1;
    while (block.records[last].kind == TimestampKind::padding) --last;
    span_resolver_.extend_timing(timing, ticks[0]);
    span_resolver_.extend_timing(timing, ticks[last]);
    ticks += used;
    return true;
  });
  if (list.has_spans()) span_resolver_.add_queue_delay(timing);
  if (list.has_spans() && submission.task != 0) {
    device_.provider.executed(submission.task, id, timing.first_tick, timing.last_tick);
  }
  const auto invalidate_dropped_spans = [&](const List& owner) {
    for (const List::DroppedSpan& span : owner.dropped_spans) {
      span_resolver_.invalidate_section(span.section, span.once_run, execution);
    }
    if (owner.has_unknown_drops) span_resolver_.invalidate_frame();
  };
  invalidate_dropped_spans(list);
  for (const List::Inclusion& secondary : list.included) invalidate_dropped_spans(*secondary.list);
}

bool Queue::resolve_submissions(std::uint64_t frame, Mode mode) noexcept {
  Submission* submission = submissions_.begin();
  for (; submission != submissions_.end() && submission->frame <= frame; ++submission) {
    List& list = *submission->list;
    GpuReadStatus status = read_submission(*submission, mode);
    if (status == GpuReadStatus::pending) {
      if (mode != Mode::read || !has_later_completed_frame(*submission)) break;
      list.unsynchronized = true;
      status = GpuReadStatus::lost;
    }
    if (NVPROF_UNLIKELY(count_resolver_.is_enabled()) && submission->is_enabled) {
      if (status == GpuReadStatus::ready &&
          !count_resolver_.read_submission(list, submission->execution))
        break;
      if (!count_resolver_.resolve_submission(list, submission->execution)) {
        span_resolver_.invalidate_frame();
      }
    }
    if (submission->is_enabled) resolve_submission(*submission, status);
    list.has_completed = list.has_completed || (submission->is_readable && !list.unsynchronized);
    if (list.needs_host_reset() && status == GpuReadStatus::ready) list.reset_on_host();
    NVPROF_ASSERT(list.unread_submissions != 0);
    --list.unread_submissions;
    device_.release_list(list);
  }
  const bool is_complete = submission == submissions_.end() || submission->frame > frame;
  submissions_.erase(submissions_.begin(), submission);
  return is_complete;
}

void Queue::free_finished_streams() noexcept {
  for (Stream** link = &streams_; *link != nullptr;) {
    Stream* stream = *link;
    if (!stream->is_finished || seek_next_frame(*stream)) {
      link = &stream->next_in_queue;
      continue;
    }
    *link = stream->next_in_queue;
    finish_stream_timing(*stream);
    if (stream->read_block != &stream->get_sentinel()) {
      device_.pool.release_block(*stream->read_block, false);
    }
    device_.model.memory.destroy(stream);
  }
}

void Queue::resolve_results(Mode mode) noexcept {
  NVPROF_ASSERT(device_.mutex.is_locked_by_caller());
  const Model& model = device_.model;
  const std::uint64_t open_frame = model.frame.get_index();
  std::uint64_t complete_end = open_frame;
  while (const std::optional<std::uint64_t> oldest = find_oldest_frame()) {
    // A span that a thread publishes after its frame was closed is attributed to the next frame.
    resolving_frame_ = std::max({*oldest, resolved_end_, resolving_frame_});
    span_resolver_.enter_frame(resolving_frame_);
    count_resolver_.enter_frame(resolving_frame_);
    while (!invalid_frames_.empty() && invalid_frames_[0].first <= resolving_frame_) {
      span_resolver_.invalidate_frame();
      invalid_frames_[0].first = resolving_frame_ + 1;
      if (invalid_frames_[0].last <= resolving_frame_) {
        invalid_frames_.erase(invalid_frames_.begin(), invalid_frames_.begin() + 1);
      }
    }
    bool is_complete = resolve_submissions(resolving_frame_, mode);
    for (Stream* stream = streams_; stream != nullptr; stream = stream->next_in_queue) {
      is_complete = resolve_stream(*stream, resolving_frame_, mode) && is_complete;
    }
    if (!is_complete) complete_end = std::min(open_frame, resolving_frame_);
    if (!is_complete || resolving_frame_ >= open_frame) break;
  }
  resolved_end_ = std::max(resolved_end_, complete_end);
  // No more results will arrive after `Mode::abandon`, so the open frame is closed too.
  const std::uint64_t reported_end = resolved_end_ + (mode == Mode::abandon ? 1 : 0);
  span_resolver_.close_frames_before(reported_end);
  for (Stream* stream = streams_; stream != nullptr; stream = stream->next_in_queue) {
    if (stream->timing && stream->timing->frame < reported_end) finish_stream_timing(*stream);
  }
  free_finished_streams();
  device_.results.gpu_progress.push_or_drop(
      {queue_index, reported_end, span_resolver_.get_alignment().get_error_ns()});
}

}  // namespace nvprof::detail
