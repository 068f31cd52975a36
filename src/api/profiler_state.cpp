#include "api/profiler_state.hpp"

#include "analysis/ingest.hpp"
#include "cpu/host_allocator.hpp"
#include "cpu/thread_attachment.hpp"
#include "trace/collected_events.hpp"

namespace nvprof::detail {
namespace {

constexpr std::size_t state_alignment = Memory::get_alignment(sizeof(ProfilerState));

/// Limits the batch that builds up while a reader holds the statistics.
constexpr std::size_t max_pending_batch_bytes = std::size_t{64} << 20U;
/// A batch of several frames that has grown beyond this is freed after it is consumed.
constexpr std::size_t max_retained_batch_bytes = std::size_t{256} << 10U;

}  // namespace

ProfilerState::ProfilerState(const Config& config, const Error& config_error,
                             const Allocator& allocator) noexcept
    : Model(config, allocator, destroy),
      setup_error(config_error),
      collector(threads, gpu, work_queues, config.warmup_frames),
      statistics(*this, config),
      config_(config) {}

ProfilerState* ProfilerState::create(const Config& config, const Error& config_error) noexcept {
  const Allocator allocator = get_process_allocator();
  void* storage = allocator.allocate(allocator.user, sizeof(ProfilerState), state_alignment);
  if (storage == nullptr) return nullptr;
  auto* state = new (storage) ProfilerState(config, config_error, allocator);
  if (!state->sections.init() || !state->statistics.init() || !state->analyzer.init() ||
      !state->batch.frames.reserve(1) || !state->consumed_batch_.frames.reserve(1)) {
    state->release_reference();
    return nullptr;
  }
  register_profiler(state->threads);
  return state;
}

void ProfilerState::close() noexcept {
  threads.counter_sampler.deselect_all();
  unregister_profiler(threads);
  {
    const Lock lock(statistics_mutex_);
    analyzer.release();
    statistics.release();
  }
  release_reference();
}

void ProfilerState::destroy(Model& model) noexcept {
  auto* state = static_cast<ProfilerState*>(&model);
  const Allocator allocator = model.memory.get_allocator();
  state->~ProfilerState();
  allocator.release(allocator.user, state, sizeof(ProfilerState), state_alignment);
}

void ProfilerState::consume_batch() noexcept {
  NVPROF_ASSERT(statistics_mutex_.is_locked_by_caller());
  SectionIndex section_end = 0;
  {
    const Lock lock(mutex);
    batch.swap(consumed_batch_);
    if (!work_queues.batch.frames.empty()) work_queues.batch.swap(consumed_queue_batch_);
    section_end = sections.get_end_index();
  }
  if (!consumed_queue_batch_.frames.empty()) {
    if (!closed.load()) ingest_batch(consumed_queue_batch_, statistics, analyzer);
    consumed_queue_batch_.clear();
  }
  if (!closed.load()) ingest_batch(consumed_batch_, section_end, statistics, analyzer);
  if (NVPROF_UNLIKELY(consumed_batch_.frames.size() > 1) &&
      consumed_batch_.get_size_bytes() > max_retained_batch_bytes) {
    consumed_batch_.release();
  }
  consumed_batch_.clear();
}

void ProfilerState::trace_gauges() noexcept {
  const Lock lock(mutex);
  for (SectionIndex index = statistics.get_row(SectionTable::counters_root).first_child;
       index != no_section; index = statistics.get_row(index).next) {
    if (sections[index].kind != SectionKind::gauge) continue;
    trace_value(
        *this, trace, index,
        {.time_ticks = frame.get_begin_ticks(), .value = statistics.get_row(index).gauge.value});
  }
}

void ProfilerState::end_frame(std::uint64_t now) noexcept {
  if (!statistics_mutex_.try_lock()) {
    collector.end_frame(now, nullptr);
    captures.end_frame(now, std::nullopt);
    return publish_batch();
  }
  const Lock lock(statistics_mutex_, std::adopt_lock);
  const std::uint64_t frame_before = frame.get_index();
  if (captures.consume_gauge_request()) trace_gauges();
  collector.end_frame(now, &statistics);
  consume_batch();
  const HitchLog& hitches = analyzer.hitches;
  captures.end_frame(
      now, hitches.size() != 0 ? std::optional(hitches[hitches.size() - 1].frame) : std::nullopt);
  statistics.reclaim_idle_rows();
  if (frame.get_index() != frame_before && OwnCostMeter::should_sample(*this)) {
    analyzer.own_cost.add_end_frame(clock.now() - now);
  }
}

void ProfilerState::publish_batch() noexcept {
  if (!statistics_mutex_.try_lock()) {
    {
      const Lock lock(mutex);
      // The next frame may double the batch, and growing an array holds the old one beside the new.
      const std::size_t pending_bytes = batch.get_size_bytes();
      if (pending_bytes < max_pending_batch_bytes &&
          memory.get_used_bytes() + 3 * pending_bytes < memory.get_cap_bytes()) {
        return;
      }
    }
    statistics_mutex_.lock();
  }
  const Lock lock(statistics_mutex_, std::adopt_lock);
  consume_batch();
  if (!closed.load()) statistics.reclaim_idle_rows();
}

Error ProfilerState::set_window(std::uint32_t window_frames) noexcept {
  NVPROF_ASSERT(statistics_mutex_.is_locked_by_caller());
  Config requested = config_;
  requested.window_frames = window_frames;
  memory.set_cap_bytes(std::max(get_memory_cap_bytes(config_), get_memory_cap_bytes(requested)));
  const bool resized = statistics.set_window(window_frames);
  if (resized) config_ = requested;
  memory.set_cap_bytes(get_memory_cap_bytes(config_));
  if (resized) return {};
  return format_error("set_window: frames is %u, but there is not enough memory for that window",
                      window_frames);
}

}  // namespace nvprof::detail
