#include "analysis/alerts.hpp"

namespace nvprof::detail {

bool Alerts::set_handler(const AlertHandler& handler) noexcept {
  const std::lock_guard lock(mutex_);
  if (handler.call != nullptr && !queue_.reserve(capacity)) return false;
  if (handler.call == nullptr) queue_.clear();
  handler_ = handler;
  return true;
}

bool Alerts::try_enqueue(PendingAlert& pending, std::string_view name) noexcept {
  // `set_handler` also needs the statistics lock, so `handler_` can be read here without `mutex_`.
  if (handler_.call != nullptr) {
    if (pending.last_posted_ms && now_ms_ - *pending.last_posted_ms < handler_.period_ms)
      return true;
    QueuedAlert queued{.alert = pending.alert, .name = {}};
    queued.name.prepend(name);
    const std::lock_guard lock(mutex_);
    if (queue_.size() == capacity) return false;
    queue_.push_reserved(queued);
    has_queued_alerts_.store(true, std::memory_order_relaxed);
    pending.last_posted_ms = now_ms_;
  }
  pending.alert.count = 0;
  return true;
}

void Alerts::drain_queue() noexcept {
  // The loop is bounded because the handler may cause further alerts.
  for (std::size_t delivered_count = 0; delivered_count < capacity; ++delivered_count) {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) return has_queued_alerts_.store(false, std::memory_order_relaxed);
    QueuedAlert queued = queue_[0];
    queue_.erase(queue_.begin(), queue_.begin() + 1);
    const AlertHandler handler = handler_;
    lock.unlock();
    queued.alert.name = queued.name.view();
    handler.call(handler.user, queued.alert);
  }
}

}  // namespace nvprof::detail
