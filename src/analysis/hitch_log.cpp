#include "analysis/hitch_log.hpp"

#include <algorithm>
#include <span>

namespace nvprof::detail {
namespace {

/// A queue that lags by this many frames is assumed to have stopped, and no longer delays the
/// completion of a hitch.
constexpr std::uint64_t gpu_timeout_frames = 256;

Hitch to_hitch(const HitchRecord& record) {
  Hitch hitch = record.get_summary();
  for (const CauseSource source : cause_sources) {
    for (const Cause& cause : record.get_causes(source)) {
      hitch.causes.push_back({.source = source,
                              .path = std::string(cause.path.view()),
                              .where = std::string(cause.where.view()),
                              .section = cause.section,
                              .frame = cause.frame,
                              .time_ms = cause.time_ms,
                              .extra_ms = cause.extra_ms,
                              .wait = cause.wait});
    }
  }
  for (const FrameRecord& frame : record.frames) {
    if (frame.times.interval_ms) hitch.frames.push_back(frame.times);
  }
  return hitch;
}

}  // namespace

Hitch HitchRecord::get_summary() const noexcept {
  return {.frame = frame,
          .interval_ms = interval_ms,
          .usual_ms = usual_ms,
          .first_frame = first_frame,
          .slow_frames = slow_frames,
          .lasting = slow_frames >= lasting_frames,
          .complete = complete,
          .causes = {},
          .uncovered_ms = uncovered_ms,
          .scattered_ms = scattered_ms,
          .least_named_ms = get_min_extra_ms(),
          .frames = {}};
}

void HitchLog::reset() noexcept {
  detector_.reset();
  slots_.clear();
  neighbor_end_ = total_count_ = incomplete_count_ = 0;
}

void HitchLog::release() noexcept {
  reset();
  slots_.release();
}

void HitchLog::allocate_newest() noexcept {
  if (slots_.size() < max_hitches) {
    order_[slots_.size()] = static_cast<std::uint8_t>(slots_.size());
    slots_.set_end(slots_.end() + 1);
    return;
  }
  const std::span order(order_);
  const auto shortest =
      std::ranges::min_element(order.first(max_hitches / 2 + 1), {},
                               [this](std::uint8_t slot) { return slots_[slot].interval_ms; });
  std::uint8_t* const evicted = std::to_address(shortest);
  if (!slots_[*evicted].complete) --incomplete_count_;
  std::rotate(evicted, evicted + 1, order.data() + order.size());
}

void HitchLog::add_frame(std::uint64_t frame, double interval_ms) noexcept {
  using Transition = HitchDetector::Transition;
  const Transition transition =
      is_invalid(interval_ms) ? Transition::normal : detector_.add_interval(interval_ms);
  if (frame < neighbor_end_) {
    for (HitchRecord& hitch : slots_) record_cpu_frame(hitch, frame);
  }
  if (transition == Transition::normal) return;
  if (transition == Transition::begins) {
    allocate_newest();
    ++total_count_;
    ++incomplete_count_;
  }
  HitchRecord& hitch = get_newest();
  const std::uint64_t first_frame = transition == Transition::begins ? frame : hitch.first_frame;
  const std::uint32_t slow_frames = transition == Transition::begins ? 1 : hitch.slow_frames + 1;
  if (transition != Transition::continues) {
    new (&hitch) HitchRecord;
    hitch.frame = frame;
    hitch.first_frame = first_frame;
    hitch.interval_ms = interval_ms;
    hitch.usual_ms = detector_.get_median_ms();
    analyze_hitch(hitch);
    neighbor_end_ = frame + hitch_frames_after + 1;
  }
  hitch.slow_frames = slow_frames;
}

void HitchLog::analyze_hitch(HitchRecord& hitch) noexcept {
  const CauseFinder finder(reader_, no_queue, hitch.frame, hitch.first_frame,
                           hitch.get_min_extra_ms());
  reader_.for_each_root([&](SectionIndex root) {
    finder.find_causes(root,
                       hitch.get_causes(root == SectionTable::frame_root ? CauseSource::frame_thread
                                                                         : CauseSource::worker));
  });
  hitch.uncovered_ms = std::max(0.0, finder.get_extra_uncovered_ms());
  double unattributed_ms = hitch.get_extra_ms() - hitch.uncovered_ms;
  for (const Cause& cause : hitch.get_causes(CauseSource::frame_thread))
    unattributed_ms -= cause.extra_ms;
  hitch.scattered_ms = std::max(0.0, unattributed_ms);

  for (std::uint64_t frame =
           hitch.frame - std::min<std::uint64_t>(hitch.frame, hitch_frames_before);
       frame <= hitch.frame; ++frame) {
    record_cpu_frame(hitch, frame);
    for (std::uint32_t queue = 0; queue < reader_.get_statistics().get_gpu_queues().size();
         ++queue) {
      record_gpu_frame(hitch, queue, frame);
    }
  }
}

void HitchLog::record_section_times(FrameRecord& record, std::uint32_t queue,
                                    std::uint64_t frame) noexcept {
  reader_.for_each_section([&](SectionIndex index) {
    const auto insert = [&](double ms, double self_ms) {
      record.sections.insert({.section = reader_.get_section_ref(index).handle,
                              .ms = ms,
                              .self_ms = static_cast<float>(self_ms),
                              .queue = queue});
    };
    if (queue == no_queue) {
      if (const std::optional<CpuTime> cpu = reader_.get_cpu_time(index, frame))
        insert(cpu->ms, cpu->self_ms);
    } else if (const double ms = reader_.get_time_ms(index, queue, frame).value_or(invalid_sample);
               !is_invalid(ms)) {
      insert(ms, 0);
    }
  });
}

void HitchLog::record_cpu_frame(HitchRecord& hitch, std::uint64_t frame) noexcept {
  FrameRecord* record = hitch.find_frame(frame);
  if (record == nullptr) return;
  record->times = reader_.get_frame_times(frame);
  record_section_times(*record, no_queue, frame);
}

void HitchLog::record_gpu_frame(HitchRecord& hitch, std::uint32_t queue,
                                std::uint64_t frame) noexcept {
  FrameRecord* record = hitch.find_frame(frame);
  if (record == nullptr) return;
  const std::optional<double> covered = to_optional_value(reader_.get_covered_ms(queue, frame));
  if (!covered) return;
  record->times.gpu_ms = std::max(record->times.gpu_ms, covered);
  record_section_times(*record, queue, frame);
  if (frame > hitch.frame) return;

  // Any queue may have stalled the CPU, in this frame or an earlier one. The GPU causes come from
  // the queue and frame with the most extra time.
  const CauseFinder finder(reader_, queue, frame, std::min(frame, hitch.first_frame),
                           hitch.get_min_extra_ms());
  const double extra_ms = finder.get_extra_covered_ms();
  if (extra_ms < hitch.get_min_extra_ms() || extra_ms <= hitch.gpu_extra_ms) return;
  hitch.gpu_extra_ms = extra_ms;
  Causes& causes = hitch.get_causes(CauseSource::gpu) = {};
  reader_.for_each_root([&](SectionIndex root) { finder.find_causes(root, causes); });
}

void HitchLog::add_gpu_frame(std::uint32_t queue, std::uint64_t frame) noexcept {
  if (frame >= neighbor_end_) return;
  for (HitchRecord& hitch : slots_) record_gpu_frame(hitch, queue, frame);
}

const HitchRecord* HitchLog::find_and_complete_hitch() noexcept {
  const Statistics& statistics = reader_.get_statistics();
  const std::uint64_t window_end = statistics.get_window().end;
  std::uint64_t resolved_end = window_end;
  for (const QueueHistory& queue : statistics.get_gpu_queues()) {
    if (queue.used && queue.resolved_end + gpu_timeout_frames > window_end) {
      resolved_end = std::min(resolved_end, queue.resolved_end);
    }
  }
  for (std::size_t index = 0; index < size(); ++index) {
    HitchRecord& hitch = slots_[order_[index]];
    const bool is_in_progress = index + 1 == size() && detector_.is_in_run();
    if (hitch.complete || is_in_progress || resolved_end <= hitch.frame + hitch_frames_after)
      continue;
    hitch.complete = true;
    --incomplete_count_;
    return &hitch;
  }
  return nullptr;
}

const FrameRecord* HitchLog::find_frame(std::uint64_t frame) const noexcept {
  for (const HitchRecord& hitch : slots_) {
    const FrameRecord* record = hitch.find_frame(frame);
    if (record != nullptr && record->times.interval_ms) return record;
  }
  return nullptr;
}

std::vector<Hitch> HitchLog::get_hitches() const {
  std::vector<Hitch> result;
  result.reserve(size());
  for (std::size_t index = 0; index < size(); ++index) result.push_back(to_hitch((*this)[index]));
  return result;
}

}  // namespace nvprof::detail
