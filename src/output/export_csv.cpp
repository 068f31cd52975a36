// Exports a snapshot as CSV.
#include "nvprof/export.hpp"
#include "output/export_writers.hpp"
#include "output/section_columns.hpp"

namespace nvprof::detail {
namespace {

constexpr std::string_view csv_header =
    "kind,thread,name,measure,queue,samples,per_frame,mean,min,p50,p95,p99,max,calls_per_frame,"
    "flags,id\n";

/// Holds the cells that identify what the following rows measure.
struct CsvSubject {
  std::string_view kind;
  std::string_view thread = {};
  std::string name = {};
  std::string queue = {};
  std::optional<double> calls_per_frame = {};
  std::string flags = {};
  std::string_view id = {};  ///< Only a problem has one.
};

std::string format_flags(const SectionStats& stats) {
  std::string flags;
  append_section_flags(flags, " ", get_section_flags(stats));
  return flags.erase(0, 1);
}

class SnapshotCsvWriter {
 public:
  explicit SnapshotCsvWriter(std::string& out) noexcept : csv_(out) {}

  void write(const Snapshot& snapshot) {
    subject_ = {.kind = "frame"};
    write_timing("interval_ms", snapshot.frame.interval);
    write_timing("work_ms", snapshot.frame.work);
    for (const ThreadSnapshot& thread : snapshot.threads) {
      for (std::size_t index = 0; index < thread.sections.size(); ++index)
        write_section(thread, index);
    }
    for (const auto& [name, stats, history] : snapshot.counters) {
      subject_ = {.kind = stats.gauge ? "gauge" : "counter", .name = name};
      write_values("value", stats);
    }
    for (const GpuQueueSnapshot& queue : snapshot.gpu_queues) {
      subject_ = {.kind = "gpu_queue", .queue = get_full_name(queue.stats.queue)};
      write_timing("covered_ms", queue.stats.covered);
      write_timing("span_ms", queue.stats.span);
      write_timing("gaps_ms", queue.stats.gaps);
      write_timing("start_ms", queue.stats.start);
      write_items(queue.stats.submissions);
    }
    for (const WorkQueueStats& queue : snapshot.work_queues) {
      subject_ = {.kind = "work_queue", .name = queue.name};
      write_items(queue);
    }
    for (std::size_t index = 0; index < problem_count; ++index) {
      const auto problem = static_cast<Problem>(index);
      subject_ = {.kind = "problem", .name = describe(problem), .id = get_problem_id(problem)};
      const std::uint64_t count = snapshot.diagnostics.counts[index];
      if (count != 0) write_row("count", count, std::nullopt, {});
    }
  }

 private:
  using Distribution = std::array<std::optional<double>, 6>;

  template <class Times>
  static Distribution get_distribution(const Times& times) {
    return {times.mean_ms, times.min_ms, times.p50_ms, times.p95_ms, times.p99_ms, times.max_ms};
  }

  void write_row(std::string_view measure, std::uint64_t samples, std::optional<double> per_frame,
                 const Distribution& distribution) {
    csv_.write_text(subject_.kind)
        .write_text(subject_.thread)
        .write_text(subject_.name)
        .write_text(measure);
    csv_.write_text(subject_.queue).write_integer(samples).write_number(per_frame);
    for (const std::optional<double>& value : distribution) csv_.write_number(value);
    csv_.write_number(subject_.calls_per_frame)
        .write_text(subject_.flags)
        .write_text(subject_.id)
        .end_row();
  }

  void write_timing(std::string_view measure, const std::optional<Timing>& times) {
    if (times) write_row(measure, times->samples, times->per_frame_ms, get_distribution(*times));
  }

  void write_values(std::string_view measure, const ValueStats& stats) {
    write_row(measure, stats.samples, stats.per_frame,
              {stats.mean, stats.minimum, stats.p50, stats.p95, stats.p99, stats.maximum});
  }

  void write_items(const ItemStats& stats) {
    if (!stats.wait || !stats.run) return;
    subject_.flags = stats.wait->estimated ? "estimated" : "";
    write_row("wait_ms", stats.wait->count, std::nullopt, get_distribution(*stats.wait));
    write_row("run_ms", stats.run->count, std::nullopt, get_distribution(*stats.run));
  }

  void write_section(const ThreadSnapshot& thread, std::size_t index) {
    const SectionStats& stats = thread.sections[index].stats;
    subject_ = {.kind = "section",
                .thread = thread.name,
                .name = thread.path(index),
                .calls_per_frame = stats.calls_per_frame,
                .flags = format_flags(stats)};
    write_timing("cpu_ms", stats.cpu);
    write_timing("self_ms", stats.self);
    write_timing("elapsed_ms", stats.elapsed);
    subject_.queue = get_full_name(stats.gpu_queue);
    write_timing("gpu_ms", stats.gpu);
    for (const QueueTiming& other : stats.other_queues) {
      subject_.queue = get_full_name(other.queue);
      write_timing("gpu_ms", other.gpu);
    }
    subject_.kind = "section_counter";
    for (const SectionCounter& counter : stats.counters) {
      subject_.queue = counter.queue ? get_full_name(*counter.queue) : "";
      write_values(counter.name + (counter.unit == CounterUnit::nanoseconds ? "_ns" : ""), counter);
    }
  }

  CsvWriter csv_;
  CsvSubject subject_;
};

}  // namespace
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

std::string to_csv(const Snapshot& snapshot) {
  std::string text(detail::csv_header);
  detail::SnapshotCsvWriter(text).write(snapshot);
  return text;
}

NVPROF_END_NAMESPACE
