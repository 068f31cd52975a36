#include "tasks/task_resolver.hpp"

#include <cstdio>

namespace nvprof::detail {

TaskResolver::TaskResolver(Device& device, TaskSource& source, const TaskLinkerConfig& config,
                           const ClockAlignment& alignment) noexcept
    : device_(device),
      model_(device.model),
      source_(source),
      config_(config),
      alignment_(alignment),
      streams_(model_.memory),
      totals_(model_.memory),
      totals_by_key_(model_.memory) {}

TaskResolver::~TaskResolver() {
  for (StreamState* stream : streams_) {
    model_.gpu_queues.release_queue(stream->queue_index);
    model_.memory.destroy(stream);
  }
}

bool TaskResolver::init() noexcept {
  const auto register_counter = [this](const char* name, CounterUnit unit, std::uint32_t& counter) {
    const std::optional<std::uint32_t> id = model_.counters.register_counter(name, unit);
    counter = id.value_or(0);
    return id.has_value();
  };
  return register_counter("tasks", CounterUnit::count, tasks_counter_) &&
         register_counter("queued", CounterUnit::nanoseconds, queued_counter_) &&
         register_counter("bytes", CounterUnit::bytes, bytes_counter_);
}

void TaskResolver::copy_alignment() noexcept {
  for (StreamState* stream : streams_) {
    stream->span_resolver.get_alignment().copy_calibration(alignment_);
  }
}

TaskResolver::StreamState* TaskResolver::find_or_add_stream(TaskStream where) noexcept {
  for (StreamState* stream : streams_) {
    if (stream->where.stream == where.stream && stream->where.device == where.device) return stream;
  }
  return streams_.size() > config_.max_streams ? streams_.back() : add_stream(where);
}

TaskResolver::StreamState* TaskResolver::add_stream(TaskStream where) noexcept {
  const bool is_overflow = streams_.size() == config_.max_streams;
  char default_name[64];
  static_cast<void>(std::snprintf(default_name, sizeof(default_name), "GPU %u stream %llu",
                                  where.device, static_cast<unsigned long long>(where.stream)));
  const char* name = is_overflow ? "other streams" : source_.stream_name(where);
  const std::optional<std::uint32_t> queue_index =
      streams_.reserve_additional(1)
          ? model_.gpu_queues.register_queue(config_.api, name != nullptr ? name : default_name)
          : std::nullopt;
  if (!queue_index) return nullptr;
  StreamState* stream = model_.memory.create<StreamState>(
      device_, *queue_index,
      GpuQueueInfo{.valid_bits = config_.valid_bits, .ns_per_tick = config_.ns_per_tick});
  if (stream == nullptr) {
    model_.gpu_queues.release_queue(*queue_index);
    return nullptr;
  }
  const char* device = is_overflow ? nullptr : source_.device_name(where.device);
  model_.gpu_queues.set_device(*queue_index, device != nullptr ? device : "", config_.valid_bits,
                               config_.ns_per_tick);
  stream->where = where;
  stream->span_resolver.get_alignment().copy_calibration(alignment_);
  streams_.push_reserved(stream);
  return stream;
}

/// Uses the top level if `parent` is zero or no longer exists.
SectionIndex TaskResolver::find_or_add_child(SectionHandle parent, const Name& name) noexcept {
  SectionTable& sections = model_.sections;
  return sections.find_or_add_child(
      sections.is_alive(parent) ? get_section_index(parent) : SectionTable::frame_root, name,
      SectionKind::rolling, model_.frame.get_index());
}

/// Repeats under `new_root` the path that leads to `section` from its single-shot section, or else
/// from its root. Returns the copy of `section`.
SectionIndex TaskResolver::copy_section_path(SectionIndex section, SectionIndex new_root) noexcept {
  const Section& original = model_.sections[section];
  if (original.kind == SectionKind::root || original.once_root == section) return new_root;
  return model_.sections.find_or_add_child(
      copy_section_path(original.parent, new_root),
      {original.name.text, original.name.size, original.name_hash}, SectionKind::rolling,
      model_.frame.get_index());
}

std::optional<SectionHandle> TaskResolver::find_part_parent(const LaunchRecord& launch,
                                                            const Name& launch_name,
                                                            const TaskRecord& part) noexcept {
  const Lock lock(model_.mutex);
  const SectionTable& sections = model_.sections;
  const bool has_parent = sections.is_alive(part.parent);
  // The rows under a single-shot section describe one run, and all others describe frames.
  if (has_parent && launch.once_run == 0 &&
      sections.get_once_run(get_section_index(part.parent)) == 0) {
    return part.parent;
  }
  SectionIndex parent = find_or_add_child(launch.parent, launch_name);
  if (has_parent) parent = copy_section_path(get_section_index(part.parent), parent);
  if (parent == no_section) return std::nullopt;
  return sections.get_handle(parent);
}

TaskResolver::SectionTotals* TaskResolver::find_or_add_totals(const LaunchRecord& launch,
                                                              SectionHandle parent,
                                                              const Name& name,
                                                              StreamState& stream) noexcept {
  const std::uint64_t key = mix_hash(mix_hash(mix_hash(parent) + name.hash) + stream.queue_index);
  if (const std::optional<std::uint32_t> totals_index = totals_by_key_.find(key)) {
    return &totals_[*totals_index];
  }

  const Lock lock(model_.mutex);
  const SectionIndex section = find_or_add_child(parent, name);
  if (section == no_section || !totals_by_key_.reserve_additional(1) ||
      !totals_.push({.key = key,
                     .section = model_.sections.get_handle(section),
                     .stream = &stream,
                     .once_run = launch.once_run})) {
    return nullptr;
  }
  totals_by_key_.insert(key, static_cast<std::uint32_t>(totals_.size() - 1));
  return &totals_.back();
}

bool TaskResolver::add(const LaunchRecord& launch, const TaskRecord& task, SectionHandle parent,
                       const Name& name) noexcept {
  NVPROF_ASSERT(device_.mutex.is_locked_by_caller());
  StreamState* stream = find_or_add_stream(task.where);
  SectionTotals* totals =
      stream != nullptr ? find_or_add_totals(launch, parent, name, *stream) : nullptr;
  if (totals == nullptr) return false;
  if (totals->once_run != launch.once_run) {
    publish_totals(*totals, launch.frame, true);
    totals->once_run = launch.once_run;
  }

  const TimestampRecord records[] = {
      TimestampRecord::make_begin(totals->section, 0, 0),
      TimestampRecord::make_end(totals->section, launch.once_run, 0)};
  const std::uint64_t ticks[] = {task.begin, task.end};
  stream->span_resolver.enter_frame(launch.frame);
  stream->span_resolver.resolve_records(records, ticks, span_begins_, 0, Problem::gpu_invalid);

  totals->task_count += 1;
  totals->queued_ns += stream->span_resolver.add_queue_delay({.frame = launch.frame,
                                                              .cpu_tick = launch.time,
                                                              .first_tick = task.begin,
                                                              .last_tick = task.end});
  if (task.bytes) totals->bytes = totals->bytes.value_or(0) + static_cast<double>(*task.bytes);
  return true;
}

void TaskResolver::publish_totals(SectionTotals& totals, std::uint64_t frame,
                                  bool is_complete) noexcept {
  if (is_complete && totals.task_count == 0) return;
  const auto add_count = [&](std::uint32_t counter, double& value) {
    device_.results.counts.push_or_drop({totals.section, frame,
                                         is_complete ? value : invalid_sample, counter,
                                         totals.stream->queue_index, totals.once_run});
    value = 0;
  };
  add_count(tasks_counter_, totals.task_count);
  add_count(queued_counter_, totals.queued_ns);
  if (totals.bytes) add_count(bytes_counter_, *totals.bytes);
  if (is_complete || totals.once_run == 0) return;
  // A single-shot sample belongs to no frame, so invalidating the frame does not invalidate it.
  totals.stream->span_resolver.enter_frame(frame);
  totals.stream->span_resolver.invalidate_section(totals.section, totals.once_run, 0);
}

void TaskResolver::publish_frame_counts(std::uint64_t frame, bool is_complete) noexcept {
  NVPROF_ASSERT(device_.mutex.is_locked_by_caller());
  is_complete = device_.results.counts.reserve_additional(3 * totals_.size()) && is_complete;
  for (SectionTotals& totals : totals_) publish_totals(totals, frame, is_complete);
  if (is_complete) return;
  for (StreamState* stream : streams_) {
    stream->span_resolver.enter_frame(frame);
    stream->span_resolver.invalidate_frame();
  }
}

void TaskResolver::end_frame(std::uint64_t frame, bool is_complete) noexcept {
  publish_frame_counts(frame, is_complete);
  for (const SectionTotals& totals : totals_) totals_by_key_.erase(totals.key);
  totals_.clear();
  for (StreamState* stream : streams_) stream->span_resolver.close_frames_before(frame + 1);
}

void TaskResolver::publish_progress(std::uint64_t end) noexcept {
  for (StreamState* stream : streams_) {
    device_.results.gpu_progress.push_or_drop(
        {stream->queue_index, end, alignment_.get_error_ns()});
  }
}

}  // namespace nvprof::detail
