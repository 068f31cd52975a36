#pragma once

#include <bitset>

#include "capture/gpu_track_allocator.hpp"
#include "capture/section_names.hpp"

namespace nvprof::detail {

/// Formats trace events as the JSON events that docs/formats.md specifies.
class EventWriter {
 public:
  /// Constructs a writer for `file` whose timestamps are relative to `origin_ticks`. It reads names
  /// from `model` and allocates from `memory`.
  EventWriter(Model& model, Memory& memory, JsonFile& file, std::uint64_t origin_ticks) noexcept;
  ~EventWriter();

  /// Makes later timestamps relative to `ticks`.
  void set_origin(std::uint64_t ticks) noexcept { origin_ticks_ = ticks; }
  /// Writes the start of the file. `kind` is "capture" or "flight".
  void write_header(std::string_view kind) noexcept;

  /// Selects the track of `source` for the following events, and writes its name if it is new.
  void set_source(const TraceSource& source) noexcept;

  /// Writes the event that starts at `event`, which may occupy two slots.
  NVPROF_INLINE void write_event(const TraceSlot* event) noexcept {
    const TraceKind kind = event->get_kind();
    if (NVPROF_LIKELY(kind == TraceKind::call || kind == TraceKind::wait ||
                      kind == TraceKind::part)) {
      write_call(*event);
    } else {
      write_non_call_event(event);
    }
  }

  /// Writes the problem counts since `baseline`, and `dropped_events`. Writes nothing if their
  /// total is unchanged since the last call.
  void write_losses(const Diagnostics& baseline, std::uint64_t dropped_events) noexcept;
  /// Writes `frame`. A reader attributes the calls since the previous frame to it.
  void write_frame(const FrameEvent& frame) noexcept;
  /// Writes the event that marks the capture as complete.
  void write_end() noexcept;

  /// Returns the filter, which must be initialized before the first event.
  SectionFilter& get_filter() noexcept { return names_.filter; }

 private:
  struct QueueTracks {
    GpuTrackAllocator allocator;
    std::uint32_t named_track_count = 0;
  };

  std::int64_t to_ns(std::uint64_t ticks) const noexcept;
  std::int64_t to_timestamp_ns(std::uint64_t ticks) const noexcept {
    return to_ns(ticks - origin_ticks_);
  }
  /// Returns the entry for `section`, or null after counting the event as dropped.
  const SectionNames::Entry* resolve_section(SectionHandle section) noexcept;
  void write_track_name(std::uint32_t process_id, std::uint64_t track_id,
                        std::string_view name) noexcept;
  /// Returns the tracks of `queue`, and writes its definition on first use. If an allocation fails,
  /// it counts the event as dropped and returns null.
  QueueTracks* resolve_gpu_queue(std::uint32_t queue) noexcept;

  void write_call(const TraceSlot& event) noexcept;
  void write_non_call_event(const TraceSlot* event) noexcept;
  void write_sum(const TraceSlot* event) noexcept;
  void write_value(const TraceSlot& event) noexcept;
  void write_gpu_link(const TraceSlot& event) noexcept;
  void write_gpu_span(const TraceSlot* event) noexcept;
  void write_gpu_frame(const TraceSlot* event) noexcept;
  void write_gpu_delay(const TraceSlot* event) noexcept;
  void write_queue_item(const TraceSlot* event) noexcept;
  void write_count(const TraceSlot* event) noexcept;

  Model& model_;
  Memory& memory_;
  JsonFile& file_;
  SectionNames names_;
  std::uint64_t origin_ticks_;
  const double ns_per_tick_;
  KeyMap named_sources_;
  std::array<QueueTracks*, max_gpu_queues> queues_{};
  char track_json_[48] = {};  ///< `","pid":1,"tid":N,"ts":`
  std::size_t track_json_size_ = 0;
  std::bitset<max_section_counters> defined_counters_;
  std::uint64_t last_item_id_ = 0;
  std::uint64_t unresolved_event_count_ = 0;
  std::optional<std::uint64_t> written_loss_total_;
};

}  // namespace nvprof::detail
