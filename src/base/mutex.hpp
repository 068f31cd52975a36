#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

/// A `std::mutex` that records its owner in builds with assertions, so that a function can check
/// its locking precondition with `NVPROF_ASSERT(mutex.is_locked_by_caller())`.
class Mutex {
 public:
  void lock() noexcept {
    NVPROF_ASSERT(!is_locked_by_caller());
    mutex_.lock();
    set_locked(true);
  }

  [[nodiscard]] bool try_lock() noexcept {
    if (!mutex_.try_lock()) return false;
    set_locked(true);
    return true;
  }

  void unlock() noexcept {
    set_locked(false);
    mutex_.unlock();
  }

#ifdef NVPROF_ENABLE_ASSERTIONS
  bool is_locked_by_caller() const noexcept {
    return owner_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

 private:
  void set_locked(bool locked) noexcept {
    owner_.store(locked ? std::this_thread::get_id() : std::thread::id(),
                 std::memory_order_relaxed);
  }

  std::atomic<std::thread::id> owner_;
#else
  /// Has no definition: only `NVPROF_ASSERT` may name it, which then does not evaluate it.
  bool is_locked_by_caller() const noexcept;

 private:
  static void set_locked(bool /*locked*/) noexcept {}
#endif

  std::mutex mutex_;
};

using Lock = std::lock_guard<Mutex>;

}  // namespace nvprof::detail
