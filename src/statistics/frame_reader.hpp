#pragma once

#include "nvprof/hitch.hpp"
#include "statistics/formulas.hpp"
#include "statistics/statistics.hpp"

namespace nvprof::detail {

/// Finds the value of `series` in `frame`, which may be invalid. Returns nothing without a sample.
std::optional<double> find_frame_value(const Series& series, std::uint64_t frame) noexcept;

/// A section's total and self time in one frame.
struct CpuTime {
  double ms;
  double self_ms;
};

/// Reads single frames and the section trees from `Statistics`. A frame must be in the window, or
/// among the last `min_history_frames` that the CPU or the given GPU queue completed.
class FrameReader {
 public:
  explicit FrameReader(Statistics& statistics) noexcept : statistics_(statistics) {}

  /// Returns the CPU time of section `index` in `frame`, or nothing if it did not run.
  std::optional<CpuTime> get_cpu_time(SectionIndex index, std::uint64_t frame) const noexcept;

  /// Returns the time of section `index` in `frame` on `queue`, which is `no_queue` for the CPU.
  /// Returns nothing if the section did not run, and `invalid_sample` if its time was lost.
  std::optional<double> get_time_ms(SectionIndex index, std::uint32_t queue,
                                    std::uint64_t frame) const noexcept;

  /// Returns the interval of `frame`, or `invalid_sample` if it is unknown.
  double get_interval_ms(std::uint64_t frame) const noexcept;

  /// Returns the work time of `frame`, or `invalid_sample` if it is unknown.
  double get_work_ms(std::uint64_t frame) const noexcept;

  /// Returns the covered time of `queue` in `frame`, or `invalid_sample` if it is unknown.
  double get_covered_ms(std::uint32_t queue, std::uint64_t frame) const noexcept;

  /// Returns the interval and work time of `frame`, and the covered time of its busiest queue.
  FrameTimes get_frame_times(std::uint64_t frame) const noexcept;

  /// Converts `ticks` of the profiler's clock to milliseconds.
  double to_ms(double ticks) const noexcept { return statistics_.get_model().clock.to_ms(ticks); }

  /// Calls `visit` with the index of each listed child of `parent`, in display order.
  template <class Visit>
  void for_each_child(SectionIndex parent, Visit visit) const {
    for (SectionIndex child = statistics_.get_row(parent).first_child; child != no_section;
         child = statistics_.get_row(child).next) {
      visit(child);
    }
    // The overflow row is linked into no tree, and is shown last in the frame thread's.
    if (parent == SectionTable::frame_root) visit(SectionTable::overflow);
  }

  /// Calls `visit` with the root index of each thread tree, the frame thread's first.
  template <class Visit>
  void for_each_root(Visit visit) const {
    for (SectionIndex root = statistics_.get_first_root(); root != no_section;
         root = statistics_.get_row(root).next) {
      visit(root);
    }
  }

  /// Calls `visit` with the index of each listed rolling or single-shot section, in index order.
  template <class Visit>
  void for_each_section(Visit visit) const {
    for (SectionIndex index = 0; index < statistics_.get_row_count(); ++index) {
      if (!statistics_.is_listed(index)) continue;
      const SectionKind kind = statistics_.get_section(index).kind;
      if (kind == SectionKind::rolling || kind == SectionKind::once) visit(index);
    }
  }

  /// Returns the public reference to section `index`.
  SectionRef get_section_ref(SectionIndex index) const noexcept {
    return {statistics_.get_model().sections.get_handle(index),
            statistics_.get_model().profiler_id};
  }

  /// Returns the index of `section`, or nothing if it belongs to another profiler, has been
  /// removed, or is not listed.
  std::optional<SectionIndex> resolve_section_ref(SectionRef section) const noexcept;

  /// Returns the name of section `index`.
  std::string_view get_name(SectionIndex index) const noexcept {
    const StoredName& stored = statistics_.get_section(index).name;
    return {stored.text, stored.size};
  }

  /// Returns the statistics that this reads.
  Statistics& get_statistics() const noexcept { return statistics_; }

 private:
  Statistics& statistics_;
};

}  // namespace nvprof::detail
