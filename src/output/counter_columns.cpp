#include "output/counter_columns.hpp"

#include "base/text.hpp"
#include "output/number_format.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t min_counter_width = 12;
constexpr std::size_t max_counter_name_width = 32;

std::size_t get_heading_width(const CounterLabel& label) {
  return std::min(get_display_width(label.name.text), max_counter_name_width) +
         std::strlen(get_heading_suffix(label.unit));
}

}  // namespace

void CounterColumns::select_columns(bool enabled) noexcept {
  counter_mask_ = enabled ? query_.get_statistics().get_sampled_counter_mask() : 0;
}

template <class Visit>
void CounterColumns::for_each_column(Visit visit) const {
  for (std::uint32_t counter = 0; counter < max_section_counters && counter_mask_ >> counter != 0;
       ++counter) {
    if ((counter_mask_ >> counter & 1U) == 0) continue;
    const CounterLabel& label = query_.get_statistics().get_model().counters.get_label(counter);
    visit(counter, label, std::max(min_counter_width, get_heading_width(label) + 2));
  }
}

void CounterColumns::write_headings(std::string& text) const {
  for_each_column([&](std::uint32_t /*counter*/, const CounterLabel& label, std::size_t width) {
    const std::size_t start = text.size();
    const std::size_t name_width = append_printable(text, label.name.text, max_counter_name_width);
    const std::string_view suffix = get_heading_suffix(label.unit);
    text.append(suffix).insert(start, width - name_width - suffix.size(), ' ');
  });
}

void CounterColumns::write_cells(std::string& text, const OverlayRow& row) const {
  for_each_column([&](std::uint32_t counter, const CounterLabel& label, std::size_t width) {
    const auto is_track_of_cell = [&](const SectionTrack& track) {
      return track.counter == counter &&
             (track.queue == no_queue ? !row.is_additional_queue : track.queue == row.queue);
    };
    const SectionTrack* track = query_.get_statistics().get_row(row.section).counter_tracks;
    while (track != nullptr && !is_track_of_cell(*track)) track = track->next;
    const DisplayNumber cell = display_counter(
        label.unit,
        track != nullptr ? query_.get_count_per_frame(row.section, *track) : std::nullopt);
    append_field(text, width, cell.value.value_or(invalid_sample), cell.decimals);
  });
}

}  // namespace nvprof::detail
