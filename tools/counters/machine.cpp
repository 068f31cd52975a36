#include "machine.hpp"

#include "common/failure.hpp"

namespace nvprof::frames {
namespace {

std::vector<Counter> list_source_counters(const CounterSource& source) {
  std::vector<Counter> counters;
  for (std::size_t index = 0; index < source.size(); ++index) {
    const CounterInfo info = source.info(index);
    counters.push_back({.name = info.name,
                        .unit = describe(info.unit),
                        .description = info.description,
                        .unavailable_reason = info.unavailable.message()});
  }
  return counters;
}

std::vector<Counter> list_pipeline_statistics(const DeviceSupport& device) {
  std::vector<Counter> counters = list_source_counters(PipelineStatistics());
  for (std::size_t index = 0; index < counters.size(); ++index) {
    counters[index].unavailable_reason = device.unsupported_reasons.at(index);
  }
  return counters;
}

void add_devices(std::vector<CounterList>& lists, const std::string& api,
                 std::vector<DeviceSupport> (&query_devices)()) {
  try {
    for (const DeviceSupport& device : query_devices()) {
      CounterList& list = lists.emplace_back(CounterList{.source = api + " on " + device.name});
      list.unavailable_reason = device.unavailable_reason;
      if (device.unavailable_reason.empty()) list.counters = list_pipeline_statistics(device);
    }
  } catch (const Failure& failure) {
    lists.push_back({.source = api, .unavailable_reason = failure.what()});
  }
}

}  // namespace

std::vector<CounterList> list_machine_counters() {
  std::vector<CounterList> lists = {
      {.source = "Threads", .counters = list_source_counters(ThreadCounters())}};
  add_devices(lists, "Vulkan", query_vulkan_devices);
  add_devices(lists, "OpenGL", query_gl_devices);
  return lists;
}

}  // namespace nvprof::frames
