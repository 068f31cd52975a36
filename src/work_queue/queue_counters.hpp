#pragma once

#include "cpu/thread_registry.hpp"
#include "nvprof/detail/assert.hpp"
#include "work_queue/queue_shard.hpp"

namespace nvprof::detail {

/// Holds the per-thread shards of all `WorkQueue`s with one name. It lives as long as its model.
class QueueCounters {
 public:
  explicit QueueCounters(const ThreadRegistry& threads) noexcept
      : model(threads.model), threads_(threads) {}
  ~QueueCounters();
  QueueCounters(const QueueCounters&) = delete;
  QueueCounters& operator=(const QueueCounters&) = delete;

  /// Adds one to the member `total` of the calling thread's shard.
  void increment_total(QueueShard::Total QueueShard::* total) noexcept;

  /// Records a finished item from the ticks at which it was `enqueued`, `started` and `finished`.
  void finish_item(std::uint64_t enqueued, std::uint64_t started, std::uint64_t finished) noexcept;

  /// Returns the totals since the last call, and appends item samples to `samples` unless it is
  /// null. This and `discard_waiting_items` require `Model::mutex`.
  ItemFrame collect(Vector<ItemSample>* samples) noexcept;
  /// Excludes the items that are waiting from the depth, because they will never be dequeued.
  void discard_waiting_items() noexcept {
    NVPROF_ASSERT(model.mutex.is_locked_by_caller());
    discarded_count_ += get_depth();
  }

  Model& model;
  StoredName name;
  std::uint64_t name_hash = 0;
  std::atomic<std::uint32_t> user_count{0};

 private:
  /// Maps a thread, identified by the address of its state, to its shard. A later thread with that
  /// address inherits the shard, so short-lived threads do not fill the table.
  struct ThreadSlot {
    std::atomic<const void*> thread{nullptr};
    std::atomic<QueueShard*> shard{nullptr};
  };
  static constexpr unsigned slot_index_bits = 8;

  /// Returns the calling thread's shard, or null if it must use `shared_shard_`.
  QueueShard* get_thread_shard() noexcept;
  QueueShard* find_or_add_shard(const void* thread, std::size_t first_index) noexcept;
  std::uint64_t get_depth() const noexcept;

  const ThreadRegistry& threads_;
  std::array<ThreadSlot, std::size_t{1} << slot_index_bits> thread_slots_;
  std::atomic<QueueShard*> first_shard_{&shared_shard_};
  std::uint64_t discarded_count_ = 0;
  QueueShard shared_shard_;
};

/// Owns the counters of a profiler's work queues.
class WorkQueueRegistry {
 public:
  explicit WorkQueueRegistry(const ThreadRegistry& threads) noexcept
      : batch(threads.model.memory),
        threads_(threads),
        model_(threads.model),
        queues_(model_.memory) {}
  ~WorkQueueRegistry();

  /// Returns the queue `name`, adding it if necessary, and increments its user count. Past a limit
  /// it counts `Problem::queue_overflow` and returns null.
  QueueCounters* open(const Name& name) noexcept;

  bool has_queues() const noexcept { return has_queues_.load(std::memory_order_relaxed); }

  /// Adds the events since the last call to `batch` for `frame`, or discards them if `frame` is
  /// empty.
  void collect(std::optional<std::uint64_t> frame) noexcept;

  WorkQueueBatch batch;  ///< Guarded by `Model::mutex`.

 private:
  QueueCounters* add_queue(const Name& name) noexcept;

  const ThreadRegistry& threads_;
  Model& model_;
  Vector<QueueCounters*> queues_;
  std::atomic<bool> has_queues_{false};
};

}  // namespace nvprof::detail
