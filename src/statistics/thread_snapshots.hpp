#pragma once

#include "statistics/frame_reader.hpp"

namespace nvprof::detail {

/// Builds the section list of each thread tree in `reader`, depth first, and calls
/// `set_results(section_snapshot, section_index)` to fill in each section's statistics. The
/// overflow section comes last in the frame thread's list if `has_overflow` is set.
template <class SetResults>
std::vector<ThreadSnapshot> make_thread_snapshots(const FrameReader& reader, bool has_overflow,
                                                  SetResults set_results) {
  std::vector<ThreadSnapshot> threads;
  const auto add_children = [&](this const auto& self, SectionIndex parent,
                                std::optional<std::size_t> parent_position) -> void {
    reader.for_each_child(parent, [&](SectionIndex index) {
      if (index == SectionTable::overflow && !has_overflow) return;
      std::vector<SectionSnapshot>& sections = threads.back().sections;
      SectionSnapshot& section = sections.emplace_back();
      section.name = reader.get_name(index);
      section.depth = reader.get_statistics().get_section(index).depth - 1;
      section.parent = parent_position;
      set_results(section, index);
      self(index, sections.size() - 1);
    });
  };
  reader.for_each_root([&](SectionIndex root) {
    ThreadSnapshot& thread = threads.emplace_back();
    thread.name = reader.get_name(root);
    thread.frame_thread = root == SectionTable::frame_root;
    add_children(root, std::nullopt);
  });
  return threads;
}

}  // namespace nvprof::detail
