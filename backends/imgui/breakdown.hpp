// Draws a frame as stacked bars, with a track for each thread tree and GPU queue and children below
// their parent. A bar is the sum of a section's calls, so its position does not indicate when they
// ran.
#pragma once

#include <cmath>
#include <functional>

#include "result_cache.hpp"

#include "widgets.hpp"

namespace nvprof::detail::panel {

class Breakdown {
 public:
  /// Draws the selected frame of `cache`, or the mean frame if none is selected.
  void draw(ResultCache& cache) {
    if (const std::optional<FrameBreakdown>& selected = cache.get_selected_frame()) {
      draw_rows(cache, selected->rows, selected->interval_ms);
    } else {
      draw_rows(cache, cache.get_rows(),
                get_field(cache.get_summary().frame.interval, &Timing::mean_ms));
    }
  }

 private:
  struct Bar {
    std::size_t row;
    std::size_t track;
    int level;
    double ms;
    double begin_ms;
    double end_ms;  ///< Clamped to the parent's end, which parallel children can exceed.
    double children_ms;
  };

  struct Track {
    std::string name;
    bool gpu = false;
    double total_ms = 0;
    double span_ms = 0;  ///< The greater of the frame interval and `total_ms`.
    int level_count = 1;
    int first_level = 0;
  };

  static constexpr int max_visible_levels = 9;

  template <class Row>
  void draw_rows(ResultCache& cache, const std::vector<Row>& rows,
                 std::optional<double> interval_ms) {
    if (version_ != cache.get_version()) compute_layout(cache, rows, interval_ms.value_or(0));
    version_ = cache.get_version();
    if (tracks_.empty()) return draw_text(Line("No section ran."), get_dim_color());

    const float level_height = ImGui::GetTextLineHeight() + 4;
    const float gaps = level_height / 4 * static_cast<float>(tracks_.size() - 1);
    const float height = level_height * static_cast<float>(level_count_) + gaps;
    if (ImGui::BeginChild("bars", {0, std::min(height, level_height * max_visible_levels)})) {
      const ImVec2 corner = ImGui::GetCursorScreenPos();
      const float left = corner.x + get_digits_width(18);
      const float width = std::max(ImGui::GetContentRegionAvail().x - get_digits_width(18), 1.0F);
      ImGui::Dummy({left - corner.x + width, height});
      const bool hovered = ImGui::IsItemHovered();
      const auto get_top = [&](std::size_t track, int level) {
        return corner.y + level_height * static_cast<float>(tracks_[track].first_level + level) +
               std::floor(level_height / 4) * static_cast<float>(track);
      };
      for (std::size_t index = 0; index < tracks_.size(); ++index) {
        const Track& track = tracks_[index];
        paint_track(track, {corner.x, get_top(index, 0)}, left,
                    {left + width, get_top(index, track.level_count) - 1});
      }
      const Hitch* hitch = cache.get_selected_frame()
                               ? cache.find_hitch(cache.get_selected_frame()->frame)
                               : nullptr;
      for (const Bar& bar : bars_) {
        const Track& track = tracks_[bar.track];
        const auto get_x = [&](double ms) {
          return std::floor(left + width * static_cast<float>(ms / track.span_ms));
        };
        const ImVec2 from = {get_x(bar.begin_ms), get_top(bar.track, bar.level)};
        const ImVec2 to = {std::max(get_x(bar.end_ms) - 1, from.x + 1), from.y + level_height - 1};
        if (!ImGui::IsRectVisible(from, to)) continue;
        const Row& row = rows[bar.row];
        paint_bar(from, to, row.name, bar.ms, get_bar_color(row, track.gpu, hitch));
        if (hovered && ImGui::IsMouseHoveringRect(from, to)) draw_tooltip(rows, bar, interval_ms);
      }
    }
    ImGui::EndChild();
  }

  template <class Row>
  void compute_layout(ResultCache& cache, const std::vector<Row>& rows, double interval_ms) {
    bars_.clear();
    tracks_.clear();
    stack_bars(cache, rows, false);
    if (cache.has_gpu()) stack_bars(cache, rows, true);
    for (Track& track : tracks_) track.span_ms = std::max({track.total_ms, interval_ms, 1e-6});
    const auto is_too_narrow = [&](const Bar& bar) {
      return bar.end_ms - bar.begin_ms < tracks_[bar.track].span_ms / 500;
    };
    bars_.erase(std::remove_if(bars_.begin(), bars_.end(), is_too_narrow), bars_.end());
    for (const Bar& bar : bars_) {
      tracks_[bar.track].level_count = std::max(tracks_[bar.track].level_count, bar.level + 1);
    }
    level_count_ = 0;
    for (Track& track : tracks_) {
      track.first_level = level_count_;
      level_count_ += track.level_count;
    }
  }

  /// Adds a bar for each row that has a time, below the bar of its nearest such ancestor.
  template <class Row>
  void stack_bars(ResultCache& cache, const std::vector<Row>& rows, bool gpu) {
    const bool has_multiple_queues = gpu && cache.get_gpu_queues().size() > 1;
    ancestor_bars_.assign(rows.size(), std::nullopt);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const Row& row = rows[index];
      if (row.parent) ancestor_bars_[index] = ancestor_bars_[*row.parent];
      const std::optional<double> ms = gpu ? row.gpu_ms : row.cpu_ms;
      if (!ms || (row.single_shot && !cache.get_selected_frame())) continue;

      std::string_view name = gpu ? std::string_view() : row.thread;
      if (has_multiple_queues) name = cache.get_detail(row.section).stats.gpu_queue.name;
      Bar bar = {index, find_or_add_track(name, gpu), 0, *ms, 0, 0, 0};
      const std::optional<std::size_t> ancestor_bar = ancestor_bars_[index];
      if (ancestor_bar && bars_[*ancestor_bar].track == bar.track) {
        Bar& parent = bars_[*ancestor_bar];
        bar.level = parent.level + 1;
        bar.begin_ms = parent.begin_ms + parent.children_ms;
        bar.end_ms = std::min(bar.begin_ms + *ms, parent.end_ms);
        parent.children_ms += *ms;
      } else {
        bar.begin_ms = tracks_[bar.track].total_ms;
        bar.end_ms = tracks_[bar.track].total_ms += *ms;
      }
      ancestor_bars_[index] = bars_.size();
      bars_.push_back(bar);
    }
  }

  std::size_t find_or_add_track(std::string_view name, bool gpu) {
    for (std::size_t index = tracks_.size(); index-- > 0;) {
      if (tracks_[index].gpu == gpu && tracks_[index].name == name) return index;
    }
    tracks_.push_back({std::string(name), gpu});
    return tracks_.size() - 1;
  }

  static void paint_clipped(ImVec2 position, float right, const Line& line, ImU32 color) {
    const ImVec4 clip = {position.x, position.y, right,
                         position.y + ImGui::GetTextLineHeight() + 2};
    ImGui::GetWindowDrawList()->AddText(ImGui::GetFont(), ImGui::GetFontSize(), position, color,
                                        line.begin(), line.end(), 0, &clip);
  }

  static void paint_track(const Track& track, ImVec2 corner, float left, ImVec2 end) {
    if (!ImGui::IsRectVisible(corner, end)) return;
    fill_rect({left, corner.y}, end, get_faint_color());
    const Line total(DisplayNumber{track.total_ms, 2});
    const float total_x = left - get_text_width(total) - get_digits_width(1);
    paint_text({total_x, corner.y + 1}, total, get_dim_color());
    const char* kind = track.gpu ? "GPU " : track.name.empty() ? "CPU" : "";
    paint_clipped({corner.x, corner.y + 1}, total_x - 2, Line(kind, track.name),
                  track.gpu ? gpu_color : cpu_color);
  }

  static void paint_bar(ImVec2 from, ImVec2 to, std::string_view name, double ms, ImU32 color) {
    fill_rect(from, to, color);
    const float available_width = to.x - from.x - 6;
    if (available_width < 1.5F * ImGui::GetFontSize()) return;
    const Line name_and_time(name, ' ', DisplayNumber{ms, 2});
    paint_clipped({from.x + 3, from.y + 1}, to.x - 2,
                  get_text_width(name_and_time) <= available_width ? name_and_time : Line(name),
                  IM_COL32_WHITE);
  }

  /// Returns a shade of the CPU or GPU color that depends only on the row's name. Waits are gray,
  /// and the causes of `hitch` are red.
  static ImU32 get_bar_color(const RowLabel& row, bool gpu, const Hitch* hitch) {
    if (hitch != nullptr) {
      for (const HitchCause& cause : hitch->causes) {
        if (cause.section.handle == row.section.handle &&
            (cause.source == CauseSource::gpu) == gpu && cause.frame == hitch->frame) {
          return IM_COL32(200, 56, 56, 255);
        }
      }
    }
    if (row.wait && !gpu) return idle_color;
    const std::size_t hash = std::hash<std::string>()(row.name);
    const float hue_offset = static_cast<float>(hash % 16) / 16;
    const float value = 0.55F + static_cast<float>(hash / 16 % 4) / 20;
    return ImColor::HSV(gpu ? 0.06F + 0.05F * hue_offset : 0.53F + 0.11F * hue_offset,
                        gpu ? 0.8F : 0.65F, value);
  }

  template <class Row>
  void draw_tooltip(const std::vector<Row>& rows, const Bar& bar,
                    std::optional<double> interval_ms) const {
    Line path;
    append_path(path, rows, bar.row);
    const bool gpu = tracks_[bar.track].gpu;
    Line time(gpu ? "GPU " : "CPU ", DisplayNumber{bar.ms}, " ms");
    if (!gpu) time.add(", self ", DisplayNumber{rows[bar.row].self_ms}, " ms");
    if (interval_ms > 0.0)
      time.add(", ", DisplayNumber{100 * bar.ms / *interval_ms, 1}, "% of the frame");
    ImGui::BeginTooltip();
    draw_text(path);
    draw_text(time, gpu ? gpu_color : cpu_color);
    ImGui::EndTooltip();
  }

  std::optional<std::uint64_t> version_;
  std::vector<Bar> bars_;
  std::vector<Track> tracks_;
  int level_count_ = 0;
  /// For each row, the index of its bar or else of the bar of its nearest ancestor.
  std::vector<std::optional<std::size_t>> ancestor_bars_;
};

}  // namespace nvprof::detail::panel
