// The state that `Statistics` stores for each section, frame counter and gauge.
#pragma once

#include "statistics/history.hpp"
#include "statistics/largest_samples.hpp"

namespace nvprof::detail {

/// The one GPU time or counter delta that a single-shot section has instead of a series.
struct OnceValue {
  /// Adds `added` to the sample if `new_run` and `new_execution` match the stored ones, and
  /// otherwise replaces the sample.
  void add(Sample added, std::uint32_t new_run, std::uint32_t new_execution) noexcept {
    if (run == new_run && execution == new_execution) added.value += sample.value;
    *this = {.run = new_run, .execution = new_execution, .sample = added};
  }

  /// Adds the sample to `sum`, the total over thread trees, which gets the later of the two frames.
  void add_to(std::optional<Sample>& sum) const noexcept {
    const Sample previous = sum.value_or(Sample{});
    sum = Sample{.frame = std::max(previous.frame, sample.frame),
                 .value = previous.value + sample.value};
  }

  std::uint32_t run = 0;  ///< As in `GpuSample`. Zero until there is a sample.
  std::uint32_t execution = 0;
  Sample sample;
};

/// A section's GPU times on one queue, in nanoseconds, or its deltas of one counter.
struct SectionTrack {
  SectionTrack* next = nullptr;
  std::uint32_t queue = no_queue;
  std::uint32_t counter = 0;  ///< Zero for GPU times.
  Series series;
  OnceValue once;
};

/// Finds the track of `queue` and `counter` in the list that starts at `track`, or returns null.
inline const SectionTrack* find_track(const SectionTrack* track, std::uint32_t queue,
                                      std::uint32_t counter = 0) noexcept {
  while (track != nullptr && (track->queue != queue || track->counter != counter))
    track = track->next;
  return track;
}

/// The latest run of a single-shot section. All zero in a rolling section's row.
struct OnceState {
  std::uint32_t run;
  double suspended_ticks;
};

/// The sum of a frame counter since the last reset.
struct FrameCounterState {
  double total;
};

/// The latest update of a gauge.
struct GaugeState {
  double value;
  std::uint64_t update_order;  ///< The update's `ValueSample::order`. Zero before the first update.
};

/// The state of one section, frame counter or gauge, except its `CallHistory`.
struct Row {
  // The tree's links. Siblings are in the order of their first samples.
  SectionIndex first_child = no_section;
  SectionIndex last_child = no_section;
  SectionIndex next = no_section;
  SectionIndex previous = no_section;

  bool is_listed = false;        ///< See `Statistics::is_listed`.
  bool has_ascii_name = false;   ///< The name is printable ASCII, so it needs no escaping.
  std::uint16_t name_width = 0;  ///< In terminal columns.
  std::uint32_t traits = 0;      ///< The union of its samples' `trait_*` bits.
  SectionTrack* gpu_tracks = nullptr;
  SectionTrack* counter_tracks = nullptr;
  LargestSamples largest_samples;

  /// The frame of the latest batched sample. The direct path updates only the `CallHistory`.
  std::uint64_t last_frame = 0;
  Series values;  ///< A counter's or gauge's values, or a rolling section's suspended ticks.

  /// The `SectionKind` selects the member: `counter` and `gauge` their own, and all others `once`.
  union {
    OnceState once{};
    FrameCounterState counter;
    GaugeState gauge;
  };
  std::uint64_t overrun_detection_frame =
      0;  ///< `Budgets` copies its budgets' field of this name here.
};

}  // namespace nvprof::detail
