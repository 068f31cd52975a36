// Draws the tabs that consist of one table or list.
#pragma once

#include "hitch_text.hpp"
#include "result_cache.hpp"
#include "widgets.hpp"

namespace nvprof::detail::panel {

/// Draws the hitches, newest first, and returns the frame of the one that was clicked, if any.
inline std::optional<std::uint64_t> draw_hitches(const ResultCache& cache) {
  const std::vector<Hitch>& hitches = cache.get_hitches();
  if (hitches.size() != cache.get_hitch_count()) {
    draw_text(Line("Only the latest and the longest hitches are retained."), get_dim_color());
  }
  std::optional<std::uint64_t> clicked;
  draw_table("hitches", {{"Frame", 9}, {"ms", 8}, {"usual", 8}, {"Cause"}}, hitches.size(),
             [&](std::size_t index) {
               const Hitch& hitch = hitches[hitches.size() - 1 - index];
               const bool selected =
                   cache.get_selected_frame() && cache.get_selected_frame()->frame == hitch.frame;
               ImGui::TableNextColumn();
               if (ImGui::Selectable(Line(hitch.frame).begin(), selected,
                                     ImGuiSelectableFlags_SpanAllColumns)) {
                 clicked = hitch.frame;
               }
               draw_number_cell({hitch.interval_ms, 2}, bad_color);
               draw_number_cell({hitch.usual_ms, 2});
               draw_text_cell(format_causes(hitch));
             });
  return clicked;
}

inline void draw_counters(ResultCache& cache) {
  const std::vector<CounterRow>& counters = cache.get_counters();
  if (counters.empty()) {
    return draw_wrapped_text(Line("NVPROF_COUNTER and NVPROF_GAUGE appear here."), get_dim_color());
  }
  draw_table(
      "counters",
      {{"Counter"},
       {"last", 11},
       {"mean", 11},
       {"min", 11},
       {"p99", 11},
       {"max", 11},
       {"trend", 18}},
      counters.size(), [&](std::size_t index) {
        const CounterStats& stats = counters[index].stats;
        draw_text_cell(Line(counters[index].name, stats.gauge ? " (gauge)" : ""));
        for (const double value :
             {stats.last, stats.mean, stats.minimum, stats.p99, stats.maximum}) {
          draw_number_cell(display_count(stats.samples != 0 ? std::optional(value) : std::nullopt));
        }
        if (ImGui::TableNextColumn()) paint_sparkline(counters[index].line, good_color);
      });
}

inline void draw_item_cells(const ItemStats& items) {
  for (const std::optional<ItemTiming>* timing : {&items.wait, &items.run}) {
    draw_number_cell({get_field(*timing, &ItemTiming::mean_ms)});
    draw_number_cell({get_field(*timing, &ItemTiming::p99_ms)});
  }
  draw_number_cell({items.per_second, 0});
}

inline void draw_queues(ResultCache& cache) {
  const std::vector<WorkQueueStats>& work_queues = cache.get_work_queues();
  const std::vector<GpuQueueStats>& gpu_queues = cache.get_gpu_queues();
  if (work_queues.empty() && gpu_queues.empty()) {
    return draw_wrapped_text(Line("Each WorkQueue and GPU queue appears here."), get_dim_color());
  }
  draw_table("queues",
             {{"Queue"},
              {"wait ms", 8},
              {"wait p99", 8},
              {"run ms", 8},
              {"run p99", 8},
              {"per s", 7},
              {"depth", 5},
              {"peak", 5},
              {"full", 5},
              {"busy ms", 8},
              {"gaps ms", 8}},
             work_queues.size() + gpu_queues.size(), [&](std::size_t index) {
               if (index < work_queues.size()) {
                 const WorkQueueStats& queue = work_queues[index];
                 draw_text_cell(Line(queue.name), cpu_color);
                 draw_item_cells(queue);
                 draw_count_cell(queue.depth);
                 draw_count_cell(queue.max_depth);
                 draw_count_cell(queue.found_full,
                                 queue.found_full != 0 ? bad_color : get_text_color());
                 return;
               }
               const GpuQueueStats& queue = gpu_queues[index - work_queues.size()];
               draw_text_cell(Line(queue.queue), gpu_color);
               draw_item_cells(queue.submissions);
               for (int column = 0; column < 3; ++column) ImGui::TableNextColumn();
               draw_number_cell({get_field(queue.covered, &Timing::mean_ms)});
               draw_number_cell({get_field(queue.gaps, &Timing::mean_ms)});
             });
}

inline void draw_budgets(const ResultCache& cache) {
  const std::vector<BudgetStats>& budgets = cache.get_summary().budgets;
  if (budgets.empty()) {
    return draw_wrapped_text(Line("Limits from Profiler::set_budget appear here."),
                             get_dim_color());
  }
  static constexpr const char* metric_labels[] = {"CPU", "GPU", "interval", "queue wait",
                                                  "queue run"};
  draw_table("budgets",
             {{"Budget"},
              {"of", 10},
              {"limit ms", 8},
              {"worst ms", 8},
              {"over", 8},
              {"frames", 8},
              {"last over", 9}},
             budgets.size(), [&](std::size_t index) {
               const BudgetStats& budget = budgets[index];
               const ImU32 color = budget.met() ? good_color : bad_color;
               draw_text_cell(Line(budget.name.empty() ? "(frame)" : "", budget.name,
                                   budget.samples == 0 ? " (nothing measured)" : ""),
                              color);
               draw_text_cell(Line(metric_labels[static_cast<std::size_t>(budget.metric)]));
               draw_number_cell({budget.limit_ms});
               draw_number_cell({budget.worst_ms});
               draw_count_cell(budget.overruns, color);
               draw_count_cell(budget.samples);
               draw_count_cell(budget.last_overrun_frame);
             });
}

inline void draw_problems(const Diagnostics& diagnostics) {
  for (std::size_t index = 0; index < problem_count; ++index) {
    if (diagnostics.counts[index] == 0) continue;
    draw_wrapped_text(Line(describe(static_cast<Problem>(index)), ": ", diagnostics.counts[index]),
                      bad_color);
  }
  if (diagnostics.gpu_error) draw_wrapped_text(Line(diagnostics.gpu_error.message()), bad_color);
  if (diagnostics.total() == 0) draw_text(Line("Nothing was dropped or misused."));
  draw_text(Line(std::uint64_t{diagnostics.sections}, " sections in ",
                 std::uint64_t{diagnostics.memory_bytes / 1024}, " KiB"),
            get_dim_color());
}

}  // namespace nvprof::detail::panel
