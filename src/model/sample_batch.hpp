// The samples that producers pass to the statistics.
#pragma once

#include <cmath>
#include <limits>

#include <bit>
#include "base/clock.hpp"
#include "model/section_table.hpp"

namespace nvprof::detail {

/// Represents a lost or unknown value. It is a NaN, so adding it invalidates a sum.
constexpr double invalid_sample = std::numeric_limits<double>::quiet_NaN();

/// Returns whether `value` is NaN or infinite. It tests the bits, to work under -ffast-math.
inline bool is_invalid(double value) noexcept {
  return ((std::bit_cast<std::uint64_t>(value) >> 52U) & 0x7FFU) == 0x7FFU;
}

/// Bits of `NodeTotals::traits`.
constexpr std::uint32_t trait_estimated = 1;
constexpr std::uint32_t trait_wait = 2;
constexpr std::uint32_t trait_long_call = 4;  ///< A call has exceeded `longest_tagged_ticks`.

constexpr std::uint64_t no_shortest_ticks = ~std::uint64_t{0};

/// Holds the totals of the calls of one section that one thread ended in one frame.
struct CallSample {
  SectionIndex section;
  std::uint32_t traits;
  std::uint64_t calls;
  std::uint64_t ticks;
  std::uint64_t self_ticks;
  std::uint64_t longest;
  std::uint64_t shortest;
};

/// Converts `sample` for the overflow row, which sums self times.
inline CallSample to_overflow_sample(const CallSample& sample) noexcept {
  const std::uint64_t self = is_negative_duration(sample.self_ticks) ? 0 : sample.self_ticks;
  return {.section = SectionTable::overflow,
          .traits = 0,
          .calls = sample.calls,
          .ticks = self,
          .self_ticks = self,
          .longest = 0,
          .shortest = no_shortest_ticks};
}

/// Holds a counter's sum, a gauge's value, or the ticks for which a section's calls were suspended.
struct ValueSample {
  SectionIndex section;
  double value;
  std::uint64_t order = 0;  ///< For a gauge: later updates have higher numbers.
};

/// Holds the calls of a single-shot section in one run.
struct OnceSample {
  CallSample calls;
  std::uint32_t run;
  std::uint64_t frame;
  double suspended_ticks;
};

/// Describes a frame. Its calls and values are the batch's entries from the previous frame's
/// `calls_end` and `values_end` up to its own.
struct FrameSample {
  bool counted = false;  ///< If false, its samples precede a reset and are discarded.
  std::uint64_t index = 0;
  double interval_ticks = 0;
  double work_ticks = 0;
  /// Corrects the previous frame's interval if that was a first frame. A first frame has no
  /// preceding gap between `end_frame` and `begin_frame`, so it is given the second frame's gap.
  double previous_gap_ticks = 0;
  std::size_t calls_end = 0;
  std::size_t values_end = 0;
  std::uint64_t begin_ticks = 0;
  std::uint64_t end_ticks = 0;
};

/// Holds the GPU time of one section on one queue in one frame.
struct GpuSample {
  SectionHandle section;
  std::uint64_t frame;
  double ns;
  std::uint32_t queue;
  std::uint32_t once_run;   ///< For a single-shot section, the run that recorded it.
  std::uint32_t execution;  ///< Numbers the executions of that run's command list.
};

/// Holds the totals of one GPU queue in one frame.
struct GpuFrameSample {
  std::uint32_t queue;
  bool dropped;  ///< Spans of unknown sections were lost, which invalidates all sections.
  std::uint64_t frame;
  double covered_ns;
  double span_ns;
  double start_ticks;  ///< On the CPU's clock, from the frame's beginning.
};

/// Holds the delay of one submission. It is only produced while the clocks are aligned.
struct GpuDelaySample {
  std::uint32_t queue;
  std::uint64_t frame;
  double wait_ns;  ///< From the report of the submission to its first timestamp; not negative.
  double run_ns;   ///< From its first timestamp to its last.
};

/// Denotes the CPU where a GPU queue's index is expected.
constexpr std::uint32_t no_queue = ~std::uint32_t{0};

/// Holds a counter's delta in a section. Samples of one frame are summed. For each section, counter
/// and queue, `frame` must not decrease.
struct CountSample {
  SectionHandle section;
  std::uint64_t frame;
  double value;
  std::uint32_t counter;       ///< From `CounterRegistry::register_counter`.
  std::uint32_t queue;         ///< The sample counts once this queue has resolved its frame.
  std::uint32_t once_run = 0;  ///< See `GpuSample` for this field and `execution`.
  std::uint32_t execution = 0;
};

/// Reports which frames a GPU queue has resolved.
struct GpuProgress {
  std::uint32_t queue;
  std::uint64_t resolved_end;  ///< All frames before this one are complete.
  double alignment_error_ns;
};

/// Holds the samples that producers have appended and the statistics have not consumed.
struct SampleBatch {
  explicit SampleBatch(Memory& memory) noexcept
      : calls(memory),
        values(memory),
        frames(memory),
        once(memory),
        gpu(memory),
        gpu_frames(memory),
        gpu_delays(memory),
        gpu_progress(memory),
        counts(memory) {}

  /// Calls `visit(array, other_array)` for each array of this batch and its counterpart in `other`.
  template <class Visit>
  void for_each_array_pair(SampleBatch& other, Visit visit) noexcept {
    visit(calls, other.calls);
    visit(values, other.values);
    visit(frames, other.frames);
    visit(once, other.once);
    visit(gpu, other.gpu);
    visit(gpu_frames, other.gpu_frames);
    visit(gpu_delays, other.gpu_delays);
    visit(gpu_progress, other.gpu_progress);
    visit(counts, other.counts);
  }

  void swap(SampleBatch& other) noexcept {
    for_each_array_pair(other, [](auto& array, auto& other_array) { array.swap(other_array); });
  }

  void clear() noexcept {
    for_each_array_pair(*this, [](auto& array, auto& /*same*/) { array.clear(); });
  }

  std::size_t get_size_bytes() noexcept {
    std::size_t sum = 0;
    for_each_array_pair(
        *this, [&](auto& array, auto& /*same*/) { sum += array.size() * sizeof(array[0]); });
    return sum;
  }

  void release() noexcept {
    for_each_array_pair(*this, [](auto& array, auto& /*same*/) { array.release(); });
  }

  Vector<CallSample> calls;
  Vector<ValueSample> values;
  Vector<FrameSample> frames;
  Vector<OnceSample> once;
  Vector<GpuSample> gpu;
  Vector<GpuFrameSample> gpu_frames;
  Vector<GpuDelaySample> gpu_delays;
  Vector<GpuProgress> gpu_progress;
  Vector<CountSample> counts;
};

}  // namespace nvprof::detail
