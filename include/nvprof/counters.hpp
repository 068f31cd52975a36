// Section counters, which measure what a section used besides time. See docs/counters.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nvprof/error.hpp"

namespace nvprof::detail {
class Model;
class CounterSampler;
class EventGroups;
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

/// Names the unit of a counter's values.
enum class CounterUnit : std::uint8_t { count, nanoseconds, bytes };

/// Returns the short name of `unit`.
constexpr const char* describe(CounterUnit unit) noexcept {
  constexpr const char* names[] = {"count", "ns", "bytes"};
  return names[static_cast<std::size_t>(unit)];
}

/// Describes one counter of a source. The strings are valid for the lifetime of the source.
struct CounterInfo {
  const char* name = "";
  const char* description = "";
  CounterUnit unit = CounterUnit::count;
  Error unavailable;  ///< Gives the reason if the counter cannot be read on this system.
};

/// Limits the selectable counters of a source: only those with a lower index can be selected.
constexpr std::size_t max_source_counters = 32;

/// Limits the number of counters that a profiler can have selected at once.
constexpr std::size_t max_selected_counters = 16;
/// Limits the number of distinct section counters over a profiler's lifetime.
constexpr std::size_t max_section_counters = 64;

/// Holds a set of counters, in which bit `n` is the source's counter with index `n`.
using CounterSet = std::uint32_t;

/// Returns whether `counters` contains the counter with `index`.
constexpr bool has_counter(CounterSet counters, std::size_t index) noexcept {
  return (counters >> index & 1U) != 0;
}

/// Holds running totals, indexed like the source's counters. Only their differences are used.
using CounterTotals = std::int64_t[max_source_counters];

/// Tells a source which end of a scope it is sampling, so that it can order its readings.
enum class ScopeEdge : std::uint8_t { begin, end };

/// Provides counters that `Profiler::select_counters` samples at both ends of each scope. A source
/// serves one profiler at a time, and either may be destroyed first.
class NVPROF_API CounterSource {
 public:
  CounterSource(const CounterSource&) = delete;
  CounterSource& operator=(const CounterSource&) = delete;

  /// Returns the number of counters. It must not change while counters are selected.
  virtual std::size_t size() const noexcept = 0;
  /// Returns the description of the counter at `index`, which is less than `size()`.
  virtual CounterInfo info(std::size_t index) const noexcept = 0;

  /// Replaces the selection by `counters`, which are all available; an empty set deselects
  /// everything. No call of `sample` overlaps it. After an error the previous selection remains.
  virtual Error select(CounterSet /*counters*/) noexcept { return {}; }

  /// Writes the calling thread's values of the selected counters to `totals`, and returns the set
  /// that it could read. It is called concurrently, and must not begin a scope. A counter that is
  /// missing from the result is unknown for all scopes that are open on the thread.
  virtual CounterSet sample(ScopeEdge edge, CounterTotals& totals) noexcept = 0;

  /// Returns whether a GPU does the counting, in which case `sample` is not called.
  virtual bool counts_on_device() const noexcept { return false; }

 protected:
  CounterSource() = default;
  ~CounterSource() { detach(); }

  /// Deselects all counters and waits for running calls of `sample`. A source that may be destroyed
  /// while scopes run must call it first in its destructor.
  void detach() noexcept NVPROF_IF_DISABLED();

 private:
  friend class detail::CounterSampler;

  /// Returns whether the profiler of `model` may select this source. A device's source serves only
  /// the profiler of that device.
  virtual bool supports_profiler(const detail::Model& /*model*/) const noexcept { return true; }

  detail::CounterSampler* sampler_ = nullptr;
};

/// Provides the operating system's per-thread counters: `cpu_time`, `descheduled`, `page_faults`,
/// `context_switches`, `cycles`, `instructions` and `cache_misses`.
class NVPROF_API ThreadCounters final : public CounterSource {
 public:
  ThreadCounters() = default;
  ~ThreadCounters() NVPROF_IF_DISABLED();

  std::size_t size() const noexcept override NVPROF_IF_DISABLED(0);
  CounterInfo info(std::size_t index) const noexcept override NVPROF_IF_DISABLED({});
  Error select(CounterSet counters) noexcept override NVPROF_IF_DISABLED({});
  CounterSet sample(ScopeEdge edge, CounterTotals& totals) noexcept override NVPROF_IF_DISABLED(0);

 private:
  CounterSet selected_ = 0;
  detail::EventGroups* events_ = nullptr;
};

NVPROF_END_NAMESPACE
