#pragma once

#include <span>

#include "gpu/block_pool.hpp"
#include "gpu/span_tracer.hpp"

namespace nvprof::detail {

/// Pairs the timestamps of one queue into spans, one frame at a time, and turns them into samples.
class SpanResolver {
 public:
  /// Appends samples to `results`, and capture events to `trace_events`.
  SpanResolver(GpuRegistry& registry, SampleBatch& results, Vector<TracedSpan>& trace_events,
               std::uint32_t queue_index, const GpuQueueInfo& info) noexcept;

  /// Makes `frame` the open frame, and closes an earlier one. `frame` must not decrease.
  void enter_frame(std::uint64_t frame) noexcept;

  /// Adds the coverage sample of the open frame and closes it, if it precedes `frame`.
  void close_frames_before(std::uint64_t frame) noexcept;

  /// Adds a sample for each span that ends in `records`. `ticks` has one value for each record; if
  /// it is null, each such span is invalid and counted as `problem`. `span_begins` carries the open
  /// spans between calls.
  void resolve_records(std::span<const TimestampRecord> records, const std::uint64_t* ticks,
                       SpanBeginStack& span_begins, std::uint32_t execution,
                       Problem problem) noexcept;

  /// Extends the GPU interval of `timing` to include `tick`.
  void extend_timing(SubmissionTiming& timing, std::uint64_t tick) const noexcept;

  /// Adds a sample of how long the work of `timing` waited in the queue, and returns that time in
  /// nanoseconds. Returns NaN if the clocks are not aligned or the timestamps are invalid.
  double add_queue_delay(const SubmissionTiming& timing) noexcept;

  /// Invalidates the sample of `section` in the open frame.
  void invalidate_section(SectionHandle section, std::uint32_t once_run,
                          std::uint32_t execution) noexcept;

  /// Invalidates the samples of all sections in the open frame.
  void invalidate_frame() noexcept { is_frame_invalid_ = true; }

  ClockAlignment& get_alignment() noexcept { return alignment_; }

 private:
  /// A linked scope whose begin has been resolved, but not its end.
  struct OpenLink {
    std::uint32_t id;
    std::uint64_t begin;
  };

  /// Adds the span that `record` ends at the tick `end`. `span_begins` is indexed by depth.
  void add_span(const TimestampRecord& record, const SpanBegin* span_begins, std::uint64_t end,
                std::uint32_t execution, Problem problem) noexcept;
  void add_link(const TimestampRecord& record, std::uint64_t tick, Problem problem) noexcept;

  Model& model_;
  SampleBatch& results_;
  const std::uint32_t queue_index_;
  const GpuTicks ticks_;
  Coverage coverage_;
  ClockAlignment alignment_;
  SpanTracer tracer_;
  Vector<OpenLink> open_links_;
  /// Caches the index in `results_.gpu` of a section's latest sample. Sections may collide.
  std::array<std::uint32_t, 256> latest_samples_{};
  std::optional<std::uint64_t> frame_;
  bool is_frame_invalid_ = false;
};

}  // namespace nvprof::detail
