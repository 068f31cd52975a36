#include "work_queue/queue_counters.hpp"

#include "cpu/call_tracing.hpp"
#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"
#include "nvprof/work_queue.hpp"

namespace nvprof::detail {

QueueCounters::~QueueCounters() {
  for (const ThreadSlot& slot : thread_slots_) model.memory.destroy(slot.shard.load());
  name.release(model.memory);
}

NVPROF_INLINE QueueShard* QueueCounters::get_thread_shard() noexcept {
  const void* thread = get_thread_id();
  const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(thread) * 0x9E3779B97F4A7C15U;
  const auto first_index = static_cast<std::size_t>(hash >> (64 - slot_index_bits));
  if (NVPROF_UNLIKELY(thread_slots_[first_index].thread.load(std::memory_order_relaxed) !=
                      thread)) {
    return find_or_add_shard(thread, first_index);
  }
  return thread_slots_[first_index].shard.load(std::memory_order_acquire);
}

QueueShard* QueueCounters::find_or_add_shard(const void* thread, std::size_t first_index) noexcept {
  constexpr std::size_t max_probes = 8;
  for (std::size_t probe = 0; probe < max_probes; ++probe) {
    ThreadSlot& slot = thread_slots_[(first_index + probe) % thread_slots_.size()];
    const void* owner = slot.thread.load(std::memory_order_relaxed);
    if (owner == thread) return slot.shard.load(std::memory_order_acquire);
    if (owner != nullptr || !slot.thread.compare_exchange_strong(owner, thread)) continue;
    void* memory = model.memory.allocate_bulk(sizeof(QueueShard));
    if (memory == nullptr) return nullptr;
    auto* shard = new (memory) QueueShard;
    shard->next = first_shard_.load();
    while (!first_shard_.compare_exchange_weak(shard->next, shard)) {
    }
    slot.shard.store(shard, std::memory_order_release);
    return shard;
  }
  return nullptr;
}

NVPROF_INLINE void QueueCounters::increment_total(QueueShard::Total QueueShard::* total) noexcept {
  if (QueueShard* shard = get_thread_shard()) {
    QueueShard::add<true>(shard->*total, 1);
  } else {
    QueueShard::add<false>(shared_shard_.*total, 1);
  }
}

void QueueCounters::finish_item(std::uint64_t enqueued, std::uint64_t started,
                                std::uint64_t finished) noexcept {
  std::uint64_t wait = started - enqueued;
  std::uint64_t run = finished - started;
  if (NVPROF_UNLIKELY(is_negative_duration(wait | run))) {
    // Two cores may read the clock slightly out of order. A larger step back is counted as a
    // problem.
    constexpr double tolerated_ns = 1000;
    const double min_ticks =
        std::min(get_signed_difference(wait, 0), get_signed_difference(run, 0));
    if (model.clock.to_ns(min_ticks) < -tolerated_ns)
      return model.problems.add(Problem::clock_went_back);
    if (is_negative_duration(wait)) wait = 0;
    if (is_negative_duration(run)) run = 0;
  }
  if (NVPROF_UNLIKELY(threads_.is_tracing())) {
    trace_queue_item(model.profiler_id, {.queue_name = &name,
                                         .enqueued_ticks = finished - run - wait,
                                         .started_ticks = finished - run,
                                         .finished_ticks = finished});
  }
  if (QueueShard* shard = get_thread_shard()) {
    shard->add_finished_item<true>(wait, run);
  } else {
    shared_shard_.add_finished_item<false>(wait, run);
  }
}

std::uint64_t QueueCounters::get_depth() const noexcept {
  const auto sum = [this](QueueShard::Total QueueShard::* total) {
    std::uint64_t result = 0;
    for (const QueueShard* shard = first_shard_.load(); shard != nullptr; shard = shard->next) {
      result += (shard->*total).load(std::memory_order_acquire);
    }
    return result;
  };
  // Read the dequeued count first, so that every item in it is also in the enqueued count.
  const std::uint64_t dequeued_count = sum(&QueueShard::dequeued_count) + discarded_count_;
  return std::max(sum(&QueueShard::enqueued_count), dequeued_count) - dequeued_count;
}

ItemFrame QueueCounters::collect(Vector<ItemSample>* samples) noexcept {
  NVPROF_ASSERT(model.mutex.is_locked_by_caller());
  ItemFrame frame;
  for (QueueShard* shard = first_shard_.load(); shard != nullptr; shard = shard->next) {
    shard->collect(model.clock, frame, samples);
  }
  frame.depth = get_depth();
  return frame;
}

WorkQueueRegistry::~WorkQueueRegistry() {
  for (QueueCounters* queue : queues_) model_.memory.destroy(queue);
}

QueueCounters* WorkQueueRegistry::add_queue(const Name& name) noexcept {
  NVPROF_ASSERT(model_.mutex.is_locked_by_caller());
  if (queues_.size() == max_work_queues || !queues_.reserve_additional(1)) return nullptr;
  auto* queue = model_.memory.create<QueueCounters>(threads_);
  if (queue == nullptr || !queue->name.assign(model_.memory, name.text, name.size)) {
    model_.memory.destroy(queue);
    return nullptr;
  }
  queue->name_hash = name.hash;
  queues_.push_reserved(queue);
  has_queues_.store(true, std::memory_order_relaxed);
  return queue;
}

QueueCounters* WorkQueueRegistry::open(const Name& name) noexcept {
  const Name checked = validate_name(model_, name);
  const Lock lock(model_.mutex);
  QueueCounters** found = std::ranges::find(queues_, checked.hash, &QueueCounters::name_hash);
  QueueCounters* queue = found != queues_.end() ? *found : add_queue(checked);
  if (queue == nullptr) {
    model_.problems.add(Problem::queue_overflow);
  } else if (queue->user_count.fetch_add(1) == 0) {
    queue->discard_waiting_items();  // They were destroyed with the previous queue of this name.
  }
  return queue;
}

void WorkQueueRegistry::collect(std::optional<std::uint64_t> frame) noexcept {
  // Limits the backlog while a reader holds the lock.
  constexpr std::size_t max_items = 1U << 18U;
  const Lock lock(model_.mutex);
  for (std::uint32_t index = 0; index < queues_.size(); ++index) {
    QueueCounters& queue = *queues_[index];
    // Without memory for the frame, its events stay in their shards and count toward a later frame.
    if (frame && !batch.frames.reserve_additional(1)) return;
    const bool in_use = queue.user_count.load() != 0;
    ItemFrame items =
        queue.collect(frame && batch.items.size() < max_items ? &batch.items : nullptr);
    if (!frame || (!in_use && items.count + items.found_full == 0)) continue;
    items.frame = *frame;
    batch.frames.push_reserved({.queue = index,
                                .name = queue.name.get_view(),
                                .items = items,
                                .items_end = batch.items.size()});
  }
}

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

using detail::QueueShard;

WorkQueue::~WorkQueue() {
  if (counters_ == nullptr) return;
  counters_->user_count.fetch_sub(1);
  counters_->model.release_reference();
}

QueueItem WorkQueue::enqueued() noexcept {
  QueueItem item;
  if (counters_ == nullptr || !counters_->model.enabled.load(std::memory_order_relaxed)) {
    return item;
  }
  counters_->increment_total(&QueueShard::enqueued_count);
  item.stage_ = QueueItem::Stage::waiting;
  item.enqueued_ = counters_->model.clock.now();
  return item;
}

void WorkQueue::started(QueueItem& item) noexcept {
  if (counters_ == nullptr || item.stage_ == QueueItem::Stage::untracked) return;
  if (item.stage_ != QueueItem::Stage::waiting) {
    return counters_->model.problems.add(Problem::queue_misuse);
  }
  counters_->increment_total(&QueueShard::dequeued_count);
  item.stage_ = QueueItem::Stage::running;
  item.started_ = counters_->model.clock.now();
}

void WorkQueue::finished(QueueItem& item) noexcept {
  if (counters_ == nullptr || item.stage_ == QueueItem::Stage::untracked) return;
  if (item.stage_ != QueueItem::Stage::running) {
    counters_->model.problems.add(Problem::queue_misuse);
    return cancelled(item);
  }
  item.stage_ = QueueItem::Stage::done;
  counters_->finish_item(item.enqueued_, item.started_, counters_->model.clock.now());
}

void WorkQueue::cancelled(QueueItem& item) noexcept {
  if (counters_ == nullptr || item.stage_ == QueueItem::Stage::untracked) return;
  if (item.stage_ == QueueItem::Stage::waiting)
    counters_->increment_total(&QueueShard::dequeued_count);
  item.stage_ = QueueItem::Stage::done;
}

void WorkQueue::found_full() noexcept {
  if (counters_ != nullptr && counters_->model.enabled.load(std::memory_order_relaxed)) {
    counters_->increment_total(&QueueShard::found_full);
  }
}

NVPROF_END_NAMESPACE
