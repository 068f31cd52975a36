#pragma once

#include <iterator>

#include "counter_columns.hpp"
#include "outline.hpp"

namespace nvprof::detail::panel {

/// Draws the Sections tab: a filter, and a sortable tree or list of sections.
class SectionTable {
 public:
  void draw(ResultCache& cache) {
    draw_filter();
    constexpr ImGuiTableFlags flags =
        ImGuiTableFlags_Sortable | ImGuiTableFlags_SortTristate | ImGuiTableFlags_Reorderable;
    if (!begin_table("sections", column_count + counters_.begin_draw(), min_digits_, flags)) return;
    draw_headings(cache);
    read_sort_order();
    refresh_sort_values(cache);
    if (needs_arrange_ || version_ != cache.get_version())
      outline_.rebuild_entries(cache, arrangement_);
    needs_arrange_ = false;
    version_ = cache.get_version();

    const std::vector<Outline::Entry>& entries = outline_.get_entries();
    for_each_visible_row(entries.size(),
                         [&](std::size_t index) { draw_entry(cache, entries[index]); });
    if (entries.empty()) {
      draw_text_cell(Line(cache.get_rows().empty() ? "No section has run." : "Nothing matches."),
                     get_dim_color());
    }
    ImGui::EndTable();
  }

 private:
  static constexpr std::size_t column_count = std::size(column_infos);

  void draw_filter() {
    ImGui::SetNextItemWidth(get_digits_width(30));
    needs_arrange_ |= ImGui::InputTextWithHint("##filter", "Filter", arrangement_.filter,
                                               sizeof(arrangement_.filter));
    ImGui::SameLine();
    needs_arrange_ |= ImGui::Checkbox("Flat", &arrangement_.flat);
    set_tooltip(Line("One list instead of a tree. Sort it by self to find the hot spots."));
  }

  void draw_headings(const ResultCache& cache) {
    for (std::size_t index = 0; index < column_count; ++index) {
      const auto column = static_cast<Column>(index);
      ImGuiTableColumnFlags flags = 0;
      if (column != Column::name) flags |= ImGuiTableColumnFlags_PreferSortDescending;
      if (is_history(column)) flags |= ImGuiTableColumnFlags_NoSort;
      if (column_infos[index].hidden) flags |= ImGuiTableColumnFlags_DefaultHide;
      if ((is_gpu(column) && !cache.has_gpu()) ||
          (is_change(column) && !cache.get_summary().comparison)) {
        flags |= ImGuiTableColumnFlags_Disabled;
      }
      add_column(column_infos[index].heading, flags);
    }
    for (std::size_t index = 0; index < counters_.size(); ++index) {
      add_column(counters_.get_info(index).heading, ImGuiTableColumnFlags_NoSort);
    }
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    min_digits_ = 20;
    for (std::size_t index = 0; index < column_count + counters_.size(); ++index) {
      const ColumnInfo info =
          index < column_count ? column_infos[index] : counters_.get_info(index - column_count);
      const bool is_visible = ImGui::TableNextColumn();
      if ((ImGui::TableGetColumnFlags() & ImGuiTableColumnFlags_IsEnabled) == 0) continue;
      min_digits_ += info.heading.digits + 1.5F;
      if (!is_visible) continue;
      ImGui::TableHeader(info.heading.name);
      set_tooltip(Line(info.tooltip));
    }
  }

  void read_sort_order() {
    const ImGuiTableSortSpecs* specs = ImGui::TableGetSortSpecs();
    std::optional<Column> sort;
    bool descending = true;
    if (specs != nullptr && specs->SpecsCount > 0) {
      sort = static_cast<Column>(specs->Specs[0].ColumnIndex);
      descending = specs->Specs[0].SortDirection == ImGuiSortDirection_Descending;
    }
    needs_arrange_ |= sort != arrangement_.sort || descending != arrangement_.descending;
    arrangement_.sort = sort;
    arrangement_.descending = descending;
  }

  /// Refreshes the details of a few rows per draw, in round-robin order. Otherwise a row that is
  /// scrolled out of view would keep its old sort value.
  void refresh_sort_values(ResultCache& cache) {
    if (!arrangement_.sort || !needs_detail(*arrangement_.sort) || cache.get_rows().empty()) return;
    for (int count = 0; count < 4; ++count)
      cache.refresh_detail(next_refresh_index_++ % cache.get_rows().size());
  }

  void draw_entry(ResultCache& cache, const Outline::Entry& entry) {
    const SectionRow& row = cache.refresh_row(entry.row);
    ImGui::TableNextColumn();
    const ImVec2 position = ImGui::GetCursorScreenPos();
    if (ImGui::Selectable("##row", false, ImGuiSelectableFlags_SpanAllColumns) &&
        entry.has_children) {
      outline_.toggle_entry(entry, cache.get_rows());
      needs_arrange_ = true;
    }
    const bool hovered = ImGui::IsItemHovered();
    paint_name(position, entry, row);
    if (entry.heading) return;

    const SectionDetail& detail = cache.refresh_detail(entry.row);
    if (row.over_budget) ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg1, over_budget_color);
    const ImU32 color = row.wait ? get_dim_color() : get_text_color();
    for (std::size_t index = 1; index < column_count; ++index) {
      if (ImGui::TableNextColumn()) paint_cell(static_cast<Column>(index), row, detail, color);
    }
    counters_.paint_cells(detail.stats, color);
    if (hovered) draw_tooltip(cache.get_rows(), entry.row, detail);
  }

  void paint_name(ImVec2 position, const Outline::Entry& entry, const SectionRow& row) const {
    const float em = ImGui::GetFontSize();
    position.x += em * static_cast<float>(entry.indent);
    if (entry.has_children) {
      const auto get_arrow_vertex = [&](float along, float across) {
        return entry.open
                   ? ImVec2(position.x + em * (0.35F + across), position.y + em * (0.5F + along))
                   : ImVec2(position.x + em * (0.35F + along), position.y + em * (0.5F - across));
      };
      ImGui::GetWindowDrawList()->AddTriangleFilled(get_arrow_vertex(-0.2F, -0.3F),
                                                    get_arrow_vertex(-0.2F, 0.3F),
                                                    get_arrow_vertex(0.3F, 0), get_dim_color());
    }
    if (!arrangement_.flat) position.x += em;
    if (entry.heading) return paint_text(position, Line('[', row.thread, ']'), cpu_color);

    const Line name(row.name);
    paint_text(position, name, row.wait ? get_dim_color() : get_text_color());
    Line suffix;
    if (row.over_budget) suffix.add(" over budget");
    if (row.wait) suffix.add(" (wait)");
    if (row.estimated) suffix.add(" (sampled)");
    if (row.single_shot) suffix.add(" (once)");
    if (arrangement_.flat && !row.thread.empty()) suffix.add(" [", row.thread, ']');
    if (suffix.begin() == suffix.end()) return;
    paint_text({position.x + get_text_width(name), position.y}, suffix,
               row.over_budget ? bad_color : get_dim_color());
  }

  static void paint_cell(Column column, const SectionRow& row, const SectionDetail& detail,
                         ImU32 color) {
    if (column == Column::gpu_history) return paint_sparkline(detail.gpu_line, gpu_color);
    if (column == Column::cpu_history) {
      return paint_sparkline(detail.cpu_line, row.wait ? idle_color : cpu_color);
    }
    const std::optional<Difference>& difference = get_column_difference(column, detail);
    if (is_change(column) && difference) {
      const bool is_unchanged = difference->change == Change::not_measurable;
      return paint_right_aligned(
          is_unchanged ? Line('~') : Line(DisplayNumber{difference->change_ms, 3, true}),
          get_difference_color(*difference));
    }
    const std::optional<double> value =
        needs_detail(column) ? get_column_value(column, detail) : get_column_value(column, row);
    const DisplayNumber number =
        column == Column::calls ? display_count(value) : DisplayNumber{value};
    paint_right_aligned(Line(number), value ? color : get_dim_color());
  }

  static void draw_timing_row(const Line& name, const std::optional<Timing>& timing, ImU32 color) {
    if (!timing) return;
    ImGui::TableNextColumn();
    draw_text(name, color);
    for (const double ms : {timing->last_ms, timing->mean_ms, timing->min_ms, timing->p50_ms,
                            timing->p95_ms, timing->p99_ms, timing->max_ms}) {
      draw_number_cell({ms});
    }
  }

  static void draw_tooltip(const std::vector<SectionRow>& rows, std::size_t index,
                           const SectionDetail& detail) {
    const SectionStats& stats = detail.stats;
    ImGui::BeginTooltip();
    Line path;
    append_path(path, rows, index);
    draw_text(path);
    if (ImGui::BeginTable("timings", 8, ImGuiTableFlags_SizingFixedFit)) {
      ImGui::TableSetupColumn("in a frame (ms)");
      for (const char* name : {"last", "mean", "min", "p50", "p95", "p99", "max"}) {
        add_column({name, stats.counters.empty() ? 7.0F : 12.0F});
      }
      ImGui::TableHeadersRow();
      draw_timing_row(Line("CPU"), stats.cpu, cpu_color);
      draw_timing_row(Line("self"), stats.self, cpu_color);
      draw_timing_row(Line("elapsed"), stats.elapsed, cpu_color);
      draw_timing_row(Line(stats.gpu_queue), stats.gpu, gpu_color);
      for (const QueueTiming& other : stats.other_queues) {
        draw_timing_row(Line(other.queue), other.gpu, gpu_color);
      }
      for (const SectionCounter& counter : stats.counters)
        CounterColumns::draw_tooltip_row(counter);
      ImGui::EndTable();
    }
    draw_text(Line("Longest call ", DisplayNumber{stats.longest_call_ms}, " ms. ",
                   stats.since_reset.count, " calls since the reset."),
              get_dim_color());
    if (const auto& cpu = detail.difference.cpu)
      draw_text(Line("CPU ", format_difference(*cpu)), get_difference_color(*cpu));
    if (const auto& gpu = detail.difference.gpu)
      draw_text(Line("GPU ", format_difference(*gpu)), get_difference_color(*gpu));
    ImGui::EndTooltip();
  }

  static constexpr ImU32 over_budget_color = IM_COL32(240, 82, 82, 40);

  Arrangement arrangement_;
  Outline outline_;
  CounterColumns counters_;
  bool needs_arrange_ = true;
  std::uint64_t version_ = 0;
  std::size_t next_refresh_index_ = 0;
  float min_digits_ = 0;
};

}  // namespace nvprof::detail::panel
