#include "analysis/baseline.hpp"

#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

/// Stands for a section that did not run: a mean of zero with no variance.
constexpr MeanEstimate zero_estimate{
    .mean = 0, .variance = 0, .degrees_of_freedom = 1, .frames = 1};

std::optional<Difference> compare_estimates(const std::optional<MeanEstimate>& before,
                                            const std::optional<MeanEstimate>& after) {
  if (!before || !after || (before->mean == 0 && after->mean == 0)) return std::nullopt;
  return compute_difference(*before, *after);
}

}  // namespace

Baseline::Baseline(const FrameReader& reader) noexcept
    : reader_(reader),
      statistics_(reader.get_statistics()),
      covered_(statistics_.get_model().memory),
      sections_(statistics_.get_model().memory),
      values_(statistics_.get_model().memory) {}

Window Baseline::get_window_from(std::uint64_t first_frame, std::uint32_t queue) const noexcept {
  const Window window =
      queue == no_queue ? statistics_.get_window() : statistics_.get_gpu_window(queue);
  return {std::clamp(first_frame, window.first, window.end), window.end};
}

template <class GetTime>
std::optional<MeanEstimate> Baseline::estimate_series(Window window, GetTime get_time_ms) noexcept {
  values_.clear();
  if (!values_.reserve(statistics_.get_window().get_frame_count())) return std::nullopt;
  for (std::uint64_t frame = window.first; frame < window.end; ++frame) {
    if (const double ms = get_time_ms(frame); !is_invalid(ms)) values_.push_or_drop(ms);
  }
  return estimate_mean(values_.begin(), values_.size());
}

std::optional<MeanEstimate> Baseline::estimate_section(SectionIndex index, std::uint32_t queue,
                                                       std::uint64_t first_frame) noexcept {
  return estimate_series(get_window_from(first_frame, queue), [&](std::uint64_t frame) {
    return reader_.get_time_ms(index, queue, frame).value_or(0);
  });
}

std::optional<MeanEstimate> Baseline::estimate_covered(std::uint32_t queue,
                                                       std::uint64_t first_frame) noexcept {
  const QueueHistory& history = statistics_.get_gpu_queues()[queue];
  return estimate_series(get_window_from(first_frame, queue), [&](std::uint64_t frame) {
    if (find_frame_value(history.dropped, frame)) return invalid_sample;
    return ns_to_ms(find_frame_value(history.covered_ns, frame).value_or(0));
  });
}

std::uint32_t Baseline::find_active_queue(SectionIndex index) const noexcept {
  for (const SectionTrack* track = statistics_.get_row(index).gpu_tracks; track != nullptr;
       track = track->next) {
    const Ring<Sample>& ring = track->series.get_ring();
    if (ring.size() != 0 && ring.get_by_age(0).frame >= statistics_.get_window().first)
      return track->queue;
  }
  return no_queue;
}

Error Baseline::store_window() noexcept {
  const Window window = statistics_.get_window();
  if (window.get_frame_count() < min_comparison_frames) {
    return format_error("mark_baseline: the window holds %u frames; expected at least %u",
                        window.get_frame_count(), min_comparison_frames);
  }
  if (!sections_.reserve(statistics_.get_row_count()) ||
      !values_.reserve(window.get_frame_count()) ||
      !covered_.reserve(statistics_.get_gpu_queues().size())) {
    return format_error("mark_baseline: not enough memory for %zu sections and %u frames",
                        std::size_t{statistics_.get_row_count()}, window.get_frame_count());
  }
  frame_count_ = window.get_frame_count();
  end_frame_ = window.end;
  interval_ = estimate_series(
      window, [this](std::uint64_t frame) { return reader_.get_interval_ms(frame); });
  work_ =
      estimate_series(window, [this](std::uint64_t frame) { return reader_.get_work_ms(frame); });
  covered_.clear();
  for (std::uint32_t queue = 0; queue < statistics_.get_gpu_queues().size(); ++queue) {
    covered_.push_reserved(estimate_covered(queue, 0));
  }
  sections_.clear();
  static_cast<void>(sections_.resize(statistics_.get_row_count()));
  reader_.for_each_section([this](SectionIndex index) {
    const std::uint32_t queue = find_active_queue(index);
    sections_[index] = {.section = reader_.get_section_ref(index).handle,
                        .cpu = estimate_section(index, no_queue, 0),
                        .gpu = queue != no_queue ? estimate_section(index, queue, 0) : std::nullopt,
                        .queue = queue};
  });
  return {};
}

void Baseline::clear() noexcept {
  frame_count_ = 0;
  covered_.release();
  sections_.release();
  values_.release();
}

FrameComparison Baseline::compare_frames() noexcept {
  NVPROF_ASSERT(is_marked());
  const Window window = get_window_from(end_frame_, no_queue);
  FrameComparison result;
  result.frames_before = frame_count_;
  result.frames_after = window.get_frame_count();
  result.interval =
      compare_estimates(interval_, estimate_series(window, [this](std::uint64_t frame) {
                          return reader_.get_interval_ms(frame);
                        }));
  result.work = compare_estimates(work_, estimate_series(window, [this](std::uint64_t frame) {
                                    return reader_.get_work_ms(frame);
                                  }));
  for (std::uint32_t queue = 0; queue < covered_.size(); ++queue) {
    const std::optional<Difference> gpu =
        compare_estimates(covered_[queue], estimate_covered(queue, end_frame_));
    if (gpu && (!result.gpu || gpu->before_ms > result.gpu->before_ms)) result.gpu = gpu;
  }
  return result;
}

SectionDifference Baseline::compare(SectionIndex index) noexcept {
  NVPROF_ASSERT(is_marked());
  if (statistics_.get_section(index).kind != SectionKind::rolling) return {};
  const SectionHandle handle = reader_.get_section_ref(index).handle;
  const bool existed = index < sections_.size() && sections_[index].section == handle;
  SectionBaseline before =
      existed ? sections_[index]
              : SectionBaseline{.section = handle, .cpu = zero_estimate, .gpu = std::nullopt};
  if (before.queue == no_queue) {
    before.queue = find_active_queue(index);
    // If the baseline timed the queue but not this section, its GPU time was zero.
    if (before.queue < covered_.size() && covered_[before.queue]) before.gpu = zero_estimate;
  }
  SectionDifference result;
  result.cpu = compare_estimates(before.cpu, estimate_section(index, no_queue, end_frame_));
  if (before.gpu)
    result.gpu = compare_estimates(before.gpu, estimate_section(index, before.queue, end_frame_));
  return result;
}

}  // namespace nvprof::detail
