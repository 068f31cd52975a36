#include "output/rows.hpp"

namespace nvprof::detail {
namespace {

/// Lists in depth-first order the sections for which `measure(index, row)` returns true, and their
/// ancestors.
template <class Entry, class Measure>
class RowLister {
 public:
  RowLister(const FrameReader& reader, std::vector<Entry>& rows, Measure measure)
      : reader_(reader), rows_(rows), measure_(measure) {}

  void list_rows() {
    reader_.for_each_root([this](SectionIndex root) {
      thread_ = root == SectionTable::frame_root ? std::string_view() : reader_.get_name(root);
      reader_.for_each_child(root, [this](SectionIndex top) { add_subtree(top, std::nullopt); });
    });
    rows_.resize(size_);
  }

 private:
  void add_subtree(SectionIndex index, std::optional<std::size_t> parent) {
    const std::size_t row_index = size_++;
    if (row_index == rows_.size()) rows_.emplace_back();
    const bool measured = measure_(index, rows_[row_index]);
    reader_.for_each_child(index, [&](SectionIndex child) { add_subtree(child, row_index); });
    if (!measured && size_ == row_index + 1) {
      size_ = row_index;
      return;
    }
    const Section& section = reader_.get_statistics().get_section(index);
    const std::uint32_t traits = reader_.get_statistics().get_row(index).traits;
    RowLabel& label = rows_[row_index];
    label.section = reader_.get_section_ref(index);
    if (label.name != reader_.get_name(index)) label.name = reader_.get_name(index);
    if (label.thread != thread_) label.thread = thread_;
    label.depth = section.depth - 1;
    label.parent = parent;
    label.estimated = (traits & trait_estimated) != 0;
    label.wait = (traits & trait_wait) != 0;
    label.single_shot = section.kind == SectionKind::once;
  }

  const FrameReader& reader_;
  std::vector<Entry>& rows_;
  Measure measure_;
  std::string_view thread_;
  std::size_t size_ = 0;
};

bool measure_in_window(const FrameReader& reader, std::uint64_t frame, SectionIndex index,
                       BreakdownRow& row) {
  row = {};
  if (const std::optional<CpuTime> cpu = reader.get_cpu_time(index, frame)) {
    row.cpu_ms = cpu->ms;
    row.self_ms = cpu->self_ms;
  }
  Statistics& statistics = reader.get_statistics();
  for (const SectionTrack* track = statistics.get_row(index).gpu_tracks; track != nullptr;
       track = track->next) {
    if (frame >= statistics.get_gpu_queues()[track->queue].resolved_end) continue;
    row.gpu_ms = std::max(
        row.gpu_ms,
        to_optional_value(reader.get_time_ms(index, track->queue, frame).value_or(invalid_sample)));
  }
  return row.cpu_ms || row.gpu_ms;
}

bool measure_in_record(const FrameRecord& record, SectionHandle section, BreakdownRow& row) {
  row = {};
  for (const SectionTime& time : record.sections) {
    if (time.section != section) continue;
    if (time.queue == no_queue) {
      row.cpu_ms = time.ms;
      row.self_ms = std::min<double>(time.self_ms, time.ms);
    } else {
      row.gpu_ms = std::max(row.gpu_ms.value_or(0), time.ms);
    }
  }
  return row.cpu_ms || row.gpu_ms;
}

}  // namespace

Headline get_headline(Analyzer& analyzer, SectionIndex index) noexcept {
  Headline headline;
  if (const std::optional<CpuMeans> means = analyzer.query.get_cpu_means(index)) {
    headline.cpu_ms = means->cpu_ms;
    headline.self_ms = means->self_ms;
    headline.calls = means->calls;
    headline.cpu_p99_ms = to_optional_value(analyzer.query.get_cpu_p99_ms(index));
  }
  headline.gpu_ms = analyzer.query.get_gpu_per_frame_ms(index);
  headline.over_budget = analyzer.budgets.has_recent_overrun(index);
  return headline;
}

void list_rows(Analyzer& analyzer, std::vector<SectionRow>& rows) {
  RowLister(analyzer.reader, rows, [&](SectionIndex index, Headline& row) {
    row = get_headline(analyzer, index);
    return row.cpu_ms || row.gpu_ms;
  }).list_rows();
}

void list_frames(const FrameReader& reader, std::vector<FrameTimes>& frames) {
  frames.clear();
  const Window window = reader.get_statistics().get_window();
  for (std::uint64_t frame = window.first; frame < window.end; ++frame) {
    frames.push_back(reader.get_frame_times(frame));
  }
}

std::optional<Comparison> compare_rows(Analyzer& analyzer) {
  if (!analyzer.baseline.is_marked()) return std::nullopt;
  Comparison result{analyzer.baseline.compare_frames(), {}};
  RowLister(analyzer.reader, result.rows, [&](SectionIndex index, SectionDifference& row) {
    row = analyzer.baseline.compare(index);
    return row.cpu || row.gpu;
  }).list_rows();
  return result;
}

std::optional<FrameBreakdown> get_breakdown(const Analyzer& analyzer, std::uint64_t frame) {
  const FrameReader& reader = analyzer.reader;
  const Window window = reader.get_statistics().get_window();
  if (frame >= window.first && frame < window.end) {
    FrameBreakdown result{reader.get_frame_times(frame), {}, false};
    RowLister(reader, result.rows, [&](SectionIndex index, BreakdownRow& row) {
      return measure_in_window(reader, frame, index, row);
    }).list_rows();
    return result;
  }
  const FrameRecord* record = analyzer.hitches.find_frame(frame);
  if (record == nullptr) return std::nullopt;
  FrameBreakdown result{record->times, {}, record->sections.has_overflowed()};
  for (const SectionTime& time : record->sections) {
    if (!reader.get_statistics().get_model().sections.is_alive(time.section)) result.partial = true;
  }
  RowLister(reader, result.rows, [&](SectionIndex index, BreakdownRow& row) {
    return measure_in_record(*record, reader.get_section_ref(index).handle, row);
  }).list_rows();
  return result;
}

}  // namespace nvprof::detail
