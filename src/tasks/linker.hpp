#pragma once

#include "tasks/task_resolver.hpp"

namespace nvprof::detail {

/// The state behind a `TaskLinker`. Threads append launches and tasks to `incoming_`. Each poll
/// processes the launches first, so the order of records within a frame does not matter. A frame is
/// resolved once each of its launches has a task or has timed out. Single-shot tasks do not wait
/// for the end of a frame.
///
/// Its `Device` has no queues: it only publishes the results, and its mutex guards the fields from
/// `device_` on. The class is a `GpuProvider` only so that `ClockAlignment` can read the source's
/// clock.
class Linker final : public GpuResultSource, public GpuProvider {
 public:
  Linker(GpuRegistry& owner, TaskSource& source, const TaskLinkerConfig& config) noexcept;

  /// Registers the linker so that `end_frame` polls it just before `device`, which must be open.
  /// Returns false if memory or counter ids are exhausted.
  [[nodiscard]] bool start(Device& device) noexcept;

  /// Resolves all remaining records and unregisters the linker.
  void stop() noexcept;

  void add_launch(const TaskLaunch& launch) noexcept;
  void add_task(const DeviceTask& task) noexcept;
  void add_empty_task(std::uint64_t id) noexcept;
  void add_losses(std::uint64_t tasks) noexcept;
  void add_name(std::uint64_t hash, Text name) noexcept;
  TaskCounts get_counts() noexcept;

  /// Flushes the source if that is due, and resolves the frames that are complete.
  void poll() noexcept override;

  /// Resolves the launches of all frames before `frame_end` without waiting for their tasks.
  void flush(std::uint64_t frame_end) noexcept override;

  GpuRegistry& registry;
  Model& model;

 private:
  /// One half of the double buffer between the reporting threads and the poll.
  struct RecordBuffers {
    explicit RecordBuffers(Memory& memory) noexcept : launches(memory), tasks(memory) {}

    Vector<LaunchRecord> launches;
    Vector<TaskRecord> tasks;
  };

  bool create_slots(GpuSlots /*slots*/) noexcept override { return false; }
  void write_timestamp(void* /*target*/, GpuSlot /*slot*/) noexcept override {}
  GpuReadStatus read(const GpuRead& /*request*/, std::uint64_t* /*ticks*/) noexcept override {
    return GpuReadStatus::lost;
  }
  bool read_clock(GpuQueue /*queue*/, std::uint64_t& ticks) noexcept override {
    return source_.read_clock(ticks);
  }

  // These four require `incoming_mutex_`.
  void push_task(const TaskRecord& task) noexcept;
  void drop_launch(std::uint64_t frame) noexcept;
  void drop_tasks(std::uint64_t tasks) noexcept;
  /// Returns whether records of `frame`, the oldest unresolved frame, may be lost.
  bool has_losses(std::uint64_t frame) const noexcept;

  bool is_flush_due() noexcept;

  /// Matches the incoming records and resolves the complete frames, or all frames if `is_final`.
  void process_records(bool is_final) noexcept;

  /// Takes the incoming records and matches tasks to launches. Returns the open frame.
  std::uint64_t collect_records(bool is_final) noexcept;

  /// Resolves the oldest `launch_count` launches, matched or not. They must not split a frame that
  /// has ended. `all_reported` says that the source has no unreported task.
  void force_resolve_launches(std::size_t launch_count, bool all_reported) noexcept;
  void take_incoming_records() noexcept;
  void match_tasks(bool is_final) noexcept;
  LaunchRecord* find_launch(const TaskRecord& task) noexcept;

  /// Returns the first frame with a launch that still waits for its task, or else `open_frame`.
  std::uint64_t find_first_waiting_frame(std::uint64_t open_frame) noexcept;
  void resolve_frames_before(std::uint64_t end) noexcept;

  /// Resolves single-shot launches in order, because a later run replaces an earlier one. A launch
  /// that may be empty does not delay the others.
  void resolve_single_shots(std::uint64_t open_frame) noexcept;
  void report_open_frame(std::uint64_t frame, bool is_complete) noexcept;

  /// Adds the tasks of `launch` to the results. Returns false if one was dropped.
  bool resolve_tasks(LaunchRecord& launch) noexcept;

  /// Resolves and removes the oldest launch. Returns false if its frame is now missing a task.
  bool resolve_oldest_launch() noexcept;
  Name get_name_text(const StoredTaskName& name) noexcept;

  /// Returns whether more than `max_wait_ms` have passed after the tick `since`.
  bool has_timed_out(std::uint64_t since) const noexcept;

  /// Returns whether `task` may belong to an ignored launch, and so does not count as a loss.
  bool may_have_ignored_launch(const TaskRecord& task) const noexcept;
  void publish_counts() noexcept;

  TaskSource& source_;
  const TaskLinkerConfig config_;

  static constexpr std::uint64_t never_ignored = ~std::uint64_t{0};

  /// When a launch was last ignored, because the profiler was disabled or a capture ended.
  std::atomic<std::uint64_t> ignored_at_{never_ignored};

  Mutex incoming_mutex_;  ///< Guards this group of fields. No other lock is taken under it.
  RecordBuffers incoming_;
  TaskNames names_;
  TaskCounts counts_;
  std::size_t stored_launch_count_ = 0;  ///< In `incoming_` and `table_`.
  std::size_t stored_task_count_ = 0;
  /// The unresolved frames that lost a launch, in ascending order.
  Vector<std::uint64_t> incomplete_frames_;
  /// All earlier frames are incomplete, because a dropped task may belong to any of them.
  std::uint64_t unreliable_frame_end_ = 0;
  std::uint64_t launch_frame_end_ = 0;  ///< One past the frame of the last launch.

  Device* device_ = nullptr;
  const GpuTicks ticks_;
  ClockAlignment alignment_;
  std::optional<TaskResolver> resolver_;
  std::uint64_t polled_frame_ = 0;
  std::optional<std::uint64_t> flushed_at_;
  /// A frame that was partly resolved while it was open.
  std::optional<std::uint64_t> partial_frame_;
  /// `table_` may hold unresolved single-shot launches.
  bool has_single_shots_ = false;
  std::uint64_t now_ = 0;
  RecordBuffers processing_;
  LaunchTable table_;
  Vector<TaskRecord> unmatched_tasks_;  ///< Tasks that wait for their launches.
  /// The number of oldest launches that no longer wait for a task.
  std::size_t completed_launch_count_ = 0;
  TaskCounts poll_counts_;  ///< What this poll adds to `counts_`.
};

}  // namespace nvprof::detail
