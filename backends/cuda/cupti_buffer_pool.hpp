#pragma once

#include <atomic>
#include <mutex>

#include "nvprof/gpu.hpp"

namespace nvprof::detail {

/// Supplies the buffers that CUPTI writes its records to, and numbers them in the order of CUPTI's
/// requests. It is thread-safe.
///
/// Declining a request can crash CUPTI before CUDA 12.9. When the profiler has no memory left, or
/// none is attached, a buffer therefore comes from `malloc` and is freed when CUPTI returns it.
class CuptiBufferPool {
 public:
  /// CUPTI returns a buffer only after all of its tasks have finished. A GPU that is never idle
  /// therefore delivers only full buffers, and their size determines the latency of results.
  static constexpr std::size_t records_per_buffer = 64;
  static constexpr std::size_t bytes_per_buffer = records_per_buffer * 256;

  /// Allocates further buffers from `device`, until `detach`.
  void attach(GpuDevice& device) noexcept;

  /// Frees the idle buffers. CUPTI may still write to the outstanding ones, which are leaked.
  void detach() noexcept;

  /// Returns a buffer for CUPTI. Returns null only if `malloc` fails.
  std::uint8_t* acquire_buffer() noexcept;

  /// Takes `data` back from CUPTI. Ignores a buffer that another tool supplied.
  void release_buffer(const std::uint8_t* data) noexcept;

  /// Returns the sequence number that the next buffer will get.
  std::uint64_t get_next_sequence() noexcept;

  /// Returns the lowest sequence number whose buffer CUPTI has not returned.
  std::uint64_t get_oldest_sequence() noexcept;

  /// Counts a launch that has produced at least one record.
  void count_launch() noexcept { launch_count_.fetch_add(1, std::memory_order_relaxed); }

  /// Returns whether there have been more launches than the outstanding buffers can hold, which
  /// means that their records do not come to this pool.
  bool is_bypassed() noexcept;

 private:
  struct Buffer {
    Buffer* next;
    std::uint64_t sequence;
    bool is_from_malloc;
    alignas(8) std::uint8_t data[bytes_per_buffer];
  };

  std::mutex mutex_;
  GpuDevice* device_ = nullptr;
  Buffer* idle_buffers_ = nullptr;
  Buffer* oldest_buffer_ = nullptr;  ///< Heads the list of the buffers that CUPTI holds.
  Buffer** list_end_ = &oldest_buffer_;
  std::size_t outstanding_count_ = 0;
  std::uint64_t next_sequence_ = 0;
  std::atomic<std::size_t> launch_count_{0};  ///< Since a buffer was last acquired or released.
};

}  // namespace nvprof::detail
