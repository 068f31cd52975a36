#include "output/display_text.hpp"

#include "nvprof/detail/hitch_text.hpp"

namespace nvprof::detail {
namespace {

void write_frame_text(JsonWriter& json, const FrameStats& frame, const Verdict& verdict) {
  const auto write_value = [&](std::string_view key, std::optional<double> value, int decimals) {
    json.write_formatted(key, {.value = value, .decimals = decimals});
  };
  const auto get_interval = [&](double Timing::* field) {
    return frame.interval.transform([=](const Timing& interval) { return interval.*field; });
  };
  json.write_text("verdict", describe(verdict.bound));
  write_value("mean_ms", get_interval(&Timing::mean_ms), 2);
  write_value("p99_ms", get_interval(&Timing::p99_ms), 2);
  write_value("max_ms", get_interval(&Timing::max_ms), 2);
  write_value("fps", frame.fps, 1);
  write_value("low_percent_fps", frame.low_percent_fps, 1);
  write_value("cpu_ms", verdict.cpu_ms, 2);
  write_value("gpu_ms", verdict.gpu_ms, 2);
  write_value("cpu_headroom_ms", verdict.cpu_headroom_ms, 2);
  write_value("gpu_headroom_ms", verdict.gpu_headroom_ms, 2);
}

void write_hitch_text(JsonWriter& json, const Hitch& hitch) {
  json.write_formatted("interval_ms", {.value = hitch.interval_ms, .decimals = 1});
  json.write_formatted("usual_ms", {.value = hitch.usual_ms, .decimals = 1});
  json.write_objects("causes", CauseSummary(hitch), [&](const CauseEntry& cause) {
    std::string label;
    std::string extra_time;
    cause.write_label([&](std::string_view part) { label += part; });
    cause.write_extra_time([&](std::string_view part) { extra_time += part; });
    json.write_text("label", label);
    json.write_text("extra", extra_time);
  });
}

void write_counter_text(JsonWriter& json, const CounterSnapshot& counter) {
  json.write_text("name", counter.name);
  json.write_formatted("per_frame", display_count(counter.stats.per_frame));
  json.write_formatted("last", display_count(counter.stats.last));
  json.write_formatted("minimum", display_count(counter.stats.minimum));
  json.write_formatted("p99", display_count(counter.stats.p99));
  json.write_formatted("maximum", display_count(counter.stats.maximum));
}

void write_queue_text(JsonWriter& json, std::string_view name, const ItemStats& items) {
  if (!items.wait) return;
  const auto write_times = [&](const ItemTiming& times) {
    json.write_formatted("mean_ms", {.value = times.mean_ms});
    json.write_formatted("p99_ms", {.value = times.p99_ms});
    json.write_formatted("max_ms", {.value = times.max_ms});
  };
  json.write_object({}, [&] {
    json.write_text("name", name);
    json.write_object("wait", items.wait, write_times);
    json.write_object("run", items.run, write_times);
    json.write_formatted("per_second", {.value = items.per_second, .decimals = 1});
  });
}

}  // namespace

void write_display_text(JsonWriter& json, const Snapshot& snapshot) {
  json.write_object("frame", [&] { write_frame_text(json, snapshot.frame, snapshot.verdict); });
  json.write_objects("hitches", snapshot.hitches,
                     [&](const Hitch& hitch) { write_hitch_text(json, hitch); });
  json.write_objects("counters", snapshot.counters,
                     [&](const CounterSnapshot& counter) { write_counter_text(json, counter); });
  json.write_array("queues", [&] {
    for (const WorkQueueStats& queue : snapshot.work_queues)
      write_queue_text(json, queue.name, queue);
    for (const GpuQueueSnapshot& queue : snapshot.gpu_queues) {
      write_queue_text(json, "GPU " + get_full_name(queue.stats.queue), queue.stats.submissions);
    }
  });
}

}  // namespace nvprof::detail
