// Lists, resets, resizes and releases the rows of `Statistics`.
#include "statistics/statistics.hpp"

#include "base/text.hpp"

namespace nvprof::detail {

Statistics::Statistics(Model& model, const Config& config) noexcept
    : model_(model),
      memory_(model.memory),
      window_frames_(config.window_frames),
      first_counted_frame_(config.warmup_frames),
      call_histories_(memory_),
      rows_(memory_),
      reclaim_schedules_(memory_),
      gauges_(memory_),
      gpu_queues_(memory_),
      work_queues_(memory_) {}

bool Statistics::init() noexcept {
  return call_histories_.resize(SectionTable::permanent_count) &&
         rows_.resize(SectionTable::permanent_count) && list_row(SectionTable::frame_root) &&
         list_row(SectionTable::counters_root) &&
         call_histories_[SectionTable::overflow].get_ring().set_capacity(memory_,
                                                                         get_history_frames()) &&
         interval_ticks_.get_ring().set_capacity(memory_, get_series_capacity()) &&
         work_ticks_.get_ring().set_capacity(memory_, get_series_capacity()) &&
         list_row(SectionTable::overflow);
}

Window Statistics::get_window() const noexcept {
  const std::uint64_t oldest_frame =
      end_frame_ - std::min<std::uint64_t>(end_frame_, window_frames_);
  return {.first = std::min(end_frame_,
                            std::max({oldest_frame, first_counted_frame_, first_retained_frame_})),
          .end = end_frame_};
}

Window Statistics::get_gpu_window(std::uint32_t queue) const noexcept {
  const QueueHistory& history = gpu_queues_[queue];
  const Window cpu_window = get_window();
  const std::uint64_t end = std::min(history.resolved_end, cpu_window.end);
  if (end > cpu_window.first) return {.first = cpu_window.first, .end = end};
  const bool has_recent_progress = history.last_progress_end > cpu_window.first &&
                                   end > std::max(first_counted_frame_, first_retained_frame_);
  return {.first = has_recent_progress ? end - 1 : end, .end = end};
}

Row& Statistics::get_parent_row(SectionIndex index) noexcept {
  const SectionIndex parent = get_section(index).parent;
  return parent != no_section ? rows_[parent] : root_list_;
}

bool Statistics::list_row(SectionIndex index) noexcept {
  if (index >= rows_.size()) return false;
  Row& row = rows_[index];
  if (row.is_listed) return true;
  const Section& section = get_section(index);
  if (section.parent != no_section && !list_row(section.parent)) return false;

  const std::string_view name{section.name.text, section.name.size};
  row.is_listed = true;
  ++listing_version_;
  row.has_ascii_name = is_printable_ascii(name);
  row.name_width =
      static_cast<std::uint16_t>(row.has_ascii_name ? name.size() : get_display_width(name));
  if (section.kind == SectionKind::counter) row.counter = {};
  if (section.kind == SectionKind::gauge) row.gauge = {};
  // These two rows belong to no thread tree.
  if (index == SectionTable::counters_root || index == SectionTable::overflow) return true;

  Row& parent = get_parent_row(index);
  row.previous = std::exchange(parent.last_child, index);
  (row.previous != no_section ? rows_[row.previous].next : parent.first_child) = index;
  return true;
}

void Statistics::unlist_row(SectionIndex index) noexcept {
  NVPROF_ASSERT(index >= SectionTable::permanent_count);
  const Row& row = rows_[index];
  if (row.is_listed) {
    Row& parent = get_parent_row(index);
    (row.previous != no_section ? rows_[row.previous].next : parent.first_child) = row.next;
    (row.next != no_section ? rows_[row.next].previous : parent.last_child) = row.previous;
  }
  if (get_section(index).kind == SectionKind::gauge) {
    gauges_.set_end(std::ranges::remove(gauges_, index).begin());
  }
  release_samples(index);
  model_.retired_calls += call_histories_[index].get_totals().calls;
  ++listing_version_;
  rows_[index] = {};
  call_histories_[index] = {};
}

void Statistics::release_samples(SectionIndex index) noexcept {
  Row& row = rows_[index];
  call_histories_[index].get_ring().release(memory_);
  row.values.get_ring().release(memory_);
  const auto release_tracks = [this](SectionTrack*& first) {
    while (SectionTrack* track = first) {
      first = track->next;
      track->series.get_ring().release(memory_);
      memory_.destroy(track);
    }
  };
  release_tracks(row.gpu_tracks);
  release_tracks(row.counter_tracks);
}

template <class Visit>
void Statistics::for_each_item_history(Visit visit) noexcept {
  for (QueueHistory& queue : gpu_queues_) visit(queue.submissions);
  for (WorkQueueHistory& queue : work_queues_) visit(queue.items);
}

template <class Visit>
void Statistics::for_each_ring(Visit visit) noexcept {
  for (CallHistory& history : call_histories_) visit(history.get_ring(), 0U);
  for (Row& row : rows_) {
    visit(row.values.get_ring(), series_margin);
    const auto visit_tracks = [&](auto* track) {
      for (; track != nullptr; track = track->next) visit(track->series.get_ring(), series_margin);
    };
    visit_tracks(row.gpu_tracks);
    visit_tracks(row.counter_tracks);
  }
  for (QueueHistory& queue : gpu_queues_) {
    for (Series* series : {&queue.covered_ns, &queue.span_ns, &queue.start_ticks, &queue.dropped}) {
      visit(series->get_ring(), series_margin);
    }
  }
  for_each_item_history([&](ItemHistory& items) { visit(items.get_ring(), series_margin); });
  visit(interval_ticks_.get_ring(), series_margin);
  visit(work_ticks_.get_ring(), series_margin);
}

void Statistics::reset(std::uint32_t warmup_frames) noexcept {
  first_counted_frame_ = end_frame_ + warmup_frames;
  for_each_ring([](auto& ring, std::uint32_t /*margin*/) { ring.clear(); });
  for_each_item_history([](ItemHistory& items) { items.clear_items(); });
  for (SectionIndex index = 0; index < rows_.size(); ++index) {
    if (!rows_[index].is_listed) continue;
    const SectionKind kind = get_section(index).kind;
    rows_[index].largest_samples = {};
    if (kind == SectionKind::rolling) call_histories_[index].clear();
    if (kind == SectionKind::counter) rows_[index].counter.total = 0;
  }
}

bool Statistics::set_window(std::uint32_t frames) noexcept {
  bool succeeded = true;
  const auto resize_to = [&](std::uint32_t window) {
    const std::uint32_t history_frames = std::max(window, min_history_frames);
    for_each_ring([&](auto& ring, std::uint32_t margin) {
      if (ring.has_storage() && ring.capacity() != history_frames + margin && succeeded) {
        succeeded = ring.set_capacity(memory_, history_frames + margin);
      }
    });
  };
  // A ring that fails to shrink still holds the window, so only a failure to grow is an error.
  resize_to(frames);
  if (!succeeded && frames > window_frames_) {
    succeeded = true;
    resize_to(window_frames_);
    return false;
  }
  first_retained_frame_ = std::max(
      first_retained_frame_, end_frame_ - std::min<std::uint64_t>(end_frame_, window_frames_));
  window_frames_ = frames;
  return true;
}

void Statistics::release() noexcept {
  for (SectionIndex index = 0; index < rows_.size(); ++index) release_samples(index);
  for_each_ring([this](auto& ring, std::uint32_t /*margin*/) { ring.release(memory_); });
  for_each_item_history([this](ItemHistory& items) { items.release_items(memory_); });
  work_queues_.release();
  call_histories_.release();
  rows_.release();
  reclaim_schedules_.release();
  gauges_.release();
  gpu_queues_.release();
}

}  // namespace nvprof::detail
