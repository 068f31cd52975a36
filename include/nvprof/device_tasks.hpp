// Links each launch to the task that later ran on a device, and shows the task as a row under the
// section that launched it. It is independent of any vendor. See docs/gpu-providers.md.
#pragma once

#include <optional>

#include "nvprof/gpu.hpp"

namespace nvprof::detail {
class Linker;
}

NVPROF_BEGIN_NAMESPACE

/// Names a task by text, or by a hash that `TaskLinker::add_name` defines.
struct TaskName {
  detail::Text text = nullptr;  ///< It is copied, and a mangled C++ name is demangled.
  std::optional<std::uint64_t> hash = std::nullopt;  ///< Used if `text` is empty.
};

/// Identifies the device and the stream on which a task ran.
struct TaskStream {
  std::uint32_t device = 0;
  std::uint64_t stream = 0;
};

/// Describes a host call that starts tasks on a device.
struct TaskLaunch {
  /// Links the launch to its tasks. An id may be reused once its task has begun or, without
  /// `TaskSource::read_clock`, once its task has been reported.
  std::uint64_t id = 0;
  /// Gives the parent of its tasks. If empty, that is the innermost scope of the calling thread.
  SectionRef section = {};
  /// Holds the value of `TaskLinker::now` at the launch, if the launch is reported later.
  std::optional<std::uint64_t> time = std::nullopt;
  /// Names those of its tasks that have no name of their own.
  TaskName name = {};
  /// Whether it may start no task, as during a graph capture. A missing task is then not counted as
  /// a loss.
  bool may_be_empty = false;
};

/// Describes a task that has finished. Report the tasks of one launch together, because the first
/// may complete the launch, or else report all but the last as parts.
struct DeviceTask {
  std::uint64_t id = 0;  ///< The `TaskLaunch::id` of its launch.
  TaskName name = {};
  TaskStream where = {};                    ///< The device and stream on which it ran.
  std::uint64_t begin_ticks = gpu_no_time;  ///< Its start, on the clock of the `TaskSource`.
  std::uint64_t end_ticks = gpu_no_time;    ///< Its end, on the same clock.
  std::optional<std::uint64_t> bytes = std::nullopt;  ///< The size of a memory transfer.
  /// Marks one part of a larger task, such as a node of a graph. A part does not complete its
  /// launch, and its row is a child of the row that `TaskLaunch::name` names.
  bool is_part = false;
  /// Gives a part another parent, such as the section in which a graph node was captured. If that
  /// section or the launch is single-shot, the section's path is repeated under the launch's row.
  SectionRef section = {};
};

/// Defines the operations that a `TaskLinker` needs from a device API. The linker calls them from
/// `end_frame`, `poll_gpu` and `stop_capture`, on one thread at a time. Only `flush` and
/// `flush_unfinished` may call the linker, and no function may wait for the device.
class TaskSource {
 public:
  TaskSource() = default;
  TaskSource(const TaskSource&) = delete;
  TaskSource& operator=(const TaskSource&) = delete;

  /// Reports the tasks that have finished. It is called while any launch waits for its task.
  virtual void flush() noexcept {}

  /// Reports all tasks, the unfinished ones without times, and returns whether it could. It is
  /// called when a capture ends while launches still wait for their tasks.
  virtual bool flush_unfinished() noexcept { return false; }

  /// Stores the current time of the tasks' clock in `ticks`. Returns false if it cannot; the time
  /// that tasks were queued is then unknown.
  virtual bool read_clock(std::uint64_t& /*ticks*/) noexcept { return false; }

  /// Returns the name of the stream `where`, or null for a name such as "GPU 0 stream 7". It is
  /// called once for each stream, and the text is copied.
  virtual const char* stream_name(TaskStream /*where*/) noexcept { return nullptr; }

  /// Returns the name of `device`, for captures. The text is copied.
  virtual const char* device_name(std::uint32_t /*device*/) noexcept { return ""; }

 protected:
  ~TaskSource() = default;
};

/// Configures `TaskLinker::init`.
struct TaskLinkerConfig {
  const char* api = "GPU";        ///< The API name that reports show. It is copied.
  std::uint32_t valid_bits = 64;  ///< The tasks' clock wraps at this width.
  double ns_per_tick = 1;         ///< The period of the tasks' clock, which must be positive.

  /// Limits the stored launches, and separately the stored tasks: 2 to 16,777,216. Above half of
  /// it, the oldest frames stop waiting for their tasks.
  std::uint32_t max_in_flight = 65536;
  /// Limits how long a launch waits for its task, or a task for its launch, from the end of its
  /// frame.
  std::uint32_t max_wait_ms = 5000;
  /// Limits how long before its launch a task may appear to begin. An earlier task is not linked to
  /// that launch.
  std::uint32_t max_early_ms = 100;
  /// Limits the distinct task names. Tasks with further names share the row "(other tasks)".
  std::uint32_t max_names = 1024;
  /// Limits the distinct streams, to at most 128. Further streams share the queue "other streams".
  std::uint32_t max_streams = 32;
  /// Sets the minimum interval between calls of `TaskSource::flush` from `end_frame`. `poll_gpu`
  /// ignores it.
  std::uint32_t flush_period_ms = 0;
};

/// Counts records since `TaskLinker::init`. All but `linked` also appear in the diagnostics.
struct TaskCounts {
  std::uint64_t linked = 0;              ///< Tasks that were matched to a launch.
  std::uint64_t unmatched_launches = 0;  ///< Launches whose task did not arrive in time.
  std::uint64_t unmatched_tasks = 0;     ///< Tasks whose launch did not arrive in time.
  std::uint64_t dropped = 0;             ///< Records that exceeded a limit or that the source lost.
  std::uint64_t name_collisions = 0;     ///< Additional names that were given to one hash.
};

/// Matches launches to device tasks and adds the tasks to a `Profiler`, which it may outlive.
/// `init`, `shutdown` and destruction must not overlap other calls. Any thread may call the other
/// functions in any order, and they do nothing unless the linker is running.
class NVPROF_API TaskLinker {
 public:
  TaskLinker() = default;
  ~TaskLinker() { shutdown(); }
  TaskLinker(const TaskLinker&) = delete;
  TaskLinker& operator=(const TaskLinker&) = delete;

  /// Starts linking the tasks of `source` into `profiler`, with the limits of `config`. `source`
  /// must live until `shutdown`. An error also appears in the diagnostics.
  [[nodiscard]] Error init(Profiler& profiler, TaskSource& source,
                           const TaskLinkerConfig& config = {}) noexcept NVPROF_IF_DISABLED({});

  /// Records the tasks that have been reported, counts the records that still wait as unmatched,
  /// and stops the linker.
  void shutdown() noexcept NVPROF_IF_DISABLED();

  /// Returns whether `init` has succeeded and `shutdown` has not been called since.
  bool is_running() const noexcept { return linker_ != nullptr; }

  /// Returns the current time of the profiler's clock, for `TaskLaunch::time`.
  std::uint64_t now() const noexcept NVPROF_IF_DISABLED(0);

  /// Reports `launch`. Its tasks are attributed to the frame in which this is called.
  void launched(const TaskLaunch& launch) noexcept NVPROF_IF_DISABLED();

  /// Reports `task`, which may precede the report of its launch.
  void finished(const DeviceTask& task) noexcept NVPROF_IF_DISABLED();

  /// Reports that the launch `id` started no task, so that its frame stops waiting for one.
  void report_empty_launch(std::uint64_t id) noexcept NVPROF_IF_DISABLED();

  /// Reports that the source lost `tasks` task records.
  void lost(std::uint64_t tasks) noexcept NVPROF_IF_DISABLED();

  /// Defines `name` as the text of `hash`, at any time before its tasks are recorded. If a hash has
  /// two names, its tasks are indistinguishable and share the row "first or second".
  void add_name(std::uint64_t hash, detail::Text name) noexcept NVPROF_IF_DISABLED();

  /// Returns the counts since `init`, also after `shutdown`.
  TaskCounts counts() const noexcept NVPROF_IF_DISABLED({});

 private:
  GpuDevice device_;
  detail::Linker* linker_ = nullptr;
  TaskCounts final_counts_;
};

NVPROF_END_NAMESPACE
