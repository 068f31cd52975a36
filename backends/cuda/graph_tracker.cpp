#include "graph_tracker.hpp"

namespace nvprof::detail {

/// The caller holds `mutex_`. If the table is full, the node's tasks appear under their launch.
void GraphTracker::insert_node(const Node& node) noexcept {
  if (nodes_.is_full()) {
    const std::uint64_t oldest_sequence = buffers_.get_oldest_sequence();
    nodes_.erase_if([=](const Node& entry) { return entry.end_sequence <= oldest_sequence; });
  }
  nodes_.insert(node);
}

void GraphTracker::add_node(std::uint64_t node_id, SectionRef section) noexcept {
  const std::lock_guard lock(mutex_);
  insert_node({.id = node_id, .section = section});
}

void GraphTracker::clone_node(std::uint64_t node_id, std::uint64_t original_id) noexcept {
  const std::lock_guard lock(mutex_);
  if (const Node* original = nodes_.find(original_id)) {
    insert_node({.id = node_id, .section = original->section});
  }
}

void GraphTracker::retire_node(std::uint64_t node_id) noexcept {
  const std::lock_guard lock(mutex_);
  if (Node* node = nodes_.find(node_id)) node->end_sequence = buffers_.get_next_sequence();
}

void GraphTracker::begin_launch(std::uint32_t id) noexcept {
  const std::lock_guard lock(mutex_);
  if (!launches_.insert({.id = id})) linker_.lost(1);
}

void GraphTracker::end_launch(std::uint32_t id, bool was_reported) noexcept {
  const std::lock_guard lock(mutex_);
  if (!was_reported) {
    launches_.erase_if([=](const Launch& launch) { return launch.id == id; });
  } else if (Launch* launch = launches_.find(id)) {
    launch->end_sequence = buffers_.get_next_sequence();
  }
}

bool GraphTracker::report_node(const CuptiTask& node_task) noexcept {
  DeviceTask task = node_task.task;
  const std::lock_guard lock(mutex_);
  Launch* launch = launches_.find(task.id);
  if (launch == nullptr) return false;
  if (launch->lowest_node_id == 0 || node_task.graph_node_id < launch->lowest_node_id) {
    launch->lowest_node_id = node_task.graph_node_id;
    launch->stream = task.where;
  }
  launch->begin_ticks = std::min(launch->begin_ticks, task.begin_ticks);
  launch->end_ticks = std::max(launch->end_ticks, task.end_ticks);

  task.is_part = true;
  if (const Node* node = nodes_.find(node_task.graph_node_id)) task.section = node->section;
  linker_.finished(task);
  return true;
}

void GraphTracker::report_completed_launches() noexcept {
  const std::lock_guard lock(mutex_);
  const std::uint64_t oldest_sequence = buffers_.get_oldest_sequence();
  launches_.erase_if([&](const Launch& launch) {
    if (launch.end_sequence > oldest_sequence) return false;
    if (launch.lowest_node_id == 0) {
      linker_.report_empty_launch(launch.id);
    } else {
      linker_.finished({.id = launch.id,
                        .where = launch.stream,
                        .begin_ticks = launch.begin_ticks,
                        .end_ticks = launch.end_ticks});
    }
    return true;
  });
}

}  // namespace nvprof::detail
