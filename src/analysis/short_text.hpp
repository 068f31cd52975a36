#pragma once

#include <algorithm>
#include <string_view>

#include "statistics/frame_reader.hpp"

namespace nvprof::detail {

/// Stores a copy of a name or path without allocating. It is built from back to front, and a text
/// of more than `Capacity` bytes loses its beginning.
template <std::size_t Capacity>
class ShortText {
 public:
  /// Inserts `part`, or the whole UTF-8 sequences at its end that fit, at the front.
  void prepend(std::string_view part) noexcept {
    if (part.size() > Capacity - size_) {
      part.remove_prefix(part.size() - (Capacity - size_));
      const auto is_continuation_byte = [](char byte) { return (byte & 0xC0) == 0x80; };
      while (!part.empty() && is_continuation_byte(part.front())) part.remove_prefix(1);
    }
    size_ += part.size();
    std::ranges::copy(part, text_ + Capacity - size_);
  }

  std::string_view view() const noexcept { return {text_ + Capacity - size_, size_}; }

 private:
  char text_[Capacity] = {};
  std::size_t size_ = 0;
};

using PathText = ShortText<255>;
using LocationText = ShortText<63>;

/// Returns the names from the top level down to section `index`, joined with slashes.
inline PathText get_section_path(const FrameReader& reader, SectionIndex index) noexcept {
  PathText path;
  for (; reader.get_statistics().get_section(index).depth > 1;
       index = reader.get_statistics().get_section(index).parent) {
    path.prepend(reader.get_name(index));
    path.prepend("/");
  }
  path.prepend(reader.get_name(index));
  return path;
}

/// Returns the API and name of `queue`. For `no_queue`, returns the name of the thread of section
/// `index`, which is empty for the frame thread.
inline LocationText get_location(const FrameReader& reader, SectionIndex index,
                                 std::uint32_t queue) noexcept {
  LocationText location;
  const Statistics& statistics = reader.get_statistics();
  if (queue != no_queue) {
    const QueueLabel& label = statistics.get_model().gpu_queues.get_label(queue);
    location.prepend({label.name.text, label.name.size});
    location.prepend(" ");
    location.prepend({label.api.text, label.api.size});
    return location;
  }
  while (statistics.get_section(index).depth != 0) index = statistics.get_section(index).parent;
  if (index != SectionTable::frame_root) location.prepend(reader.get_name(index));
  return location;
}

}  // namespace nvprof::detail
