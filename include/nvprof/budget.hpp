// Time budgets, and alerts when they are exceeded. See docs/analysis.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "nvprof/detail/api.hpp"

NVPROF_BEGIN_NAMESPACE

/// Limits the number of budgets of one profiler.
constexpr std::uint32_t max_budgets = 1024;

/// Selects the time that a budget limits, and with it the meaning of the budget's name. For the
/// first three, the empty name means the whole frame.
enum class Metric : std::uint8_t {
  cpu,         ///< A section path's CPU time per frame, summed over threads, or the frame's work.
  gpu,         ///< A section path's GPU time, or the frame's covered time, checked per queue.
  interval,    ///< The frame interval. The name must be empty.
  queue_wait,  ///< The wait of any one item of a `WorkQueue`, or of a GPU queue named "API name".
  queue_run,   ///< The run time of any one such item.
};

/// Holds a budget's results since it was set, or since the last reset.
struct BudgetStats {
  /// Returns whether the budget has samples and no overruns. A misspelled name has no samples, so
  /// it does not pass.
  bool met() const noexcept { return samples != 0 && overruns == 0; }

  std::string name;
  Metric metric = Metric::cpu;
  double limit_ms = 0;
  std::uint64_t samples = 0;       ///< The number of frames that had a time to check.
  std::uint64_t overruns = 0;      ///< The number of frames in which the time exceeded `limit_ms`.
  std::optional<double> worst_ms;  ///< The longest time that was checked.
  std::optional<std::uint64_t> last_overrun_frame;
};

/// Identifies what caused an `Alert`.
enum class AlertKind : std::uint8_t { budget, hitch };

/// Describes the longest overrun of one budget, or the longest hitch, since the previous alert.
struct Alert {
  AlertKind kind = AlertKind::budget;
  Metric metric = Metric::interval;
  /// The budget's name, or the path of the hitch's first cause if it has one, truncated to the last
  /// 255 bytes. It is valid only during the call to the handler.
  std::string_view name;
  std::uint64_t frame = 0;
  double time_ms = 0;
  double limit_ms = 0;      ///< For a hitch, `Hitch::usual_ms`, or zero if that is unknown.
  std::uint64_t count = 0;  ///< The number of overruns or hitches since the previous alert.
};

/// Configures the callback that receives alerts.
struct AlertHandler {
  /// Receives `user` and each `alert` on the thread that ends a frame. No lock is held, so it may
  /// call any `Profiler` function, but it must not throw or destroy the `Profiler`. Null disables
  /// alerts.
  void (*call)(void* user, const Alert& alert) = nullptr;
  void* user = nullptr;
  /// The minimum time between two alerts of the same budget, or between two hitch alerts.
  double period_ms = 1000;
};

NVPROF_END_NAMESPACE
