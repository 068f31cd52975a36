// Writes the samples that the collector makes to the trace buffer. Each function requires
// `Model::mutex`.
#pragma once

#include <span>

#include "model/model.hpp"
#include "trace/trace_buffer.hpp"

namespace nvprof::detail {

void trace_sum(const Model& model, TraceBuffer& trace, const CallSample& sample) noexcept;
void trace_value(const Model& model, TraceBuffer& trace, SectionIndex section,
                 const ValueEvent& event) noexcept;
void trace_counts(const Model& model, TraceBuffer& trace,
                  std::span<const CountSample> samples) noexcept;

/// Writes one value for each section in `values`, which it sorts, and then `frame`.
void trace_frame(const Model& model, TraceBuffer& trace, const FrameSample& frame,
                 std::span<ValueSample> values) noexcept;

}  // namespace nvprof::detail
