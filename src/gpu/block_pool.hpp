#pragma once

#include "base/mutex.hpp"
#include "gpu/timestamp_record.hpp"
#include "model/model.hpp"
#include "nvprof/gpu.hpp"

namespace nvprof::detail {

/// The nesting limit of spans, which is the range of `TimestampRecord::depth`.
constexpr std::size_t max_span_depth = 256;

/// The largest number of slots that one timestamp occupies: one for each view of a multiview pass.
constexpr std::uint32_t max_timestamp_width = 32;

/// The begin timestamp of a span whose end has not been resolved yet.
struct SpanBegin {
  std::uint64_t tick;
  std::uint32_t trace_link;
};

/// The open spans of one writer, indexed by depth.
using SpanBeginStack = std::array<SpanBegin, max_span_depth>;

/// Sets of counters for each slot. They describe the work between the previous timestamp and the
/// timestamp of that slot.
struct QueryMasks {
  std::uint8_t queried[gpu_block_slots];  ///< The slot's query has results for these counters.
  std::uint8_t valid[gpu_block_slots];    ///< The query covered all work that affects these.
};

/// `gpu_block_slots` consecutive slots, with a record of what each timestamp means.
struct Block {
  GpuSlot first_slot = 0;
  /// The leading slots that a host reset must cover, as of the block's last release.
  std::uint32_t dirty_slot_count = gpu_block_slots;
  /// The number of slots written. Its release store publishes `records` to the reading thread.
  std::atomic<std::uint32_t> used{0};
  /// The writer's next block. Once it is set, `used` is final.
  std::atomic<Block*> next{nullptr};
  std::uint64_t first_frame = 0;    ///< For streams: the base of `TimestampRecord::frame_offset`.
  std::uint64_t release_frame = 0;  ///< For `BlockPool::release_recent_block`.
  /// The counters whose queries are prepared. A nonzero release store publishes `query_masks`.
  std::atomic<CounterSet> counters{0};
  TimestampRecord records[gpu_block_slots]{};
  QueryMasks query_masks{};
};

/// Owns the timestamp slots of a device. A block is clean if its slots are reset, and dirty
/// otherwise. All functions are thread-safe.
class BlockPool {
 public:
  BlockPool(Model& model, GpuProvider& provider, const GpuDeviceInfo& info) noexcept;
  ~BlockPool();

  /// Returns a clean block. Returns null at the cap, or if no block is clean and the device cannot
  /// reset on the host.
  Block* acquire_clean_block() noexcept;

  /// Returns a clean or dirty block, which the caller will reset. Returns null at the cap.
  Block* acquire_any_block() noexcept;

  /// Returns a dirty or new block, which the caller will reset. Returns null at the cap.
  Block* acquire_dirty_block() noexcept;

  /// Appends all dirty blocks to `blocks`. The caller will reset them to refill the clean reserve.
  void acquire_refill_blocks(Vector<Block*>& blocks) noexcept;

  /// Returns `block` to the pool. `clean` says whether its slots are reset.
  void release_block(Block& block, bool clean) noexcept;

  /// Returns the dirty `block` to the pool, which avoids resetting it in the next few frames. The
  /// Vulkan validation layer discards a host query reset that precedes the host's wait for the last
  /// use.
  void release_recent_block(Block& block) noexcept;

  /// Resets `slots`, which the caller must own and no pending GPU work may use.
  void reset_on_host(GpuSlots slots) noexcept;

  /// The blocks that a new list should acquire and reset before it records.
  struct Reservation {
    std::uint32_t block_count;
    std::size_t list_index;  ///< The list's position among those opened in its frame.
  };

  /// Returns how many blocks a new list should reset, on a device that cannot reset on the host.
  /// Such a list resets its blocks before it knows its demand, so unless `info` gives it the
  /// pool estimates it, and adds blocks to refill the clean reserve that other lists fall back on.
  /// The counter queries of the reserve are not reset, so a list with `has_counters` always gets
  /// its own blocks.
  Reservation plan_reservation(const GpuListInfo& info, bool has_counters) noexcept;

  /// Records that the list at `list_index` needed `block_count` blocks, for later reservations.
  void record_demand(std::size_t list_index, std::size_t block_count) noexcept;

  /// Raises the cap by one block, because a stream retains its last block after it has been read.
  void allow_stream_block() noexcept;

  /// Stops all calls to the provider. Later acquisitions return null.
  void stop() noexcept;

 private:
  Block* pop_free_block(Vector<std::uint32_t>& free_indices) noexcept;
  Block* acquire_dirty_or_new_block() noexcept;
  Block* create_block() noexcept;
  void insert_free_block(Block& block, bool clean) noexcept;

  /// Clears the per-frame fields if a new frame has begun.
  void update_frame() noexcept;

  const Model& model_;
  Memory& memory_;
  GpuProvider* provider_;
  /// The blocks that `GpuDeviceInfo::max_scopes_in_flight` scopes fill.
  const std::size_t in_flight_block_limit_;
  std::size_t max_blocks_;
  const bool resets_on_host_;
  Mutex mutex_;
  Vector<Block*> blocks_;
  // Indices of free blocks, in descending order, so that a list tends to get consecutive blocks.
  Vector<std::uint32_t> clean_;
  Vector<std::uint32_t> dirty_;
  /// The queue of `release_recent_block`. `Block::next` links it, from the oldest to the newest.
  Block* oldest_recent_ = nullptr;
  Block* newest_recent_ = nullptr;
  std::size_t recent_count_ = 0;
  std::size_t clean_block_target_;                         ///< The desired size of `clean_`.
  std::array<std::uint32_t, 256> demand_by_list_index_{};  ///< Zero means unknown.
  // These describe the frame in which the pool was last used.
  std::uint64_t frame_ = 0;
  std::size_t frame_demand_ = 0;
  std::size_t frame_list_count_ = 0;
  std::size_t frame_refill_count_ = 0;  ///< Lists whose reservation was estimated.
  std::uint32_t backoff_requests_ = 0;  ///< Requests to fail before `create_slots` is retried.
};

}  // namespace nvprof::detail
