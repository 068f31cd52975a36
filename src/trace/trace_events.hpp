// The events that captures are written from, and their layout in memory. Times are ticks of the
// profiler's clock unless a field's name ends in `_ns`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "model/sample_batch.hpp"

namespace nvprof::detail {

/// Selects the type of an event.
enum class TraceKind : std::uint8_t {
  state,         ///< A `TraceState`, which applies to the events after it.
  continuation,  ///< A further slot of the event before it.
  call,          ///< A `CallEvent` that counts toward its section's statistics.
  wait,          ///< The same for a wait scope.
  part,          ///< A `CallEvent` for the timeline only; a `sum` event has its statistics.
  sum,           ///< A `CallSample` for calls that cannot be written one by one.
  value,         ///< A `ValueEvent`.
  frame,         ///< A `FrameEvent`.
  gpu_link,      ///< A `GpuLinkEvent`.
  gpu_span,      ///< A `GpuSpanEvent`.
  gpu_frame,     ///< A `GpuFrameSample`.
  gpu_delay,     ///< A `GpuDelaySample`.
  queue_item,    ///< A `QueueItemEvent`.
  count,         ///< A `CountSample`.
};

/// Packs the current frame and whether a capture is running into one word, so that a thread can
/// detect a change of either with one comparison.
struct TraceState {
  /// Returns a state. `change_count` tells apart a pause and a resume within one frame.
  static TraceState make(std::uint64_t frame, std::uint32_t change_count, bool captured) noexcept {
    return {frame << 16U | (change_count & 0x7FFFU) << 1U | (captured ? 1U : 0U)};
  }
  std::uint64_t get_frame() const noexcept { return bits >> 16U; }
  bool is_captured() const noexcept { return (bits & 1U) != 0; }

  std::uint64_t bits = 0;
};

struct CallEvent {
  std::uint64_t begin_ticks;
  std::uint64_t duration_ticks;
  std::uint64_t self_ticks;
};

/// Holds one frame's `ValueSample::value` for a section.
struct ValueEvent {
  std::uint64_t time_ticks;
  double value;
};

struct FrameEvent {
  std::uint64_t index;
  std::uint64_t begin_ticks;
  std::uint64_t end_ticks;
  double interval_ticks;
  double work_ticks;
  bool partial;  ///< Some of the frame's events are missing.
};

/// Marks where a GPU scope began on the CPU, for the flow arrow to its span.
struct GpuLinkEvent {
  std::uint64_t time_ticks;
  std::uint32_t link_id;
};

struct GpuSpanEvent {
  std::uint64_t frame = 0;
  std::uint64_t anchor_ticks = 0;  ///< The CPU time that `begin_ns` is relative to.
  std::int64_t begin_ns = 0;
  double duration_ns = invalid_sample;
  std::uint32_t link_id = 0;  ///< That of the span's `GpuLinkEvent`, or zero.
  std::uint32_t queue = 0;
  std::uint8_t depth = 0;
  bool aligned = false;  ///< If false, the clocks are not calibrated and the position is estimated.
};

struct QueueItemEvent {
  const StoredName* queue_name;  ///< Valid for the lifetime of the profiler's state.
  std::uint64_t enqueued_ticks;
  std::uint64_t started_ticks;
  std::uint64_t finished_ticks;
};

/// Stores an event of up to 24 bytes, or a part of a larger one, with its kind and section.
struct TraceSlot {
  static constexpr std::size_t payload_bytes = 24;
  /// The kind occupies bits 24 to 31 of the section's handle. No section index is that large.
  static constexpr unsigned kind_shift = 24;

  static constexpr std::uint64_t make_header(TraceKind kind, SectionHandle section) noexcept {
    return section | std::uint64_t{std::to_underlying(kind)} << kind_shift;
  }
  TraceKind get_kind() const noexcept { return static_cast<TraceKind>(header >> kind_shift); }
  SectionHandle get_section() const noexcept {
    return header & ~(SectionHandle{0xFF} << kind_shift);
  }

  std::uint64_t header;
  std::array<std::byte, payload_bytes> payload;
};
static_assert(sizeof(TraceSlot) == 32);

constexpr std::uint32_t max_event_slots = 4;

template <class Event>
concept TraceEvent = std::is_trivially_copyable_v<Event> &&
                     sizeof(Event) <= max_event_slots * TraceSlot::payload_bytes;

template <TraceEvent Event>
constexpr std::uint32_t trace_slot_count = (sizeof(Event) - 1) / TraceSlot::payload_bytes + 1;

/// Writes `event` to the first `trace_slot_count<Event>` elements of `slots`.
template <TraceEvent Event>
NVPROF_INLINE void store_event(TraceSlot* slots, TraceKind kind, SectionHandle section,
                               const Event& event) noexcept {
  const auto* bytes = reinterpret_cast<const std::byte*>(&event);
  for (std::size_t index = 0; index < trace_slot_count<Event>; ++index) {
    const std::size_t offset = index * TraceSlot::payload_bytes;
    slots[index].header = index == 0 ? TraceSlot::make_header(kind, section)
                                     : TraceSlot::make_header(TraceKind::continuation, 0);
    std::memcpy(slots[index].payload.data(), bytes + offset,
                std::min(sizeof(Event) - offset, TraceSlot::payload_bytes));
  }
}

/// Reads the event that `store_event` wrote to `slots`. `Event` must match the first slot's kind.
template <TraceEvent Event>
NVPROF_INLINE Event load_event(const TraceSlot* slots) noexcept {
  Event event{};
  auto* bytes = reinterpret_cast<std::byte*>(&event);
  for (std::size_t index = 0; index < trace_slot_count<Event>; ++index) {
    const std::size_t offset = index * TraceSlot::payload_bytes;
    NVPROF_ASSERT(index == 0 || slots[index].get_kind() == TraceKind::continuation);
    std::memcpy(bytes + offset, slots[index].payload.data(),
                std::min(sizeof(Event) - offset, TraceSlot::payload_bytes));
  }
  return event;
}

}  // namespace nvprof::detail
