// Waiting and running times of the items of a job or message queue. See docs/analysis.md.
#pragma once

#include "nvprof/scope.hpp"

namespace nvprof::detail {
class QueueCounters;
}

NVPROF_BEGIN_NAMESPACE

class Profiler;

/// Limits the number of distinct `WorkQueue` names in one profiler.
constexpr std::uint32_t max_work_queues = 256;

/// Holds the timestamps of one job; store it with the job. It is trivially copyable, and
/// `WorkQueue` ignores a default-constructed one.
class QueueItem {
  friend class WorkQueue;
  enum class Stage : std::uint8_t { untracked, waiting, running, done };

  std::uint64_t enqueued_ = 0;
  std::uint64_t started_ = 0;
  Stage stage_ = Stage::untracked;
};

/// Records the events of one of the host's queues. Any thread may report events; that takes no
/// lock, and only a thread's first event allocates. Objects with the same name share their
/// statistics. A WorkQueue may outlive its Profiler.
class NVPROF_API WorkQueue {
 public:
  /// Registers the queue `name`, which is copied, with `profiler`. Past `max_work_queues` or
  /// without memory, the other functions do nothing.
  WorkQueue(Profiler& profiler, detail::Text name) noexcept NVPROF_IF_DISABLED();
  ~WorkQueue() NVPROF_IF_DISABLED();
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  /// Records that a job was enqueued and returns its item, which is untracked while the profiler is
  /// disabled.
  [[nodiscard]] QueueItem enqueued() noexcept NVPROF_IF_DISABLED({});
  /// Records that the enqueued `item` began to run.
  void started(QueueItem& item) noexcept NVPROF_IF_DISABLED();
  /// Records that the started `item` finished, which adds its times to the statistics.
  void finished(QueueItem& item) noexcept NVPROF_IF_DISABLED();

  /// Records that `item` was removed without finishing. Its times are not counted.
  void cancelled(QueueItem& item) noexcept NVPROF_IF_DISABLED();

  /// Records that a producer found the queue full.
  void found_full() noexcept NVPROF_IF_DISABLED();

 private:
  detail::QueueCounters* counters_ = nullptr;
};

NVPROF_END_NAMESPACE
