#include "section_text.hpp"

#include <array>

namespace nvprof::frames {
namespace {

/// Has the order of `timeColumns` in page/tree.js.
constexpr std::array page_columns = {Columns::cpu,     Columns::self,    Columns::p50,
                                     Columns::p99,     Columns::maximum, Columns::gpu,
                                     Columns::gpu_p99, Columns::calls};

template <class Row>
void write_cells(detail::JsonWriter& json, const Row& row) {
  json.write_array("cells", [&] {
    for (const std::string& cell : format_cells(page_columns, row)) json.write_text({}, cell);
  });
}

void write_section(detail::JsonWriter& json, const SectionStats& stats) {
  write_cells(json, stats);
  std::string flags;
  detail::append_section_flags(flags, " ", detail::get_section_flags(stats));
  json.write_text("flags", flags);
  json.write_objects("other_queues", stats.other_queues,
                     [&](const QueueTiming& queue) { write_cells(json, queue); });
  json.write_objects("counters", stats.counters, [&](const SectionCounter& counter) {
    json.write_text("heading", counter.name + detail::get_heading_suffix(counter.unit));
    json.write_formatted("cell", detail::display_counter(counter.unit, counter.per_frame));
  });
}

}  // namespace

void write_section_text(detail::JsonWriter& json, const Snapshot& snapshot) {
  json.write_objects("threads", snapshot.threads, [&](const ThreadSnapshot& thread) {
    json.write_objects("sections", thread.sections,
                       [&](const SectionSnapshot& section) { write_section(json, section.stats); });
  });
}

}  // namespace nvprof::frames
