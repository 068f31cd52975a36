#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "base/mutex.hpp"

namespace nvprof::detail {

/// Publishes the current frame to all threads. Reading needs no lock; writing requires `mutex`.
class FrameState {
 public:
  /// Returns the index of the open frame or, between frames, of the next one.
  std::uint64_t get_index() const noexcept { return index_.load(std::memory_order_acquire); }

  /// Returns whether the host is between `begin_frame` and `end_frame`.
  bool is_open() const noexcept { return is_open_.load(std::memory_order_relaxed); }

  /// Returns the tick at which the latest frame began.
  std::uint64_t get_begin_ticks() const noexcept {
    return begin_ticks_.load(std::memory_order_relaxed);
  }

  /// Returns the tick at which frame `index` began, unless it is older than `history_size` frames.
  std::optional<std::uint64_t> find_begin_ticks(std::uint64_t index) const noexcept {
    const std::uint64_t ticks =
        begin_history_[index % history_size].load(std::memory_order_acquire);
    if (get_index() - index >= history_size) return std::nullopt;
    return ticks;
  }

  void set_open(bool open) noexcept {
    NVPROF_ASSERT(mutex.is_locked_by_caller());
    is_open_.store(open, std::memory_order_relaxed);
  }

  void set_begin_ticks(std::uint64_t ticks) noexcept {
    NVPROF_ASSERT(mutex.is_locked_by_caller());
    begin_ticks_.store(ticks, std::memory_order_relaxed);
    begin_history_[get_index() % history_size].store(ticks, std::memory_order_release);
  }

  void set_index(std::uint64_t index) noexcept {
    NVPROF_ASSERT(mutex.is_locked_by_caller());
    index_.store(index, std::memory_order_release);
  }

  /// Serializes frame boundaries with each other, and with the state that only changes between
  /// them: the list of GPU result sources and the state of captures.
  Mutex mutex;

 private:
  static constexpr std::size_t history_size = 64;

  std::atomic<std::uint64_t> index_{0};
  std::atomic<bool> is_open_{false};
  std::atomic<std::uint64_t> begin_ticks_{0};
  std::array<std::atomic<std::uint64_t>, history_size> begin_history_{};
};

}  // namespace nvprof::detail
