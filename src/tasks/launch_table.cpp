#include "tasks/launch_table.hpp"

namespace nvprof::detail {
namespace {

/// Bounds the search, which would take quadratic time if a source gave all launches one id.
constexpr int max_launches_searched = 256;

}  // namespace

bool LaunchTable::add(const LaunchRecord& launch) noexcept {
  if (!newest_by_id_.reserve_additional(1) || !launches_.push(launch)) return false;
  const std::uint64_t key = mix_hash(launch.id);
  const auto number = static_cast<std::uint32_t>(first_number_ + size() - 1);
  if (const std::optional<std::uint32_t> previous = newest_by_id_.find(key)) {
    launches_.back().previous_distance = number - *previous;
    newest_by_id_.erase(key);
  }
  newest_by_id_.insert(key, number);
  return true;
}

bool LaunchTable::attach(LaunchRecord& launch, const TaskRecord& task) noexcept {
  std::uint32_t index = free_task_;
  if (index != no_task) {
    free_task_ = tasks_[index].next;
    tasks_[index] = task;
  } else {
    index = static_cast<std::uint32_t>(tasks_.size());
    if (!tasks_.push(task)) return false;
  }
  const std::uint32_t last = std::exchange(launch.last_task, index);
  tasks_[index].next = last != no_task ? std::exchange(tasks_[last].next, index) : index;
  launch.is_matched = launch.is_matched || task.kind != TaskKind::part;
  launch.may_be_empty = false;
  ++task_count_;
  return true;
}

template <class Visit>
void LaunchTable::for_each_with_id(std::uint64_t id, Visit visit) noexcept {
  const std::optional<std::uint32_t> newest = newest_by_id_.find(mix_hash(id));
  if (!newest) return;
  std::uint32_t index = *newest - first_number_;
  for (int searched = 0; searched < max_launches_searched; ++searched) {
    LaunchRecord& launch = (*this)[index];
    if (!visit(launch) || launch.previous_distance == 0 || launch.previous_distance > index) return;
    index -= launch.previous_distance;
  }
}

LaunchRecord* LaunchTable::find_by_time(std::uint64_t id, std::uint64_t time,
                                        std::uint64_t tolerance_ticks) noexcept {
  LaunchRecord* before = nullptr;
  LaunchRecord* after = nullptr;
  // Threads may report launches out of order, so the search does not stop at the first match.
  for_each_with_id(id, [&](LaunchRecord& launch) {
    if (!is_negative_duration(time - launch.time)) {
      if (before == nullptr || is_negative_duration(before->time - launch.time)) before = &launch;
    } else if (launch.time - time <= tolerance_ticks) {
      if (after == nullptr || is_negative_duration(launch.time - after->time)) after = &launch;
    }
    return true;
  });
  // The alignment error can make a task appear to begin just before its launch.
  const bool precedes_own_launch = before != nullptr && after != nullptr && before->is_matched &&
                                   !after->is_matched && after->time - time < time - before->time;
  return before != nullptr && !precedes_own_launch ? before : after;
}

LaunchRecord* LaunchTable::find_by_order(std::uint64_t id) noexcept {
  LaunchRecord* found = nullptr;
  for_each_with_id(id, [&](LaunchRecord& launch) {
    if (found == nullptr || !launch.is_matched) found = &launch;
    return launch.is_matched;
  });
  return found;
}

void LaunchTable::remove_oldest() noexcept {
  NVPROF_ASSERT((*this)[0].last_task == no_task);
  const std::uint64_t key = mix_hash((*this)[0].id);
  if (newest_by_id_.find(key) == first_number_) newest_by_id_.erase(key);
  ++first_number_;
  if (++first_ < size()) return;
  launches_.erase(launches_.begin(), launches_.begin() + std::exchange(first_, 0));
}

}  // namespace nvprof::detail
