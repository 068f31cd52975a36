#pragma once

#include "gpu/device.hpp"
#include "tasks/launch_table.hpp"

namespace nvprof::detail {

/// Turns matched tasks into sections, spans and counts, one frame at a time. Each stream gets its
/// own queue, separate from the queues of providers, so that no queue's coverage includes the same
/// work twice. It writes to `Device::results`, which requires `Device::mutex`.
class TaskResolver {
 public:
  /// All streams use the clock of `alignment`, which must outlive this object.
  TaskResolver(Device& device, TaskSource& source, const TaskLinkerConfig& config,
               const ClockAlignment& alignment) noexcept;
  ~TaskResolver();

  /// Registers the task counters. Returns false if the profiler has no capacity for them.
  [[nodiscard]] bool init() noexcept;

  /// Copies the clock alignment to each stream. Call it after the alignment changes.
  void copy_alignment() noexcept;

  /// Returns the parent section of `part`, a task of `launch`, whose own row is `launch_name`.
  /// Returns nothing if that section could not be created.
  std::optional<SectionHandle> find_part_parent(const LaunchRecord& launch, const Name& launch_name,
                                                const TaskRecord& part) noexcept;

  /// Adds `task` to the frame of `launch`, as the section `name` under `parent`. Returns false if
  /// its section or its stream could not be created.
  bool add(const LaunchRecord& launch, const TaskRecord& task, SectionHandle parent,
           const Name& name) noexcept;

  /// Publishes the counts so far of `frame`, which stays open. Unless `is_complete`, all task
  /// samples of the frame are invalid.
  void publish_frame_counts(std::uint64_t frame, bool is_complete) noexcept;

  /// Works like `publish_frame_counts`, and closes `frame`. `frame` must not decrease.
  void end_frame(std::uint64_t frame, bool is_complete) noexcept;

  /// Reports that all frames before `end` are closed.
  void publish_progress(std::uint64_t end) noexcept;

 private:
  struct StreamState {
    StreamState(Device& device, std::uint32_t queue, const GpuQueueInfo& info) noexcept
        : queue_index(queue),
          span_resolver(device.registry, device.results, device.trace_events, queue, info) {}

    const std::uint32_t queue_index;
    TaskStream where;
    SpanResolver span_resolver;
  };

  /// The unpublished sums of one section on one stream in the open frame.
  struct SectionTotals {
    std::uint64_t key;
    SectionHandle section;
    StreamState* stream;
    std::uint32_t once_run;
    double task_count = 0;
    double queued_ns = 0;
    std::optional<double> bytes = std::nullopt;
  };

  // These two require the model's mutex.
  SectionIndex find_or_add_child(SectionHandle parent, const Name& name) noexcept;
  SectionIndex copy_section_path(SectionIndex section, SectionIndex new_root) noexcept;

  StreamState* find_or_add_stream(TaskStream where) noexcept;
  StreamState* add_stream(TaskStream where) noexcept;
  SectionTotals* find_or_add_totals(const LaunchRecord& launch, SectionHandle parent,
                                    const Name& name, StreamState& stream) noexcept;
  void publish_totals(SectionTotals& totals, std::uint64_t frame, bool is_complete) noexcept;

  Device& device_;
  Model& model_;
  TaskSource& source_;
  const TaskLinkerConfig config_;
  const ClockAlignment& alignment_;
  std::uint32_t tasks_counter_ = 0;
  std::uint32_t queued_counter_ = 0;
  std::uint32_t bytes_counter_ = 0;

  /// The element at index `max_streams` is shared by all further streams.
  Vector<StreamState*> streams_;
  Vector<SectionTotals> totals_;
  KeyMap totals_by_key_;
  SpanBeginStack span_begins_{};
};

}  // namespace nvprof::detail
