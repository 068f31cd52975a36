#include "cpu/host_allocator.hpp"

#include "base/singleton.hpp"
#include "cpu/thread_state.hpp"

namespace nvprof::detail {
namespace {

Cursor disabled_cursor{Shared<std::uint32_t>(mode_off), 0, &blank_node, nullptr, 0,
                       Shared<std::uint64_t>()};

class SuppressRecordingGuard {
 public:
  SuppressRecordingGuard() : cursor_(*abi2_cursor()) { set_cursor(disabled_cursor); }
  ~SuppressRecordingGuard() { set_cursor(cursor_); }

 private:
  Cursor& cursor_;
};

/// Allocates with recording suppressed. `host` is an `Allocator`, or null for the default.
void* allocate_unrecorded(void* host, std::size_t bytes, std::size_t alignment) {
  const SuppressRecordingGuard guard;
  const auto* allocator = static_cast<const Allocator*>(host);
  return allocator != nullptr ? allocator->allocate(allocator->user, bytes, alignment)
                              : ::operator new(bytes, std::align_val_t{alignment}, std::nothrow);
}

void release_unrecorded(void* host, void* memory, std::size_t bytes, std::size_t alignment) {
  const SuppressRecordingGuard guard;
  const auto* allocator = static_cast<const Allocator*>(host);
  if (allocator != nullptr) return allocator->release(allocator->user, memory, bytes, alignment);
  ::operator delete(memory, std::align_val_t{alignment});
}

/// Stores each distinct allocator permanently, because its memory may be released at any later
/// time.
struct AllocatorRegistry {
  struct Entry {
    Allocator allocator;
    Entry* previous;
  };

  Allocator* find_or_add(const Allocator& requested) {
    for (Entry* entry = latest; entry != nullptr; entry = entry->previous) {
      const Allocator& existing = entry->allocator;
      if (existing.allocate == requested.allocate && existing.release == requested.release &&
          existing.user == requested.user)
        return &entry->allocator;
    }
    // The first entry is preallocated, for hosts that forbid operator new.
    const SuppressRecordingGuard guard;
    Entry* added = latest == nullptr ? &first : new (std::nothrow) Entry;
    if (added == nullptr) return current;
    *added = {requested, std::exchange(latest, added)};
    return &added->allocator;
  }

  Mutex mutex;
  Entry first{};
  Entry* latest = nullptr;
  Allocator* current = nullptr;
};

}  // namespace

Allocator get_default_allocator() noexcept {
  return {allocate_unrecorded, release_unrecorded, nullptr};
}

Allocator get_process_allocator() noexcept {
  auto& registry = get_singleton<AllocatorRegistry>();
  const Lock lock(registry.mutex);
  return {allocate_unrecorded, release_unrecorded, registry.current};
}

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

void set_allocator(const Allocator& allocator) noexcept {
  auto& registry = detail::get_singleton<detail::AllocatorRegistry>();
  const detail::Lock lock(registry.mutex);
  const bool complete = allocator.allocate != nullptr && allocator.release != nullptr;
  registry.current = complete ? registry.find_or_add(allocator) : nullptr;
}

NVPROF_END_NAMESPACE
