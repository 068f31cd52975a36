// The selection and wording of a hitch's causes that the overlay, the panel and the reports share.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "nvprof/detail/number_text.hpp"
#include "nvprof/hitch.hpp"

namespace nvprof::detail {

/// Describes one entry of a `CauseSummary`. Its text belongs to the hitch that was summarized.
struct CauseEntry {
  /// Calls `write(std::string_view)` for each part of the label, such as "GPU Shadows" or "[Worker
  /// 1] Decode". The parts contain the host's names unescaped.
  template <class Write>
  void write_label(Write&& write) const {
    if (source == CauseSource::gpu) write("GPU ");
    if (source == CauseSource::worker) {
      write("[");
      write(where);
      write("] ");
    }
    write(path);
  }

  /// Calls `write(std::string_view)` for each part of the extra time, such as "+40.0 ms".
  template <class Write>
  void write_extra_time(Write&& write) const {
    write(NumberText({extra_ms, 1, true}).get_view());
    write(" ms");
  }

  CauseSource source = CauseSource::frame_thread;
  std::string_view path;  ///< A section's path, or a description of time that no section explains.
  std::string_view where;
  double extra_ms = 0;
  bool wait = false;
};

/// Selects the causes of a hitch that a one-line description reports, without allocating.
class NVPROF_API CauseSummary {
 public:
  /// Summarizes `hitch`, which must outlive this object.
  explicit CauseSummary(const Hitch& hitch) noexcept;

  /// Summarizes the `count` entries at `causes`, which are ordered like `Hitch::causes`. Of
  /// `hitch`, only the times are used.
  CauseSummary(const Hitch& hitch, const CauseEntry* causes, std::size_t count) noexcept;

  const CauseEntry* begin() const noexcept { return entries_.data(); }
  const CauseEntry* end() const noexcept { return entries_.data() + size_; }
  bool empty() const noexcept { return size_ == 0; }

  /// Calls `write(std::string_view)` for each part of a text such as "Update/Streaming +40.0 ms,
  /// GPU Shadows +6.1 ms".
  template <class Write>
  void write_text(Write&& write) const {
    for (const CauseEntry& entry : *this) {
      if (&entry != begin()) write(", ");
      entry.write_label(write);
      write(" ");
      entry.write_extra_time(write);
    }
  }

 private:
  static constexpr std::size_t max_entries_per_source = 2;

  template <class CauseRange>
  void select_entries(const Hitch& hitch, const CauseRange& causes) noexcept;

  /// Has capacity for the three sources, the uncovered time and the scattered time.
  std::array<CauseEntry, 3 * max_entries_per_source + 2> entries_;
  std::size_t size_ = 0;
};

}  // namespace nvprof::detail
