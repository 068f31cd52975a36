#pragma once

#include <cstddef>

#include "nvprof/budget.hpp"
#include "nvprof/comparison.hpp"
#include "nvprof/diagnostics.hpp"
#include "nvprof/hitch.hpp"
#include "nvprof/statistics.hpp"

NVPROF_BEGIN_NAMESPACE

/// Holds one frame's value, in milliseconds or in a counter's unit. Histories are oldest first.
struct Sample {
  std::uint64_t frame = 0;
  double value = 0;
};

/// Holds the sums of a section's calls in one frame.
struct CpuSample {
  std::uint64_t frame = 0;
  double cpu_ms = 0;
  double self_ms = 0;
  std::uint64_t calls = 0;
};

/// Holds the statistics and the histories of one section.
struct SectionSnapshot {
  std::string name;
  std::uint32_t depth = 0;            ///< Zero at the top level.
  std::optional<std::size_t> parent;  ///< An index into the same tree.
  SectionStats stats;
  std::vector<CpuSample> history;
  std::vector<Sample> gpu_history;  ///< On `stats.gpu_queue`.
};

/// Holds the tree of the frame thread, of all threads with one name, or of the unnamed threads.
struct ThreadSnapshot {
  std::string name;
  bool frame_thread = false;
  std::vector<SectionSnapshot> sections;  ///< Depth first, idle ones included.

  /// Returns the names from the top level down to the section at `index`, joined by '/'.
  std::string path(std::size_t index) const {
    const SectionSnapshot& section = sections[index];
    return section.parent ? path(*section.parent) + '/' + section.name : section.name;
  }
};

/// Holds the statistics and the history of a frame counter or gauge.
struct CounterSnapshot {
  std::string name;
  CounterStats stats;
  std::vector<Sample> history;
};

/// Holds the statistics of a GPU queue and the history of its covered time.
struct GpuQueueSnapshot {
  GpuQueueStats stats;
  std::vector<Sample> covered_history;
};

/// Holds a copy of all of a profiler's results at the end of one frame.
struct Snapshot {
  std::uint64_t first_frame = 0;  ///< The window is `frame_count` frames from this one.
  std::uint32_t frame_count = 0;
  FrameStats frame;
  std::vector<Sample> interval_history;
  std::vector<Sample> work_history;
  std::vector<ThreadSnapshot> threads;  ///< The frame thread is first.
  std::vector<CounterSnapshot> counters;
  std::vector<GpuQueueSnapshot> gpu_queues;
  std::vector<WorkQueueStats> work_queues;
  Verdict verdict;
  std::vector<Hitch> hitches;
  /// Since the last reset, including those that are not retained.
  std::uint64_t hitch_count = 0;
  std::vector<BudgetStats> budgets;
  std::optional<Comparison> comparison;  ///< While a baseline is marked.
  Diagnostics diagnostics;
};

NVPROF_END_NAMESPACE
