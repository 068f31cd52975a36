#pragma once

#include "analysis/causes.hpp"
#include "analysis/hitch_detector.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

constexpr std::array cause_sources = {CauseSource::frame_thread, CauseSource::gpu,
                                      CauseSource::worker};

/// Holds one section's time in one frame, on the CPU or a GPU queue.
struct SectionTime {
  double get_weight() const noexcept { return ms; }

  SectionHandle section = 0;
  double ms = 0;
  float self_ms = 0;
  std::uint32_t queue = no_queue;
};

/// Holds the times of a hitch frame or of a neighbor, which outlive the window.
struct FrameRecord {
  FrameTimes times;  ///< `interval_ms` is empty until the frame has ended.
  TopN<SectionTime, 64> sections;
};

/// Holds the fields of a `Hitch` without allocating.
struct HitchRecord {
  double get_extra_ms() const noexcept { return interval_ms - usual_ms.value_or(0); }
  /// Returns the extra time below which a section is not reported as a cause.
  double get_min_extra_ms() const noexcept {
    return std::max(get_extra_ms(), interval_ms / 100) / 10;
  }
  /// Returns the public form without `causes` and `frames`, which would allocate.
  Hitch get_summary() const noexcept;
  const Causes& get_causes(CauseSource source) const noexcept {
    return causes[static_cast<std::size_t>(source)];
  }
  Causes& get_causes(CauseSource source) noexcept {
    return causes[static_cast<std::size_t>(source)];
  }

  /// Returns the record of frame `other`, or null if that is neither `frame` nor a neighbor.
  auto* find_frame(this auto& self, std::uint64_t other) noexcept {
    const std::uint64_t index = other + hitch_frames_before - self.frame;  // Wraps if too early.
    return index < self.frames.size() ? &self.frames[static_cast<std::size_t>(index)] : nullptr;
  }

  std::uint64_t frame = 0;
  std::uint64_t first_frame = 0;
  std::uint32_t slow_frames = 0;
  bool complete = false;
  double interval_ms = 0;
  std::optional<double> usual_ms;
  double uncovered_ms = 0;
  double scattered_ms = 0;
  double gpu_extra_ms = 0;  ///< The extra time of the GPU frame that the GPU causes come from.
  std::array<Causes, cause_sources.size()> causes;  ///< Indexed by `CauseSource`.
  std::array<FrameRecord, hitch_frames_before + 1 + hitch_frames_after> frames;
};

/// Detects hitches and retains the latest and the longest, in preallocated memory. It reads section
/// times only for a hitch frame and its neighbors.
class HitchLog {
 public:
  explicit HitchLog(const FrameReader& reader) noexcept
      : reader_(reader), slots_(reader.get_statistics().get_model().memory) {}

  /// Allocates `max_hitches` records. Returns false if memory is exhausted.
  [[nodiscard]] bool init() noexcept { return slots_.reserve(max_hitches); }
  void release() noexcept;
  void reset() noexcept;
  void set_rule(const HitchRule& rule) noexcept { detector_.set_rule(rule); }

  /// Processes `frame` after it has ended on the CPU. `interval_ms` may be invalid.
  void add_frame(std::uint64_t frame, double interval_ms) noexcept;
  /// Adds the times of `frame`, now complete on `queue`, to the hitches that it neighbors.
  void add_gpu_frame(std::uint32_t queue, std::uint64_t frame) noexcept;

  /// Sets `complete` on one hitch whose neighbors and GPU results have all arrived, and returns it.
  /// Returns null if there is none.
  const HitchRecord* complete_next_hitch() noexcept {
    return incomplete_count_ != 0 ? find_and_complete_hitch() : nullptr;
  }

  /// Returns the number of retained hitches.
  std::size_t size() const noexcept { return slots_.size(); }
  /// Returns the retained hitch at `index`, where 0 is the oldest.
  const HitchRecord& operator[](std::size_t index) const noexcept {
    NVPROF_ASSERT(index < size());
    return slots_[order_[index]];
  }

  /// Returns the number of hitches since the last reset, including evicted ones.
  std::uint64_t get_total_count() const noexcept { return total_count_; }

  /// Returns the record of `frame` from any retained hitch, or null.
  const FrameRecord* find_frame(std::uint64_t frame) const noexcept;
  /// Returns the retained hitches, oldest first.
  std::vector<Hitch> get_hitches() const;

 private:
  HitchRecord& get_newest() noexcept {
    NVPROF_ASSERT(!slots_.empty());
    return slots_[order_[slots_.size() - 1]];
  }
  /// Appends a slot to `order_`. At capacity, it reuses that of the shortest hitch in the older
  /// half.
  void allocate_newest() noexcept;
  void analyze_hitch(HitchRecord& hitch) noexcept;
  void record_section_times(FrameRecord& record, std::uint32_t queue, std::uint64_t frame) noexcept;
  void record_cpu_frame(HitchRecord& hitch, std::uint64_t frame) noexcept;
  void record_gpu_frame(HitchRecord& hitch, std::uint32_t queue, std::uint64_t frame) noexcept;
  const HitchRecord* find_and_complete_hitch() noexcept;

  const FrameReader& reader_;
  HitchDetector detector_;
  Vector<HitchRecord> slots_;
  std::array<std::uint8_t, max_hitches> order_{};  ///< Indices into `slots_`, oldest first.
  std::uint64_t neighbor_end_ = 0;  ///< One past the last frame that neighbors any hitch.
  std::uint32_t incomplete_count_ = 0;
  std::uint64_t total_count_ = 0;
};

}  // namespace nvprof::detail
