#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace nvprof::detail {

/// Assigns the spans of one GPU queue to timeline tracks. Trace viewers require the spans of a
/// track to nest, and display a contained span as a child. A span therefore goes to the first track
/// on which it overlaps no span, except for spans of greater depth that it contains entirely.
class GpuTrackAllocator {
 public:
  static constexpr std::uint32_t max_tracks = 32;

  /// Returns the track index for the span from `begin_ns` to `end_ns` at nesting level `depth`.
  /// Children must be added before their parent. A span that fits no track goes to the last one.
  std::uint32_t assign_track(std::int64_t begin_ns, std::int64_t end_ns,
                             std::uint32_t depth) noexcept {
    const Span span{.begin_ns = begin_ns, .end_ns = end_ns, .depth = depth};
    std::uint32_t index = 0;
    while (!tracks_[index].try_add_span(span) && index + 1 < max_tracks) ++index;
    return index;
  }

 private:
  struct Span {
    std::int64_t begin_ns;
    std::int64_t end_ns;
    std::uint32_t depth;
  };

  /// Stores the outermost spans of one track in time order. Consecutive spans of equal depth are
  /// merged, as are the last two when the array is full.
  class Track {
   public:
    /// Adds `span` in place of the spans that it contains. Returns false if it overlaps any other.
    bool try_add_span(Span span) noexcept {
      std::size_t index = span_count_;
      while (index != 0 && is_nested_in(spans_[index - 1], span)) --index;
      if (index != 0) {
        const Span& previous = spans_[index - 1];
        if (previous.end_ns > span.begin_ns) return false;
        if (previous.depth == span.depth || index == spans_.size()) {
          span.begin_ns = previous.begin_ns;
          span.depth = std::min(span.depth, previous.depth);
          --index;
        }
      }
      spans_[index] = span;
      span_count_ = index + 1;
      return true;
    }

   private:
    static bool is_nested_in(const Span& inner, const Span& outer) noexcept {
      return inner.depth > outer.depth && inner.begin_ns >= outer.begin_ns &&
             inner.end_ns <= outer.end_ns;
    }

    std::array<Span, 16> spans_{};
    std::size_t span_count_ = 0;
  };

  std::array<Track, max_tracks> tracks_{};
};

}  // namespace nvprof::detail
