// The launches whose frames are not resolved yet, and the tasks that are matched to them.
#pragma once

#include "gpu/timeline.hpp"
#include "tasks/task_names.hpp"

namespace nvprof::detail {

/// Stands for the absence of an index into the table's tasks.
constexpr std::uint32_t no_task = ~std::uint32_t{0};

/// A `TaskLaunch` that refers to none of the host's memory.
struct LaunchRecord {
  std::uint64_t id;
  SectionHandle parent;
  std::uint64_t frame;
  std::uint64_t time;  ///< The launch time on the profiler's clock.
  StoredTaskName name;
  std::uint32_t once_run;
  bool may_be_empty;
  // The remaining fields are set after the launch has left the incoming records.
  /// A record that completes the launch was attached, although it may have been taken since.
  bool is_matched = false;
  std::uint64_t wait_begin = 0;  ///< When the wait for its task began.
  /// The distance to the previous launch with this id, or zero.
  std::uint32_t previous_distance = 0;
  std::uint32_t last_task = no_task;  ///< The newest element of the circular list of its tasks.
};

enum class TaskKind : std::uint8_t {
  whole,
  part,   ///< See `DeviceTask::is_part`.
  empty,  ///< It only completes a launch that started no task.
};

/// A `DeviceTask` that refers to none of the host's memory.
struct TaskRecord {
  std::uint64_t id;
  StoredTaskName name = {};
  TaskStream where = {};
  std::uint64_t begin = gpu_no_time;
  std::uint64_t end = gpu_no_time;
  std::optional<std::uint64_t> bytes = std::nullopt;
  SectionHandle parent = 0;      ///< The parent that a part asks for, or zero.
  std::uint64_t wait_begin = 0;  ///< When the wait for its launch began.
  /// The next element in the circular list of a launch's tasks, or in the free list.
  std::uint32_t next = no_task;
  TaskKind kind = TaskKind::whole;
};

/// Stores launches in the order of their frames. Ids need not be unique.
class LaunchTable {
 public:
  explicit LaunchTable(Memory& memory) noexcept
      : launches_(memory), newest_by_id_(memory), tasks_(memory) {}

  std::size_t size() const noexcept { return launches_.size() - first_; }
  std::size_t get_task_count() const noexcept { return task_count_; }

  /// Returns the launch at `index`, where zero is the oldest.
  LaunchRecord& operator[](std::size_t index) noexcept {
    NVPROF_ASSERT(index < size());
    return launches_[first_ + index];
  }

  /// Appends `launch`. Returns false if memory is exhausted.
  bool add(const LaunchRecord& launch) noexcept;

  /// Adds `task` to the tasks of `launch`. Returns false if memory is exhausted.
  bool attach(LaunchRecord& launch, const TaskRecord& task) noexcept;

  /// Returns the last launch with `id` before `time`, which is a task's begin on the profiler's
  /// clock. Otherwise returns the first one at most `tolerance_ticks` after it, or null.
  LaunchRecord* find_by_time(std::uint64_t id, std::uint64_t time,
                             std::uint64_t tolerance_ticks) noexcept;

  /// Returns the last unmatched launch with `id`, or else the last one, or null. It serves tasks
  /// whose time is unknown.
  LaunchRecord* find_by_order(std::uint64_t id) noexcept;

  /// Removes the tasks of `launch`, and calls `visit(task)` for each in order of arrival.
  template <class Visit>
  void take_tasks(LaunchRecord& launch, Visit visit) noexcept {
    const std::uint32_t last = std::exchange(launch.last_task, no_task);
    if (last == no_task) return;
    std::uint32_t index = last;
    do {
      index = tasks_[index].next;
      visit(tasks_[index]);
      --task_count_;
    } while (index != last);
    free_task_ = std::exchange(tasks_[last].next, free_task_);
  }

  /// Removes the oldest launch, whose tasks must have been taken.
  void remove_oldest() noexcept;

 private:
  /// Calls `visit(launch)` for the launches with `id`, newest first, until it returns false.
  template <class Visit>
  void for_each_with_id(std::uint64_t id, Visit visit) noexcept;

  Vector<LaunchRecord> launches_;
  std::size_t first_ = 0;  ///< The index of the oldest launch in `launches_`.
  /// The sequence number of the oldest launch. Sequence numbers wrap around.
  std::uint32_t first_number_ = 0;
  KeyMap newest_by_id_;  ///< Maps an id to the sequence number of its newest launch.
  Vector<TaskRecord> tasks_;
  std::uint32_t free_task_ = no_task;  ///< The head of the free list in `tasks_`.
  std::size_t task_count_ = 0;
};

}  // namespace nvprof::detail
