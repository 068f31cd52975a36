#include "trace/trace_buffer.hpp"

namespace nvprof::detail {
namespace {

/// The slots for a state and the largest event.
constexpr std::uint32_t max_write_slots = 1 + max_event_slots;

}  // namespace

TraceBuffer::~TraceBuffer() {
  for (TraceChunk* chunk : {first_sealed_, first_filling_}) {
    while (chunk != nullptr) memory_.destroy(std::exchange(chunk, chunk->next));
  }
}

/// Visits each producer's chunks in the order in which it filled them.
template <class Visit>
void TraceBuffer::for_each_chunk(Visit visit) noexcept {
  for (TraceChunk* chunk : {first_sealed_, first_filling_}) {
    for (; chunk != nullptr; chunk = chunk->next) visit(*chunk);
  }
}

TraceChunk* TraceBuffer::pop_reusable_chunk() noexcept {
  TraceChunk* chunk = first_sealed_;
  if (chunk == nullptr) return nullptr;
  for (std::size_t reader = 0; reader < trace_reader_count; ++reader) {
    if (has_reader_[reader] &&
        chunk->read_positions[reader].index != chunk->slot_count.load(std::memory_order_relaxed))
      return nullptr;
  }
  first_sealed_ = chunk->next;
  if (first_sealed_ == nullptr) sealed_tail_ = &first_sealed_;
  first_complete_frame_ = std::max(first_complete_frame_, chunk->last_frame + 1);
  return chunk;
}

TraceChunk* TraceBuffer::acquire_chunk() noexcept {
  // History leaves an eighth of the cap free, for the events that come while it is being saved.
  const std::size_t history_bytes =
      keep_history_ ? memory_.get_cap_bytes() - memory_.get_cap_bytes() / 8 : 0;
  if (keep_history_ && memory_.get_used_bytes() > history_bytes + sizeof(TraceChunk))
    memory_.destroy(pop_reusable_chunk());
  void* storage = memory_.get_used_bytes() >= history_bytes ? pop_reusable_chunk() : nullptr;
  if (storage == nullptr) storage = memory_.allocate(sizeof(TraceChunk));
  if (storage == nullptr) storage = pop_reusable_chunk();
  if (storage == nullptr) return nullptr;
  auto* chunk = new (storage) TraceChunk;  // Its slots stay uninitialized.
  chunk->next = std::exchange(first_filling_, chunk);
  return chunk;
}

NVPROF_NOINLINE bool TraceBuffer::prepare_write(TraceWriter& writer, TraceState state,
                                                const TraceSource& source) noexcept {
  if (writer.slot_count + max_write_slots > TraceChunk::capacity) {
    if (writer.chunk != nullptr || !is_exhausted_.load(std::memory_order_relaxed)) {
      const Lock lock(mutex_);
      seal_locked(writer);
      if (!is_open()) return false;
      writer.chunk = acquire_chunk();
      is_exhausted_.store(writer.chunk == nullptr, std::memory_order_relaxed);
      if (writer.chunk != nullptr) {
        writer.chunk->source = source;
        writer.chunk->first_frame = state.get_frame();
        writer.slot_count = 0;
      }
    }
    if (writer.chunk == nullptr) {
      count_dropped();
      mark_partial(state.get_frame());
      return false;
    }
  }
  writer.state = state;
  store_event(writer.chunk->slots + writer.slot_count++, TraceKind::state, 0, state);
  return true;
}

void TraceBuffer::seal_locked(TraceWriter& writer) noexcept {
  NVPROF_ASSERT(mutex_.is_locked_by_caller());
  if (writer.chunk == nullptr) return;
  TraceChunk** link = &first_filling_;
  while (*link != writer.chunk) link = &(*link)->next;
  *link = std::exchange(writer.chunk->next, nullptr);
  *sealed_tail_ = writer.chunk;
  sealed_tail_ = &writer.chunk->next;
  writer.chunk->last_frame = writer.state.get_frame();
  writer = {};
  is_exhausted_.store(false, std::memory_order_relaxed);
  shrink_to_cap();
}

void TraceBuffer::seal_chunk(TraceWriter& writer) noexcept {
  if (writer.chunk == nullptr) return;
  const Lock lock(mutex_);
  seal_locked(writer);
}

void TraceBuffer::shrink_to_cap() noexcept {
  while (memory_.get_used_bytes() > memory_.get_cap_bytes()) {
    TraceChunk* chunk = pop_reusable_chunk();
    if (chunk == nullptr) return;
    memory_.destroy(chunk);
  }
}

void TraceBuffer::open(std::size_t cap_bytes, bool keep_history) noexcept {
  const Lock lock(mutex_);
  if (keep_history && !keep_history_) first_complete_frame_ = get_state().get_frame();
  keep_history_ = keep_history;
  memory_.set_cap_bytes(cap_bytes);
  is_exhausted_.store(false, std::memory_order_relaxed);
  is_open_.store(true, std::memory_order_relaxed);
  shrink_to_cap();
}

void TraceBuffer::close() noexcept {
  const Lock lock(mutex_);
  is_open_.store(false, std::memory_order_relaxed);
  keep_history_ = false;
  memory_.set_cap_bytes(0);
  seal_locked(collector_writer_);
  shrink_to_cap();
}

void TraceBuffer::set_frame(std::uint64_t frame) noexcept {
  state_.store(TraceState::make(frame, change_count_, get_state().is_captured()).bits,
               std::memory_order_release);
}

void TraceBuffer::set_captured(bool captured) noexcept {
  state_.store(TraceState::make(get_state().get_frame(), ++change_count_, captured).bits,
               std::memory_order_release);
}

void TraceBuffer::mark_partial(std::uint64_t frame) noexcept {
  std::uint64_t frame_end = partial_frame_end_.load(std::memory_order_relaxed);
  while (frame_end <= frame && !partial_frame_end_.compare_exchange_weak(frame_end, frame + 1)) {
  }
}

bool TraceBuffer::is_partial(std::uint64_t frame) const noexcept {
  return frame < partial_frame_end_.load(std::memory_order_relaxed);
}

std::uint64_t TraceBuffer::add_reader(TraceReader reader) noexcept {
  const auto index = static_cast<std::size_t>(reader);
  const Lock lock(mutex_);
  has_reader_[index] = true;
  const bool from_now = reader == TraceReader::capture;
  for_each_chunk([&](TraceChunk& chunk) {
    chunk.read_positions[index] = {from_now ? chunk.slot_count.load(std::memory_order_acquire) : 0,
                                   {}};
  });
  return first_complete_frame_;
}

void TraceBuffer::remove_reader(TraceReader reader) noexcept {
  const Lock lock(mutex_);
  has_reader_[static_cast<std::size_t>(reader)] = false;
  is_exhausted_.store(false, std::memory_order_relaxed);
  shrink_to_cap();
}

void TraceBuffer::mark_read(TraceReader reader, Vector<TraceRange>& ranges) noexcept {
  const Lock lock(mutex_);
  for (TraceRange& range : ranges) {
    if (range.chunk != nullptr)
      range.chunk->read_positions[static_cast<std::size_t>(reader)] = range.position;
    if (range.position.index == range.end) range.chunk = nullptr;
  }
  is_exhausted_.store(false, std::memory_order_relaxed);
}

bool TraceBuffer::find_unread(TraceReader reader, Vector<TraceRange>& ranges) noexcept {
  const auto index = static_cast<std::size_t>(reader);
  const Lock lock(mutex_);
  ranges.clear();
  bool complete = true;
  // The collector's chunks are read first. A thread's events precede their frame's event, so each
  // frame in `ranges` has all of its events there too.
  for (const bool collector : {true, false}) {
    for_each_chunk([&](TraceChunk& chunk) {
      if ((chunk.source.number == 0) != collector) return;
      const std::uint32_t slot_count = chunk.slot_count.load(std::memory_order_acquire);
      if (chunk.read_positions[index].index != slot_count)
        complete = ranges.push({&chunk, chunk.read_positions[index], slot_count}) && complete;
    });
  }
  return complete;
}

}  // namespace nvprof::detail
