#pragma once

#include <span>

#include "analysis/alerts.hpp"
#include "nvprof/error.hpp"

namespace nvprof::detail {

/// Holds one limit that the host has set, and its results.
struct Budget {
  std::string_view get_name() const noexcept { return {name.text, name.size}; }
  bool has_section_path() const noexcept {
    return name.size != 0 && (metric == Metric::cpu || metric == Metric::gpu);
  }

  StoredName name;
  Metric metric = Metric::cpu;
  double limit_ms = 0;
  std::size_t first_section = 0;  ///< This range indexes `Budgets::sections_`.
  std::size_t end_section = 0;

  /// Accumulates from the last reset or change of `limit_ms`.
  struct Results {
    std::uint64_t samples = 0;
    std::uint64_t overruns = 0;
    std::optional<double> worst_ms;
    std::optional<std::uint64_t> last_frame;
    std::optional<std::uint64_t> last_overrun_frame;
    /// The end of the window when the last overrun was detected. GPU overruns are detected several
    /// frames after they occur.
    std::uint64_t overrun_detection_frame = 0;
    PendingAlert pending_alert;
  } results;
};

/// Checks each frame against the host's budgets. The cost is proportional to the number of budgets,
/// not to the number of sections.
class Budgets {
 public:
  Budgets(const FrameReader& reader, Alerts& alerts) noexcept;
  ~Budgets() { release(); }

  /// Sets the budget with `name` and `metric` to `limit_ms`, or removes it if `limit_ms` is empty.
  Error set(std::string_view name, Metric metric, std::optional<double> limit_ms) noexcept;
  /// Clears the results of every budget.
  void reset() noexcept;
  /// Removes every budget and frees the memory.
  void release() noexcept;

  /// Checks `frame` on the CPU if `queue` is `no_queue`, or else on `queue`, where it must be
  /// complete.
  void check_frame(std::uint32_t queue, std::uint64_t frame) noexcept;
  /// Checks the longest wait and run times of `items` against the budgets of `queue_name`.
  void check_items(std::string_view queue_name, const ItemFrame& items) noexcept;
  /// Queues an alert for each budget that has overruns to report.
  void post_alerts() noexcept;

  bool empty() const noexcept { return budgets_.empty(); }
  const Vector<Budget>& get_all() const noexcept { return budgets_; }

  /// Returns whether an overrun of `budget` was detected during the current window.
  bool has_recent_overrun(const Budget& budget) const noexcept;
  /// Returns the same for any budget that applies to section `index`.
  bool has_recent_overrun(SectionIndex index) const noexcept;

  /// Returns the results of all budgets, in order of creation.
  std::vector<BudgetStats> get_stats() const;
  /// Returns the results of the budget with `name` and `metric`, if there is one.
  std::optional<BudgetStats> find(std::string_view name, Metric metric) const;

 private:
  /// Returns `budgets_.size()` if there is no such budget.
  std::size_t find_index(std::string_view name, Metric metric) const noexcept;
  /// Rebuilds `sections_`, the sections that match the path of each budget.
  void resolve_paths() noexcept;
  void add_matching_sections(SectionIndex parent, std::string_view path) noexcept;
  std::span<const SectionIndex> get_sections(const Budget& budget) const noexcept;
  double get_time_ms(const Budget& budget, std::uint32_t queue, std::uint64_t frame) const noexcept;
  void check_time(Budget& budget, std::uint64_t frame, double time_ms) noexcept;
  /// Copies `overrun_detection_frame` from `budget` to the rows of its sections.
  void propagate_overrun(const Budget& budget) noexcept;

  const FrameReader& reader_;
  Alerts& alerts_;
  Memory& memory_;
  Vector<Budget> budgets_;
  Vector<SectionIndex> sections_;
  std::optional<std::uint64_t> resolved_listing_version_;
  std::size_t next_post_index_ = 0;
};

}  // namespace nvprof::detail
