#pragma once

#include <span>

#include "gpu/gpu_registry.hpp"
#include "gpu/timeline.hpp"

namespace nvprof::detail {

/// Holds a span's event until the end of the poll, when `Model::mutex` is taken to write it.
struct TracedSpan {
  SectionHandle section;
  GpuSpanEvent event;
};

/// Converts the spans of one queue to capture events on the CPU's time axis.
class SpanTracer {
 public:
  struct Span {
    SectionHandle section;
    std::uint64_t frame;
    std::uint64_t begin;
    std::uint64_t end;
    std::uint64_t outermost_begin;  ///< The begin tick of the enclosing span of depth zero.
    std::uint32_t trace_link;
    std::uint8_t depth;
  };

  /// Appends an event for each span to `events`.
  SpanTracer(GpuRegistry& registry, Vector<TracedSpan>& events, std::uint32_t queue_index,
             const GpuTicks& ticks, const ClockAlignment& alignment) noexcept
      : model_(registry.model),
        trace_(registry.trace),
        events_(events),
        queue_index_(queue_index),
        ticks_(ticks),
        alignment_(alignment) {}

  /// Returns whether a capture is recording.
  bool is_enabled() const noexcept { return trace_.is_open(); }

  void add(const Span& span) noexcept;

  /// Adds an event that marks the sample of `section` in `frame` as invalid.
  void add_invalid_span(SectionHandle section, std::uint64_t frame) noexcept;

 private:
  ClockAnchor estimate_anchor(const Span& span) noexcept;
  void append_event(SectionHandle section, const GpuSpanEvent& event) noexcept;

  const Model& model_;
  TraceBuffer& trace_;
  Vector<TracedSpan>& events_;
  const std::uint32_t queue_index_;
  const GpuTicks& ticks_;
  const ClockAlignment& alignment_;
  std::optional<ClockAnchor> estimated_anchor_;
  std::uint64_t estimated_frame_ = 0;
};

/// Writes `spans` and `results`, the output of one poll, to the trace. Requires `Model::mutex`.
void trace_gpu_results(const Model& model, TraceBuffer& trace, std::span<const TracedSpan> spans,
                       const SampleBatch& results) noexcept;

}  // namespace nvprof::detail
