#pragma once

#include <array>
#include <optional>

#include "base/memory.hpp"
#include "base/mutex.hpp"

namespace nvprof::detail {

constexpr std::uint32_t max_gpu_queues = 256;

/// Identifies a GPU queue in results. `api` and `name` never change once the queue is registered,
/// so they can be read without a lock. The other fields require `Model::mutex`.
struct QueueLabel {
  StoredName api;
  StoredName name;
  StoredName device;
  std::uint32_t valid_bits = 0;
  double ns_per_tick = 0;
  bool in_use = false;
};

/// Assigns each GPU queue of a profiler the index that its samples carry.
class GpuQueueRegistry {
 public:
  /// Constructs an empty registry whose functions, apart from `get_label`, take `mutex`.
  GpuQueueRegistry(Memory& memory, Mutex& mutex) noexcept : memory_(memory), mutex_(mutex) {}
  ~GpuQueueRegistry();

  /// Returns the index for a queue, or nothing past `max_gpu_queues` or the memory cap. A released
  /// queue with the same `api` and `name` is reused, so its statistics continue. If that name is in
  /// use, the new queue gets a number after it.
  std::optional<std::uint32_t> register_queue(const char* api, const char* name) noexcept;

  /// Records the name of the device of `queue` and the properties of its timestamps.
  void set_device(std::uint32_t queue, const char* device, std::uint32_t valid_bits,
                  double ns_per_tick) noexcept;

  /// Makes `queue` available to the next `register_queue` call with its name.
  void release_queue(std::uint32_t queue) noexcept;

  const QueueLabel& get_label(std::uint32_t queue) const noexcept {
    NVPROF_ASSERT(queue < max_gpu_queues);
    return labels_[queue];
  }

 private:
  Memory& memory_;
  Mutex& mutex_;
  std::array<QueueLabel, max_gpu_queues> labels_{};
};

}  // namespace nvprof::detail
