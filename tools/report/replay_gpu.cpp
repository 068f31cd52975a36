// Replays GPU events.
#include <algorithm>
#include <format>

#include "replay.hpp"

namespace nvprof::frames {

void Replay::define_gpu_queue(const Fields& args) {
  const std::uint64_t id = args.get_integer(Key::id);
  if (gpu_queues_.contains(id)) return;
  const std::string api(args.get_text(Key::api));
  const std::string name(args.get_text(Key::name));
  const std::optional<std::uint32_t> index =
      state_->gpu_queues.register_queue(api.c_str(), name.c_str());
  if (!index) {
    throw InvalidEvent(
        std::format("GPU queue {} exceeds the limit of {} queues", id, detail::max_gpu_queues));
  }
  gpu_queues_[id].index = *index;

  const std::string_view device = args.get_text_or_empty(Key::device).substr(0, max_name_bytes);
  std::vector<std::string>& devices = metadata_.devices;
  if (!device.empty() && !std::ranges::contains(devices, device)) {
    devices.emplace_back(device);
  }
}

Replay::GpuQueue& Replay::get_gpu_queue(const Fields& args) {
  const std::uint64_t id = args.get_integer(Key::queue);
  const auto found = gpu_queues_.find(id);
  if (found == gpu_queues_.end()) {
    throw InvalidEvent(std::format("GPU queue {} has not been defined", id));
  }
  return found->second;
}

void Replay::process_gpu_span(const Event& event) {
  const SectionIndex section = get_section_index(event, Target::Kind::section);
  const auto ns = static_cast<double>(event.get_duration_ns(Key::dur));
  add_gpu_span(event.args, section, ns);
  if (!options_.timeline) return;
  const bool aligned = event.args.get_flag(Key::aligned, true);
  timeline_.add_gpu_span({.begin_ns = event.get_time_ns(Key::ts),
                          .duration_ns = ns,
                          .track = event.get_integer(Key::tid),
                          .frame = event.args.get_integer(Key::frame),
                          .section = section,
                          .kind = aligned ? Timeline::Kind::gpu : Timeline::Kind::unaligned_gpu});
}

void Replay::add_gpu_span(const Fields& args, SectionIndex section, double ns) {
  GpuQueue& queue = get_gpu_queue(args);
  const std::uint64_t frame = args.get_integer(Key::frame);
  if (section == detail::no_section) return;
  if (is_single_shot(section)) {
    // The file does not number GPU executions, so the spans of one frame count as one execution.
    batch_.gpu.push_or_drop({.section = state_->sections.get_handle(section),
                             .frame = frame,
                             .ns = ns,
                             .queue = queue.index,
                             .once_run = latest_run,
                             .execution = static_cast<std::uint32_t>(frame)});
    flush_batch();
  } else if (frame >= queue.flushed_end) {
    queue.pending_frames[frame].sections[section] += ns;
  }
}

void Replay::process_gpu_delay(const Fields& args) {
  GpuQueue& queue = get_gpu_queue(args);
  const QueueItem item{.queue = queue.index,
                       .wait_ns = static_cast<double>(args.get_duration_ns(Key::wait)),
                       .run_ns = static_cast<double>(args.get_duration_ns(Key::run))};
  queue.submissions.emplace(args.get_integer(Key::frame), item);
  flush_gpu_frames(queue);
}

void Replay::process_gpu_frame(const Fields& args) {
  GpuQueue& queue = get_gpu_queue(args);
  detail::GpuFrameSample sample{.queue = queue.index,
                                .dropped = args.get_flag(Key::dropped),
                                .frame = args.get_integer(Key::frame),
                                .covered_ns = 0,
                                .span_ns = 0,
                                .start_ticks = 0};
  if (!sample.dropped) {
    sample.covered_ns = args.get_nullable_duration_ns(Key::covered);
    sample.span_ns = args.get_nullable_duration_ns(Key::span);
    const bool is_unknown = args.get_type(Key::start) == Fields::Type::null;
    sample.start_ticks = is_unknown ? detail::invalid_sample : args.get_time_ns(Key::start);
  }
  if (sample.frame < queue.flushed_end) return;
  queue.pending_frames[sample.frame].frame_sample = sample;
  queue.complete_end = std::max(queue.complete_end, sample.frame + 1);
  const std::uint64_t latency_frames = frame_end_ - std::min(frame_end_, sample.frame + 1);
  queue.max_latency_frames = std::max(queue.max_latency_frames.value_or(0), latency_frames);
  flush_gpu_frames(queue);
}

std::uint64_t Replay::count_frames_before(std::uint64_t frame) const {
  const auto next = std::ranges::partition_point(
      run_starts_, [=](const FramePosition& run) { return run.frame <= frame; });
  if (next == run_starts_.begin()) return 0;
  return std::min(next[-1].position + (frame - next[-1].frame),
                  next != run_starts_.end() ? next->position : get_frame_count());
}

void Replay::flush_gpu_frames(GpuQueue& queue) {
  for (auto next = queue.submissions.begin();
       next != queue.submissions.end() && next->first < frame_end_;
       next = queue.submissions.erase(next)) {
    const auto& [frame, item] = *next;
    if (is_frame_counted(frame))
      capture_statistics_.add_submission(item.queue, item.wait_ns, item.run_ns);
  }

  const std::uint64_t end = std::min(queue.complete_end, frame_end_);
  if (end == queue.flushed_end) return;
  queue.flushed_end = end;
  for (auto next = queue.pending_frames.begin();
       next != queue.pending_frames.end() && next->first < end;
       next = queue.pending_frames.erase(next)) {
    const auto& [frame, results] = *next;
    if (!is_frame_counted(frame)) continue;
    const FramePosition frame_position{frame, count_frames_before(frame)};
    for (const auto& [section, ns] : results.sections) {
      batch_.gpu.push_or_drop({.section = state_->sections.get_handle(section),
                               .frame = frame,
                               .ns = ns,
                               .queue = queue.index,
                               .once_run = 0,
                               .execution = 0});
    }
    if (results.frame_sample) batch_.gpu_frames.push_or_drop(*results.frame_sample);
    if (results.frame_sample && !results.frame_sample->dropped && options_.timeline) {
      timeline_.add_gpu_time(frame_position, results.frame_sample->covered_ns);
    }
    capture_statistics_.add_gpu_frame(queue.index, frame_position, results);
  }
  batch_.gpu_progress.push_or_drop(
      {.queue = queue.index, .resolved_end = end, .alignment_error_ns = detail::invalid_sample});
  flush_batch();
}

// An idle queue writes no events, but its means must include its idle frames. A frame without
// results counts as idle if they would have arrived by the end of the capture at the queue's
// maximum latency.
void Replay::finish_gpu_queue(GpuQueue& queue) {
  std::uint64_t end = frame_end_ - queue.max_latency_frames.value_or(frame_end_);
  if (!queue.pending_frames.empty()) end = std::min(end, queue.pending_frames.begin()->first);
  capture_statistics_.set_resolved_frame_count(
      queue.index, count_frames_before(std::max(end, queue.flushed_end)));
}

}  // namespace nvprof::frames
