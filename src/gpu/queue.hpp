#pragma once

#include "gpu/list.hpp"
#include "gpu/span_resolver.hpp"
#include "gpu/stream.hpp"

namespace nvprof::detail {

/// Tracks the work in flight on one queue, oldest first. Guarded by `Device::mutex`.
class Queue {
 public:
  Queue(Device& device, GpuQueue queue_id, std::uint32_t registered_index,
        const GpuQueueInfo& info) noexcept;
  ~Queue();

  /// Takes ownership of `stream` and reads it from now on.
  void add_stream(Stream& stream) noexcept;

  /// Adds a submission of `list`, whose results are never read unless `is_readable`. Returns
  /// whether it is timed.
  bool add_submission(List& list, bool is_readable, std::uint64_t task) noexcept;

  /// Invalidates the samples of all sections in `frame`.
  void invalidate_frame(std::uint64_t frame) noexcept;

  /// Returns whether any submission or stream has unread timestamps.
  bool has_work() const noexcept;
  ClockAlignment& get_alignment() noexcept { return span_resolver_.get_alignment(); }

  enum class Mode : std::uint8_t {
    read,        ///< Reads the available results from the provider.
    skip_reads,  ///< The provider cannot be called now; only progress is updated.
    abandon,     ///< The provider is never called again; all work in flight is lost.
  };

  /// Resolves the finished work in frame order, and reports which frames are complete.
  void resolve_results(Mode mode) noexcept;

  const GpuQueue id;                ///< The index in its device.
  const std::uint32_t queue_index;  ///< The index in the profiler's queue registry.

 private:
  /// One submission of a list.
  struct Submission {
    List* list;
    std::uint64_t frame;
    std::uint64_t execution;
    std::uint64_t cpu_tick;  ///< When the host reported it.
    std::uint64_t task;
    bool is_readable;
    bool is_enabled;  ///< Whether the profiler was enabled when it was reported.
  };

  struct FrameRange {
    std::uint64_t first;
    std::uint64_t last;
  };

  std::optional<std::uint64_t> find_oldest_frame() noexcept;

  /// Returns the frame of the first unread timestamp of `stream`, if any, and releases the blocks
  /// before it.
  std::optional<std::uint64_t> seek_next_frame(Stream& stream) noexcept;

  /// Resolves the timestamps of `stream` up to `frame`. Returns false if some are pending.
  bool resolve_stream(Stream& stream, std::uint64_t frame, Mode mode) noexcept;
  void update_stream_timing(Stream& stream, std::span<const TimestampRecord> records,
                            const std::uint64_t* ticks) noexcept;
  void finish_stream_timing(Stream& stream) noexcept;
  void resolve_stream_counts(Stream& stream, const Block& block, GpuSlots slots) noexcept;

  /// Resolves the submissions up to `frame`. Returns false if one is pending.
  bool resolve_submissions(std::uint64_t frame, Mode mode) noexcept;
  GpuReadStatus read(const GpuRead& request, std::uint64_t* ticks, Mode mode) noexcept;
  GpuReadStatus read_submission(const Submission& submission, Mode mode) noexcept;

  /// Returns whether a later frame finished while `submission` is still pending. It then failed or
  /// was reported by mistake, and must not block the queue.
  bool has_later_completed_frame(const Submission& submission) noexcept;
  void resolve_submission(const Submission& submission, GpuReadStatus status) noexcept;
  void free_finished_streams() noexcept;

  Device& device_;
  SpanResolver span_resolver_;
  CountResolver count_resolver_;
  Stream* streams_ = nullptr;
  Vector<Submission> submissions_;
  Vector<FrameRange> invalid_frames_;
  Vector<std::uint64_t> submission_ticks_;
  SpanBeginStack submission_span_begins_{};
  std::uint64_t resolved_end_;  ///< All earlier frames are complete.
  std::uint64_t resolving_frame_ = 0;
};

}  // namespace nvprof::detail
