// Implements `TaskLinker` of device_tasks.hpp.
#include "tasks/linker.hpp"

NVPROF_BEGIN_NAMESPACE

namespace {

Error validate_linker_config(const TaskLinkerConfig& config) {
  if (config.api == nullptr) return Error("TaskLinker::init: TaskLinkerConfig::api is null");
  if (detail::is_invalid(config.ns_per_tick) || config.ns_per_tick <= 0) {
    return format_error("TaskLinker::init: TaskLinkerConfig::ns_per_tick is %g; expected > 0",
                        config.ns_per_tick);
  }
  struct Range {
    const char* field;
    std::uint32_t value;
    std::uint32_t min;
    std::uint32_t max;
  };
  const Range ranges[] = {
      {.field = "valid_bits", .value = config.valid_bits, .min = 1, .max = 64},
      {.field = "max_in_flight", .value = config.max_in_flight, .min = 2, .max = 1U << 24U},
      {.field = "max_streams", .value = config.max_streams, .min = 0, .max = 128}};
  for (const auto& [field, value, min, max] : ranges) {
    if (value >= min && value <= max) continue;
    return format_error("TaskLinker::init: TaskLinkerConfig::%s is %u; expected %u to %u", field,
                        value, min, max);
  }
  return {};
}

}  // namespace

Error TaskLinker::init(Profiler& profiler, TaskSource& source,
                       const TaskLinkerConfig& config) noexcept {
  shutdown();
  final_counts_ = {};
  if (Error error = device_.attach(profiler)) return error;
  if (const Error error = validate_linker_config(config)) return device_.report(error);
  detail::GpuRegistry& registry = *device_.registry_;
  const Error capacity_error = format_error(
      "TaskLinker::init: cannot link %s tasks: the counter limit or the memory cap was reached",
      config.api);
  linker_ = registry.model.memory.create<detail::Linker>(registry, source, config);
  Error error = linker_ != nullptr ? device_.open(*linker_, {.api = config.api})
                                   : device_.report(capacity_error);
  if (!error && !linker_->start(*device_.device_)) error = device_.report(capacity_error);
  if (error) shutdown();
  return error;
}

void TaskLinker::shutdown() noexcept {
  if (linker_ == nullptr) return;
  linker_->stop();
  final_counts_ = linker_->get_counts();
  device_.close();
  device_.registry_->model.memory.destroy(std::exchange(linker_, nullptr));
}

std::uint64_t TaskLinker::now() const noexcept {
  return linker_ != nullptr ? linker_->model.clock.now() : 0;
}

void TaskLinker::launched(const TaskLaunch& launch) noexcept {
  if (linker_ != nullptr) linker_->add_launch(launch);
}

void TaskLinker::finished(const DeviceTask& task) noexcept {
  if (linker_ != nullptr) linker_->add_task(task);
}

void TaskLinker::report_empty_launch(std::uint64_t id) noexcept {
  if (linker_ != nullptr) linker_->add_empty_task(id);
}

void TaskLinker::lost(std::uint64_t tasks) noexcept {
  if (linker_ != nullptr) linker_->add_losses(tasks);
}

void TaskLinker::add_name(std::uint64_t hash, detail::Text name) noexcept {
  if (linker_ != nullptr) linker_->add_name(hash, name);
}

TaskCounts TaskLinker::counts() const noexcept {
  return linker_ != nullptr ? linker_->get_counts() : final_counts_;
}

NVPROF_END_NAMESPACE
