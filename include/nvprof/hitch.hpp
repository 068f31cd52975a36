// Hitches, which are frames much longer than the preceding ones, and their causes. See
// docs/analysis.md.
#pragma once

#include "nvprof/section_ref.hpp"
#include "nvprof/statistics.hpp"

NVPROF_BEGIN_NAMESPACE

/// Limits the retained hitches: the latest `max_hitches / 2`, and the longest of the earlier ones.
constexpr std::uint32_t max_hitches = 16;
/// Gives the number of preceding frames that a hitch retains. A slow GPU frame can stall the CPU up
/// to three frames later.
constexpr std::uint32_t hitch_frames_before = 3;
/// Gives the number of following frames that a hitch retains.
constexpr std::uint32_t hitch_frames_after = 2;
/// Gives the number of consecutive slow frames that count as a lasting change of load.
constexpr std::uint32_t lasting_frames = 8;

/// Defines which frame intervals are hitches.
struct HitchRule {
  bool enabled = true;
  /// A hitch exceeds the median of the last 32 intervals times this factor, which is at least 1.
  double factor = 1.5;
  /// A hitch also exceeds that median by more than this time.
  double min_extra_ms = 4;
  /// If set, this replaces both conditions: any longer interval is a hitch.
  std::optional<double> threshold_ms;
};

/// Identifies where the extra time of a `HitchCause` was spent.
enum class CauseSource : std::uint8_t { frame_thread, gpu, worker };

/// Describes a section that exceeded its median time by more than its descendants explain.
struct HitchCause {
  CauseSource source = CauseSource::frame_thread;
  std::string path;   ///< The section's path, truncated to its last 255 bytes.
  std::string where;  ///< A worker's thread name, or a GPU queue's API and name.
  SectionRef section;
  std::uint64_t frame = 0;  ///< The hitch's frame or, on the GPU, one shortly before it.
  double time_ms = 0;
  double extra_ms = 0;  ///< The time above the median, minus that of causes in descendants.
  bool wait = false;    ///< The section is an NVPROF_WAIT; check the GPU and worker causes.
};

/// Holds the times of one frame. An unknown time is empty.
struct FrameTimes {
  std::uint64_t frame = 0;
  std::optional<double> interval_ms;
  std::optional<double> work_ms;
  std::optional<double> gpu_ms;  ///< The covered time of the busiest queue.
};

/// Describes one slow frame, or a run of consecutive slow frames.
struct Hitch {
  /// The frame that was analyzed: the first of the run, unless a later one was much longer.
  std::uint64_t frame = 0;
  double interval_ms = 0;
  std::optional<double> usual_ms;  ///< The median interval before the run.

  std::uint64_t first_frame = 0;  ///< The first frame of the run.
  std::uint32_t slow_frames = 0;  ///< The length of the run, up to `lasting_frames`.
  bool lasting = false;           ///< The load changed, and the run became the new median.
  bool complete = false;          ///< The following frames and all GPU results have arrived.

  /// Up to four causes per source, ordered by `CauseSource` and then by descending `extra_ms`.
  /// Workers and the GPU run in parallel with the frame thread, so their times overlap with its
  /// time.
  std::vector<HitchCause> causes;
  double uncovered_ms = 0;    ///< Extra time that no section of the frame thread covers.
  double scattered_ms = 0;    ///< Extra time in sections that are each below `least_named_ms`.
  double least_named_ms = 0;  ///< The minimum extra time of a cause.

  /// The frame and its neighbors, oldest first. `Profiler::breakdown` accepts each of them.
  std::vector<FrameTimes> frames;
};

NVPROF_END_NAMESPACE
