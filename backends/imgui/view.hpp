// Lays out the panel and handles its buttons.
#pragma once

#include "breakdown.hpp"
#include "graph.hpp"
#include "lists.hpp"
#include "section_table.hpp"

namespace nvprof::detail::panel {

class View {
 public:
  explicit View(Profiler& profiler) noexcept : profiler_(profiler), cache_(profiler) {}

  ResultCache& get_cache() noexcept { return cache_; }

  /// Pauses at the first new hitch once it is complete, if the user enabled that. It runs even
  /// while the panel is hidden.
  void check_pause_on_hitch() {
    if (!pause_on_hitch_ || cache_.is_paused()) return seen_hitch_count_.reset();
    const std::uint64_t count = profiler_.hitch_count();
    if (!seen_hitch_count_ || count < *seen_hitch_count_) seen_hitch_count_ = count;
    if (count == *seen_hitch_count_) return;
    const std::vector<Hitch> hitches = profiler_.hitches();
    const auto new_hitch_count =
        std::min<std::uint64_t>(count - *seen_hitch_count_, hitches.size());
    if (new_hitch_count == 0) return;
    const Hitch& hitch = *(hitches.end() - static_cast<std::ptrdiff_t>(new_hitch_count));
    if (hitch.complete) pause_and_select(hitch.frame);
  }

  void draw() {
    ImGui::PushID("nvprof");
    draw_buttons();
    cache_.update(ImGui::GetTime());
    draw_summary();
    draw_comparison();
    if (const std::optional<std::uint64_t> frame = Graph::draw(cache_)) pause_and_select(*frame);
    draw_breakdown();
    draw_tabs();
    ImGui::PopID();
  }

 private:
  void pause_and_select(std::uint64_t frame) {
    cache_.set_paused(true);
    cache_.select_frame(frame);
  }

  static bool draw_button(const char* label, const char* tooltip) {
    continue_line(get_digits_width(16), ImGui::GetStyle().ItemSpacing.x);
    const bool pressed = ImGui::Button(label);
    set_tooltip(Line(tooltip));
    return pressed;
  }

  static bool draw_checkbox(const char* label, bool& value, const char* tooltip) {
    continue_line(get_digits_width(18), get_digits_width(2));
    const bool changed = ImGui::Checkbox(label, &value);
    set_tooltip(Line(tooltip));
    return changed;
  }

  void draw_buttons() {
    const bool paused = cache_.is_paused();
    ImGui::PushStyleColor(ImGuiCol_Button,
                          paused ? paused_color : ImGui::GetColorU32(ImGuiCol_Button));
    if (ImGui::Button(paused ? "Resume###pause" : "Pause###pause", {get_digits_width(9), 0})) {
      cache_.set_paused(!paused);
    }
    ImGui::PopStyleColor();
    set_tooltip(Line("Freezes the panel. The profiler continues to record."));

    if (draw_button("Reset", "Clears the profiler's statistics, hitches and problems.")) {
      profiler_.reset();
      cache_.select_frame(std::nullopt);
      resume_and_refresh();
    }
    // During a pause, the baseline would be the profiler's current window and not the one
    // displayed.
    ImGui::BeginDisabled(cache_.is_paused());
    if (draw_button("Mark baseline", "Compares later frames with these, section by section.")) {
      baseline_error_ = profiler_.mark_baseline();
      baseline_attempt_s_ = ImGui::GetTime();
      resume_and_refresh();
    }
    if (cache_.get_summary().comparison && draw_button("Clear baseline", "Stops comparing.")) {
      profiler_.clear_baseline();
      resume_and_refresh();
    }
    ImGui::EndDisabled();

    draw_checkbox("Pause on hitch", pause_on_hitch_,
                  "Pauses at the next hitch and shows its breakdown.");
    bool recording = profiler_.enabled();
    if (draw_checkbox("Record", recording, "Switches the profiler itself on or off.")) {
      profiler_.set_enabled(recording);
    }
  }

  void resume_and_refresh() {
    cache_.set_paused(false);
    cache_.invalidate();
  }

  void draw_summary() const {
    const FrameStats& frame = cache_.get_summary().frame;
    const Verdict& verdict = cache_.get_summary().verdict;
    draw_text(Line(DisplayNumber{get_field(frame.interval, &Timing::mean_ms), 2}, " ms  ",
                   DisplayNumber{frame.fps, 1}, " fps"));
    set_tooltip(Line(
        "The mean frame interval in the window, and the frame count divided by the total time."));
    if (verdict.bound != Bound::unknown) {
      const bool paced = verdict.bound == Bound::paced;
      draw_text_inline(Line(describe(verdict.bound)), paced                         ? good_color
                                                      : verdict.bound == Bound::cpu ? cpu_color
                                                                                    : gpu_color);
      set_tooltip(Line("The bottleneck. Paced means vsync or a limiter."));
    }
    draw_processor_time("CPU ", verdict.cpu_ms, verdict.cpu_headroom_ms, cpu_color);
    draw_processor_time("GPU ", verdict.gpu_ms, verdict.gpu_headroom_ms, gpu_color);
    draw_text_inline(
        Line("p99 ", DisplayNumber{get_field(frame.interval, &Timing::p99_ms), 2}, " ms"));
    set_tooltip(Line("The 99th percentile of the interval, by nearest rank."));
    draw_text_inline(Line("1% low ", DisplayNumber{frame.low_percent_fps, 1}, " fps"));
    set_tooltip(Line("The mean of the slowest 1% of intervals, as a rate."));
  }

  static void draw_processor_time(const char* name, std::optional<double> ms,
                                  std::optional<double> headroom_ms, ImU32 color) {
    draw_text_inline(Line(name, DisplayNumber{ms, 2}, ms ? " ms" : ""), color);
    set_tooltip(Line("Median time per frame, excluding waits. Headroom: ",
                     DisplayNumber{headroom_ms, 2}, " ms."));
  }

  void draw_comparison() const {
    const std::optional<FrameComparison>& comparison = cache_.get_summary().comparison;
    if (baseline_error_ && ImGui::GetTime() < baseline_attempt_s_ + 5) {
      draw_wrapped_text(Line(baseline_error_.message()), bad_color);
    }
    if (!comparison) return;
    draw_text(Line("Against baseline"), get_dim_color());
    if (comparison->frames_after < min_comparison_frames) {
      return draw_text_inline(Line("too few frames yet"), get_dim_color());
    }
    const auto draw_difference = [](const char* name, const std::optional<Difference>& difference) {
      if (!difference) return;
      const bool is_unchanged = difference->change == Change::not_measurable;
      draw_text_inline(is_unchanged
                           ? Line(name, format_difference(*difference))
                           : Line(name, DisplayNumber{difference->change_ms, 2, true}, " ms"),
                       get_difference_color(*difference));
      set_tooltip(Line("From ", DisplayNumber{difference->before_ms}, " to ",
                       DisplayNumber{difference->after_ms},
                       " ms: ", format_difference(*difference)));
    };
    draw_difference("frame ", comparison->interval);
    draw_difference("CPU ", comparison->work);
    draw_difference("GPU ", comparison->gpu);
  }

  void draw_breakdown() {
    const std::optional<FrameBreakdown>& selected = cache_.get_selected_frame();
    Line title("Mean frame");
    if (selected)
      title = Line("Frame ", selected->frame, ": ", DisplayNumber{selected->interval_ms, 2}, " ms");
    if (selected && selected->partial) title.add(" (its longest sections)");
    // Selecting another frame expands the breakdown.
    if (selected && selected->frame != expanded_frame_) ImGui::SetNextItemOpen(true);
    expanded_frame_ = selected ? std::optional(selected->frame) : std::nullopt;
    bool keep_selection = true;
    if (ImGui::CollapsingHeader(title.add("###breakdown").begin(),
                                selected ? &keep_selection : nullptr,
                                ImGuiTreeNodeFlags_DefaultOpen)) {
      if (const Hitch* hitch = selected ? cache_.find_hitch(selected->frame) : nullptr) {
        draw_wrapped_text(Line("Hitch: ", format_causes(*hitch)), bad_color);
      }
      breakdown_.draw(cache_);
    }
    if (!keep_selection) cache_.select_frame(std::nullopt);
  }

  template <class Draw>
  static void draw_tab(const char* name, std::uint64_t badge_count, Draw draw_page) {
    Line label(name);
    if (badge_count != 0) label.add(" (", badge_count, ')');
    if (!ImGui::BeginTabItem(label.add("###", name).begin())) return;
    draw_page();
    ImGui::EndTabItem();
  }

  void draw_tabs() {
    if (!ImGui::BeginTabBar("tabs")) return;
    const Summary& summary = cache_.get_summary();
    std::uint64_t exceeded_budget_count = 0;
    for (const BudgetStats& budget : summary.budgets)
      exceeded_budget_count += budget.overruns != 0 ? 1 : 0;
    draw_tab("Sections", 0, [&] { sections_.draw(cache_); });
    draw_tab("Hitches", cache_.get_hitch_count(), [&] {
      if (const std::optional<std::uint64_t> frame = draw_hitches(cache_))
        cache_.select_frame(frame);
    });
    draw_tab("Counters", 0, [&] { draw_counters(cache_); });
    draw_tab("Queues", 0, [&] { draw_queues(cache_); });
    draw_tab("Budgets", exceeded_budget_count, [&] { draw_budgets(cache_); });
    draw_tab("Problems", summary.diagnostics.total(), [&] { draw_problems(summary.diagnostics); });
    ImGui::EndTabBar();
  }

  static constexpr ImU32 paused_color = IM_COL32(190, 110, 24, 255);

  Profiler& profiler_;
  ResultCache cache_;
  Breakdown breakdown_;
  SectionTable sections_;
  Error baseline_error_;
  double baseline_attempt_s_ = 0;
  std::optional<std::uint64_t> expanded_frame_;
  bool pause_on_hitch_ = false;
  std::optional<std::uint64_t> seen_hitch_count_;  ///< The hitch count when the option took effect.
};

}  // namespace nvprof::detail::panel
