// Formats the report for a terminal.
#include <algorithm>
#include <array>
#include <format>

#include "common/io.hpp"
#include "common/table.hpp"
#include "report.hpp"
#include "section_text.hpp"

namespace nvprof::frames {
namespace {

using detail::get_full_name;

constexpr std::array text_columns = {Columns::cpu,     Columns::self, Columns::p99,
                                     Columns::maximum, Columns::gpu,  Columns::gpu_p99,
                                     Columns::calls};

template <class Times>
std::string format_member(const std::optional<Times>& times, double Times::* member) {
  return format_fixed(times ? std::optional((*times).*member) : std::nullopt);
}

std::string format_ms(std::optional<double> value) {
  return value ? format_fixed(value, 2) + " ms" : "-";
}

void write_summary(std::string& out, const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const CaptureMetadata& metadata = report.replay.get_metadata();
  out += make_printable(report.name) + ": " + format_plural(snapshot.frame_count, "frame");
  if (const auto& interval = snapshot.frame.interval) {
    out += std::format(" ({} to {}), {} s", snapshot.first_frame, interval->last_frame,
                       format_duration_seconds(snapshot));
  }
  if (metadata.skipped_frames != 0)
    out += std::format(", after skipping {}", metadata.skipped_frames);
  for (const std::string& device : metadata.devices) out += ", " + make_printable(device);
  out += '\n';
  for (const std::string& warning : get_warnings(metadata))
    out += "! " + make_printable(warning) + '\n';
  const FrameStats& frame = snapshot.frame;
  if (!frame.interval) return;

  const Verdict& verdict = snapshot.verdict;
  out += std::format("\nframe {}   {} fps   p99 {}   1% low {} fps\n",
                     format_ms(frame.interval->mean_ms), format_fixed(frame.fps, 1),
                     format_ms(frame.interval->p99_ms), format_fixed(frame.low_percent_fps, 1));
  out += std::format("verdict: {} (median frame {}, CPU work {}, GPU {})\n",
                     verdict.gpu_ms ? describe(verdict.bound) : "unknown without GPU times",
                     format_ms(verdict.interval_ms), format_ms(verdict.cpu_ms),
                     format_ms(verdict.gpu_ms));
}

void write_frames(std::string& out, const Snapshot& snapshot) {
  Table table("frame ms", {"mean", "min", "p50", "p95", "p99", "max"});
  const auto add_row = [&](const std::string& name, const std::optional<Timing>& times) {
    if (!times) return;
    table.add(name, {format_fixed(times->mean_ms), format_fixed(times->min_ms),
                     format_fixed(times->p50_ms), format_fixed(times->p95_ms),
                     format_fixed(times->p99_ms), format_fixed(times->max_ms)});
  };
  add_row("interval", snapshot.frame.interval);
  add_row("CPU work", snapshot.frame.work);
  for (const GpuQueueSnapshot& queue : snapshot.gpu_queues) {
    add_row("GPU " + get_full_name(queue.stats.queue), queue.stats.covered);
  }
  table.write(out);
}

std::string format_row_suffix(const SectionStats& stats, const GpuQueueName* queue) {
  constexpr std::string_view separator = "  ";
  std::string suffix;
  detail::append_section_flags(suffix, separator, detail::get_section_flags(stats));
  if (queue != nullptr) suffix.append(separator).append(get_full_name(*queue));
  return suffix.erase(0, separator.size());
}

void write_tree(std::string& out, const Snapshot& snapshot, std::uint32_t depth) {
  std::vector<std::string> headings;
  headings.reserve(text_columns.size());
  for (const Columns id : text_columns) headings.emplace_back(get_column(id).heading);
  Table table("section", std::move(headings));
  const bool has_multiple_queues = snapshot.gpu_queues.size() > 1;
  for (const ThreadSnapshot& thread : snapshot.threads) {
    if (!thread.frame_thread && !thread.sections.empty()) table.add('[' + thread.name + ']', {});
    for (const SectionSnapshot& section : thread.sections) {
      if (section.depth >= depth) continue;
      const SectionStats& stats = section.stats;
      const std::string name = std::string(std::size_t{2} * section.depth, ' ') + section.name;
      table.add(
          name, format_cells(text_columns, stats),
          format_row_suffix(stats, has_multiple_queues && stats.gpu ? &stats.gpu_queue : nullptr));
      for (const QueueTiming& other : stats.other_queues) {
        table.add(name, format_cells(text_columns, other), format_row_suffix(stats, &other.queue));
      }
    }
  }
  table.write(out);
}

std::string get_full_path(const ThreadSnapshot& thread, std::size_t index) {
  return (thread.frame_thread ? "" : '[' + thread.name + "] ") + thread.path(index);
}

/// Ranks rolling sections by their time per frame. Single-shot sections are excluded.
class Ranking {
 public:
  void add_section(const ThreadSnapshot& thread, std::size_t index, const Timing& times,
                   const GpuQueueName* queue) {
    if (!thread.sections[index].stats.single_shot)
      entries_.push_back({.thread = &thread, .index = index, .times = &times, .queue = queue});
  }

  void write(std::string& out, std::string_view heading, std::size_t row_count, double frame_ms) {
    std::ranges::stable_sort(entries_, std::ranges::greater(),
                             [](const Entry& entry) { return entry.times->per_frame_ms; });
    entries_.resize(std::min(row_count, entries_.size()));
    Table table(heading, {"ms", "of frame", "p99"});
    for (const auto& [thread, index, times, queue] : entries_) {
      table.add(get_full_path(*thread, index),
                {format_fixed(times->per_frame_ms),
                 frame_ms > 0 ? format_fixed(100 * times->per_frame_ms / frame_ms, 1) + '%' : "-",
                 format_fixed(times->p99_ms)},
                format_row_suffix(thread->sections[index].stats, queue));
    }
    table.write(out);
  }

 private:
  struct Entry {
    const ThreadSnapshot* thread;
    std::size_t index;
    const Timing* times;
    const GpuQueueName* queue;
  };

  std::vector<Entry> entries_;
};

void write_rankings(std::string& out, const Snapshot& snapshot, std::size_t row_count) {
  const bool has_multiple_queues = snapshot.gpu_queues.size() > 1;
  Ranking by_self;
  Ranking by_gpu;
  for (const ThreadSnapshot& thread : snapshot.threads) {
    for (std::size_t index = 0; index < thread.sections.size(); ++index) {
      const SectionStats& stats = thread.sections[index].stats;
      if (stats.self) by_self.add_section(thread, index, *stats.self, nullptr);
      if (stats.gpu)
        by_gpu.add_section(thread, index, *stats.gpu,
                           has_multiple_queues ? &stats.gpu_queue : nullptr);
      for (const auto& [queue, gpu] : stats.other_queues)
        by_gpu.add_section(thread, index, gpu, &queue);
    }
  }
  const double frame_ms = snapshot.frame.interval ? snapshot.frame.interval->mean_ms : 0;
  by_self.write(out, "most self time", row_count, frame_ms);
  by_gpu.write(out, "most GPU time", row_count, frame_ms);
}

void write_counters(std::string& out, const Snapshot& snapshot) {
  Table table("counter", {"per frame", "last", "min", "max"});
  for (const auto& [name, stats, history] : snapshot.counters) {
    table.add(name, {format_count(stats.per_frame), format_count(stats.last),
                     format_count(stats.minimum), format_count(stats.maximum)});
  }
  table.write(out);
}

void write_section_counters(std::string& out, const Snapshot& snapshot, std::uint32_t depth) {
  Table table("section and counter", {"per frame", "p50", "p99", "max"});
  for (const ThreadSnapshot& thread : snapshot.threads) {
    for (std::size_t index = 0; index < thread.sections.size(); ++index) {
      const SectionSnapshot& section = thread.sections[index];
      if (section.depth >= depth || section.stats.counters.empty()) continue;
      table.add(get_full_path(thread, index), {});
      for (const SectionCounter& counter : section.stats.counters) {
        const auto format_value = [&](double value) {
          return format_number(detail::display_counter(counter.unit, value));
        };
        table.add(
            "  " + counter.name + detail::get_heading_suffix(counter.unit),
            {format_value(counter.per_frame), format_value(counter.p50), format_value(counter.p99),
             format_value(counter.maximum)},
            counter.queue && snapshot.gpu_queues.size() > 1 ? get_full_name(*counter.queue) : "");
      }
    }
  }
  table.write(out);
}

void write_queues(std::string& out, const Snapshot& snapshot) {
  Table table("queue", {"wait ms", "max", "run ms", "max", "per s"});
  const auto add_row = [&](const std::string& name, const ItemStats& items) {
    if (!items.wait) return;
    table.add(name,
              {format_member(items.wait, &ItemTiming::mean_ms),
               format_member(items.wait, &ItemTiming::max_ms),
               format_member(items.run, &ItemTiming::mean_ms),
               format_member(items.run, &ItemTiming::max_ms), format_fixed(items.per_second, 1)});
  };
  for (const WorkQueueStats& queue : snapshot.work_queues) add_row(queue.name, queue);
  for (const GpuQueueSnapshot& queue : snapshot.gpu_queues) {
    add_row("GPU " + get_full_name(queue.stats.queue), queue.stats.submissions);
  }
  table.write(out);
}

void write_hitches(std::string& out, const Report& report, bool lists_hitches) {
  const std::uint64_t count = report.snapshot.hitch_count;
  const auto lines =
      lists_hitches ? report.replay.format_hitch_lines() : std::vector<std::string>();
  out += '\n' + (count != 0 ? std::to_string(count) : "no") + (count == 1 ? " hitch" : " hitches");
  out += lists_hitches && count > lines.size() ? "; the worst and the latest:\n" : "\n";
  for (const std::string& line : lines) out += line;
}

}  // namespace

std::string format_duration_seconds(const Snapshot& snapshot) {
  return format_fixed(snapshot.frame.interval.transform([](const Timing& interval) {
    return interval.mean_ms * interval.samples / 1000;
  }),
                      2);
}

std::string format_text_report(const Report& report, const TextOptions& options) {
  std::string out;
  write_summary(out, report);
  write_frames(out, report.snapshot);
  write_tree(out, report.snapshot, options.depth);
  write_rankings(out, report.snapshot, options.top);
  write_section_counters(out, report.snapshot, options.depth);
  write_counters(out, report.snapshot);
  write_queues(out, report.snapshot);
  if (report.snapshot.frame_count != 0) write_hitches(out, report, options.lists_hitches);
  return out;
}

}  // namespace nvprof::frames
