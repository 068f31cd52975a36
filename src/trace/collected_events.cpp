#include "trace/collected_events.hpp"

namespace nvprof::detail {

void trace_sum(const Model& model, TraceBuffer& trace, const CallSample& sample) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  trace.write_collected(TraceKind::sum, model.sections.get_handle(sample.section), sample);
}

void trace_value(const Model& model, TraceBuffer& trace, SectionIndex section,
                 const ValueEvent& event) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  trace.write_collected(TraceKind::value, model.sections.get_handle(section), event);
}

void trace_counts(const Model& model, TraceBuffer& trace,
                  std::span<const CountSample> samples) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  for (const CountSample& sample : samples) {
    trace.write_collected(TraceKind::count, sample.section, sample);
  }
}

void trace_frame(const Model& model, TraceBuffer& trace, const FrameSample& frame,
                 std::span<ValueSample> values) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  // Each thread has its own sample. A gauge takes the latest one; other values add up.
  std::ranges::sort(values, {}, [](const ValueSample& sample) {
    return std::pair(sample.section, sample.order);
  });
  for (auto sample = values.begin(); sample != values.end();) {
    const SectionIndex section = sample->section;
    double value = 0;
    for (; sample != values.end() && sample->section == section; ++sample) {
      value = (sample->order != 0 ? 0 : value) + sample->value;
    }
    trace_value(model, trace, section, {.time_ticks = frame.end_ticks, .value = value});
  }
  const std::uint64_t dropped_before = trace.get_dropped_count();
  trace.write_collected(TraceKind::frame, 0,
                        FrameEvent{.index = frame.index,
                                   .begin_ticks = frame.begin_ticks,
                                   .end_ticks = frame.end_ticks,
                                   .interval_ticks = frame.interval_ticks,
                                   .work_ticks = frame.work_ticks,
                                   .partial = trace.is_partial(frame.index)});
  // If the frame event was dropped, a reader would attribute this frame's events to the next one.
  if (trace.get_dropped_count() != dropped_before) trace.mark_partial(frame.index + 1);
}

}  // namespace nvprof::detail
