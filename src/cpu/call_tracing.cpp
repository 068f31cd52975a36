#include "cpu/call_tracing.hpp"

#include "cpu/thread_attachment.hpp"

namespace nvprof::detail {

TraceSource get_trace_source(const ThreadTree& tree) noexcept {
  return {.number = tree.number, .frame_thread = tree.is_frame_tree(), .name = tree.name};
}

std::uint32_t trace_gpu_link(ThreadTree& tree, SectionHandle section) noexcept {
  static std::atomic<std::uint32_t> last_link_id{0};
  const std::uint32_t link_id = last_link_id.fetch_add(1, std::memory_order_relaxed) + 1;
  trace_on_thread(tree, TraceKind::gpu_link, section,
                  GpuLinkEvent{.time_ticks = tree.get_top_node().start, .link_id = link_id});
  return link_id;
}

void trace_queue_item(std::uint32_t profiler_id, const QueueItemEvent& event) noexcept {
  ThreadTree* tree = find_own_tree(profiler_id);
  if (tree == nullptr) {
    const std::uint32_t attached_id = get_thread_state().attached_id;
    attach(profiler_id);
    reattach(attached_id);
    tree = find_own_tree(profiler_id);
  }
  if (tree != nullptr) trace_on_thread(*tree, TraceKind::queue_item, 0, event);
}

}  // namespace nvprof::detail
