// The inline recording path. Each thread adds to the nodes of its own call tree, and calls the
// library for the slow path. docs/architecture.md explains the protocol with the collecting thread.
#pragma once

#include "nvprof/detail/cpu.hpp"
#include "nvprof/detail/name.hpp"

namespace nvprof::detail {

/// Holds the cumulative totals of a node's calls. The owning thread writes them under a sequence
/// lock. It uses release stores and the collector uses acquire loads, so a reader that loads an
/// updated field also observes the changed `sequence`. The collector avoids writing to an active
/// node's totals, which would invalidate the owner's cache line.
struct alignas(64) NodeTotals {
  Shared<std::uint64_t> sequence;  ///< Twice the call count; odd during an update.
  Shared<std::uint64_t> ticks;     ///< The three tick totals are cumulative.
  Shared<std::uint64_t> self_ticks;
  Shared<std::uint64_t> suspended_ticks;
  /// Holds the longest call of the latest even and odd epoch, with the epoch's tag in the high
  /// bits.
  Shared<std::uint64_t> longest[2] = {Shared<std::uint64_t>(), Shared<std::uint64_t>()};
  Shared<std::uint64_t> shortest{~std::uint64_t{0}};
  /// If nonzero, the next call's end enters the library.
  Shared<std::uint32_t> slow_path_flags;
  Shared<std::uint32_t> traits;
};

/// Represents one path in a thread's call tree. A path is open at most once at a time, so the node
/// also serves as the call's stack frame.
struct Node {
  std::uint64_t key = 0;   ///< The parent's seed plus the name's hash.
  std::uint64_t seed = 0;  ///< `mix_hash(key)`, for the keys of its children.
  Node* parent = nullptr;
  std::uint64_t start = 0;
  std::uint64_t child_ticks = 0;
  std::uint64_t estimated_self = 0;  ///< The self time to assume for each untimed call.
  std::uint32_t untimed_calls_left = 0;
  /// Holds prefetch hints: the low key bits and the address of a node that first ran shortly after
  /// this one. That node may have been freed, so `upcoming` must not be dereferenced.
  std::uint32_t upcoming_key = 0;
  const Node* upcoming = nullptr;
  NodeTotals totals;
};

/// Marks, in `Node::start`, a call of a sampled scope that is counted but not timed.
constexpr std::uint64_t untimed_start = ~std::uint64_t{0};

/// Values of `Cursor::mode`. Any other value sends new scopes to the slow path.
constexpr std::uint32_t mode_inline = 0;
constexpr std::uint32_t mode_off = 1;

/// Holds a thread's position in its call tree, and the hash table of the tree's nodes.
struct Cursor {
  Shared<std::uint32_t> mode;
  std::uint32_t profiler_id = 0;
  Node* current = nullptr;
  Node* const* table = nullptr;  ///< Open addressing by key. Free entries point to `blank_node`.
  std::uint64_t mask = 0;
  /// Holds the epoch, which is the number of collections so far, shifted left by `epoch_shift`.
  Shared<std::uint64_t> epoch_tag;
};

/// Gives the bit offset of the epoch in a tagged duration. Calls of 2^44 ticks or more, over an
/// hour, take the slow path.
constexpr unsigned epoch_shift = 44;
constexpr std::uint64_t longest_tagged_ticks = (std::uint64_t{1} << epoch_shift) - 1;

/// Identifies an open call by its node's address, with low bits that select a slow path for its
/// end. It is compared but never dereferenced, so it may outlive the node. It is zero for a call
/// that is not recorded.
using ScopeHandle = std::uintptr_t;
constexpr ScopeHandle untimed_handle_bit = 2;

NVPROF_INLINE ScopeHandle get_scope_handle(const Node* node) noexcept {
  return reinterpret_cast<ScopeHandle>(node);
}

/// Returns the calling thread's cursor. Every scope refers to this function or to the thread-local
/// behind it; both names contain the ABI version of the structs above.
NVPROF_API Cursor* abi2_cursor() noexcept;
/// Begins a call on the slow path. This and the next five are defined in the compiled library.
NVPROF_API ScopeHandle begin_in_library(const char* text, std::size_t size,
                                        std::uint64_t hash) noexcept;
NVPROF_API ScopeHandle begin_sampled_in_library(const Name& name, std::uint32_t period) noexcept;
NVPROF_API ScopeHandle next_in_library(ScopeHandle scope_handle, const Name& name) noexcept;
NVPROF_API void end_in_library(ScopeHandle scope_handle) noexcept;
NVPROF_API void close_in_library(Cursor& cursor, std::uint64_t now) noexcept;
NVPROF_API void handle_slow_path_flags(Cursor& cursor, Node& node) noexcept;

/// Returns the calling thread's cursor, reloading the thread-local each time. Compilers assume that
/// a function stays on one thread, and would reuse the address across a fiber switch.
NVPROF_INLINE Cursor& get_thread_cursor() noexcept {
#if defined(__x86_64__) && defined(__LP64__) && defined(__linux__) && \
    (!defined(__PIC__) || defined(__PIE__))
  // Only an executable may assume static thread storage: in a plugin it could make dlopen fail.
  Cursor* cursor = nullptr;
  __asm__ volatile(
      "{movq nvprof_abi2_cursor@gottpoff(%%rip), %0|mov %0, qword ptr [rip + "
      "nvprof_abi2_cursor@gottpoff]}\n\t"
      "{movq %%fs:(%0), %0|mov %0, qword ptr fs:[%0]}"
      : "=r"(cursor)
      :
      : "memory");
  return *cursor;
#else
  return *abi2_cursor();
#endif
}

NVPROF_INLINE void add_to_total(Shared<std::uint64_t>& total, std::uint64_t amount) noexcept {
  total.store(total.load_relaxed() + amount);
}

/// Adds `calls` to the call count of `node`, and runs `write(totals)` under its sequence lock.
template <class Write>
NVPROF_INLINE void accumulate_calls(Cursor& cursor, Node& node, std::uint64_t calls,
                                    Write write) noexcept {
  NodeTotals& totals = node.totals;
  const std::uint64_t sequence = totals.sequence.load_relaxed();
  totals.sequence.store(sequence + 1);
  write(totals);
  totals.sequence.store(sequence + 2 * calls);
  if (NVPROF_UNLIKELY(totals.slow_path_flags.load_relaxed() != 0))
    handle_slow_path_flags(cursor, node);
}

/// Updates the shortest call with `ticks`, and this epoch's longest call with `capped_ticks`.
NVPROF_INLINE void add_extremes(const Cursor& cursor, NodeTotals& totals, std::uint64_t ticks,
                                std::uint64_t capped_ticks) noexcept {
  const std::uint64_t tag = cursor.epoch_tag.load_relaxed();
  Shared<std::uint64_t>& longest = totals.longest[(tag >> epoch_shift) & 1U];
  // One unsigned comparison detects both that `old` is shorter and that it is from an older epoch.
  const std::uint64_t old = longest.load_relaxed();
  longest.store(old - (tag | capped_ticks) > longest_tagged_ticks ? tag | capped_ticks : old);
  if (NVPROF_UNLIKELY(ticks < totals.shortest.load_relaxed())) totals.shortest.store(ticks);
}

NVPROF_INLINE void push_node(Cursor& cursor, Node& node) noexcept {
  cursor.current = &node;
  node.child_ticks = 0;
}

/// Prefetches a node that will run soon after `node`. Nodes are usually not cached: the host's work
/// evicts them, and the collector's core reads their totals every frame.
NVPROF_INLINE void prefetch_upcoming(const Cursor& cursor, const Node& node) noexcept {
  prefetch_for_writing(cursor.table + (node.upcoming_key & cursor.mask));
  prefetch_for_writing(node.upcoming);
  prefetch_for_writing(reinterpret_cast<const char*>(node.upcoming) + alignof(NodeTotals));
}

NVPROF_INLINE void pop_to_parent(Cursor& cursor, Node& parent, std::uint64_t child_ticks) noexcept {
  cursor.current = &parent;
  parent.child_ticks += child_ticks;
}

/// Pops `node`, the innermost call, and records it as ending at the tick `now`.
NVPROF_INLINE void close_timed_call(Cursor& cursor, Node& node, std::uint64_t now) noexcept {
  const std::uint64_t ticks = now - node.start;
  if (NVPROF_UNLIKELY(ticks > longest_tagged_ticks)) return close_in_library(cursor, now);
  const std::uint64_t self = ticks - load_word(node.child_ticks);
  pop_to_parent(cursor, *node.parent, ticks);
  accumulate_calls(cursor, node, 1, [&](NodeTotals& totals) {
    add_to_total(totals.ticks, ticks);
    add_to_total(totals.self_ticks, self);
    add_extremes(cursor, totals, ticks, ticks);
  });
}

/// Pops `node`, an untimed call of a sampled scope, and records its estimated duration.
NVPROF_INLINE void close_untimed_call(Cursor& cursor, Node& node, Node& parent) noexcept {
  const std::uint64_t self = node.estimated_self;
  const std::uint64_t ticks = self + load_word(node.child_ticks);
  pop_to_parent(cursor, parent, ticks);
  accumulate_calls(cursor, node, 1, [&](NodeTotals& totals) {
    add_to_total(totals.ticks, ticks);
    add_to_total(totals.self_ticks, self);
  });
}

/// Sets `child` to the first table entry for the name `hash` under `parent`, and returns whether
/// that is the matching node. It is for nearly all nodes; collisions take the slow path.
NVPROF_INLINE bool find_child_inline(const Cursor& cursor, const Node& parent, std::uint64_t hash,
                                     Node*& child) noexcept {
  const std::uint64_t key = parent.seed + hash;
  child = cursor.table[key & cursor.mask];
  return child->key == key;
}

/// Begins a call of the section `source`, a `Name` or a `Text`, and returns its handle.
template <class Source>
NVPROF_INLINE ScopeHandle begin_scope(Cursor& cursor, const Source& source) noexcept {
  const std::uint32_t mode = cursor.mode.load_relaxed();
  if (mode == mode_off) return 0;
  const Name name = source.hashed();
  Node* node = nullptr;
  if (NVPROF_LIKELY(mode == mode_inline &&
                    find_child_inline(cursor, *cursor.current, name.hash, node))) {
    push_node(cursor, *node);
    prefetch_upcoming(cursor, *node);
    node->start = read_cycle_counter();
    return get_scope_handle(node);
  }
  return begin_in_library(name.text, name.size, name.hash);
}

/// Ends the call `scope_handle`, which is not zero. It is not inlined, because one copy per module
/// stays in the instruction cache and one per scope would not.
NVPROF_PER_MODULE void end_open_scope(ScopeHandle scope_handle) noexcept {
  Cursor& cursor = get_thread_cursor();
  Node* node = cursor.current;
  if (NVPROF_UNLIKELY(scope_handle != get_scope_handle(node))) return end_in_library(scope_handle);
  close_timed_call(cursor, *node, read_cycle_counter());
}

NVPROF_INLINE void end_scope(ScopeHandle scope_handle) noexcept {
  if (scope_handle != 0) end_open_scope(scope_handle);
}

/// Ends the call `scope_handle` and begins its sibling `name`, with a single clock read.
NVPROF_INLINE ScopeHandle next_scope(ScopeHandle scope_handle, const Name& name) noexcept {
  Cursor& cursor = get_thread_cursor();
  const std::uint32_t mode = cursor.mode.load_relaxed();
  Node* node = cursor.current;
  Node* next = nullptr;
  if (NVPROF_LIKELY(mode == mode_inline && scope_handle != 0 &&
                    scope_handle == get_scope_handle(node) &&
                    find_child_inline(cursor, *node->parent, name.hash, next))) {
    const std::uint64_t now = read_cycle_counter();
    close_timed_call(cursor, *node, now);
    push_node(cursor, *next);
    prefetch_upcoming(cursor, *next);
    next->start = now;
    return get_scope_handle(next);
  }
  return scope_handle == 0 && mode == mode_off ? 0 : next_in_library(scope_handle, name);
}

/// Identifies an open call of a sampled scope. It caches the parent, so that consecutive short
/// calls do not form a dependency chain through `Node::parent`.
struct SampledCall {
  ScopeHandle scope_handle;
  Node* parent;  ///< Dereference it only after comparing it with `Node::parent`.
};

NVPROF_INLINE SampledCall begin_sampled(const Name& name, std::uint32_t period) noexcept {
  Cursor& cursor = get_thread_cursor();
  const std::uint32_t mode = cursor.mode.load_relaxed();
  Node* const parent = cursor.current;
  Node* node = nullptr;
  if (NVPROF_LIKELY(mode == mode_inline && find_child_inline(cursor, *parent, name.hash, node) &&
                    node->untimed_calls_left != 0)) {
    --node->untimed_calls_left;
    push_node(cursor, *node);
    node->start = untimed_start;
    return {get_scope_handle(node) | untimed_handle_bit, parent};
  }
  return {mode == mode_off ? 0 : begin_sampled_in_library(Name{name}, period), parent};
}

NVPROF_INLINE void end_sampled(SampledCall call) noexcept {
  if (call.scope_handle == 0) return;
  Cursor& cursor = get_thread_cursor();
  Node* node = cursor.current;
  if (NVPROF_UNLIKELY(((call.scope_handle ^ get_scope_handle(node) ^ untimed_handle_bit) |
                       (get_scope_handle(node->parent) ^ get_scope_handle(call.parent))) != 0)) {
    return end_in_library(call.scope_handle);
  }
  close_untimed_call(cursor, *node, *call.parent);
}

}  // namespace nvprof::detail
