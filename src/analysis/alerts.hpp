#pragma once

#include <atomic>
#include <mutex>

#include "analysis/short_text.hpp"
#include "nvprof/budget.hpp"

namespace nvprof::detail {

/// Accumulates the events of one budget, or of the hitch log, until its next alert is due.
struct PendingAlert {
  /// Records an event of `time_ms` in `frame`, and returns whether it is the longest since the last
  /// alert. `Alert::count` is incremented only if `is_new_frame`.
  bool add_event(std::uint64_t frame, double time_ms, bool is_new_frame = true) noexcept {
    const bool is_longest = alert.count == 0 || time_ms > alert.time_ms;
    if (is_new_frame) ++alert.count;
    if (!is_longest) return false;
    alert.frame = frame;
    alert.time_ms = time_ms;
    return true;
  }

  Alert alert;
  std::optional<double>
      last_posted_ms;  ///< When the previous alert was queued, on `Alerts`' clock.
};

/// Queues alerts on the thread that updates the statistics, and passes them to the host's handler
/// on the thread that ends the next frame. All functions but `deliver` need the statistics lock.
class Alerts {
 public:
  explicit Alerts(Memory& memory) noexcept : queue_(memory) {}

  /// Installs `handler`. Returns false if the queue cannot be allocated.
  [[nodiscard]] bool set_handler(const AlertHandler& handler) noexcept;

  /// Adds `interval_ms` to the clock that `AlertHandler::period_ms` is measured on.
  void advance_clock(double interval_ms) noexcept { now_ms_ += interval_ms; }

  /// Queues `pending` under `name` if it has events and its period has elapsed. Returns false only
  /// if the queue is full.
  bool post_if_due(PendingAlert& pending, std::string_view name) noexcept {
    return pending.alert.count == 0 || try_enqueue(pending, name);
  }

  /// Calls the handler for each queued alert. The caller must hold no lock.
  void deliver() noexcept {
    if (NVPROF_UNLIKELY(has_queued_alerts_.load(std::memory_order_relaxed))) drain_queue();
  }

 private:
  static constexpr std::size_t capacity = 64;

  struct QueuedAlert {
    Alert alert;
    PathText name;  ///< Owns the text that `alert.name` refers to during delivery.
  };

  bool try_enqueue(PendingAlert& pending, std::string_view name) noexcept;
  void drain_queue() noexcept;

  double now_ms_ = 0;
  /// Lets `deliver` skip the mutex. Relaxed ordering suffices: the mutex orders the queue's data.
  std::atomic<bool> has_queued_alerts_{false};
  Mutex mutex_;  ///< Guards `handler_` and `queue_`. It is last in the lock order.
  AlertHandler handler_;
  Vector<QueuedAlert> queue_;
};

}  // namespace nvprof::detail
