#include "collect/frame_collector.hpp"

#include "collect/direct_path.hpp"
#include "cpu/calls.hpp"
#include "cpu/markers.hpp"
#include "cpu/thread_attachment.hpp"
#include "cpu/tree_collector.hpp"
#include "trace/collected_events.hpp"

namespace nvprof::detail {

void FrameCollector::begin_frame(std::optional<std::uint64_t> now) noexcept {
  ThreadState& thread = get_thread_state();
  ThreadTree* tree = attach(model_.profiler_id);
  threads_.frame_tree.store(tree, std::memory_order_relaxed);
  frame_thread_ = &thread;
  if (thread.open_frame_id != model_.profiler_id) outer_profiler_id_ = thread.open_frame_id;
  thread.open_frame_id = model_.profiler_id;

  model_.frame.set_open(true);
  counted_ = model_.enabled.load(std::memory_order_relaxed);
  if (threads_.has_marker_tool && counted_ && tree != nullptr) {
    close_range(this);  // The last frame that began on this thread may have ended on another.
    open_range(this, NVPROF_LITERAL("Frame"), registered_name_, model_.frame.get_index());
  }
  begin_ticks_ = now ? *now : model_.clock.now();
  threads_.frame_wait_ticks.store(0, std::memory_order_relaxed);
  model_.frame.set_begin_ticks(begin_ticks_);
}

FrameSample FrameCollector::measure_frame(std::uint64_t now) noexcept {
  FrameSample sample{.counted = true,
                     .index = model_.frame.get_index(),
                     .begin_ticks = begin_ticks_,
                     .end_ticks = now};
  std::uint64_t wait_ticks = threads_.frame_wait_ticks.load(std::memory_order_relaxed);
  const ThreadTree* tree = find_own_tree(model_.profiler_id);
  if (tree != nullptr && tree->open_waits != 0) wait_ticks += get_wait_ticks_in_frame(*tree, now);

  const double duration = get_signed_difference(now, begin_ticks_);
  const double gap =
      previous_end_ticks_ ? get_signed_difference(begin_ticks_, *previous_end_ticks_) : 0;
  if (duration < 0 || gap < 0) {
    model_.problems.add(Problem::clock_went_back);
    sample.interval_ticks = sample.work_ticks = invalid_sample;
  } else {
    sample.interval_ticks = gap + duration;
    sample.work_ticks = std::max(0.0, duration - static_cast<double>(wait_ticks));
    if (previous_has_no_gap_) sample.previous_gap_ticks = gap;
  }
  previous_has_no_gap_ = !previous_end_ticks_;
  previous_end_ticks_ = now;
  return sample;
}

void FrameCollector::end_frame(std::uint64_t now, Statistics* statistics) noexcept {
  NVPROF_ASSERT(model_.frame.is_open());
  const std::uint64_t index = model_.frame.get_index();
  model_.frame.set_open(false);
  if (threads_.has_marker_tool) close_range(this);
  if (counted_) collect_frame(measure_frame(now), statistics);
  if (!counted_ || !model_.enabled.load(std::memory_order_relaxed)) forget_previous_frame();
  poll_gpu();
  restore_outer_frame();
  if (counted_ && work_queues_.has_queues()) work_queues_.collect(index);
}

void FrameCollector::restore_outer_frame() noexcept {
  ThreadState& thread = get_thread_state();
  const std::uint32_t outer_id = std::exchange(outer_profiler_id_, 0);
  if (&thread != frame_thread_ || thread.open_frame_id != model_.profiler_id) return;
  // The outer frame may have ended meanwhile: the frames of two profilers need not nest.
  const ThreadTree* outer = outer_id != 0 ? find_own_tree(outer_id) : nullptr;
  const bool nested = outer != nullptr && outer->model.frame.is_open();
  thread.open_frame_id = nested ? outer_id : 0;
  if (nested) reattach(outer_id);
}

void FrameCollector::collect_tree(ThreadTree& tree, bool counted, Statistics* statistics) noexcept {
  TreeCollector collector(tree, counted);
  collector.update_active_nodes();
  ActiveNode* const last = tree.active_nodes.end();
  for (ActiveNode* active = tree.active_nodes.begin(); active != last; ++active) {
    if (statistics != nullptr) active = add_calls_directly(*statistics, collector, active, last);
    if (active == last) break;
    if (has_calls(*active)) collector.collect_calls(*active);
  }
  collector.finish_frame(!counted || model_.frame.get_index() < warmup_end_frame_);
}

void FrameCollector::collect_frame(FrameSample sample, Statistics* statistics) noexcept {
  const Lock lock(model_.mutex);
  SampleBatch& batch = model_.batch;
  // Without memory for the frame, its calls stay in their nodes and count toward a later frame.
  if (batch.frames.reserve_additional(1)) {
    const std::size_t first_value = batch.values.size();
    const bool can_add_directly = batch.frames.empty() && sample.index >= warmup_end_frame_ &&
                                  threads_.counter_sampler.size() == 0;
    threads_.destroy_trees_if([&](ThreadTree& tree) {
      collect_tree(tree, sample.counted, can_add_directly ? statistics : nullptr);
      return tree.owner_thread == nullptr && tree.active_nodes.empty();
    });
    sample.calls_end = batch.calls.size();
    sample.values_end = batch.values.size();
    batch.frames.push_reserved(sample);
    if (sample.counted && threads_.trace.is_open()) {
      trace_frame(model_, threads_.trace, sample, std::span(batch.values).subspan(first_value));
    }
  }
  if (!sample.counted) return;
  model_.frame.set_index(sample.index + 1);
  threads_.trace.set_frame(sample.index + 1);
}

std::uint32_t FrameCollector::reset(std::uint32_t warmup_frames) noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  const bool is_open = model_.frame.is_open();
  if (!is_open) {
    collect_frame({.counted = false}, nullptr);
    work_queues_.collect(std::nullopt);
  }
  forget_previous_frame();
  const bool skips_open_frame = is_open && warmup_frames != ~std::uint32_t{0};
  const std::uint32_t skipped_frames = warmup_frames + (skips_open_frame ? 1 : 0);
  warmup_end_frame_ = model_.frame.get_index() + skipped_frames;
  return skipped_frames;
}

void FrameCollector::forget_previous_frame() noexcept {
  previous_end_ticks_.reset();
  previous_has_no_gap_ = false;
}

void FrameCollector::on_enabled_changed(bool enabled) noexcept {
  NVPROF_ASSERT(model_.frame.mutex.is_locked_by_caller());
  counted_ = counted_ || (enabled && model_.frame.is_open());
  if (!enabled && !model_.frame.is_open()) forget_previous_frame();
}

void FrameCollector::poll_gpu() noexcept {
  gpu_.for_each_source([](GpuResultSource& source) { source.poll(); });
}

void collect_once_sections(ThreadRegistry& threads) noexcept {
  const Lock lock(threads.model.mutex);
  threads.for_each_tree([](ThreadTree& tree) { TreeCollector(tree).collect_once_sections(); });
}

}  // namespace nvprof::detail
