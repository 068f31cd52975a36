// GPU spans for the agents of `nvprof-frames run`, which begin a span in one intercepted call and
// end it in another. `GpuScope` does not fit, because a thread may interleave several command
// buffers.
#pragma once

#include "nvprof/gpu.hpp"

#ifndef NVPROF_DISABLE
namespace nvprof::detail {

/// Measures only GPU time, on a writer without labels. The spans of one writer must nest.
class NVPROF_API GpuSpan {
 public:
  GpuSpan() = default;
  GpuSpan(GpuSpan&& other) noexcept { *this = static_cast<GpuSpan&&>(other); }
  GpuSpan& operator=(GpuSpan&& other) noexcept;
  ~GpuSpan() { discard(); }

  /// Begins a span of `section` on `writer`. The span must be closed, and stays closed if `writer`
  /// or `section` cannot be timed.
  void begin(const GpuWriter& writer, SectionRef section) noexcept;

  /// Writes the end timestamp, if the span is open.
  void end() noexcept;

  /// Closes the span without an end timestamp, so that it has no sample.
  void discard() noexcept;

  /// Returns whether the span has begun and has been neither ended nor discarded.
  bool is_open() const noexcept { return depth_ != 0; }

 private:
  Writer* writer_ = nullptr;
  std::uint32_t generation_ = 0;  ///< The writer's generation when the span began.
  std::uint32_t depth_ = 0;       ///< The span's depth from one, or zero while it is closed.
};

}  // namespace nvprof::detail
#endif
