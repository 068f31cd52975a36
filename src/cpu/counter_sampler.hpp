// Samples the selected counters at both ends of each scope.
#pragma once

#include <array>

#include "base/memory.hpp"
#include "base/system.hpp"
#include "nvprof/counters.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

class Model;
class ThreadRegistry;

/// Holds a set of selected counters, in which bit `n` is slot `n` of a profiler's selection.
using SlotSet = std::uint32_t;

/// Holds one thread's running totals at one instant, indexed by selection slot.
struct CounterReading {
  std::uint32_t selection = 0;
  SlotSet read = 0;
  std::array<std::int64_t, max_selected_counters> totals{};
};

/// Holds the counters that one profiler has selected, and samples their sources. It is thread-safe.
class CounterSampler {
 public:
  explicit CounterSampler(ThreadRegistry& threads) noexcept;

  /// Replaces the selection from `source` by `counters`. After an error nothing has changed.
  Error select(CounterSource& source, CounterSet counters) noexcept;

  /// Deselects the counters of `source`. When it returns, no thread is sampling that source.
  static void detach(CounterSource& source) noexcept;
  /// Deselects the counters of all sources in the same way.
  void deselect_all() noexcept;

  /// Writes the calling thread's totals to `reading`, which is empty during a selection change.
  void sample(ScopeEdge edge, CounterReading& reading) noexcept;

  // Returns the number of selected counters. The three getters require `Model::mutex`.
  std::uint32_t size() const noexcept { return selection_.size; }
  /// Returns the `CounterRegistry` index of the counter in `slot`.
  std::uint32_t get_counter_index(std::uint32_t slot) const noexcept {
    NVPROF_ASSERT(slot < selection_.size);
    return selection_.slots[slot].counter;
  }
  /// Returns a number that changes whenever the selection does.
  std::uint32_t get_selection_number() const noexcept { return selection_.number; }

 private:
  struct Slot {
    CounterSource* source;
    std::uint32_t index;    ///< The counter's index in `source`.
    std::uint32_t counter;  ///< From `CounterRegistry::register_counter`.
  };

  /// Lists the selected counters. The slots of one source are adjacent.
  struct Selection {
    std::array<Slot, max_selected_counters> slots{};
    std::uint32_t size = 0;
    std::uint32_t number = 0;
  };

  Error replace_selection(CounterSource& source, CounterSet counters) noexcept;
  Error add_slots(Selection& selection, CounterSource& source, CounterSet counters) noexcept;
  std::uint64_t measure_sample_cost() noexcept;
  void publish_selection(const Selection& selection) noexcept;

  static constexpr std::uint32_t changing_bit = 1U << 31U;

  ThreadRegistry& threads_;
  Model& model_;
  std::uint64_t process_id_ = get_process_id();
  /// Counts the threads that are sampling, and holds `changing_bit`. Incrementing it acquires the
  /// right to read `selection_`.
  std::atomic<std::uint32_t> sampling_state_{0};
  Selection selection_;
};

}  // namespace nvprof::detail
