#include "nvprof/detail/hitch_text.hpp"

#include <algorithm>
#include <span>

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

// `causes` is a range of `HitchCause` or of `CauseEntry`.
template <class CauseRange>
void CauseSummary::select_entries(const Hitch& hitch, const CauseRange& causes) noexcept {
  const auto add_entry = [&](const CauseEntry& entry) {
    if (entry.extra_ms <= 0 || entry.extra_ms < hitch.least_named_ms) return;
    NVPROF_ASSERT(size_ < entries_.size());
    entries_[size_++] = entry;
  };
  const auto add_source = [&](CauseSource source) {
    const std::size_t max_size = size_ + max_entries_per_source;
    for (const auto& cause : causes) {
      if (cause.source != source || size_ == max_size) continue;
      add_entry({.source = source,
                 .path = cause.path,
                 .where = cause.where,
                 .extra_ms = cause.extra_ms,
                 .wait = cause.wait});
    }
  };

  add_source(CauseSource::frame_thread);
  add_entry({.path = "outside any section", .where = {}, .extra_ms = hitch.uncovered_ms});
  // Scattered time points to no section, so it is reported only if it is most of the extra time.
  if (hitch.scattered_ms >= (hitch.interval_ms - hitch.usual_ms.value_or(0)) / 2) {
    add_entry({.path = "spread over many sections", .where = {}, .extra_ms = hitch.scattered_ms});
  }
  add_source(CauseSource::gpu);
  // A slow worker delays the frame only if the frame thread waits.
  const auto is_frame_thread_wait = [](const auto& cause) {
    return cause.source == CauseSource::frame_thread && cause.wait;
  };
  if (std::ranges::any_of(causes, is_frame_thread_wait)) add_source(CauseSource::worker);
}

CauseSummary::CauseSummary(const Hitch& hitch) noexcept { select_entries(hitch, hitch.causes); }

CauseSummary::CauseSummary(const Hitch& hitch, const CauseEntry* causes,
                           std::size_t count) noexcept {
  select_entries(hitch, std::span(causes, count));
}

}  // namespace nvprof::detail
