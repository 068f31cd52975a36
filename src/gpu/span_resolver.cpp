#include "gpu/span_resolver.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t max_open_links = 1024;

}  // namespace

SpanResolver::SpanResolver(GpuRegistry& registry, SampleBatch& results,
                           Vector<TracedSpan>& trace_events, std::uint32_t queue_index,
                           const GpuQueueInfo& info) noexcept
    : model_(registry.model),
      results_(results),
      queue_index_(queue_index),
      ticks_(info),
      coverage_(model_.memory, ticks_),
      alignment_(model_.clock, ticks_),
      tracer_(registry, trace_events, queue_index, ticks_, alignment_),
      open_links_(model_.memory) {}

void SpanResolver::enter_frame(std::uint64_t frame) noexcept {
  close_frames_before(frame);
  frame_ = frame;
}

void SpanResolver::close_frames_before(std::uint64_t frame) noexcept {
  if (!frame_ || *frame_ >= frame) return;
  GpuFrameSample sample{queue_index_,  std::exchange(is_frame_invalid_, false), *frame_, 0, 0,
                        invalid_sample};
  const std::optional<Coverage::Result> covered = coverage_.take_result();
  frame_.reset();
  if (!covered && !sample.dropped) return;
  if (covered) {
    sample.covered_ns = covered->covered_ns;
    sample.span_ns = covered->span_ns;
    const std::optional<std::uint64_t> begin = model_.frame.find_begin_ticks(sample.frame);
    if (begin && !is_invalid(sample.span_ns) && !is_invalid(alignment_.get_error_ns())) {
      sample.start_ticks = alignment_.get_cpu_ticks_since(*begin, covered->first_tick);
    }
  }
  results_.gpu_frames.push_or_drop(sample);
}

NVPROF_INLINE void SpanResolver::add_span(const TimestampRecord& record,
                                          const SpanBegin* span_begins, std::uint64_t end,
                                          std::uint32_t execution, Problem problem) noexcept {
  NVPROF_ASSERT(frame_.has_value());
  const SectionHandle section = record.get_section();
  const std::uint32_t once_run = record.get_once_run();
  const std::uint64_t begin = span_begins[record.depth].tick;
  const double ns = ticks_.get_duration_ns(begin, end);
  if (NVPROF_UNLIKELY(is_invalid(ns))) {
    model_.problems.add(problem);
    return invalidate_section(section, once_run, execution);
  }
  if (NVPROF_UNLIKELY(tracer_.is_enabled())) {
    tracer_.add({.section = section,
                 .frame = *frame_,
                 .begin = begin,
                 .end = end,
                 .outermost_begin = span_begins[0].tick,
                 .trace_link = execution == 0 ? span_begins[record.depth].trace_link : 0,
                 .depth = record.depth});
  }
  // Summing repeated calls here is cheaper than in the statistics, and keeps the batch small.
  std::uint32_t& latest_index =
      latest_samples_[get_section_index(section) % latest_samples_.size()];
  GpuSample* sample = latest_index < results_.gpu.size() ? &results_.gpu[latest_index] : nullptr;
  if (sample != nullptr && sample->section == section && sample->frame == *frame_ &&
      sample->queue == queue_index_ && once_run == 0) {
    sample->ns += ns;
  } else {
    latest_index = static_cast<std::uint32_t>(results_.gpu.size());
    if (!results_.gpu.push({section, *frame_, ns, queue_index_, once_run, execution})) {
      invalidate_frame();
    }
  }
  // Coverage is the union of the outermost spans. A single-shot span belongs to no frame.
  if (record.depth == 0 && once_run == 0) coverage_.add(begin, end);
}

void SpanResolver::invalidate_section(SectionHandle section, std::uint32_t once_run,
                                      std::uint32_t execution) noexcept {
  NVPROF_ASSERT(frame_.has_value());
  if (!results_.gpu.push({section, *frame_, invalid_sample, queue_index_, once_run, execution})) {
    invalidate_frame();
  }
  if (once_run == 0) coverage_.invalidate();
  if (tracer_.is_enabled()) tracer_.add_invalid_span(section, *frame_);
}

void SpanResolver::extend_timing(SubmissionTiming& timing, std::uint64_t tick) const noexcept {
  if (tick == gpu_no_time) return;
  if (timing.first_tick == gpu_no_time) timing.first_tick = timing.last_tick = tick;
  if (ticks_.get_distance(timing.first_tick, tick) < 0) timing.first_tick = tick;
  if (ticks_.get_distance(timing.last_tick, tick) > 0) timing.last_tick = tick;
}

double SpanResolver::add_queue_delay(const SubmissionTiming& timing) noexcept {
  const double run_ns = ticks_.get_duration_ns(timing.first_tick, timing.last_tick);
  if (is_invalid(run_ns) || is_invalid(alignment_.get_error_ns())) return invalid_sample;
  const double wait_ticks = alignment_.get_cpu_ticks_since(timing.cpu_tick, timing.first_tick);
  // The wait is clamped, because an idle queue may start before the host reports the submission.
  const double wait_ns = std::max(0.0, model_.clock.to_ns(wait_ticks));
  results_.gpu_delays.push_or_drop({queue_index_, timing.frame, wait_ns, run_ns});
  return wait_ns;
}

void SpanResolver::add_link(const TimestampRecord& record, std::uint64_t tick,
                            Problem problem) noexcept {
  const std::uint32_t id = record.get_linked_scope_id();
  OpenLink* link = std::ranges::find(open_links_, id, &OpenLink::id);
  const bool was_open = link != open_links_.end();
  const SpanBegin begin{.tick = was_open ? link->begin : gpu_no_time, .trace_link = 0};
  if (was_open) open_links_.erase(link, link + 1);

  if (record.kind == TimestampKind::link_end) {
    return add_span(TimestampRecord::make_end(record.get_section(), 0, 0), &begin, tick, 0,
                    was_open ? problem : Problem::gpu_lost);
  }
  const bool is_full = open_links_.size() == max_open_links;
  if (is_full) open_links_.erase(open_links_.begin(), open_links_.begin() + 1);
  if (was_open || is_full) model_.problems.add(Problem::gpu_lost);  // A begin without an end.
  open_links_.push_or_drop({.id = id, .begin = tick});
}

void SpanResolver::resolve_records(std::span<const TimestampRecord> records,
                                   const std::uint64_t* ticks, SpanBeginStack& span_begins,
                                   std::uint32_t execution, Problem problem) noexcept {
  for (std::size_t index = 0; index < records.size(); ++index) {
    const TimestampRecord& record = records[index];
    const std::uint64_t tick = ticks != nullptr ? ticks[index] : gpu_no_time;
    if (record.is_begin()) {
      span_begins[record.depth] = {.tick = tick, .trace_link = record.get_trace_link()};
    } else if (record.kind == TimestampKind::end) {
      add_span(record, span_begins.data(), tick, execution, problem);
    } else if (record.kind == TimestampKind::out_of_order_end) {
      model_.problems.add(Problem::gpu_misuse);
      invalidate_section(record.get_section(), record.get_once_run(), execution);
    } else if (record.is_linked()) {
      add_link(record, tick, problem);
    }
  }
}

}  // namespace nvprof::detail
