// Adds the samples of a replay to the whole-capture statistics. A replay's tick is a nanosecond.
#include "capture_statistics.hpp"

#include <format>

#include <algorithm>

#include "event.hpp"
#include "nvprof/work_queue.hpp"

namespace nvprof::frames {

using detail::SectionTable;

CaptureStatistics::CaptureStatistics(detail::Analyzer& analyzer, AggregationMode mode,
                                     std::size_t budget_bytes)
    : analyzer_(analyzer),
      reader_(analyzer.reader),
      frame_pool_(mode, budget_bytes / 2),
      section_pool_(mode, budget_bytes),
      interval_(frame_pool_.create_track()),
      work_(frame_pool_.create_track()) {}

Track* CaptureStatistics::Row::find_time_track(std::uint32_t queue_index) const {
  if (queue_index == detail::no_queue) return values;
  for (const auto& [track_queue, track] : gpu_tracks) {
    if (track_queue == queue_index) return track;
  }
  return nullptr;
}

CaptureStatistics::Row& CaptureStatistics::find_or_add_row(SectionIndex index) {
  if (index >= rows_.size()) rows_.resize(index + std::size_t{1});
  return rows_[index];
}

CaptureStatistics::QueueTracks& CaptureStatistics::find_or_add_queue(std::uint32_t index) {
  const auto found = gpu_queues_.find(index);
  if (found != gpu_queues_.end()) return found->second;
  return gpu_queues_[index] = {.covered = &frame_pool_.create_track(),
                               .span = &section_pool_.create_track(),
                               .gaps = &section_pool_.create_track(),
                               .start = &section_pool_.create_track(),
                               .submissions = create_item_tracks()};
}

Track& CaptureStatistics::ensure_track(Track*& track) {
  if (track == nullptr) track = &section_pool_.create_track();
  return *track;
}

CaptureStatistics::ItemTracks CaptureStatistics::create_item_tracks() {
  return {.wait = &section_pool_.create_track(), .run = &section_pool_.create_track()};
}

void CaptureStatistics::flush_interval(double gap_ns) {
  if (!pending_frame_) return;
  interval_.add({.frame = pending_frame_->index, .position = frame_count_ - 1},
                pending_frame_->interval_ticks + gap_ns);
  pending_frame_.reset();
}

void CaptureStatistics::finish() { flush_interval(0); }

void CaptureStatistics::add_calls(SectionIndex index, FramePosition frame) {
  detail::Statistics& statistics = reader_.get_statistics();
  const detail::FrameCalls calls = statistics.get_call_history(index).get_frame_calls(0);
  const auto ns = static_cast<double>(calls.sum.ticks);
  const std::optional<double> suspended_ns =
      detail::find_frame_value(statistics.get_row(index).values, frame.frame);
  Row& row = find_or_add_row(index);
  if (suspended_ns && row.elapsed == nullptr) {
    row.elapsed = &section_pool_.copy_track(ensure_track(row.values));
  }
  if (row.elapsed != nullptr) row.elapsed->add(frame, ns + suspended_ns.value_or(0));
  if (calls.sum.self_ticks != calls.sum.ticks && row.self == nullptr) {
    row.self = &section_pool_.copy_track(ensure_track(row.values));
  }
  if (row.self != nullptr) row.self->add(frame, static_cast<double>(calls.sum.self_ticks));
  ensure_track(row.values).add(frame, ns);
  row.longest_ns = std::max(row.longest_ns, calls.longest_ticks);
}

void CaptureStatistics::add_frame(const detail::SampleBatch& batch) {
  NVPROF_ASSERT(batch.frames.size() == 1 && batch.frames[0].counted);
  const detail::FrameSample& sample = batch.frames[0];
  flush_interval(sample.previous_gap_ticks);
  pending_frame_ = sample;
  if (frame_count_ == 0) first_frame_ = sample.index;
  const FramePosition frame{.frame = sample.index, .position = frame_count_++};
  work_.add(frame, sample.work_ticks);
  for (const detail::CallSample& calls : batch.calls) add_calls(calls.section, frame);
  reader_.for_each_child(SectionTable::counters_root, [&](SectionIndex index) {
    const detail::Series& values = reader_.get_statistics().get_row(index).values;
    if (const std::optional<double> value = detail::find_frame_value(values, sample.index)) {
      ensure_track(find_or_add_row(index).values).add(frame, *value);
    }
  });
}

void CaptureStatistics::add_gpu_frame(std::uint32_t queue_index, FramePosition frame,
                                      const GpuFrame& results) {
  QueueTracks& queue = find_or_add_queue(queue_index);
  if (results.frame_sample && results.frame_sample->dropped) {
    ++queue.dropped_frame_count;
    return;
  }
  frame.position -= queue.dropped_frame_count;
  for (const auto& [section, ns] : results.sections) {
    Row& row = find_or_add_row(section);
    Track* track = row.find_time_track(queue_index);
    if (track == nullptr) row.gpu_tracks.emplace_back(queue_index, &ensure_track(track));
    track->add(frame, ns);
  }
  add_counts(queue_index, frame, results.counts);
  if (!results.frame_sample) return;
  const detail::GpuFrameSample& sample = *results.frame_sample;
  queue.covered->add(frame, sample.covered_ns);
  queue.span->add(frame, sample.span_ns);
  queue.gaps->add(frame, detail::get_gpu_gap_ns(sample.span_ns, sample.covered_ns));
  queue.start->add(frame, sample.start_ticks);
}

void CaptureStatistics::add_counts(std::uint32_t queue_index, FramePosition frame,
                                   const FrameCounts& counts) {
  for (const auto& [key, delta] : counts) {
    if (detail::is_invalid(delta)) continue;
    const auto [section, counter] = key;
    ensure_track(find_or_add_row(section).counter_tracks[{counter, queue_index}]).add(frame, delta);
  }
}

void CaptureStatistics::add_submission(std::uint32_t queue_index, double wait_ns, double run_ns) {
  find_or_add_queue(queue_index).submissions.add(wait_ns, run_ns);
}

void CaptureStatistics::set_resolved_frame_count(std::uint32_t queue_index,
                                                 std::uint64_t frame_count) {
  find_or_add_queue(queue_index).resolved_frame_count = frame_count;
}

std::size_t CaptureStatistics::add_work_queue(std::string_view name) {
  const auto found =
      std::ranges::find_if(work_queues_, [&](const auto& queue) { return queue.first == name; });
  const auto index = static_cast<std::size_t>(found - work_queues_.begin());
  if (found == work_queues_.end()) {
    if (index == max_work_queues) {
      throw InvalidEvent(std::format("the capture has more than {} work queues", max_work_queues));
    }
    work_queues_.emplace_back(name, create_item_tracks());
  }
  return index;
}

void CaptureStatistics::add_item(std::size_t queue_index, double wait_ns, double run_ns) {
  NVPROF_ASSERT(queue_index < work_queues_.size());
  work_queues_[queue_index].second.add(wait_ns, run_ns);
}

double CaptureStatistics::get_percentile_error() const noexcept {
  return std::max(frame_pool_.get_percentile_error(), section_pool_.get_percentile_error());
}

std::uint64_t CaptureStatistics::get_valid_frame_count(std::uint32_t queue_index) {
  if (queue_index == detail::no_queue) return frame_count_;
  return find_or_add_queue(queue_index).get_valid_frame_count();
}

}  // namespace nvprof::frames
