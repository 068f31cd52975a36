// Reads Linux perf events through one event group for each thread.
#pragma once

#include <array>
#include <span>

#include "nvprof/config.hpp"
#include "nvprof/error.hpp"

#ifdef __linux__
#include <linux/perf_event.h>
#include <pthread.h>

namespace nvprof::detail {

struct PerfEvent {
  std::uint32_t type;
  std::uint64_t config;
};

/// Counts a set of events for each thread, in user space only, which needs no privilege.
class EventGroups {
 public:
  static constexpr std::size_t capacity = 3;
  using Totals = std::array<std::int64_t, capacity>;

  /// Returns an error if the calling thread cannot count `event`.
  static Error check_event(PerfEvent event) noexcept;

  /// Returns groups for `events`, of which there must be 1 to `capacity`, or null on failure.
  static EventGroups* create(std::span<const PerfEvent> events) noexcept;

  /// Closes every thread's group. No `read` may overlap it.
  void destroy() noexcept;

  /// Writes the calling thread's counts to `totals`, opening its group on the first call. Returns
  /// false if the group cannot be read, or was not counting for part of the time since the last
  /// call.
  bool read(Totals& totals) noexcept;

 private:
  struct Group;

  Group* open_group() noexcept;
  static void close_group(Group*& link) noexcept;
  static void close_at_exit(void* group) noexcept;

  Allocator allocator_;
  pthread_key_t key_{};
  std::array<PerfEvent, capacity> events_{};
  std::size_t count_ = 0;
};

}  // namespace nvprof::detail
#endif
