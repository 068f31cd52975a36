#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/memory.hpp"
#include "base/mutex.hpp"
#include "nvprof/counters.hpp"

namespace nvprof::detail {

/// Identifies a section counter in results. It never changes once the counter is registered.
struct CounterLabel {
  StoredName name;
  CounterUnit unit = CounterUnit::count;
};

/// Assigns each section counter of a profiler, such as `cpu_time` or a pipeline statistic, the
/// index that its samples carry.
class CounterRegistry {
 public:
  CounterRegistry(Memory& memory, Mutex& mutex) noexcept : memory_(memory), mutex_(mutex) {}
  ~CounterRegistry();

  /// Returns the index for a counter, which is the same for each use of `name` and `unit`, or
  /// nothing past `max_section_counters` or the memory cap. Takes the mutex.
  std::optional<std::uint32_t> register_counter(std::string_view name, CounterUnit unit) noexcept;

  const CounterLabel& get_label(std::uint32_t counter) const noexcept {
    NVPROF_ASSERT(counter < max_section_counters);
    return labels_[counter];
  }

  /// Returns the shortest measured time for one reading of the selected thread counters. It is zero
  /// if none is selected, or if the host supplies the clock.
  std::uint64_t get_sample_cost_ticks() const noexcept { return sample_cost_ticks_.load(); }
  void set_sample_cost_ticks(std::uint64_t ticks) noexcept { sample_cost_ticks_.store(ticks); }

 private:
  Memory& memory_;
  Mutex& mutex_;
  std::array<CounterLabel, max_section_counters> labels_{};
  std::atomic<std::uint64_t> sample_cost_ticks_{0};
};

}  // namespace nvprof::detail
