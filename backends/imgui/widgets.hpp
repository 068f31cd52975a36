// Drawing helpers for the panel. They use only calls that behave alike in every supported version
// of Dear ImGui, and their sizes scale with the font. A `draw_` function adds an ImGui item; a
// `paint_` function only adds to the draw list.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "imgui.h"
#include "nvprof/comparison.hpp"
#include "sparkline.hpp"
#include "text.hpp"

namespace nvprof::detail::panel {

// These colors are legible on both dark and light themes.
constexpr ImU32 cpu_color = IM_COL32(77, 155, 230, 255);
constexpr ImU32 gpu_color = IM_COL32(232, 146, 48, 255);
constexpr ImU32 bad_color = IM_COL32(240, 82, 82, 255);
constexpr ImU32 good_color = IM_COL32(72, 184, 112, 255);
constexpr ImU32 idle_color = IM_COL32(104, 112, 126, 255);

inline ImU32 get_text_color() { return ImGui::GetColorU32(ImGuiCol_Text); }
inline ImU32 get_dim_color() { return ImGui::GetColorU32(ImGuiCol_Text, 0.58F); }
inline ImU32 get_faint_color() { return ImGui::GetColorU32(ImGuiCol_Text, 0.07F); }

inline float get_text_width(const Line& line) {
  return ImGui::CalcTextSize(line.begin(), line.end()).x;
}
inline float get_digits_width(float count) { return count * ImGui::CalcTextSize("0").x; }

inline void paint_text(ImVec2 position, const Line& line, ImU32 color) {
  ImGui::GetWindowDrawList()->AddText(position, color, line.begin(), line.end());
}

inline void fill_rect(ImVec2 from, ImVec2 to, ImU32 color) {
  ImGui::GetWindowDrawList()->AddRectFilled(from, to, color);
}

inline void draw_text(const Line& line, ImU32 color = get_text_color()) {
  ImGui::PushStyleColor(ImGuiCol_Text, color);
  ImGui::TextUnformatted(line.begin(), line.end());
  ImGui::PopStyleColor();
}

inline void draw_wrapped_text(const Line& line, ImU32 color = get_text_color()) {
  ImGui::PushTextWrapPos();
  draw_text(line, color);
  ImGui::PopTextWrapPos();
}

/// Positions the next item `gap` to the right of the previous one if `width` fits there, and
/// otherwise on a new line.
inline void continue_line(float width, float gap) {
  ImGui::SameLine(0, gap);
  if (ImGui::GetContentRegionAvail().x < width) ImGui::NewLine();
}

/// Draws `line` after the previous item, on the same line if it fits.
inline void draw_text_inline(const Line& line, ImU32 color = get_text_color()) {
  continue_line(get_text_width(line), get_digits_width(3));
  draw_text(line, color);
}

/// Shows `line` as a tooltip while the previous item is hovered.
inline void set_tooltip(const Line& line) {
  if (!ImGui::IsItemHovered()) return;
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(get_digits_width(60));
  draw_text(line);
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

inline ImU32 get_difference_color(const Difference& difference) {
  if (difference.change == Change::not_measurable) return get_dim_color();
  return difference.change == Change::faster ? good_color : bad_color;
}

inline Line format_difference(const Difference& difference) {
  if (difference.change == Change::not_measurable) return Line("no measurable change");
  return Line(DisplayNumber{difference.change_ms, 3, true}, " ms (",
              DisplayNumber{difference.low_ms, 3, true}, " to ",
              DisplayNumber{difference.high_ms, 3, true}, ')');
}

/// Describes a table column whose width is `digits` digits. With zero, it fills the remaining
/// width.
struct ColumnHeader {
  const char* name;
  float digits = 0;
};

inline void add_column(const ColumnHeader& heading, ImGuiTableColumnFlags flags = 0) {
  flags |= heading.digits > 0 ? ImGuiTableColumnFlags_WidthFixed
                              : ImGuiTableColumnFlags_WidthStretch | ImGuiTableColumnFlags_NoHide;
  ImGui::TableSetupColumn(heading.name, flags, get_digits_width(heading.digits));
}

/// Begins a table that fills the rest of the window. If that is narrower than `min_digits` digits,
/// the table scrolls horizontally. Call `ImGui::EndTable` only if it returns true.
inline bool begin_table(const char* id, std::size_t columns, float min_digits,
                        ImGuiTableFlags flags = 0) {
  const ImVec2 available_size = ImGui::GetContentRegionAvail();
  flags |= ImGuiTableFlags_RowBg | ImGuiTableFlags_ScrollY | ImGuiTableFlags_BordersInnerV |
           ImGuiTableFlags_PadOuterX | ImGuiTableFlags_Resizable | ImGuiTableFlags_Hideable;
  const bool needs_horizontal_scroll = available_size.x < get_digits_width(min_digits);
  if (needs_horizontal_scroll) flags |= ImGuiTableFlags_ScrollX;
  const float height = std::max(available_size.y, 8 * ImGui::GetTextLineHeightWithSpacing());
  if (!ImGui::BeginTable(id, static_cast<int>(columns), flags, {0, height},
                         needs_horizontal_scroll ? get_digits_width(min_digits) : 0)) {
    return false;
  }
  ImGui::TableSetupScrollFreeze(1, 1);
  return true;
}

/// Calls `draw_row(index)` for each of the `count` rows that is visible.
template <class DrawRow>
void for_each_visible_row(std::size_t count, DrawRow draw_row) {
  const float height = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(count), height);
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
      ImGui::TableNextRow(0, height);
      ImGui::PushID(index);
      draw_row(static_cast<std::size_t>(index));
      ImGui::PopID();
    }
  }
}

/// Draws a table of `count` rows. `draw_row(index)` draws the cells of each visible row.
template <class DrawRow>
void draw_table(const char* id, std::initializer_list<ColumnHeader> headings, std::size_t count,
                DrawRow draw_row) {
  float digits = 0;
  for (const ColumnHeader& heading : headings)
    digits += heading.digits > 0 ? heading.digits + 1.5F : 18;
  if (!begin_table(id, headings.size(), digits)) return;
  for (const ColumnHeader& heading : headings) add_column(heading);
  ImGui::TableHeadersRow();
  for_each_visible_row(count, draw_row);
  ImGui::EndTable();
}

inline void paint_right_aligned(const Line& line, ImU32 color) {
  const ImVec2 position = ImGui::GetCursorScreenPos();
  const float free_width = ImGui::GetContentRegionAvail().x - get_text_width(line);
  paint_text({position.x + std::max(free_width, 0.0F), position.y}, line, color);
}

inline void draw_text_cell(const Line& line, ImU32 color = get_text_color()) {
  if (ImGui::TableNextColumn()) paint_text(ImGui::GetCursorScreenPos(), line, color);
}

inline void draw_number_cell(const DisplayNumber& number, ImU32 color = get_text_color()) {
  if (ImGui::TableNextColumn())
    paint_right_aligned(Line(number), number.value ? color : get_dim_color());
}

inline void draw_count_cell(std::optional<std::uint64_t> count, ImU32 color = get_text_color()) {
  draw_number_cell({count ? std::optional(static_cast<double>(*count)) : std::nullopt, 0}, color);
}

/// Paints `line` across the current table cell.
inline void paint_sparkline(const Sparkline& line, ImU32 color) {
  if (line.bar_count == 0) return;
  const ImVec2 position = ImGui::GetCursorScreenPos();
  const float step = ImGui::GetContentRegionAvail().x / static_cast<float>(line.bar_count);
  const float height = ImGui::GetTextLineHeight();
  const double scale = line.high > line.low ? (height - 2) / (line.high - line.low) : 0;
  const auto bar_count = static_cast<int>(std::count_if(
      line.peaks.begin(), line.peaks.end(), [](auto peak) { return peak.has_value(); }));
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PrimReserve(6 * bar_count, 4 * bar_count);
  for (std::size_t bar = 0; bar < line.bar_count; ++bar) {
    const std::optional<double>& peak = line.peaks[bar];
    if (!peak) continue;
    const float left = position.x + step * static_cast<float>(bar);
    const float top = position.y + height - 1 - static_cast<float>((*peak - line.low) * scale);
    list.PrimRect({left, top}, {left + step, position.y + height}, color);
  }
}

}  // namespace nvprof::detail::panel
