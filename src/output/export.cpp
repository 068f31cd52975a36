// Exports a snapshot as JSON.
#include "nvprof/export.hpp"

#include "nvprof/detail/assert.hpp"
#include "output/export_writers.hpp"

namespace nvprof::detail {
namespace {

constexpr std::uint64_t export_version = 1;

template <class Enum, std::size_t Count>
const char* get_keyword(Enum value, const char* const (&keywords)[Count]) {
  NVPROF_ASSERT(static_cast<std::size_t>(value) < Count);
  return keywords[static_cast<std::size_t>(value)];
}

class SnapshotJsonWriter {
 public:
  SnapshotJsonWriter(JsonWriter& json, SnapshotParts parts) noexcept : json_(json), parts_(parts) {}

  void write(const Snapshot& snapshot) {
    json_.write_text("format", "nvprof-statistics");
    json_.write_integer("version", export_version);
    json_.write_integer("first_frame", snapshot.first_frame);
    json_.write_integer("frame_count", snapshot.frame_count);
    json_.write_object("frame", [&] { write_frame(snapshot); });
    json_.write_object("verdict", [&] { write_verdict(snapshot.verdict); });
    json_.write_objects("threads", snapshot.threads,
                        [&](const auto& thread) { write_thread(thread); });
    json_.write_objects("counters", snapshot.counters,
                        [&](const auto& counter) { write_counter(counter); });
    json_.write_objects("gpu_queues", snapshot.gpu_queues,
                        [&](const auto& gpu_queue) { write_gpu_queue(gpu_queue); });
    json_.write_objects("work_queues", snapshot.work_queues,
                        [&](const auto& work_queue) { write_work_queue(work_queue); });
    json_.write_integer("hitch_count", snapshot.hitch_count);
    json_.write_objects("hitches", snapshot.hitches,
                        [&](const auto& hitch) { write_hitch(hitch); });
    json_.write_objects("budgets", snapshot.budgets,
                        [&](const auto& budget) { write_budget(budget); });
    json_.write_object("comparison", snapshot.comparison,
                       [&](const auto& comparison) { write_comparison(comparison); });
    json_.write_object("diagnostics", [&] { write_diagnostics(snapshot.diagnostics); });
  }

 private:
  template <class Times>
  void write_distribution(const Times& times) {
    json_.write_number("mean_ms", times.mean_ms);
    json_.write_number("min_ms", times.min_ms);
    json_.write_number("p50_ms", times.p50_ms);
    json_.write_number("p95_ms", times.p95_ms);
    json_.write_number("p99_ms", times.p99_ms);
    json_.write_number("max_ms", times.max_ms);
  }

  void write_timing(std::string_view key, const std::optional<Timing>& value) {
    json_.write_object(key, value, [&](const Timing& times) {
      json_.write_integer("samples", times.samples);
      json_.write_number("per_frame_ms", times.per_frame_ms);
      write_distribution(times);
      json_.write_number("last_ms", times.last_ms);
      json_.write_integer("last_frame", times.last_frame);
    });
  }

  void write_history(std::string_view key, const std::vector<Sample>& samples) {
    if (!parts_.history) return;
    json_.write_objects(key, samples, [&](const Sample& sample) {
      json_.write_integer("frame", sample.frame);
      json_.write_number("value", sample.value);
    });
  }

  void write_frame(const Snapshot& snapshot) {
    write_timing("interval", snapshot.frame.interval);
    write_timing("work", snapshot.frame.work);
    json_.write_number("fps", snapshot.frame.fps);
    json_.write_number("slowest_percent_ms", snapshot.frame.slowest_percent_ms);
    json_.write_number("low_percent_fps", snapshot.frame.low_percent_fps);
    write_history("interval_history", snapshot.interval_history);
    write_history("work_history", snapshot.work_history);
  }

  void write_verdict(const Verdict& result) {
    json_.write_text("bound", get_keyword(result.bound, {"unknown", "cpu", "gpu", "paced"}));
    json_.write_number("interval_ms", result.interval_ms);
    json_.write_number("cpu_ms", result.cpu_ms);
    json_.write_number("gpu_ms", result.gpu_ms);
    json_.write_number("cpu_headroom_ms", result.cpu_headroom_ms);
    json_.write_number("gpu_headroom_ms", result.gpu_headroom_ms);
  }

  void write_thread(const ThreadSnapshot& tree) {
    json_.write_text("name", tree.name);
    json_.write_flag("frame_thread", tree.frame_thread);
    std::size_t index = 0;
    json_.write_objects("sections", tree.sections, [&](const SectionSnapshot& section) {
      json_.write_text("path", tree.path(index++));
      json_.write_text("name", section.name);
      json_.write_integer("depth", section.depth);
      json_.write_integer("parent", section.parent);
      write_section(section.stats);
      if (!parts_.history) return;
      json_.write_objects("history", section.history, [&](const CpuSample& sample) {
        json_.write_integer("frame", sample.frame);
        json_.write_number("cpu_ms", sample.cpu_ms);
        json_.write_number("self_ms", sample.self_ms);
        json_.write_integer("calls", sample.calls);
      });
      write_history("gpu_history", section.gpu_history);
    });
  }

  void write_queue_name(std::string_view key, const GpuQueueName& queue) {
    json_.write_object(key, [&] {
      json_.write_text("api", queue.api);
      json_.write_text("name", queue.name);
    });
  }

  void write_totals(std::string_view key, const Totals& sums) {
    json_.write_object(key, [&] {
      json_.write_integer("count", sums.count);
      json_.write_number("total_ms", sums.total_ms);
      json_.write_number("min_ms", sums.min_ms);
      json_.write_number("max_ms", sums.max_ms);
    });
  }

  void write_section(const SectionStats& stats) {
    write_timing("cpu", stats.cpu);
    write_timing("self", stats.self);
    write_timing("elapsed", stats.elapsed);
    write_timing("gpu", stats.gpu);
    stats.gpu ? write_queue_name("gpu_queue", stats.gpu_queue) : json_.write_null("gpu_queue");
    json_.write_objects("other_queues", stats.other_queues, [&](const QueueTiming& other) {
      write_queue_name("queue", other.queue);
      write_timing("gpu", other.gpu);
    });
    json_.write_number("calls_per_frame", stats.calls_per_frame);
    json_.write_number("longest_call_ms", stats.longest_call_ms);
    write_totals("since_reset", stats.since_reset);
    json_.write_flag("estimated", stats.estimated);
    json_.write_flag("wait", stats.wait);
    json_.write_flag("single_shot", stats.single_shot);
    json_.write_objects("counters", stats.counters, [&](const SectionCounter& counter) {
      json_.write_text("name", counter.name);
      json_.write_text("unit", describe(counter.unit));
      counter.queue ? write_queue_name("queue", *counter.queue) : json_.write_null("queue");
      write_values(counter);
    });
  }

  void write_values(const ValueStats& stats) {
    json_.write_integer("samples", stats.samples);
    for (const auto& [key, value] :
         {std::pair("per_frame", stats.per_frame), std::pair("mean", stats.mean),
          std::pair("minimum", stats.minimum), std::pair("p50", stats.p50),
          std::pair("p95", stats.p95), std::pair("p99", stats.p99),
          std::pair("maximum", stats.maximum), std::pair("last", stats.last)}) {
      json_.write_number(key, value);
    }
    json_.write_integer("last_frame", stats.last_frame);
  }

  void write_counter(const CounterSnapshot& row) {
    const CounterStats& stats = row.stats;
    json_.write_text("name", row.name);
    json_.write_flag("gauge", stats.gauge);
    write_values(stats);
    json_.write_number("total", stats.gauge ? std::nullopt : std::optional(stats.total));
    write_history("history", row.history);
  }

  void write_items(const ItemStats& stats) {
    const auto write_times = [&](const ItemTiming& times) {
      json_.write_integer("count", times.count);
      json_.write_number("total_ms", times.total_ms);
      write_distribution(times);
      json_.write_flag("estimated", times.estimated);
    };
    json_.write_object("wait", stats.wait, write_times);
    json_.write_object("run", stats.run, write_times);
    json_.write_number("per_second", stats.per_second);
    json_.write_number("mean_depth", stats.mean_depth);
    write_totals("wait_since_reset", stats.wait_since_reset);
    write_totals("run_since_reset", stats.run_since_reset);
  }

  void write_gpu_queue(const GpuQueueSnapshot& row) {
    write_queue_name("queue", row.stats.queue);
    write_timing("covered", row.stats.covered);
    write_timing("span", row.stats.span);
    write_timing("gaps", row.stats.gaps);
    write_timing("start", row.stats.start);
    json_.write_number("alignment_error_ms", row.stats.alignment_error_ms);
    json_.write_object("submissions", [&] { write_items(row.stats.submissions); });
    write_history("covered_history", row.covered_history);
  }

  void write_work_queue(const WorkQueueStats& stats) {
    const auto write_count = [&](std::string_view key, std::uint64_t count) {
      parts_.queue_depths ? json_.write_integer(key, count) : json_.write_null(key);
    };
    json_.write_text("name", stats.name);
    write_items(stats);
    write_count("depth", stats.depth);
    write_count("max_depth", stats.max_depth);
    write_count("found_full", stats.found_full);
    write_count("found_full_since_reset", stats.found_full_since_reset);
  }

  void write_hitch(const Hitch& hitch) {
    json_.write_integer("frame", hitch.frame);
    json_.write_number("interval_ms", hitch.interval_ms);
    json_.write_number("usual_ms", hitch.usual_ms);
    json_.write_integer("first_frame", hitch.first_frame);
    json_.write_integer("slow_frames", hitch.slow_frames);
    json_.write_flag("lasting", hitch.lasting);
    json_.write_flag("complete", hitch.complete);
    json_.write_objects("causes", hitch.causes, [&](const HitchCause& cause) {
      json_.write_text("source", get_keyword(cause.source, {"frame_thread", "gpu", "worker"}));
      json_.write_text("path", cause.path);
      json_.write_text("where", cause.where);
      json_.write_integer("frame", cause.frame);
      json_.write_number("time_ms", cause.time_ms);
      json_.write_number("extra_ms", cause.extra_ms);
      json_.write_flag("wait", cause.wait);
    });
    json_.write_number("uncovered_ms", hitch.uncovered_ms);
    json_.write_number("scattered_ms", hitch.scattered_ms);
    json_.write_number("least_named_ms", hitch.least_named_ms);
    json_.write_objects("frames", hitch.frames, [&](const FrameTimes& times) {
      json_.write_integer("frame", times.frame);
      json_.write_number("interval_ms", times.interval_ms);
      json_.write_number("work_ms", times.work_ms);
      json_.write_number("gpu_ms", times.gpu_ms);
    });
  }

  void write_budget(const BudgetStats& stats) {
    json_.write_text("name", stats.name);
    json_.write_text(
        "metric", get_keyword(stats.metric, {"cpu", "gpu", "interval", "queue_wait", "queue_run"}));
    json_.write_number("limit_ms", stats.limit_ms);
    json_.write_flag("met", stats.met());
    json_.write_integer("samples", stats.samples);
    json_.write_integer("overruns", stats.overruns);
    json_.write_number("worst_ms", stats.worst_ms);
    json_.write_integer("last_overrun_frame", stats.last_overrun_frame);
  }

  void write_comparison(const Comparison& result) {
    json_.write_integer("frames_before", result.frames_before);
    json_.write_integer("frames_after", result.frames_after);
    write_difference(json_, "interval", result.interval);
    write_difference(json_, "work", result.work);
    write_difference(json_, "gpu", result.gpu);
    json_.write_objects("rows", result.rows, [&](const ComparisonRow& row) {
      json_.write_text("thread", row.thread);
      json_.write_text("name", row.name);
      json_.write_integer("depth", row.depth);
      json_.write_integer("parent", row.parent);
      write_difference(json_, "cpu", row.cpu);
      write_difference(json_, "gpu", row.gpu);
    });
  }

  void write_diagnostics(const Diagnostics& diagnostics) {
    json_.write_object("counts", [&] {
      for (std::size_t index = 0; index < problem_count; ++index) {
        if (diagnostics.counts[index] == 0) continue;
        json_.write_integer(describe(static_cast<Problem>(index)), diagnostics.counts[index]);
      }
    });
    json_.write_array("problems", [&] {
      for (std::size_t index = 0; index < problem_count; ++index) {
        if (diagnostics.counts[index] == 0) continue;
        const auto problem = static_cast<Problem>(index);
        json_.write_object({}, [&] {
          json_.write_text("id", get_problem_id(problem));
          json_.write_text("text", describe(problem));
          json_.write_integer("count", diagnostics.counts[index]);
        });
      }
    });
    diagnostics.gpu_error ? json_.write_text("gpu_error", diagnostics.gpu_error.message())
                          : json_.write_null("gpu_error");
  }

  JsonWriter& json_;
  SnapshotParts parts_;
};

}  // namespace

const char* get_change_keyword(Change change) noexcept {
  return get_keyword(change, {"not_measurable", "faster", "slower"});
}

void write_difference(JsonWriter& json, std::string_view key,
                      const std::optional<Difference>& difference) {
  json.write_object(key, difference, [&](const Difference& value) {
    json.write_number("before_ms", value.before_ms);
    json.write_number("after_ms", value.after_ms);
    json.write_number("change_ms", value.change_ms);
    json.write_number("low_ms", value.low_ms);
    json.write_number("high_ms", value.high_ms);
    json.write_text("change", get_change_keyword(value.change));
  });
}

void write_snapshot(JsonWriter& json, const Snapshot& snapshot, SnapshotParts parts) {
  SnapshotJsonWriter(json, parts).write(snapshot);
}

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

std::string to_json(const Snapshot& snapshot, const JsonOptions& options) {
  std::string text;
  detail::JsonWriter json(text);
  json.write_object({},
                    [&] { detail::write_snapshot(json, snapshot, {.history = options.history}); });
  text += '\n';
  return text;
}

NVPROF_END_NAMESPACE
