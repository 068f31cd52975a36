// Defines a fictional API for the example provider: a copy engine that executes commands in order.
// It takes the role of a console's or a vendor's own API.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace example {

class Blitter {
 public:
  static constexpr std::uint32_t counter_bits = 48;
  static constexpr double ticks_per_second = 25e6;
  static constexpr std::uint64_t bytes_per_tick = 400;

  /// Creates `count` more timers. They are numbered in the order of their creation.
  void add_timers(std::uint32_t count) { timers_.resize(timers_.size() + count); }

  /// Queues a copy of `bytes`.
  void copy(std::uint64_t bytes) { commands_.push_back({bytes, std::nullopt}); }

  /// Queues a write of the engine's clock to `timer`.
  void write_timer(std::uint32_t timer) {
    timers_[timer].reset();
    commands_.push_back({0, timer});
  }

  /// Returns the value of `timer`, which is empty until its latest write has been executed.
  std::optional<std::uint64_t> read_timer(std::uint32_t timer) const { return timers_[timer]; }

  /// Executes all queued commands.
  void run() {
    for (; !commands_.empty(); commands_.pop_front()) {
      const Command& command = commands_.front();
      counter_ = (counter_ + command.bytes / bytes_per_tick) & counter_mask;
      if (command.timer) timers_[*command.timer] = counter_;
    }
  }

 private:
  static constexpr std::uint64_t counter_mask = (std::uint64_t{1} << counter_bits) - 1;

  struct Command {
    std::uint64_t bytes;
    std::optional<std::uint32_t> timer;
  };

  std::deque<Command> commands_;
  std::vector<std::optional<std::uint64_t>> timers_;
  std::uint64_t counter_ = counter_mask - 1000;  // The clock starts just before it wraps.
};

}  // namespace example
