#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "model/model.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

enum class TimestampKind : std::uint8_t {
  padding,           ///< An extra slot of a wide timestamp. Its value is undefined.
  standalone,        ///< Belongs to no span. It ends a counter query or proves that a list has run.
  begin,             ///< Begins a nested span.
  first_begin,       ///< A stream's first `begin` of a frame, which also records the CPU time.
  end,               ///< Ends the span of the latest begin with the same depth.
  out_of_order_end,  ///< Ends the innermost span as invalid, because scopes ended out of order.
  link_begin,        ///< Begins the span of a `GpuLinkedScope`.
  link_end,          ///< Ends the span of a `GpuLinkedScope`.
};

/// Describes the timestamp of one slot. It is a tagged union: `kind` determines which accessors are
/// valid. A default-constructed record is padding.
class TimestampRecord {
 public:
  static constexpr std::uint64_t max_frame_offset = std::numeric_limits<std::uint16_t>::max();

  TimestampRecord() = default;

  static TimestampRecord make_standalone() noexcept { return {TimestampKind::standalone, 0}; }

  NVPROF_INLINE static TimestampRecord make_begin(SectionHandle section, std::uint32_t trace_link,
                                                  std::size_t span_depth) noexcept {
    TimestampRecord record(TimestampKind::begin, span_depth);
    record.section_ = section;
    record.trace_link_ = trace_link;
    return record;
  }

  static TimestampRecord make_first_begin(std::uint64_t cpu_tick, std::uint32_t trace_link,
                                          std::size_t span_depth) noexcept {
    TimestampRecord record(TimestampKind::first_begin, span_depth);
    record.cpu_tick_ = cpu_tick;
    record.trace_link_ = trace_link;
    return record;
  }

  NVPROF_INLINE static TimestampRecord make_end(SectionHandle section, std::uint32_t once_run,
                                                std::size_t span_depth) noexcept {
    TimestampRecord record(TimestampKind::end, span_depth);
    record.section_ = section;
    record.once_run_ = once_run;
    return record;
  }

  /// Returns a record of `link_kind`, which is `link_begin` or `link_end`.
  static TimestampRecord make_linked(TimestampKind link_kind, SectionHandle section,
                                     std::uint32_t linked_scope_id) noexcept {
    TimestampRecord record(link_kind, 0);
    NVPROF_ASSERT(record.is_linked());
    record.section_ = section;
    record.linked_scope_id_ = linked_scope_id;
    return record;
  }

  bool is_begin() const noexcept {
    return kind == TimestampKind::begin || kind == TimestampKind::first_begin;
  }

  bool is_end() const noexcept {
    return kind == TimestampKind::end || kind == TimestampKind::out_of_order_end;
  }

  bool is_linked() const noexcept {
    return kind == TimestampKind::link_begin || kind == TimestampKind::link_end;
  }

  /// Returns the section of the span.
  SectionHandle get_section() const noexcept {
    NVPROF_ASSERT(kind == TimestampKind::begin || is_end() || is_linked());
    return section_;
  }

  /// Returns the CPU time at which the timestamp was issued.
  std::uint64_t get_cpu_tick() const noexcept {
    NVPROF_ASSERT(kind == TimestampKind::first_begin);
    return cpu_tick_;
  }

  /// Returns the id that connects the span to its CPU scope in a capture, or zero.
  std::uint32_t get_trace_link() const noexcept {
    NVPROF_ASSERT(is_begin());
    return trace_link_;
  }

  /// Returns the run number of a single-shot section, or zero for any other section.
  std::uint32_t get_once_run() const noexcept {
    NVPROF_ASSERT(is_end());
    return once_run_;
  }

  /// Returns the id that pairs the two ends of a `GpuLinkedScope`.
  std::uint32_t get_linked_scope_id() const noexcept {
    NVPROF_ASSERT(is_linked());
    return linked_scope_id_;
  }

 private:
  NVPROF_INLINE TimestampRecord(TimestampKind record_kind, std::size_t span_depth) noexcept
      : kind(record_kind), depth(static_cast<std::uint8_t>(span_depth)) {
    NVPROF_ASSERT(span_depth == depth);
  }

  union {
    SectionHandle section_ = 0;
    std::uint64_t cpu_tick_;
  };
  union {
    std::uint32_t trace_link_ = 0;
    std::uint32_t once_run_;
    std::uint32_t linked_scope_id_;
  };

 public:
  std::uint16_t frame_offset = 0;  ///< For streams: the frame minus `Block::first_frame`.
  TimestampKind kind = TimestampKind::padding;
  std::uint8_t depth = 0;  ///< The nesting depth of the span, from zero.
};

static_assert(sizeof(TimestampRecord) == 16);

}  // namespace nvprof::detail
