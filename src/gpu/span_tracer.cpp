#include "gpu/span_tracer.hpp"

#include "trace/collected_events.hpp"

namespace nvprof::detail {

/// Estimates the relation of the clocks when the API cannot read the GPU clock. Work cannot start
/// before its frame begins or after the current time. The previous estimate is reused while it
/// meets both bounds; otherwise the first span is placed at the begin of its frame.
ClockAnchor SpanTracer::estimate_anchor(const Span& span) noexcept {
  if (estimated_anchor_ && estimated_frame_ == span.frame) return *estimated_anchor_;
  const std::uint64_t now = model_.clock.now();
  const std::uint64_t frame_begin = model_.frame.find_begin_ticks(span.frame).value_or(now);
  const std::uint64_t first =
      span.outermost_begin != gpu_no_time ? span.outermost_begin : span.begin;
  std::uint64_t cpu = frame_begin;
  if (estimated_anchor_) {
    const double elapsed_cpu_ticks =
        ticks_.to_ns(ticks_.get_distance(estimated_anchor_->gpu, first)) /
        model_.clock.get_ns_per_tick();
    const std::uint64_t extrapolated =
        estimated_anchor_->cpu + static_cast<std::uint64_t>(static_cast<std::int64_t>(
                                     std::clamp(elapsed_cpu_ticks, -1e18, 1e18)));
    if (!is_negative_duration(extrapolated - frame_begin) &&
        !is_negative_duration(now - extrapolated)) {
      cpu = extrapolated;
    }
  }
  estimated_frame_ = span.frame;
  return *(estimated_anchor_ = ClockAnchor{.cpu = cpu, .gpu = first});
}

void SpanTracer::append_event(SectionHandle section, const GpuSpanEvent& event) noexcept {
  if (!events_.push({.section = section, .event = event})) trace_.count_dropped();
}

void SpanTracer::add(const Span& span) noexcept {
  const bool aligned = !is_invalid(alignment_.get_error_ns());
  const ClockAnchor anchor = aligned ? alignment_.get_anchor() : estimate_anchor(span);
  // Both ends are rounded, so that spans which touch on the GPU do not overlap in the file.
  const std::int64_t begin_offset = ticks_.get_distance(anchor.gpu, span.begin);
  const double begin_ns = std::round(ticks_.to_ns(begin_offset));
  const double end_ns = std::round(ticks_.to_ns(begin_offset) +
                                   ticks_.to_ns(ticks_.get_distance(span.begin, span.end)));
  append_event(span.section,
               {.frame = span.frame,
                .anchor_ticks = anchor.cpu,
                .begin_ns = static_cast<std::int64_t>(std::clamp(begin_ns, -1e18, 1e18)),
                .duration_ns = end_ns - begin_ns,
                .link_id = span.trace_link,
                .queue = queue_index_,
                .depth = span.depth,
                .aligned = aligned});
}

void SpanTracer::add_invalid_span(SectionHandle section, std::uint64_t frame) noexcept {
  append_event(section, {.frame = frame, .duration_ns = invalid_sample, .queue = queue_index_});
}

void trace_gpu_results(const Model& model, TraceBuffer& trace, std::span<const TracedSpan> spans,
                       const SampleBatch& results) noexcept {
  const std::uint64_t dropped_before = trace.get_dropped_count();
  for (const TracedSpan& span : spans) {
    trace.write_collected(TraceKind::gpu_span, span.section, span.event);
  }
  trace_counts(model, trace, results.counts);
  const bool spans_missing = trace.get_dropped_count() != dropped_before;
  for (GpuFrameSample frame : results.gpu_frames) {
    frame.dropped = frame.dropped || spans_missing;
    trace.write_collected(TraceKind::gpu_frame, 0, frame);
  }
  for (const GpuDelaySample& delay : results.gpu_delays) {
    trace.write_collected(TraceKind::gpu_delay, 0, delay);
  }
}

}  // namespace nvprof::detail
