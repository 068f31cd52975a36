// The panel's copy of the profiler's results, and the schedule for refreshing it.
#pragma once

#include <unordered_map>

#include "nvprof/profiler.hpp"
#include "sparkline.hpp"

namespace nvprof::detail::panel {

/// Holds the results that are too expensive to read for every section, and are read only for
/// visible rows.
struct SectionDetail {
  SectionStats stats;
  SectionDifference difference;
  Sparkline cpu_line;
  Sparkline gpu_line;
  SectionHistory history;  ///< Stored only during a pause, to compute frame breakdowns.
  std::optional<std::int64_t> refresh_tick;
};

struct CounterRow {
  std::string name;
  CounterStats stats;
  Sparkline line;
};

struct Summary {
  FrameStats frame;
  Verdict verdict;
  std::optional<FrameComparison> comparison;
  std::vector<BudgetStats> budgets;
  Diagnostics diagnostics;
};

/// Caches results between draws. Frame times refresh on every draw, and numbers on a refresh tick
/// of 0.25 s, which keeps them readable. Results whose cost grows with the window or the section
/// count refresh proportionally less often. Pausing reads everything at once, because the
/// profiler's window continues to advance.
class ResultCache {
 public:
  explicit ResultCache(Profiler& profiler) noexcept : profiler_(profiler) {}

  /// Refreshes the results that are due at `now_s`.
  void update(double now_s) {
    if (paused_) return;
    const std::size_t period_multiplier = 1 + window_frames_ / max_frames;
    const double tick_period_s = 0.25 * static_cast<double>(period_multiplier);
    time_in_ticks_ = now_s / tick_period_s;
    const bool is_new_tick = last_tick_ != static_cast<std::int64_t>(time_in_ticks_);
    if (is_new_tick || ++draws_since_frame_read_ >= period_multiplier) read_frames();
    if (is_new_tick || profiler_.hitch_count() != hitch_count_) read_hitches();
    if (!is_new_tick) return;
    const bool is_first_tick = !last_tick_;
    last_tick_ = static_cast<std::int64_t>(time_in_ticks_);
    ++tick_count_;
    read_summary();
    const bool section_count_changed = summary_.diagnostics.sections != listed_section_count_;
    const std::size_t row_delay_ticks =
        section_count_changed ? rows_.size() / 2048 : 1 + rows_.size() / 256;
    if (is_first_tick || tick_count_ - rows_read_tick_ > row_delay_ticks) read_rows();
    // The selected frame's GPU times may have arrived since it was read.
    if (selected_ && is_in_graph(selected_->frame)) select_frame(selected_->frame);
  }

  /// Makes the next `update` read everything again.
  void invalidate() {
    if (paused_) return;
    last_tick_.reset();
    counters_read_tick_ = queues_read_tick_ = 0;
    details_.clear();
  }

  bool is_paused() const noexcept { return paused_; }

  void set_paused(bool paused) {
    if (paused == paused_) return;
    if (paused) read_all_for_pause();
    paused_ = paused;
    if (paused) return;
    frozen_breakdowns_.clear();
    select_frame(std::nullopt);
    invalidate();
  }

  /// Selects `frame` and reads its breakdown. The selection is cleared if `frame` is empty or no
  /// longer available.
  void select_frame(std::optional<std::uint64_t> frame) {
    selected_ = frame ? get_breakdown(*frame) : std::nullopt;
    ++version_;
  }

  const std::optional<FrameBreakdown>& get_selected_frame() const { return selected_; }

  /// Returns a number that changes whenever the rows or the selected frame are replaced.
  std::uint64_t get_version() const { return version_; }

  const Summary& get_summary() const { return summary_; }
  const std::vector<FrameTimes>& get_frames() const { return frames_; }
  const std::vector<Hitch>& get_hitches() const { return hitches_; }
  std::uint64_t get_hitch_count() const { return hitch_count_; }
  const std::vector<SectionRow>& get_rows() const { return rows_; }
  bool has_gpu() const { return has_gpu_; }

  const Hitch* find_hitch(std::uint64_t frame) const {
    for (const Hitch& hitch : hitches_) {
      if (hitch.frame == frame) return &hitch;
    }
    return nullptr;
  }

  /// Returns row `index`, refreshed if due. All visible rows refresh on the same tick, so that
  /// children add up to their parent.
  const SectionRow& refresh_row(std::size_t index) {
    if (!paused_ && headline_read_ticks_[index] != tick_count_) {
      static_cast<Headline&>(rows_[index]) = profiler_.headline(rows_[index].section);
      headline_read_ticks_[index] = tick_count_;
    }
    return rows_[index];
  }

  /// Returns the detail of row `index`, refreshed if due. Refreshes are staggered across the tick
  /// period to spread their cost over frames.
  const SectionDetail& refresh_detail(std::size_t index) {
    const auto refresh_tick =
        static_cast<std::int64_t>(time_in_ticks_ + static_cast<double>(index % 16) / 16);
    SectionDetail& detail = details_[rows_[index].section.handle];
    if (!paused_ && detail.refresh_tick != refresh_tick)
      read_detail(rows_[index].section, refresh_tick, detail);
    return detail;
  }

  /// Returns the cached detail of `section` regardless of its age, and reads it only if there is
  /// none.
  const SectionDetail& get_detail(SectionRef section) {
    SectionDetail& detail = details_[section.handle];
    if (!detail.refresh_tick) read_detail(section, -1, detail);
    return detail;
  }

  const std::vector<CounterRow>& get_counters() {
    if (is_due(counters_read_tick_, counters_.size())) read_counters();
    return counters_;
  }

  const std::vector<WorkQueueStats>& get_work_queues() {
    if (is_due(queues_read_tick_, work_queues_.size())) read_queues();
    return work_queues_;
  }

  const std::vector<GpuQueueStats>& get_gpu_queues() {
    get_work_queues();
    return gpu_queues_;
  }

 private:
  /// Limits the graph and the sparklines to this many of the latest frames.
  static constexpr std::size_t max_frames = 512;

  /// Returns whether a list that was read at `read_tick` (0: never) needs a refresh. Longer lists
  /// refresh less often.
  bool is_due(std::uint64_t read_tick, std::size_t entry_count) const {
    return !paused_ && (read_tick == 0 || tick_count_ - read_tick > entry_count / 32);
  }

  bool is_in_graph(std::uint64_t frame) const {
    return !frames_.empty() && frame >= frames_.front().frame && frame <= frames_.back().frame;
  }

  void read_frames() {
    profiler_.frame_history(frames_);
    window_frames_ = frames_.size();
    if (window_frames_ > max_frames) frames_.erase(frames_.begin(), frames_.end() - max_frames);
    draws_since_frame_read_ = 0;
  }

  void read_hitches() {
    hitch_count_ = profiler_.hitch_count();
    hitches_ = profiler_.hitches();
  }

  void read_summary() {
    summary_ = {profiler_.frame_stats(), profiler_.verdict(), profiler_.frame_comparison(),
                profiler_.budgets(), profiler_.diagnostics()};
    has_gpu_ = has_gpu_ || summary_.verdict.gpu_ms;
  }

  void read_rows() {
    profiler_.rows(rows_);
    headline_read_ticks_.assign(rows_.size(), tick_count_);
    for (const SectionRow& row : rows_) has_gpu_ = has_gpu_ || row.gpu_ms;
    if (details_.size() > 2 * rows_.size()) details_.clear();
    rows_read_tick_ = tick_count_;
    listed_section_count_ = summary_.diagnostics.sections;
    ++version_;
  }

  void read_detail(SectionRef section, std::int64_t refresh_tick, SectionDetail& detail) {
    detail.stats = profiler_.stats(section).value_or(SectionStats());
    detail.difference = summary_.comparison ? profiler_.difference(section) : SectionDifference();
    profiler_.history(section, history_);
    detail.cpu_line = Sparkline(history_.cpu, &CpuSample::cpu_ms, frames_);
    detail.gpu_line = Sparkline(history_.gpu, &Sample::value, frames_);
    detail.refresh_tick = refresh_tick;
  }

  void read_counters() {
    counters_.clear();
    for (CounterSnapshot& counter : profiler_.counters()) {
      counters_.push_back({std::move(counter.name), counter.stats,
                           Sparkline(counter.history, &Sample::value, frames_)});
    }
    counters_read_tick_ = tick_count_;
  }

  void read_queues() {
    work_queues_ = profiler_.work_queues();
    gpu_queues_ = profiler_.gpu_queues();
    queues_read_tick_ = tick_count_;
  }

  template <class Entry>
  static auto find_first_sample(const std::vector<Entry>& samples, std::uint64_t frame) {
    return std::partition_point(samples.begin(), samples.end(),
                                [=](const Entry& sample) { return sample.frame < frame; });
  }

  void read_all_for_pause() {
    read_frames();
    read_hitches();
    read_summary();
    read_rows();
    read_counters();
    read_queues();
    const std::uint64_t first = frames_.empty() ? 0 : frames_.front().frame;
    for (const SectionRow& row : rows_) {
      SectionDetail& detail = details_[row.section.handle];
      read_detail(row.section, -1, detail);
      detail.history.cpu.assign(find_first_sample(history_.cpu, first), history_.cpu.cend());
      detail.history.gpu.assign(find_first_sample(history_.gpu, first), history_.gpu.cend());
    }
    for (const Hitch& hitch : hitches_) {
      if (is_in_graph(hitch.frame)) continue;
      if (auto breakdown = profiler_.breakdown(hitch.frame)) {
        frozen_breakdowns_.push_back(std::move(*breakdown));
      }
    }
  }

  std::optional<FrameBreakdown> get_breakdown(std::uint64_t frame) {
    for (const FrameBreakdown& breakdown : frozen_breakdowns_) {
      if (breakdown.frame == frame) return breakdown;
    }
    if (!paused_ || !is_in_graph(frame)) return profiler_.breakdown(frame);
    FrameBreakdown result;
    static_cast<FrameTimes&>(result) =
        frames_[static_cast<std::size_t>(frame - frames_.front().frame)];
    result.rows.resize(rows_.size());
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      BreakdownRow& row = result.rows[index];
      static_cast<RowLabel&>(row) = rows_[index];
      const SectionHistory& history = get_detail(row.section).history;
      const auto cpu = find_first_sample(history.cpu, frame);
      if (cpu != history.cpu.end() && cpu->frame == frame) {
        row.cpu_ms = cpu->cpu_ms;
        row.self_ms = cpu->self_ms;
      }
      const auto gpu = find_first_sample(history.gpu, frame);
      if (gpu != history.gpu.end() && gpu->frame == frame) row.gpu_ms = gpu->value;
    }
    return result;
  }

  Profiler& profiler_;
  bool paused_ = false;
  std::uint64_t version_ = 0;

  double time_in_ticks_ = 0;  ///< The current time, in refresh tick periods.
  std::optional<std::int64_t> last_tick_;
  std::uint64_t tick_count_ = 0;  ///< The `_read_tick` fields below hold values of this.

  Summary summary_;
  bool has_gpu_ = false;
  std::vector<FrameTimes> frames_;
  std::size_t window_frames_ = 0;
  std::size_t draws_since_frame_read_ = 0;
  std::vector<Hitch> hitches_;
  std::uint64_t hitch_count_ = 0;
  std::vector<FrameBreakdown> frozen_breakdowns_;
  std::optional<FrameBreakdown> selected_;

  std::vector<SectionRow> rows_;
  std::vector<std::uint64_t> headline_read_ticks_;
  std::uint64_t rows_read_tick_ = 0;
  std::size_t listed_section_count_ = 0;
  std::unordered_map<std::uint64_t, SectionDetail> details_;
  SectionHistory history_;

  std::vector<CounterRow> counters_;
  std::uint64_t counters_read_tick_ = 0;
  std::vector<WorkQueueStats> work_queues_;
  std::vector<GpuQueueStats> gpu_queues_;
  std::uint64_t queues_read_tick_ = 0;
};

}  // namespace nvprof::detail::panel
