// Stores the CUDA events behind the core's timestamp slots, for every context of the process.
//
// The host may destroy a context without notice, and using its handle or its events afterwards is
// undefined behavior. They are therefore used only when the context is known to be alive: it is a
// device's primary context and still has its id, it is current to the calling thread, or a scope
// is beginning on one of its streams.
#pragma once

#include <array>
#include <atomic>
#include <expected>
#include <mutex>

#include "../common/device_memory.hpp"
#include "context_clock.hpp"

namespace nvprof::detail {

constexpr std::size_t max_cuda_contexts = 32;
constexpr std::size_t max_cuda_queues = 128;

struct EventSet;

/// Holds the state of one context. An entry is reused for other contexts but never freed. The
/// store's mutex guards the fields that are not atomic.
struct CudaContext {
  std::atomic<std::uint64_t> id{0};  ///< The driver's id plus one; zero while the entry is free.
  std::atomic<std::uint64_t> last_used_epoch{0};
  /// Set when a poll could not tell whether the context is alive. Its next scope reads the results.
  std::atomic<bool> has_deferred_read{false};
  CuContext handle = nullptr;
  int device = 0;
  bool is_primary = false;
  bool has_faulted = false;
  ContextClock clock;
  EventSet* event_sets = nullptr;
};

/// Refers to a context, and detects when its entry has been freed or reused.
struct ContextRef {
  CudaContext* entry = nullptr;
  std::uint64_t id = 0;

  bool is_valid() const noexcept { return id != 0 && entry->id.load() == id; }
  bool operator==(const ContextRef&) const = default;
};

/// Says where a `GpuStream` records its events.
struct EventTarget {
  ContextRef context;
  CudaStream stream = nullptr;  ///< Null makes the next timestamp invalid.
  std::atomic<std::uint64_t> write_count{0};
};

class EventStore final : public GpuProvider {
 public:
  EventStore(GpuDevice& device, const CudaFunctions& cuda, std::uint32_t max_scopes) noexcept
      : device_(device), cuda_(cuda), blocks_(device, max_scopes) {}
  ~EventStore();

  /// Finds or adds the context of `stream`, which must be alive, and performs its deferred read.
  std::expected<ContextRef, CuResult> use_context_of(CudaStream stream) noexcept;

  /// Shows `result`, which an earlier launch caused, in the diagnostics unless it is a repeat.
  void report_fault(CuResult result) noexcept;

  /// Returns the device ordinal of `context`.
  int get_device(ContextRef context) noexcept;

  /// Makes `queue` use the clock of `context`.
  void set_queue_context(GpuQueue queue, ContextRef context) noexcept;

  /// Returns how many timestamps of `queue` the core has read or given up.
  std::uint64_t get_read_count(GpuQueue queue) noexcept;

  /// Returns a number that grows with each poll that has work in flight, which is about once a
  /// frame, and whenever a live context is evicted.
  std::uint64_t get_epoch() const noexcept { return epoch_.load(std::memory_order_relaxed); }

  bool create_slots(GpuSlots slots) noexcept override;
  void write_timestamp(void* target, GpuSlot slot) noexcept override;
  bool begin_reading() noexcept override;
  GpuReadStatus read(const GpuRead& request, std::uint64_t* ticks) noexcept override;
  bool read_clock(GpuQueue queue, std::uint64_t& ticks) noexcept override;

 private:
  /// The core reuses a block of slots for any context, so a block does not own its events.
  struct Block {
    EventSet* event_set = nullptr;
  };

  struct QueueState {
    ContextRef context;
    std::uint64_t read_count = 0;
  };

  CudaContext* find_context(std::uint64_t id) noexcept;
  std::expected<ContextRef, CuResult> add_context(CuContext handle, std::uint64_t id) noexcept;
  void perform_deferred_read(ContextRef context) noexcept;
  void attach_event_set(Block& block, const EventTarget& target) noexcept;

  // The caller of these holds `mutex_`.
  bool is_primary_context(CuContext handle, int device) const noexcept;
  bool verify_context(CudaContext& context) noexcept;
  void remove_context(CudaContext& context) noexcept;
  void destroy_events(CudaContext& context) noexcept;
  EventSet* acquire_event_set(CudaContext& context) noexcept;
  bool check_result(CudaContext& context, CuResult result) noexcept;
  bool refresh_clock(CudaContext& context, const ContextGuard& guard) noexcept;
  void resolve_events(EventSet& set, std::uint32_t end) noexcept;
  GpuReadStatus poll_events(EventSet* set, std::uint32_t end) noexcept;

  GpuDevice& device_;
  const CudaFunctions& cuda_;
  PageTable<Block, gpu_block_slots> blocks_;
  std::atomic<std::uint64_t> epoch_{0};
  std::atomic<CuResult> reported_fault_{CuResult::success};
  /// It is locked inside the core's locks, so its holder must not take the device's lock.
  std::mutex mutex_;
  std::array<CudaContext, max_cuda_contexts> contexts_;
  std::array<QueueState, max_cuda_queues> queues_;
};

}  // namespace nvprof::detail
