#include "cupti_buffer_pool.hpp"

#include <cstdlib>
#include <new>
#include <utility>

namespace nvprof::detail {

void CuptiBufferPool::attach(GpuDevice& device) noexcept {
  detach();
  const std::lock_guard lock(mutex_);
  device_ = &device;
}

void CuptiBufferPool::detach() noexcept {
  const std::lock_guard lock(mutex_);
  while (idle_buffers_ != nullptr) {
    device_->release(std::exchange(idle_buffers_, idle_buffers_->next), sizeof(Buffer));
  }
  device_ = nullptr;
  oldest_buffer_ = nullptr;
  list_end_ = &oldest_buffer_;
  outstanding_count_ = 0;
  launch_count_.store(0, std::memory_order_relaxed);
}

std::uint8_t* CuptiBufferPool::acquire_buffer() noexcept {
  const std::lock_guard lock(mutex_);
  void* memory = nullptr;  // NOLINT(misc-const-correctness): placement new writes to it.
  if (idle_buffers_ != nullptr) {
    memory = std::exchange(idle_buffers_, idle_buffers_->next);
  } else if (device_ != nullptr) {
    memory = device_->allocate(sizeof(Buffer));
  }
  const bool is_from_malloc = memory == nullptr;
  if (is_from_malloc) memory = std::malloc(sizeof(Buffer));
  if (memory == nullptr) return nullptr;

  auto* buffer = new (memory) Buffer;  // CUPTI clears `data` itself.
  buffer->next = nullptr;
  buffer->sequence = next_sequence_++;
  buffer->is_from_malloc = is_from_malloc;
  *std::exchange(list_end_, &buffer->next) = buffer;
  ++outstanding_count_;
  launch_count_.store(0, std::memory_order_relaxed);
  return buffer->data;
}

void CuptiBufferPool::release_buffer(const std::uint8_t* data) noexcept {
  const std::lock_guard lock(mutex_);
  Buffer** link = &oldest_buffer_;
  while (*link != nullptr && (*link)->data != data) link = &(*link)->next;
  Buffer* buffer = *link;
  if (buffer == nullptr) return;

  *link = buffer->next;
  if (*link == nullptr) list_end_ = link;
  --outstanding_count_;
  launch_count_.store(0, std::memory_order_relaxed);
  if (buffer->is_from_malloc) return std::free(buffer);
  buffer->next = std::exchange(idle_buffers_, buffer);
}

std::uint64_t CuptiBufferPool::get_next_sequence() noexcept {
  const std::lock_guard lock(mutex_);
  return next_sequence_;
}

std::uint64_t CuptiBufferPool::get_oldest_sequence() noexcept {
  const std::lock_guard lock(mutex_);
  return oldest_buffer_ != nullptr ? oldest_buffer_->sequence : next_sequence_;
}

bool CuptiBufferPool::is_bypassed() noexcept {
  // A launching thread may call `count_launch` after the buffer with its record was released.
  constexpr std::size_t max_racing_launches = 16;
  const std::lock_guard lock(mutex_);
  return launch_count_.load(std::memory_order_relaxed) >
         outstanding_count_ * records_per_buffer + max_racing_launches;
}

}  // namespace nvprof::detail
