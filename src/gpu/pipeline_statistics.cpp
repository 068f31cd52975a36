#include "gpu/device.hpp"

NVPROF_BEGIN_NAMESPACE

std::size_t PipelineStatistics::size() const noexcept { return pipeline_statistic_count; }

CounterInfo PipelineStatistics::info(std::size_t index) const noexcept {
  struct Description {
    const char* name;
    const char* text;
  };
  static constexpr Description descriptions[pipeline_statistic_count] = {
      {"vertices", "Vertices that draws submitted"},
      {"primitives", "Points, lines, triangles and patches that draws submitted"},
      {"fragment_invocations", "Runs of fragment shaders"},
      {"compute_invocations", "Runs of compute shaders"}};
  if (index >= size()) {
    return {"", "", CounterUnit::count,
            format_error("PipelineStatistics::info: index is %u; expected less than %u",
                         static_cast<unsigned>(index), pipeline_statistic_count)};
  }
  CounterInfo info{descriptions[index].name, descriptions[index].text, CounterUnit::count, {}};
  if (device_ == nullptr || !device_->is_timing()) {
    info.unavailable = Error("it needs a Vulkan or OpenGL provider that is timing");
  } else if (device_->info.counter_queries == nullptr) {
    info.unavailable = Error("this provider has no pipeline statistics");
  } else {
    info.unavailable = device_->info.counter_queries->check(static_cast<PipelineStatistic>(index));
  }
  return info;
}

bool PipelineStatistics::supports_profiler(const detail::Model& model) const noexcept {
  return device_ == nullptr || &device_->model == &model;
}

Error PipelineStatistics::select(CounterSet counters) noexcept {
  detail::CounterIds ids{};
  for (std::uint32_t index = 0; index < max_source_counters; ++index) {
    if (!has_counter(counters, index)) continue;
    const CounterInfo counter = info(index);
    if (counter.unavailable) return counter.unavailable;
    const auto id = device_->model.counters.register_counter(counter.name, counter.unit);
    if (!id) {
      return format_error(
          "select_counters: cannot register \"%s\": the counter limit or the memory cap was "
          "reached",
          counter.name);
    }
    ids[index] = *id;
  }
  if (device_ != nullptr) device_->select_counters(counters, ids);
  return {};
}

NVPROF_END_NAMESPACE
