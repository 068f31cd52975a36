#include "tasks/linker.hpp"

namespace nvprof::detail {

Linker::Linker(GpuRegistry& owner, TaskSource& source, const TaskLinkerConfig& config) noexcept
    : registry(owner),
      model(owner.model),
      source_(source),
      config_(config),
      incoming_(model.memory),
      names_(model.memory),
      incomplete_frames_(model.memory),
      ticks_({.valid_bits = config.valid_bits, .ns_per_tick = config.ns_per_tick}),
      alignment_(model.clock, ticks_),
      processing_(model.memory),
      table_(model.memory),
      unmatched_tasks_(model.memory) {}

bool Linker::start(Device& device) noexcept {
  TaskLinkerConfig config = config_;
  config.api = device.get_api_name();  // The host's string may not outlive `init`.
  if (!names_.init(config_.max_names) || !incomplete_frames_.reserve(1) ||
      !resolver_.emplace(device, source_, config, alignment_).init()) {
    return false;
  }
  device_ = &device;
  polled_frame_ = model.frame.get_index();
  registry.add_source(*this);
  return true;
}

void Linker::stop() noexcept {
  if (device_ == nullptr) return;
  registry.remove_source(*this);
  process_records(true);
}

void Linker::add_launch(const TaskLaunch& launch) noexcept {
  if (!model.enabled.load(std::memory_order_relaxed)) {
    return ignored_at_.store(model.clock.now(), std::memory_order_relaxed);
  }
  const std::uint64_t time = launch.time ? *launch.time : model.clock.now();
  const SectionRef section = launch.section.handle != 0 ? launch.section : current_section();
  const SectionTable& sections = model.sections;
  const bool has_valid_section =
      section.profiler_id == model.profiler_id && sections.is_alive(section.handle);
  const std::uint32_t once_run =
      has_valid_section ? sections.get_once_run(get_section_index(section.handle)) : 0;

  const std::scoped_lock lock(incoming_mutex_);
  // Read under the lock, so that the frames of launches never decrease.
  const std::uint64_t frame = model.frame.get_index();
  launch_frame_end_ = frame + 1;
  if (stored_launch_count_ < config_.max_in_flight &&
      incoming_.launches.push({.id = launch.id,
                               .parent = has_valid_section ? section.handle : 0,
                               .frame = frame,
                               .time = time,
                               .name = names_.store_name(launch.name),
                               .once_run = once_run,
                               .may_be_empty = launch.may_be_empty})) {
    ++stored_launch_count_;
  } else {
    drop_launch(frame);
  }
}

void Linker::add_task(const DeviceTask& task) noexcept {
  const std::scoped_lock lock(incoming_mutex_);
  push_task({.id = task.id,
             .name = names_.store_name(task.name),
             .where = task.where,
             .begin = task.begin_ticks,
             .end = task.end_ticks,
             .bytes = task.bytes,
             .parent = task.section.profiler_id == model.profiler_id ? task.section.handle : 0,
             .kind = task.is_part ? TaskKind::part : TaskKind::whole});
}

void Linker::add_empty_task(std::uint64_t id) noexcept {
  const std::scoped_lock lock(incoming_mutex_);
  push_task({.id = id, .kind = TaskKind::empty});
}

void Linker::push_task(const TaskRecord& task) noexcept {
  NVPROF_ASSERT(incoming_mutex_.is_locked_by_caller());
  if (stored_task_count_ < config_.max_in_flight && incoming_.tasks.push(task)) {
    ++stored_task_count_;
  } else {
    drop_tasks(1);
  }
}

void Linker::add_losses(std::uint64_t tasks) noexcept {
  const std::scoped_lock lock(incoming_mutex_);
  if (tasks != 0) drop_tasks(tasks);
}

void Linker::add_name(std::uint64_t hash, Text name) noexcept {
  const std::scoped_lock lock(incoming_mutex_);
  if (names_.define_hash(hash, name)) return;
  ++counts_.name_collisions;
  model.problems.add(Problem::task_name_collision);
}

TaskCounts Linker::get_counts() noexcept {
  const std::scoped_lock lock(incoming_mutex_);
  return counts_;
}

void Linker::drop_launch(std::uint64_t frame) noexcept {
  NVPROF_ASSERT(incoming_mutex_.is_locked_by_caller());
  ++counts_.dropped;
  model.problems.add(Problem::task_overflow);
  const std::uint64_t* position = std::ranges::lower_bound(incomplete_frames_, frame);
  if (position != incomplete_frames_.end() && *position == frame) return;
  const std::ptrdiff_t index = position - incomplete_frames_.begin();
  if (!incomplete_frames_.push(frame)) return;
  std::rotate(incomplete_frames_.begin() + index, incomplete_frames_.end() - 1,
              incomplete_frames_.end());
}

void Linker::drop_tasks(std::uint64_t tasks) noexcept {
  NVPROF_ASSERT(incoming_mutex_.is_locked_by_caller());
  counts_.dropped += tasks;
  model.problems.add(Problem::task_overflow, tasks);
  // `end_frame` flushes the source between frames, and those losses do not affect the next frame.
  const bool in_frame = model.frame.is_open();
  unreliable_frame_end_ = std::max(
      {unreliable_frame_end_, launch_frame_end_, model.frame.get_index() + (in_frame ? 1 : 0)});
}

bool Linker::has_losses(std::uint64_t frame) const noexcept {
  NVPROF_ASSERT(incoming_mutex_.is_locked_by_caller());
  return frame < unreliable_frame_end_ ||
         (!incomplete_frames_.empty() && incomplete_frames_[0] == frame);
}

bool Linker::is_flush_due() noexcept {
  // The first poll with a new frame index comes from the `end_frame` of the previous frame.
  const std::uint64_t frame = model.frame.get_index();
  const bool from_end_frame = std::exchange(polled_frame_, frame) != frame;
  {
    const std::scoped_lock lock(incoming_mutex_);
    if (incoming_.launches.empty() && completed_launch_count_ == table_.size()) return false;
  }
  const std::uint64_t now = model.clock.now();
  if (from_end_frame && flushed_at_ &&
      std::fabs(model.clock.to_ms(get_signed_difference(now, *flushed_at_))) <
          config_.flush_period_ms) {
    return false;
  }
  flushed_at_ = now;
  return true;
}

void Linker::poll() noexcept {
  if (is_flush_due()) source_.flush();
  process_records(false);
}

void Linker::process_records(bool is_final) noexcept {
  const std::scoped_lock lock(device_->mutex);
  const std::uint64_t open_frame = collect_records(is_final);
  const std::uint64_t end =
      is_final ? model.frame.get_index() + 1 : find_first_waiting_frame(open_frame);
  resolve_frames_before(end);
  if (has_single_shots_ && end == open_frame) resolve_single_shots(open_frame);
  resolver_->publish_progress(end);
  publish_counts();
}

void Linker::flush(std::uint64_t frame_end) noexcept {
  poll();
  std::size_t due_count = 0;
  bool waiting = false;
  for (; due_count < table_.size() && table_[due_count].frame < frame_end; ++due_count) {
    waiting = waiting || !table_[due_count].is_matched;
  }
  if (due_count != 0) {
    force_resolve_launches(due_count, waiting && source_.flush_unfinished());
    process_records(false);
  }
  device_->poll();
}

void Linker::force_resolve_launches(std::size_t launch_count, bool all_reported) noexcept {
  const std::scoped_lock lock(device_->mutex);
  NVPROF_ASSERT(launch_count != 0 && launch_count <= table_.size());
  const std::uint64_t open_frame = collect_records(false);
  for (std::size_t index = 0; index < launch_count && !all_reported; ++index) {
    LaunchRecord& launch = table_[index];
    if (launch.is_matched || has_timed_out(launch.wait_begin)) continue;
    launch.may_be_empty = false;  // Its task may still be running, so it counts as unmatched.
    ignored_at_.store(now_, std::memory_order_relaxed);
  }
  const std::size_t remaining_count = table_.size() - launch_count;
  resolve_frames_before(std::min(table_[launch_count - 1].frame + 1, open_frame));
  if (table_.size() <= remaining_count) return;
  bool is_complete = true;
  while (table_.size() > remaining_count) is_complete = resolve_oldest_launch() && is_complete;
  report_open_frame(open_frame, is_complete);
}

std::uint64_t Linker::collect_records(bool is_final) noexcept {
  NVPROF_ASSERT(device_->mutex.is_locked_by_caller());
  // The frame is read first, so that every launch of an earlier frame is already in `incoming_`.
  const std::uint64_t open_frame = model.frame.get_index();
  now_ = model.clock.now();
  alignment_.set_time(now_);
  if (alignment_.is_calibration_due()) alignment_.calibrate(*this, {});
  resolver_->copy_alignment();
  take_incoming_records();
  match_tasks(is_final);
  return open_frame;
}

void Linker::take_incoming_records() noexcept {
  {
    const std::scoped_lock lock(incoming_mutex_);
    incoming_.launches.swap(processing_.launches);
    incoming_.tasks.swap(processing_.tasks);
  }
  for (LaunchRecord& launch : processing_.launches) {
    launch.wait_begin = now_;
    has_single_shots_ = has_single_shots_ || launch.once_run != 0;
    if (NVPROF_LIKELY(table_.add(launch))) continue;
    const std::scoped_lock lock(incoming_mutex_);
    drop_launch(launch.frame);
  }
}

LaunchRecord* Linker::find_launch(const TaskRecord& task) noexcept {
  if (is_invalid(alignment_.get_error_ns()) ||
      is_invalid(ticks_.get_duration_ns(task.begin, task.end))) {
    return table_.find_by_order(task.id);
  }
  const double from_now = std::clamp(alignment_.get_cpu_ticks_since(now_, task.begin), -1e18, 1e18);
  return table_.find_by_time(
      task.id, now_ + static_cast<std::uint64_t>(static_cast<std::int64_t>(from_now)),
      static_cast<std::uint64_t>(config_.max_early_ms * 1e6 / model.clock.get_ns_per_tick()));
}

bool Linker::has_timed_out(std::uint64_t since) const noexcept {
  return model.clock.to_ms(get_signed_difference(now_, since)) > config_.max_wait_ms;
}

bool Linker::may_have_ignored_launch(const TaskRecord& task) const noexcept {
  const std::uint64_t ignored = ignored_at_.load(std::memory_order_relaxed);
  return ignored != never_ignored &&
         model.clock.to_ms(get_signed_difference(task.wait_begin, ignored)) <= config_.max_wait_ms;
}

void Linker::match_tasks(bool is_final) noexcept {
  const bool enabled = model.enabled.load(std::memory_order_relaxed);
  std::uint64_t dropped = 0;
  const auto link_task = [&](const TaskRecord& task) {
    LaunchRecord* launch = find_launch(task);
    if (launch == nullptr) return false;
    if (!table_.attach(*launch, task)) ++dropped;
    has_single_shots_ = has_single_shots_ || launch->once_run != 0;
    return true;
  };
  if (!processing_.launches.empty()) {
    unmatched_tasks_.set_end(std::ranges::remove_if(unmatched_tasks_, link_task).begin());
  }
  for (TaskRecord& task : processing_.tasks) {
    task.wait_begin = now_;
    if (!link_task(task) && enabled && !unmatched_tasks_.push(task)) ++dropped;
  }
  processing_.launches.clear();
  processing_.tasks.clear();
  add_losses(dropped);

  // Unmatched tasks may use a quarter of the capacity, which leaves the rest for matched ones.
  const std::size_t max_count = is_final ? 0 : config_.max_in_flight / 4;
  TaskRecord* first_retained = std::find_if(
      unmatched_tasks_.end() - std::min(unmatched_tasks_.size(), max_count), unmatched_tasks_.end(),
      [this](const TaskRecord& task) { return !has_timed_out(task.wait_begin); });
  poll_counts_.unmatched_tasks += static_cast<std::uint64_t>(
      std::count_if(unmatched_tasks_.begin(), first_retained,
                    [this](const TaskRecord& task) { return !may_have_ignored_launch(task); }));
  if (first_retained != unmatched_tasks_.begin()) {
    unmatched_tasks_.erase(unmatched_tasks_.begin(), first_retained);
  }
}

std::uint64_t Linker::find_first_waiting_frame(std::uint64_t open_frame) noexcept {
  const std::size_t half = config_.max_in_flight / 2;
  const std::size_t stored_count = std::max(table_.size(), table_.get_task_count());
  const std::size_t excess = std::min(stored_count - std::min(stored_count, half), table_.size());
  const std::uint64_t first_waitable_frame = excess != 0 ? table_[excess - 1].frame + 1 : 0;
  for (; completed_launch_count_ < table_.size(); ++completed_launch_count_) {
    const LaunchRecord& launch = table_[completed_launch_count_];
    if (launch.frame >= open_frame) break;
    if (!launch.is_matched && launch.frame >= first_waitable_frame &&
        !has_timed_out(launch.wait_begin)) {
      return launch.frame;
    }
  }
  return open_frame;
}

void Linker::resolve_frames_before(std::uint64_t end) noexcept {
  for (;;) {
    std::uint64_t frame = partial_frame_.value_or(table_.size() != 0 ? table_[0].frame : end);
    bool is_complete = true;
    {
      const std::scoped_lock lock(incoming_mutex_);
      if (!incomplete_frames_.empty()) frame = std::min(frame, incomplete_frames_[0]);
      if (frame >= end) return;
      is_complete = !has_losses(frame);
      if (!incomplete_frames_.empty() && incomplete_frames_[0] == frame) {
        incomplete_frames_.erase(incomplete_frames_.begin(), incomplete_frames_.begin() + 1);
      }
    }
    while (table_.size() != 0 && table_[0].frame == frame)
      is_complete = resolve_oldest_launch() && is_complete;
    resolver_->end_frame(frame, is_complete);
    partial_frame_.reset();
  }
}

void Linker::resolve_single_shots(std::uint64_t open_frame) noexcept {
  bool is_complete = true;
  has_single_shots_ = false;
  for (std::size_t index = 0; index < table_.size() && !has_single_shots_; ++index) {
    LaunchRecord& launch = table_[index];
    if (launch.once_run == 0) continue;
    if (launch.is_matched || launch.may_be_empty) {
      is_complete = resolve_tasks(launch) && is_complete;
    } else if (has_timed_out(launch.wait_begin)) {
      is_complete = false;
    } else {
      has_single_shots_ = true;
    }
  }
  // A host without frames would otherwise never remove these launches from the table.
  while (table_.size() != 0 && table_[0].once_run != 0 &&
         (table_[0].is_matched || has_timed_out(table_[0].wait_begin))) {
    is_complete = resolve_oldest_launch() && is_complete;
  }
  report_open_frame(open_frame, is_complete);
}

void Linker::report_open_frame(std::uint64_t frame, bool is_complete) noexcept {
  {
    const std::scoped_lock lock(incoming_mutex_);
    if (!is_complete) unreliable_frame_end_ = std::max(unreliable_frame_end_, frame + 1);
    is_complete = !has_losses(frame);
  }
  resolver_->publish_frame_counts(frame, is_complete);
  partial_frame_ = frame;
}

bool Linker::resolve_tasks(LaunchRecord& launch) noexcept {
  const std::uint64_t dropped_before = poll_counts_.dropped;
  table_.take_tasks(launch, [&](const TaskRecord& task) {
    if (task.kind == TaskKind::empty) return;
    const std::optional<SectionHandle> parent =
        task.kind == TaskKind::part
            ? resolver_->find_part_parent(launch, get_name_text(launch.name), task)
            : launch.parent;
    const bool has_name = task.name.kind != StoredTaskName::Kind::none;
    const bool is_linked =
        parent &&
        resolver_->add(launch, task, *parent, get_name_text(has_name ? task.name : launch.name));
    ++(is_linked ? poll_counts_.linked : poll_counts_.dropped);
  });
  return poll_counts_.dropped == dropped_before;
}

bool Linker::resolve_oldest_launch() noexcept {
  LaunchRecord& launch = table_[0];
  const bool unmatched = !launch.is_matched && !launch.may_be_empty;
  poll_counts_.unmatched_launches += unmatched ? 1 : 0;
  completed_launch_count_ -= std::min<std::size_t>(completed_launch_count_, 1);
  const bool resolved = resolve_tasks(launch);
  table_.remove_oldest();
  return resolved && !unmatched;
}

Name Linker::get_name_text(const StoredTaskName& name) noexcept {
  if (name.kind == StoredTaskName::Kind::text) return names_[name.get_index()];
  if (name.kind == StoredTaskName::Kind::none) return names_[TaskNames::unnamed];
  const std::scoped_lock lock(incoming_mutex_);
  return names_[names_.resolve_hash(name.get_hash())];
}

void Linker::publish_counts() noexcept {
  const TaskCounts poll_counts = std::exchange(poll_counts_, {});
  model.problems.add(Problem::task_unmatched,
                     poll_counts.unmatched_launches + poll_counts.unmatched_tasks);
  model.problems.add(Problem::task_overflow, poll_counts.dropped);
  const std::scoped_lock lock(incoming_mutex_);
  counts_.linked += poll_counts.linked;
  counts_.unmatched_launches += poll_counts.unmatched_launches;
  counts_.unmatched_tasks += poll_counts.unmatched_tasks;
  counts_.dropped += poll_counts.dropped;
  stored_launch_count_ = table_.size() + incoming_.launches.size();
  stored_task_count_ = table_.get_task_count() + unmatched_tasks_.size() + incoming_.tasks.size();
}

}  // namespace nvprof::detail
