// Draws the frame-time graph: a bar for each frame's interval with its CPU work inside, a line for
// the GPU time, the frame budgets, and a marker above each hitch.
#pragma once

#include <cmath>

#include "hitch_text.hpp"
#include "result_cache.hpp"
#include "widgets.hpp"

namespace nvprof::detail::panel {

class Graph {
 public:
  /// Draws the frames of `cache`, and returns the one that was clicked, if any.
  static std::optional<std::uint64_t> draw(const ResultCache& cache) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const ImVec2 size = {std::max(ImGui::GetContentRegionAvail().x, get_digits_width(20)),
                         8.5F * ImGui::GetFontSize()};
    ImGui::InvisibleButton("graph", size);
    if (!ImGui::IsItemVisible()) return std::nullopt;
    const bool clicked = ImGui::IsItemClicked();

    const Graph graph(cache, corner, size);
    const FrameTimes* hovered = ImGui::IsItemHovered() ? graph.find_hovered_frame() : nullptr;
    graph.paint_grid();
    graph.paint_frames(hovered);
    graph.paint_budgets();
    graph.paint_hitches();
    if (hovered == nullptr) return std::nullopt;
    graph.draw_tooltip(*hovered);
    return clicked ? std::optional(hovered->frame) : std::nullopt;
  }

 private:
  Graph(const ResultCache& cache, ImVec2 corner, ImVec2 size)
      : cache_(cache),
        frames_(cache.get_frames()),
        em_(ImGui::GetFontSize()),
        left_(corner.x + get_digits_width(7)),
        right_(corner.x + size.x),
        top_(corner.y + em_),
        bottom_(corner.y + size.y),
        bar_pitch_((right_ - left_) /
                   static_cast<float>(std::max<std::size_t>(frames_.size(), 32))),
        top_ms_(compute_top_ms()) {}

  static bool is_frame_budget(const BudgetStats& budget) {
    return budget.name.empty() && budget.metric <= Metric::interval;
  }

  /// Returns the top of the vertical axis: a round number at which the median frame fills at least
  /// a fifth of the height. Taller bars are clipped.
  double compute_top_ms() const {
    const double median_ms = cache_.get_summary().verdict.interval_ms.value_or(0);
    double top_ms = 1.25 * median_ms;
    for (const FrameTimes& frame : frames_) {
      top_ms = std::max({top_ms, frame.interval_ms.value_or(0), frame.gpu_ms.value_or(0)});
    }
    for (const BudgetStats& budget : cache_.get_summary().budgets) {
      if (is_frame_budget(budget)) top_ms = std::max(top_ms, 1.1 * budget.limit_ms);
    }
    if (median_ms > 0) top_ms = std::min(top_ms, 3.3 * median_ms);
    top_ms = std::max(top_ms, 0.01);
    const double decade = std::pow(10.0, std::floor(std::log10(top_ms)));
    for (const double mantissa : {1.0, 1.4, 2.0, 3.0, 4.0, 6.0, 8.0}) {
      if (mantissa * decade >= top_ms) return mantissa * decade;
    }
    return 10 * decade;
  }

  float get_y(double ms) const {
    return bottom_ - (bottom_ - top_) * static_cast<float>(std::clamp(ms / top_ms_, 0.0, 1.0));
  }

  /// Returns the left edge of the bar of `frame`.
  float get_x(std::uint64_t frame) const {
    return right_ - bar_pitch_ * static_cast<float>(frames_.back().frame - frame + 1);
  }

  const FrameTimes* find_frame(std::uint64_t frame) const {
    if (frames_.empty() || frame < frames_.front().frame) return nullptr;
    const std::uint64_t index = frame - frames_.front().frame;
    return index < frames_.size() ? &frames_[static_cast<std::size_t>(index)] : nullptr;
  }

  /// Returns the frame under the mouse. A moving bar is hard to click, so the mouse snaps to a
  /// nearby hitch. During a pause, it snaps only in the row of markers.
  const FrameTimes* find_hovered_frame() const {
    const ImVec2 mouse = ImGui::GetMousePos();
    if (frames_.empty()) return nullptr;
    const FrameTimes* nearest = nullptr;
    float snap_distance = mouse.y < top_ ? 4 * em_ : cache_.is_paused() ? 0 : 1.5F * em_;
    for (const Hitch& hitch : cache_.get_hitches()) {
      const FrameTimes* frame = find_frame(hitch.frame);
      if (frame == nullptr) continue;
      const float distance = std::abs(get_x(hitch.frame) + bar_pitch_ / 2 - mouse.x);
      if (distance >= snap_distance) continue;
      snap_distance = distance;
      nearest = frame;
    }
    if (nearest != nullptr) return nearest;
    const auto age = static_cast<std::size_t>(std::max(right_ - mouse.x, 0.0F) / bar_pitch_);
    return age < frames_.size() ? &frames_[frames_.size() - 1 - age] : nullptr;
  }

  void paint_grid() const {
    fill_rect({left_, top_}, {right_, bottom_}, get_faint_color());
    for (const double ms : {top_ms_, top_ms_ / 2}) {
      const Line label(DisplayNumber{ms, top_ms_ >= 10 ? 0 : top_ms_ >= 1 ? 1 : 2}, " ms");
      paint_text({left_ - get_text_width(label) - em_ / 3, get_y(ms) - em_ / 2}, label,
                 get_dim_color());
      fill_rect({left_, get_y(ms)}, {right_, get_y(ms) + 1}, get_faint_color());
    }
  }

  void paint_frames(const FrameTimes* hovered) const {
    const float width = bar_pitch_ >= 4 ? bar_pitch_ - 1 : bar_pitch_;
    for (const FrameTimes* highlighted :
         {hovered,
          cache_.get_selected_frame() ? find_frame(cache_.get_selected_frame()->frame) : nullptr}) {
      if (highlighted == nullptr) continue;
      const float x = get_x(highlighted->frame);
      fill_rect({x - 2, top_}, {x + width + 2, bottom_}, get_dim_color());
    }
    for (const FrameTimes& frame : frames_) {
      const float x = std::floor(get_x(frame.frame));
      const float end = std::floor(get_x(frame.frame) + width);
      const bool hitch = cache_.find_hitch(frame.frame) != nullptr;
      if (frame.interval_ms) {
        fill_rect({x, get_y(*frame.interval_ms)}, {end, bottom_},
                  hitch ? bad_color : interval_color);
      }
      if (frame.work_ms && !hitch) fill_rect({x, get_y(*frame.work_ms)}, {end, bottom_}, cpu_color);
    }
    std::optional<float> last_y;
    for (const FrameTimes& frame : frames_) {
      const std::optional<float> y =
          frame.gpu_ms ? std::optional(std::floor(get_y(*frame.gpu_ms))) : std::nullopt;
      const float x = std::floor(get_x(frame.frame));
      if (y) fill_rect({x, *y - 1}, {x + bar_pitch_ + 1, *y + 1}, gpu_color);
      if (y && last_y) {
        fill_rect({x, std::min(*y, *last_y)}, {x + 1, std::max(*y, *last_y)}, gpu_color);
      }
      last_y = y;
    }
  }

  void paint_budgets() const {
    float label_x = left_ + em_ / 2;
    for (const BudgetStats& budget : cache_.get_summary().budgets) {
      if (!is_frame_budget(budget) || budget.limit_ms > top_ms_) continue;
      const bool cpu = budget.metric == Metric::cpu;
      const bool gpu = budget.metric == Metric::gpu;
      const ImU32 color = cpu ? cpu_color : gpu ? gpu_color : good_color;
      const float y = std::floor(get_y(budget.limit_ms));
      for (int dash = 0; static_cast<float>(dash) * em_ < right_ - left_; ++dash) {
        const float x = left_ + static_cast<float>(dash) * em_;
        fill_rect({x, y}, {std::min(x + 0.6F * em_, right_), y + 1}, color);
      }
      const Line label(cpu   ? "CPU "
                       : gpu ? "GPU "
                             : "",
                       "budget ", DisplayNumber{budget.limit_ms, 1});
      const float width = get_text_width(label);
      fill_rect({label_x - 2, y - em_}, {label_x + width + 2, y},
                ImGui::GetColorU32(ImGuiCol_PopupBg));
      paint_text({label_x, y - em_}, label, color);
      label_x += width + em_;
    }
  }

  void paint_hitches() const {
    float min_label_x = left_;
    for (const Hitch& hitch : cache_.get_hitches()) {
      if (find_frame(hitch.frame) == nullptr) continue;
      const float x = get_x(hitch.frame) + bar_pitch_ / 2;
      const float half = 0.4F * em_;
      ImGui::GetWindowDrawList()->AddTriangleFilled(
          {x - half, top_ - 2 * half}, {x + half, top_ - 2 * half}, {x, top_ - 1}, bad_color);
      const Line label(DisplayNumber{hitch.interval_ms, 1});
      const float label_x = x - half - 2 - get_text_width(label);
      if (label_x >= min_label_x) paint_text({label_x, top_ - em_}, label, bad_color);
      min_label_x = x + half + 2;
    }
  }

  void draw_tooltip(const FrameTimes& frame) const {
    ImGui::BeginTooltip();
    draw_text(Line("Frame ", frame.frame, ": ", DisplayNumber{frame.interval_ms, 2}, " ms"));
    draw_text(Line("CPU ", DisplayNumber{frame.work_ms, 2}, " ms"), cpu_color);
    if (frame.gpu_ms) draw_text(Line("GPU ", DisplayNumber{frame.gpu_ms, 2}, " ms"), gpu_color);
    if (const Hitch* hitch = cache_.find_hitch(frame.frame))
      draw_text(format_causes(*hitch), bad_color);
    draw_text(Line("Click to show its breakdown"), get_dim_color());
    ImGui::EndTooltip();
  }

  static constexpr ImU32 interval_color = IM_COL32(120, 130, 148, 130);

  const ResultCache& cache_;
  const std::vector<FrameTimes>& frames_;
  float em_;
  float left_;
  float right_;
  float top_;
  float bottom_;
  float bar_pitch_;
  double top_ms_;
};

}  // namespace nvprof::detail::panel
