// Writes a thread's own events to the trace buffer, while a capture or the flight recorder runs.
#pragma once

#include "cpu/tree_collector.hpp"

namespace nvprof::detail {

inline bool is_traced(const ThreadTree& tree) noexcept {
  return (tree.mode.load_relaxed() & mode_traced) != 0;
}

TraceSource get_trace_source(const ThreadTree& tree) noexcept;

/// Appends `event` to the events of `tree`, which the calling thread must own.
template <TraceEvent Event>
NVPROF_INLINE void trace_on_thread(ThreadTree& tree, TraceKind kind, SectionHandle section,
                                   const Event& event) noexcept {
  tree.trace.write(tree.trace_writer, [&] { return get_trace_source(tree); }, kind, section, event);
}

/// Returns whether the single calls of `node` would not add up to its statistics, as for a sampled
/// or resumed scope. The collector then writes each frame's totals as a `TraceKind::sum` event.
inline bool is_traced_by_sums(const TreeNode& node) noexcept {
  return (node.role != NodeRole::normal && node.role != NodeRole::once) ||
         (node.totals.traits.load_relaxed() & trait_estimated) != 0;
}

/// Writes the part of the open call of `node` that ran from `begin` to `now`.
NVPROF_INLINE void trace_call(ThreadTree& tree, TreeNode& node, std::uint64_t begin,
                              std::uint64_t now, TraceKind kind) noexcept {
  SectionHandle section = get_node_section(tree, node);
  if (NVPROF_UNLIKELY(section == 0 || is_traced_by_sums(node))) {
    kind = TraceKind::part;
    if (section == 0) section = tree.model.sections.get_handle(SectionTable::overflow);
  }
  trace_on_thread(tree, kind, section,
                  CallEvent{.begin_ticks = begin,
                            .duration_ticks = now - begin,
                            .self_ticks = now - begin - node.child_ticks});
}

/// Marks the beginning of the innermost call, a GPU scope. Returns the link id for its GPU span.
std::uint32_t trace_gpu_link(ThreadTree& tree, SectionHandle section) noexcept;

/// Writes `event` to the calling thread's tree in the profiler `profiler_id`, creating that tree.
void trace_queue_item(std::uint32_t profiler_id, const QueueItemEvent& event) noexcept;

}  // namespace nvprof::detail
