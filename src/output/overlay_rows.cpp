#include "output/overlay_rows.hpp"

#include <algorithm>

namespace nvprof::detail {
namespace {

constexpr std::size_t cpu_column = get_column_index(Columns::cpu);
constexpr std::size_t self_column = get_column_index(Columns::self);
constexpr std::size_t gpu_column = get_column_index(Columns::gpu);

double value_or_lowest(double value) { return is_invalid(value) ? -1 : value; }

}  // namespace

void OverlayRows::reset(const OverlayOptions& options) noexcept {
  options_ = options;
  if (is_invalid(options_.threshold_ms) || options_.threshold_ms < 0) options_.threshold_ms = 0;
  rows_.clear();
  name_width_ = 0;
}

OverlayRow OverlayRows::make_empty_row(SectionIndex index) noexcept {
  OverlayRow row{.values = {}, .section = index};
  row.values.fill(invalid_sample);
  return row;
}

bool OverlayRows::measure_gpu(OverlayRow& row, std::uint32_t queue) noexcept {
  const std::optional<Timing> gpu = query_.get_gpu_timing({&row.section, 1}, queue);
  if (!gpu) return false;
  row.queue = queue;
  row[Columns::gpu] = gpu->per_frame_ms;
  row[Columns::gpu_p99] = gpu->p99_ms;
  return true;
}

bool OverlayRows::fill_values(OverlayRow& row) noexcept {
  const SectionTrack* track = query_.get_statistics().get_row(row.section).gpu_tracks;
  while (track != nullptr && !measure_gpu(row, track->queue)) track = track->next;
  const std::optional<CpuMeans> means = query_.get_cpu_means(row.section);
  if (!means) return track != nullptr;

  row[Columns::cpu] = means->cpu_ms;
  row[Columns::self] = means->self_ms;
  row[Columns::calls] = means->calls;
  const Columns columns = options_.columns;
  if (contains_any(columns, Columns::p99)) row[Columns::p99] = query_.get_cpu_p99_ms(row.section);
  if (contains_any(columns, Columns::longest_call)) {
    row[Columns::longest_call] =
        query_.get_longest_call_ms({&row.section, 1}).value_or(invalid_sample);
  }
  if (contains_any(columns, Columns::last | Columns::minimum | Columns::maximum | Columns::p50 |
                                Columns::p95)) {
    if (const std::optional<Timing> cpu = query_.get_cpu_timing({&row.section, 1})) {
      row[Columns::last] = cpu->last_ms;
      row[Columns::minimum] = cpu->min_ms;
      row[Columns::maximum] = cpu->max_ms;
      row[Columns::p50] = cpu->p50_ms;
      row[Columns::p95] = cpu->p95_ms;
    }
  }
  return true;
}

std::optional<OverlayRow> OverlayRows::measure_section(SectionIndex index) noexcept {
  OverlayRow row = make_empty_row(index);
  return fill_values(row) ? std::optional(row) : std::nullopt;
}

void OverlayRows::sort_siblings(OverlayRow* first, OverlayRow* last) const noexcept {
  const Statistics& statistics = query_.get_statistics();
  if (options_.order == Order::name) {
    const auto get_sort_key = [&](const OverlayRow& row) {
      const StoredName& stored = statistics.get_section(row.section).name;
      return std::pair(std::string_view(stored.text, stored.size), row.first_seen);
    };
    std::ranges::sort(first, last, {}, get_sort_key);
  } else if (options_.order != Order::first_seen) {
    const std::size_t cpu_or_self = options_.order == Order::self ? self_column : cpu_column;
    const std::size_t index = options_.order == Order::gpu ? gpu_column : cpu_or_self;
    const auto get_sort_key = [=](const OverlayRow& row) {
      return std::pair(-value_or_lowest(row.values[index]), row.first_seen);
    };
    std::ranges::sort(first, last, {}, get_sort_key);
  }
}

// Siblings are stored contiguously so that they can be sorted, and their descendants follow. A row
// without samples, such as a scope that is still open, is visible if a descendant is. Returns
// whether `parent` has visible children.
bool OverlayRows::add_children(OverlayRow& parent, std::uint32_t depth) noexcept {
  Statistics& statistics = query_.get_statistics();
  const std::size_t first = rows_.size();
  const SectionIndex first_child = statistics.get_row(parent.section).first_child;
  std::size_t count = 0;
  for (SectionIndex child = first_child; child != no_section;
       child = statistics.get_row(child).next) {
    ++count;
  }
  if (!rows_.reserve_additional(count)) return false;
  rows_.set_end(rows_.end() + count);

  std::uint32_t visible_count = 0;
  for (SectionIndex child = first_child; child != no_section;
       child = statistics.get_row(child).next) {
    OverlayRow row = make_empty_row(child);
    row.first_seen = visible_count;
    const bool meets_threshold =
        fill_values(row) &&
        std::max(value_or_lowest(row.values[cpu_column]),
                 value_or_lowest(row.values[gpu_column])) >= options_.threshold_ms;
    const bool is_last_level = depth + 1 >= options_.depth;
    const bool has_children = statistics.get_row(child).first_child != no_section &&
                              !(meets_threshold && is_last_level) && add_children(row, depth + 1);
    if (!meets_threshold && !has_children) continue;
    if (is_last_level) row.child_count = 0;
    rows_[first + visible_count++] = row;
    if (depth < options_.depth) {
      name_width_ =
          std::max(name_width_, indent_per_level * depth + statistics.get_row(child).name_width);
    }
  }
  sort_siblings(rows_.begin() + first, rows_.begin() + first + visible_count);
  parent.first_child = static_cast<std::uint32_t>(first);
  parent.child_count = visible_count;
  return visible_count != 0;
}

OverlayRow OverlayRows::add_tree(SectionIndex root) noexcept {
  OverlayRow parent = make_empty_row(root);
  if (options_.depth != 0) add_children(parent, 0);
  return parent;
}

}  // namespace nvprof::detail
