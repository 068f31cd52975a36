// Frees the memory and table entries of idle sections. Rows are scanned in groups, and a group is
// skipped until one of its rows can have become idle.
#include "statistics/statistics.hpp"

namespace nvprof::detail {
namespace {

constexpr std::uint64_t reclaim_period_frames = 16;
/// Every group is visited at least once in this many passes.
constexpr std::uint32_t passes_per_cycle = 32;
constexpr SectionIndex rows_per_group = 64;
constexpr std::uint64_t no_expiry_frame = ~std::uint64_t{0};

constexpr std::uint32_t get_kind_bit(SectionKind kind) { return 1U << static_cast<unsigned>(kind); }

}  // namespace

std::optional<std::uint64_t> Statistics::get_expiry_frame(SectionIndex index) const noexcept {
  if (index < SectionTable::permanent_count || index >= rows_.size() ||
      get_section(index).generation.load(std::memory_order_relaxed) == 0) {
    return std::nullopt;
  }
  const std::uint64_t last =
      std::max({call_histories_[index].get_end_frame(), rows_[index].last_frame,
                get_section(index).last_used, first_counted_frame_});
  return last + std::max(idle_frames, window_frames_);
}

bool Statistics::is_idle(SectionIndex index) const noexcept {
  return end_frame_ >= get_expiry_frame(index).value_or(no_expiry_frame);
}

void Statistics::reclaim_row(SectionIndex index) noexcept {
  NVPROF_ASSERT(model_.mutex.is_locked_by_caller());
  SectionTable& sections = model_.sections;
  while (is_idle(index)) {
    const Section& section = sections[index];
    if (section.kind == SectionKind::rolling || section.kind == SectionKind::counter) {
      release_samples(index);
    }
    // The section and its totals remain unless the section table is near its capacity.
    if (section.children != 0 || !sections.is_near_capacity(section.kind)) break;
    const SectionIndex parent = section.parent;
    unlist_row(index);
    sections.remove(std::exchange(index, parent));
  }
}

Statistics::ReclaimSchedule Statistics::reclaim_group(std::size_t group) noexcept {
  // A group of idle rows is rarely scanned. That delays freeing a row that runs and becomes idle
  // again, but `idle_kinds` forces a scan when the section table nears its capacity.
  ReclaimSchedule schedule{.next_frame = end_frame_ + std::uint64_t{16} * idle_frames};
  const auto first = static_cast<SectionIndex>(group * rows_per_group);
  for (SectionIndex index = first; index < first + rows_per_group; ++index) {
    reclaim_row(index);
    const std::optional<std::uint64_t> expiry_frame = get_expiry_frame(index);
    if (expiry_frame && *expiry_frame <= end_frame_) {
      schedule.idle_kinds |= get_kind_bit(get_section(index).kind);
    } else {  // Scan within `idle_frames`: a free row may be reused, or the window may shrink.
      schedule.next_frame = std::min(
          {schedule.next_frame, expiry_frame.value_or(no_expiry_frame), end_frame_ + idle_frames});
    }
  }
  return schedule;
}

void Statistics::reclaim_idle_rows() noexcept {
  if (end_frame_ < next_reclaim_frame_) return;
  next_reclaim_frame_ = end_frame_ + reclaim_period_frames;
  const std::size_t group_count = rows_.size() / rows_per_group + 1;
  if (!reclaim_schedules_.resize(group_count)) return;

  const Lock lock(model_.mutex);
  std::uint32_t near_capacity_kinds = 0;
  for (const SectionKind kind : {SectionKind::root, SectionKind::rolling, SectionKind::once,
                                 SectionKind::counter, SectionKind::gauge}) {
    if (model_.sections.is_near_capacity(kind)) near_capacity_kinds |= get_kind_bit(kind);
  }
  for (std::size_t step = 0; step <= group_count / passes_per_cycle; ++step) {
    reclaim_group_index_ = (reclaim_group_index_ + 1) % group_count;
    ReclaimSchedule& schedule = reclaim_schedules_[reclaim_group_index_];
    if (schedule.next_frame <= end_frame_ || (schedule.idle_kinds & near_capacity_kinds) != 0) {
      schedule = reclaim_group(reclaim_group_index_);
    }
  }
}

}  // namespace nvprof::detail
