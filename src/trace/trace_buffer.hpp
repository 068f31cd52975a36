#pragma once

#include <array>

#include "base/mutex.hpp"
#include "trace/trace_events.hpp"

namespace nvprof::detail {

/// Holds a thread's name by value, so that it outlives the thread.
struct ThreadName {
  std::string_view get_view() const noexcept { return {text, size}; }

  char text[64];  ///< Null-terminated.
  std::uint8_t size;
};

/// Describes the producer of a chunk's events.
struct TraceSource {
  std::uint32_t number = 0;  ///< `ThreadTree::number`, or zero for the collector.
  bool frame_thread = false;
  ThreadName name{};
};

/// Names the two consumers, which read independently: a capture, and a flight recording's save.
enum class TraceReader : std::uint8_t { capture, flight };
constexpr std::size_t trace_reader_count = 2;

/// Holds 64 KiB of one producer's events.
struct TraceChunk {
  static constexpr std::uint32_t capacity = 2040;

  /// Holds a reader's next slot, and the state that applies to it.
  struct Position {
    std::uint32_t index = 0;
    TraceState state;
  };

  TraceChunk* next = nullptr;
  TraceSource source;
  std::uint64_t first_frame = 0;
  std::uint64_t last_frame = 0;  ///< Set when the chunk is sealed.
  std::array<Position, trace_reader_count> read_positions;
  /// The producer's release store of this count publishes the slots below it.
  std::atomic<std::uint32_t> slot_count{0};
  alignas(64) TraceSlot slots[capacity];
};

/// Holds one producer's write position. Only that producer uses it.
struct TraceWriter {
  TraceChunk* chunk = nullptr;
  std::uint32_t slot_count = TraceChunk::capacity;  ///< Without a chunk, it reads as full.
  TraceState state;                                 ///< The last state that it wrote.
};

/// Refers to the unread slots of a chunk. The chunk is not reused until they are marked as read.
struct TraceRange {
  TraceChunk* chunk;
  TraceChunk::Position position;
  std::uint32_t end;
};

/// Passes events from threads to capture files through a bounded pool of chunks. Each producer
/// fills its own chunk without a lock. When the pool is exhausted, events are dropped and counted.
class TraceBuffer {
 public:
  explicit TraceBuffer(const Allocator& allocator) noexcept : memory_(allocator, 0) {}
  ~TraceBuffer();

  // For producers.

  /// Appends `event` at `writer`. `get_source()` returns the producer's `TraceSource`; it is only
  /// called when the state has changed or the chunk is full.
  template <TraceEvent Event, class GetSource>
  NVPROF_INLINE void write(TraceWriter& writer, GetSource get_source, TraceKind kind,
                           SectionHandle section, const Event& event) noexcept {
    const TraceState state{state_.load(std::memory_order_relaxed)};
    if (NVPROF_UNLIKELY(writer.state.bits != state.bits ||
                        writer.slot_count + trace_slot_count<Event> > TraceChunk::capacity) &&
        !prepare_write(writer, state, get_source())) {
      return;
    }
    TraceChunk& chunk = *writer.chunk;
    const std::uint32_t slot_count = writer.slot_count + trace_slot_count<Event>;
    store_event(chunk.slots + std::exchange(writer.slot_count, slot_count), kind, section, event);
    chunk.slot_count.store(slot_count, std::memory_order_release);
  }

  /// Appends an event of the collector, such as a frame or a GPU result. `Model::mutex` guards it.
  template <TraceEvent Event>
  void write_collected(TraceKind kind, SectionHandle section, const Event& event) noexcept {
    write(collector_writer_, [] { return TraceSource(); }, kind, section, event);
  }

  /// Returns the chunk of `writer` to the pool, where it stays until it has been read.
  void seal_chunk(TraceWriter& writer) noexcept;

  void count_dropped() noexcept { dropped_count_.fetch_add(1, std::memory_order_relaxed); }

  /// Records that events are missing from `frame`. Earlier frames then count as partial too.
  void mark_partial(std::uint64_t frame) noexcept;
  bool is_partial(std::uint64_t frame) const noexcept;

  // For frame boundaries and capture control. `FrameState::mutex` serializes these calls.

  /// Starts accepting events, in at most `cap_bytes`. With `keep_history`, chunks that have been
  /// read are reused only when the cap is reached, oldest first.
  void open(std::size_t cap_bytes, bool keep_history) noexcept;

  /// Stops accepting events and frees the chunks that are not in use. Requires `Model::mutex` too.
  void close() noexcept;
  bool is_open() const noexcept { return is_open_.load(std::memory_order_relaxed); }

  void set_frame(std::uint64_t frame) noexcept;
  void set_captured(bool captured) noexcept;

  // For readers.

  /// Registers `reader`. A capture reads what is written from now on, and a flight recording reads
  /// the whole history. Returns the first frame none of whose chunks has been reused.
  std::uint64_t add_reader(TraceReader reader) noexcept;
  void remove_reader(TraceReader reader) noexcept;

  /// Replaces `ranges` by all unread ranges, the collector's first. Returns false without memory.
  [[nodiscard]] bool find_unread(TraceReader reader, Vector<TraceRange>& ranges) noexcept;

  /// Stores the positions of `ranges`. A finished range's `chunk` becomes null and may be reused.
  void mark_read(TraceReader reader, Vector<TraceRange>& ranges) noexcept;

  TraceState get_state() const noexcept { return {state_.load(std::memory_order_acquire)}; }
  std::uint64_t get_dropped_count() const noexcept {
    return dropped_count_.load(std::memory_order_relaxed);
  }

 private:
  /// Writes `state`, to a new chunk if the next event might not fit. Returns false without one.
  bool prepare_write(TraceWriter& writer, TraceState state, const TraceSource& source) noexcept;
  void seal_locked(TraceWriter& writer) noexcept;
  template <class Visit>
  void for_each_chunk(Visit visit) noexcept;
  TraceChunk* acquire_chunk() noexcept;
  /// Unlinks the oldest sealed chunk, if every reader has read all of it.
  TraceChunk* pop_reusable_chunk() noexcept;
  void shrink_to_cap() noexcept;

  std::atomic<std::uint64_t> state_{0};
  std::atomic<bool> is_open_{false};
  /// While it is set, producers drop events without taking the lock.
  alignas(64) std::atomic<bool> is_exhausted_{false};
  std::atomic<std::uint64_t> dropped_count_{0};
  std::atomic<std::uint64_t> partial_frame_end_{0};
  std::uint32_t change_count_ = 0;
  TraceWriter collector_writer_;

  Mutex mutex_;  ///< Guards the members below.
  Memory memory_;
  TraceChunk* first_filling_ = nullptr;
  TraceChunk* first_sealed_ = nullptr;  ///< In the order of sealing.
  TraceChunk** sealed_tail_ = &first_sealed_;
  std::array<bool, trace_reader_count> has_reader_{};
  std::uint64_t first_complete_frame_ = 0;
  bool keep_history_ = false;
};

}  // namespace nvprof::detail
