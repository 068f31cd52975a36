#include "output/findings.hpp"

#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "nvprof/detail/hitch_text.hpp"
#include "output/number_format.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t max_hitch_lines = 3;

void write_pacing(std::string& text, const FrameStats& frame, const Verdict& verdict) {
  const auto interval = [&](double Timing::* member) {
    return frame.interval ? (*frame.interval).*member : invalid_sample;
  };
  append_ms(text, "interval by nearest rank   p50 ", interval(&Timing::p50_ms));
  append_ms(text, "   p95 ", interval(&Timing::p95_ms));
  append_ms(text, "   p99 ", interval(&Timing::p99_ms));
  append_ms(text, "\n1% low (mean of the slowest 1%) ",
            frame.slowest_percent_ms.value_or(invalid_sample));
  text += "   ";
  append_number(text, frame.low_percent_fps.value_or(invalid_sample), 1);
  append_ms(text, " fps\nheadroom   CPU ", verdict.cpu_headroom_ms.value_or(invalid_sample));
  append_ms(text, "   GPU ", verdict.gpu_headroom_ms.value_or(invalid_sample));
  text += '\n';
}

void append_signed(std::string& text, double ms) {
  text += NumberText({.value = ms, .show_plus_sign = true}).get_view();
}

void append_difference(std::string& text, std::string_view label,
                       const std::optional<Difference>& difference) {
  if (!difference) return;
  text += label;
  if (difference->change == Change::not_measurable) {
    text += "no measurable change";
    return;
  }
  append_signed(text, difference->change_ms);
  append_signed(text.append(" ms ("), difference->low_ms);
  append_signed(text.append(" to "), difference->high_ms);
  text += ')';
}

}  // namespace

void write_frame_lines(std::string& text, Query& query, bool pacing) {
  // Without a GPU queue there is no verdict, and the frame's work need not be sorted.
  const bool needs_verdict = pacing || !query.get_statistics().get_gpu_queues().empty();
  const FrameStats frame = needs_verdict ? query.get_frame_stats() : query.get_frame_pacing();
  const Verdict verdict = classify_bottleneck(query, frame);
  append_ms(text, "frame ", frame.interval ? frame.interval->mean_ms : invalid_sample);
  text += "   ";
  append_number(text, frame.fps.value_or(invalid_sample), 1);
  append_ms(text, " fps   p99 ", frame.interval ? frame.interval->p99_ms : invalid_sample);
  if (verdict.bound != Bound::unknown) text.append("   ").append(describe(verdict.bound));
  text += '\n';
  if (pacing) write_pacing(text, frame, verdict);
}

void write_own_cost(std::string& text, const std::optional<OwnCost>& cost) {
  append_ms(text, "profiler about ", cost ? cost->scopes_ms + cost->end_frame_ms : invalid_sample,
            4);
  append_number(text.append("   "), cost ? cost->scopes : invalid_sample, 0);
  append_ms(text, " scopes ", cost ? cost->scopes_ms : invalid_sample, 4);
  append_ms(text, "   end_frame ", cost ? cost->end_frame_ms : invalid_sample, 4);
  text += '\n';
}

void write_hitch(std::string& text, const HitchRecord& record) {
  const Hitch hitch = record.get_summary();
  text += hitch.lasting ? "slower since frame " : "hitch at frame ";
  append_number(text, static_cast<double>(hitch.lasting ? hitch.first_frame : hitch.frame), 0);
  append_ms(text, ": ", hitch.interval_ms, 1);

  std::array<CauseEntry, cause_sources.size() * max_causes_per_source> causes;
  std::size_t cause_count = 0;
  for (const CauseSource source : cause_sources) {
    for (const Cause& cause : record.get_causes(source)) {
      causes[cause_count++] = {.source = source,
                               .path = cause.path.view(),
                               .where = cause.where.view(),
                               .extra_ms = cause.extra_ms,
                               .wait = cause.wait};
    }
  }
  const CauseSummary summary(hitch, causes.data(), cause_count);
  if (!summary.empty()) text += ", ";
  summary.write_text([&](std::string_view part) { append_printable(text, part, unlimited_width); });
  text += '\n';
}

void write_hitches(std::string& text, const Analyzer& analyzer) {
  struct HitchReference {
    double get_weight() const noexcept { return hitch->interval_ms; }
    const HitchRecord* hitch = nullptr;
  };
  TopN<HitchReference, max_hitch_lines> longest;
  const Window window = analyzer.reader.get_statistics().get_window();
  for (std::size_t index = analyzer.hitches.size(); index-- > 0;) {
    const HitchRecord& hitch = analyzer.hitches[index];
    if (hitch.first_frame + hitch.slow_frames > window.first) longest.insert({&hitch});
  }
  for (const HitchReference& reference : longest) write_hitch(text, *reference.hitch);
}

void write_budgets(std::string& text, const Analyzer& analyzer) {
  constexpr const char* metric_labels[] = {" CPU ", " GPU ", " interval ", " wait ", " run "};
  for (const Budget& budget : analyzer.budgets.get_all()) {
    const Budget::Results& results = budget.results;
    if (results.samples != 0 && !analyzer.budgets.has_recent_overrun(budget)) continue;
    text += "budget ";
    append_printable(text, budget.name.size != 0 ? budget.get_name() : "frame", unlimited_width);
    append_ms(text, metric_labels[static_cast<std::size_t>(budget.metric)], budget.limit_ms);
    if (results.samples == 0) {
      text += ": nothing measured\n";
      continue;
    }
    append_number(text.append(": over in "), static_cast<double>(results.overruns), 0);
    append_number(text.append(" of "), static_cast<double>(results.samples), 0);
    append_ms(text, " frames, worst ", results.worst_ms.value_or(invalid_sample));
    text += '\n';
  }
}

void write_frame_comparison(std::string& text, const FrameComparison& comparison) {
  text += "against the baseline";
  if (comparison.frames_after < min_comparison_frames) text += "   too few frames yet";
  append_difference(text, "   interval ", comparison.interval);
  append_difference(text, "   work ", comparison.work);
  append_difference(text, "   GPU ", comparison.gpu);
  text += '\n';
}

void append_differences(std::string& text, const SectionDifference& difference) {
  append_difference(text, "  CPU ", difference.cpu);
  append_difference(text, "  GPU ", difference.gpu);
}

}  // namespace nvprof::detail
