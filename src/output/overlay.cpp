#include "output/overlay.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "nvprof/detail/assert.hpp"
#include "output/findings.hpp"
#include "output/number_format.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t field_width = 9;
constexpr std::size_t calls_width = 8;
constexpr std::size_t counter_field_width = 12;
constexpr std::size_t min_name_width = 13;

constexpr std::size_t get_column_width(const SectionColumn& column) {
  return column.id == Columns::calls ? calls_width : field_width;
}

void append_right_aligned(std::string& text, std::string_view heading, std::size_t width) {
  NVPROF_ASSERT(heading.size() <= width);
  text.append(width - heading.size(), ' ').append(heading);
}

/// Appends `name`, whose display width is `name_width`, padded or truncated to `available_width`.
void append_fitted(std::string& text, std::string_view name, std::size_t name_width,
                   std::size_t available_width) {
  constexpr std::string_view ellipsis = "...";
  const bool is_truncated = name_width > available_width;
  NVPROF_ASSERT(!is_truncated || available_width >= ellipsis.size());
  std::size_t width = append_printable(
      text, name, is_truncated ? available_width - ellipsis.size() : available_width);
  if (is_truncated) {
    text += ellipsis;
    width += ellipsis.size();
  }
  text.append(available_width - width, ' ');
}

}  // namespace

void Overlay::write(std::string& text, const OverlayOptions& options) {
  Statistics& statistics = query_.get_statistics();
  rows_.reset(options);
  trees_.clear();
  for (SectionIndex root = statistics.get_first_root(); root != no_section;
       root = statistics.get_row(root).next) {
    const OverlayRow tree = rows_.add_tree(root);
    if (tree.child_count != 0) trees_.push_or_drop(tree);
  }
  std::size_t max_width = std::max(min_name_width, rows_.get_name_width());
  if (options.counters) {
    for (SectionIndex index = statistics.get_row(SectionTable::counters_root).first_child;
         index != no_section; index = statistics.get_row(index).next) {
      max_width = std::max<std::size_t>(max_width, statistics.get_row(index).name_width);
    }
  }
  if (options.queues) {
    for (const WorkQueueHistory& queue : statistics.get_work_queues()) {
      max_width = std::max(max_width, get_display_width(queue.name));
    }
  }
  name_width_ = std::min<std::size_t>(max_width, std::clamp(options.max_name_width, 8U, 1024U));
  columns_ = options.columns;
  counter_columns_.select_columns(options.section_counters);
  has_multiple_queues_ =
      std::ranges::count_if(statistics.get_gpu_queues(), &QueueHistory::used) > 1;

  text.clear();
  write_frame_lines(text, query_, options.pacing);
  if (options.own_cost) write_own_cost(text, analyzer_.own_cost.estimate(query_));
  write_queue_lines(text);
  if (analyzer_.baseline.is_marked()) {
    write_frame_comparison(text, analyzer_.baseline.compare_frames());
  }
  write_header(text);
  for (const OverlayRow& tree : trees_) {
    if (tree.section != SectionTable::frame_root) {
      text += '[';
      const StoredName& name = statistics.get_section(tree.section).name;
      append_printable(text, {name.text, name.size}, unlimited_width);
      text += "]\n";
    }
    write_children(text, tree, 0);
  }
  if (const auto overflow = rows_.measure_section(SectionTable::overflow))
    write_row(text, *overflow, 0);
  if (options.counters) write_counters(text);
  if (options.queues) write_work_queues(text);
  write_budgets(text, analyzer_);
  if (options.hitches) write_hitches(text, analyzer_);
  write_problems(text);
}

void Overlay::write_queue_name(std::string& text, std::uint32_t queue) const {
  const QueueLabel& label = query_.get_statistics().get_model().gpu_queues.get_label(queue);
  append_printable(text, label.api.text, unlimited_width);
  text += ' ';
  append_printable(text, label.name.text, unlimited_width);
}

void Overlay::write_queue_lines(std::string& text) {
  const Vector<QueueHistory>& queues = query_.get_statistics().get_gpu_queues();
  for (std::uint32_t queue = 0; queue < queues.size(); ++queue) {
    const auto covered = queues[queue].used ? query_.get_covered_timing(queue) : std::nullopt;
    if (!covered) continue;
    write_queue_name(text, queue);
    append_ms(text, "   covered ", covered->per_frame_ms);
    const std::optional<Timing> span = query_.get_span_timing(queue);
    append_ms(text, "   span ", span ? span->per_frame_ms : invalid_sample);
    const ItemFrame items =
        queues[queue].submissions.sum_frames(query_.get_statistics().get_gpu_window(queue));
    if (items.count != 0) {
      append_ms(text, "   wait ", ns_to_ms(items.wait.total_ns) / static_cast<double>(items.count));
      append_ms(text, "   max ", ns_to_ms(items.wait.longest_ns));
    }
    text += '\n';
  }
}

void Overlay::write_header(std::string& text) const {
  append_fitted(text, "section", 0, name_width_);
  for (const SectionColumn& column : section_columns) {
    if (contains_any(columns_, column.id))
      append_right_aligned(text, column.heading, get_column_width(column));
  }
  counter_columns_.write_headings(text);
  text += '\n';
}

void Overlay::write_children(std::string& text, const OverlayRow& parent, std::size_t depth) {
  for (std::size_t child = 0; child < parent.child_count; ++child) {
    const OverlayRow& row = rows_[parent.first_child + child];
    write_row(text, row, depth);

    const SectionTrack* track = query_.get_statistics().get_row(row.section).gpu_tracks;
    for (; track != nullptr && has_multiple_queues_; track = track->next) {
      OverlayRow other = OverlayRows::make_empty_row(row.section);
      other.is_additional_queue = true;
      if (track->queue != row.queue && rows_.measure_gpu(other, track->queue)) {
        write_row(text, other, depth);
      }
    }
    write_children(text, row, depth + 1);
  }
}

void Overlay::write_name(std::string& text, SectionIndex index, std::size_t depth) const {
  const Row& row = query_.get_statistics().get_row(index);
  const StoredName& stored = query_.get_statistics().get_section(index).name;
  // In a narrow column, the indentation shrinks before the name is truncated.
  const std::size_t min_width = std::min<std::size_t>(row.name_width, name_width_ / 2);
  const std::size_t indent = std::min(indent_per_level * depth, name_width_ - min_width);
  const std::size_t available_width = name_width_ - indent;
  const std::size_t start = text.size();
  if (row.has_ascii_name && row.name_width <= available_width) {
    text.append(name_width_, ' ');
    std::memcpy(&text[start + indent], stored.text, stored.size);
    return;
  }

  text.append(indent, ' ');
  append_fitted(text, {stored.text, stored.size}, row.name_width, available_width);
}

void Overlay::write_row(std::string& text, const OverlayRow& row, std::size_t depth) const {
  write_name(text, row.section, depth);
  char fields[section_columns.size() * field_width];
  char* end = fields;
  // Bit `n` of `Columns` selects column `n`, so only the selected columns are visited.
  for (std::uint32_t mask = std::to_underlying(columns_) & std::to_underlying(Columns::all);
       mask != 0; mask &= mask - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(mask));
    const SectionColumn& column = section_columns[index];
    const double value = row.values[index];
    write_right_aligned(end, get_column_width(column), value, column.get_decimals(value));
    end += get_column_width(column);
  }
  text.append(fields, static_cast<std::size_t>(end - fields));
  if (!counter_columns_.empty()) counter_columns_.write_cells(text, row);

  Statistics& statistics = query_.get_statistics();
  const std::uint32_t traits = statistics.get_row(row.section).traits;
  append_section_flags(
      text, "  ",
      {.estimated = (traits & trait_estimated) != 0,
       .wait = (traits & trait_wait) != 0,
       .single_shot = statistics.get_section(row.section).kind == SectionKind::once});
  if (has_multiple_queues_ && row.queue != no_queue) {
    text += "  ";
    write_queue_name(text, row.queue);
  }
  if (!row.is_additional_queue) {
    if (analyzer_.budgets.has_recent_overrun(row.section)) text += "  over budget";
    if (analyzer_.baseline.is_marked()) {
      append_differences(text, analyzer_.baseline.compare(row.section));
    }
  }
  text += '\n';
}

void Overlay::write_counters(std::string& text) {
  Statistics& statistics = query_.get_statistics();
  bool needs_header = true;
  for (SectionIndex index = statistics.get_row(SectionTable::counters_root).first_child;
       index != no_section; index = statistics.get_row(index).next) {
    const std::optional<CounterStats> stats = query_.get_counter_stats(index);
    if (!stats) continue;
    if (std::exchange(needs_header, false)) {
      append_fitted(text, "counter", 0, name_width_);
      for (const char* heading : {"per frame", "last", "min", "max"}) {
        append_right_aligned(text, heading, counter_field_width);
      }
      text += '\n';
    }
    write_name(text, index, 0);
    for (const double value : {stats->per_frame, stats->last, stats->minimum, stats->maximum}) {
      append_field(text, counter_field_width, value, get_count_decimals(value));
    }
    text += '\n';
  }
}

void Overlay::write_work_queues(std::string& text) {
  const Window window = query_.get_statistics().get_window();
  bool needs_header = true;
  for (const WorkQueueHistory& queue : query_.get_statistics().get_work_queues()) {
    const ItemFrame sum = queue.items.sum_frames(window);
    if (sum.count + sum.depth + sum.found_full == 0) continue;
    if (std::exchange(needs_header, false)) {
      append_fitted(text, "queue", 0, name_width_);
      for (const char* heading : {"wait ms", "max", "run ms", "max", "per s", "depth", "full"}) {
        append_right_aligned(text, heading, field_width);
      }
      text += '\n';
    }
    append_fitted(text, queue.name, get_display_width(queue.name), name_width_);
    const ItemStats stats = query_.get_item_stats(queue.items, window, false);
    for (const std::optional<ItemTiming>& timing : {stats.wait, stats.run}) {
      append_field(text, field_width, timing ? timing->mean_ms : invalid_sample, 3);
      append_field(text, field_width, timing ? timing->max_ms : invalid_sample, 3);
    }
    append_field(text, field_width, stats.per_second.value_or(invalid_sample), 1);
    for (const std::uint64_t count : {queue.items.get_final_depth(window), sum.found_full}) {
      append_field(text, field_width, static_cast<double>(count), 0);
    }
    text += '\n';
  }
}

void Overlay::write_problems(std::string& text) const {
  const Diagnostics diagnostics = query_.get_statistics().get_model().get_diagnostics();
  for (std::size_t index = 0; index < problem_count; ++index) {
    const auto problem = static_cast<Problem>(index);
    if (diagnostics.counts[index] == 0 || problem == Problem::gpu_unavailable) continue;
    text.append("! ").append(describe(problem)).append(": ");
    append_number(text, static_cast<double>(diagnostics.counts[index]), 0);
    text += '\n';
  }
  if (diagnostics.gpu_error) {
    text.append("! ").append(describe(Problem::gpu_unavailable)).append(": ");
    append_printable(text, diagnostics.gpu_error.message(), unlimited_width);
    text += '\n';
  }
}

}  // namespace nvprof::detail
