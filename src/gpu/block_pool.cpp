#include "gpu/block_pool.hpp"

#include <functional>

namespace nvprof::detail {
namespace {

constexpr std::size_t initial_reserve_blocks = 160;  // 10,240 scopes.
constexpr std::size_t min_estimated_blocks = 8;      // 512 scopes.
/// A reusable list of unknown demand may reserve this fraction of the blocks that are not in use.
constexpr std::size_t reusable_share_divisor = 12;
/// A block from `release_recent_block` is reused after this many frames, or newer blocks.
constexpr std::uint64_t recent_frame_count = 4;
constexpr std::size_t max_recent_blocks = 256;
/// A driver that is out of memory fails slowly, so `create_slots` is retried only after this many
/// requests or in the next frame.
constexpr std::uint32_t backoff_request_count = 1024;

constexpr std::size_t count_blocks(std::size_t slots) {
  return (slots + gpu_block_slots - 1) / gpu_block_slots;
}

}  // namespace

BlockPool::BlockPool(Model& model, GpuProvider& provider, const GpuDeviceInfo& info) noexcept
    : model_(model),
      memory_(model.memory),
      provider_(&provider),
      in_flight_block_limit_(count_blocks(std::size_t{2} * info.max_scopes_in_flight)),
      max_blocks_(info.resets_on_host ? in_flight_block_limit_ : 2 * in_flight_block_limit_),
      resets_on_host_(info.resets_on_host),
      blocks_(memory_),
      clean_(memory_),
      dirty_(memory_),
      clean_block_target_(std::min(initial_reserve_blocks, (in_flight_block_limit_ + 7) / 8)) {}

BlockPool::~BlockPool() {
  for (Block* block : blocks_) memory_.destroy(block);
}

Block* BlockPool::pop_free_block(Vector<std::uint32_t>& free_indices) noexcept {
  NVPROF_ASSERT(mutex_.is_locked_by_caller());
  if (free_indices.empty()) return nullptr;
  Block* block = blocks_[free_indices.back()];
  free_indices.pop();
  block->used.store(0, std::memory_order_relaxed);
  block->next.store(nullptr, std::memory_order_relaxed);
  block->counters.store(0, std::memory_order_relaxed);
  return block;
}

void BlockPool::update_frame() noexcept {
  NVPROF_ASSERT(mutex_.is_locked_by_caller());
  const std::uint64_t frame = model_.frame.get_index();
  if (std::exchange(frame_, frame) == frame) return;
  frame_demand_ = frame_list_count_ = frame_refill_count_ = backoff_requests_ = 0;
}

Block* BlockPool::acquire_dirty_or_new_block() noexcept {
  while (recent_count_ != 0 &&
         (model_.frame.get_index() - oldest_recent_->release_frame >= recent_frame_count ||
          recent_count_ > max_recent_blocks || (dirty_.empty() && blocks_.size() == max_blocks_))) {
    insert_free_block(*std::exchange(oldest_recent_, oldest_recent_->next.load()), false);
    --recent_count_;
  }
  if (!dirty_.empty()) return pop_free_block(dirty_);
  if (blocks_.size() == max_blocks_) return nullptr;
  update_frame();
  if (backoff_requests_ != 0) {
    --backoff_requests_;
    return nullptr;
  }
  Block* block = create_block();
  if (block == nullptr) backoff_requests_ = backoff_request_count;
  return block;
}

Block* BlockPool::create_block() noexcept {
  const std::size_t count = blocks_.size() + 1;
  if (!blocks_.reserve(count) || !clean_.reserve(count) || !dirty_.reserve(count)) return nullptr;
  auto* block = memory_.create<Block>();
  if (block == nullptr) return nullptr;
  block->first_slot = static_cast<GpuSlot>(blocks_.size() * gpu_block_slots);
  if (!provider_->create_slots({block->first_slot, gpu_block_slots})) {
    memory_.destroy(block);
    return nullptr;
  }
  blocks_.push_reserved(block);
  return block;
}

Block* BlockPool::acquire_clean_block() noexcept {
  const std::scoped_lock lock(mutex_);
  if (provider_ == nullptr) return nullptr;
  if (!clean_.empty() || !resets_on_host_) return pop_free_block(clean_);
  Block* block = acquire_dirty_or_new_block();
  if (block != nullptr && block->dirty_slot_count != 0) {
    provider_->reset_slots({block->first_slot, std::exchange(block->dirty_slot_count, 0)});
  }
  return block;
}

Block* BlockPool::acquire_any_block() noexcept {
  const std::scoped_lock lock(mutex_);
  if (provider_ == nullptr) return nullptr;
  Block* block = dirty_.empty() && clean_.size() > clean_block_target_
                     ? nullptr
                     : acquire_dirty_or_new_block();
  return block != nullptr ? block : pop_free_block(clean_);
}

Block* BlockPool::acquire_dirty_block() noexcept {
  const std::scoped_lock lock(mutex_);
  return provider_ != nullptr ? acquire_dirty_or_new_block() : nullptr;
}

void BlockPool::acquire_refill_blocks(Vector<Block*>& blocks) noexcept {
  const std::scoped_lock lock(mutex_);
  if (!blocks.reserve_additional(dirty_.size())) return;
  while (!dirty_.empty()) blocks.push_reserved(pop_free_block(dirty_));
}

void BlockPool::release_block(Block& block, bool clean) noexcept {
  const std::scoped_lock lock(mutex_);
  insert_free_block(block, clean);
}

void BlockPool::release_recent_block(Block& block) noexcept {
  const std::scoped_lock lock(mutex_);
  block.release_frame = model_.frame.get_index();
  if (recent_count_++ == 0) {
    oldest_recent_ = &block;
  } else {
    newest_recent_->next.store(&block, std::memory_order_relaxed);
  }
  newest_recent_ = &block;
}

void BlockPool::insert_free_block(Block& block, bool clean) noexcept {
  NVPROF_ASSERT(mutex_.is_locked_by_caller());
  Vector<std::uint32_t>& free_indices = clean ? clean_ : dirty_;
  const std::uint32_t index = block.first_slot / gpu_block_slots;
  NVPROF_ASSERT(index < blocks_.size() && blocks_[index] == &block);
  NVPROF_ASSERT(clean_.size() + dirty_.size() < blocks_.size());
  block.dirty_slot_count =
      clean ? 0 : std::max(block.dirty_slot_count, block.used.load(std::memory_order_relaxed));
  const bool is_lowest = free_indices.empty() || index < free_indices.back();
  free_indices.push_reserved(index);
  if (is_lowest) return;
  std::uint32_t* position =
      std::upper_bound(free_indices.begin(), free_indices.end() - 1, index, std::greater<>());
  std::copy_backward(position, free_indices.end() - 1, free_indices.end());
  *position = index;
}

void BlockPool::reset_on_host(GpuSlots slots) noexcept {
  const std::scoped_lock lock(mutex_);
  if (provider_ != nullptr) provider_->reset_slots(slots);
}

BlockPool::Reservation BlockPool::plan_reservation(const GpuListInfo& info,
                                                   bool has_counters) noexcept {
  const std::scoped_lock lock(mutex_);
  update_frame();
  const std::size_t list_index = std::min(frame_list_count_++, demand_by_list_index_.size() - 1);
  const auto make_reservation = [&](std::size_t block_count) {
    return Reservation{
        .block_count = static_cast<std::uint32_t>(std::min(block_count, in_flight_block_limit_)),
        .list_index = list_index};
  };
  // Each scope takes two slots. One more is for the timestamp that follows secondary lists.
  if (info.expected_scopes != 0) {
    // Pauses of counter queries, and the slots reserved for wide queries, need an extra block.
    return make_reservation(count_blocks(std::size_t{2} * info.expected_scopes + 1) +
                            (has_counters ? 1 : 0));
  }
  const std::size_t shortfall = clean_block_target_ - std::min(clean_.size(), clean_block_target_);
  if (shortfall == 0 && !has_counters) return make_reservation(0);

  // If a frame's scopes are spread evenly over n lists, none needs more than 1/n of the reserve.
  // The first list is often a small upload, so the second gets the same share as the first.
  const std::size_t divisor = std::max<std::size_t>(frame_refill_count_++, 1);
  const std::size_t even_share = (shortfall + divisor - 1) / divisor;
  const std::size_t previous_demand =
      demand_by_list_index_[list_index] + demand_by_list_index_[list_index] / 4;
  const std::size_t preferred =
      std::max({even_share, previous_demand,
                std::min(min_estimated_blocks, (in_flight_block_limit_ + 7) / 8)});
  const std::size_t in_use = blocks_.size() - clean_.size() - dirty_.size();
  // A reusable list may never be recorded again, so an estimate that is too low would be permanent.
  const std::size_t unused = in_flight_block_limit_ - std::min(in_use, in_flight_block_limit_);
  const std::size_t reusable_share = std::min(shortfall, unused / reusable_share_divisor);
  if (!info.single_use && previous_demand == 0 && reusable_share >= preferred) {
    return make_reservation(reusable_share);
  }
  if (in_use + preferred <= in_flight_block_limit_ / 2) return make_reservation(preferred);
  // Over half of the pool would be in use, and the rest must last until earlier lists are recycled.
  return make_reservation(
      previous_demand != 0 ? previous_demand
                           : std::clamp<std::size_t>(
                                 even_share, 1, (initial_reserve_blocks + divisor - 1) / divisor));
}

void BlockPool::record_demand(std::size_t list_index, std::size_t block_count) noexcept {
  const std::scoped_lock lock(mutex_);
  update_frame();
  demand_by_list_index_[list_index] =
      static_cast<std::uint32_t>(std::clamp<std::size_t>(block_count, 1, in_flight_block_limit_));
  frame_demand_ += block_count;
  clean_block_target_ = std::max(
      clean_block_target_, std::min(frame_demand_ + frame_demand_ / 4, in_flight_block_limit_ / 2));
}

void BlockPool::allow_stream_block() noexcept {
  const std::scoped_lock lock(mutex_);
  max_blocks_ = std::max(max_blocks_, in_flight_block_limit_ + 1);
}

void BlockPool::stop() noexcept {
  const std::scoped_lock lock(mutex_);
  provider_ = nullptr;
}

}  // namespace nvprof::detail
