#pragma once

#include <atomic>

#include "base/key_map.hpp"
#include "nvprof/detail/assert.hpp"
#include "nvprof/scope.hpp"

namespace nvprof::detail {

using SectionIndex = std::uint32_t;
constexpr SectionIndex no_section = ~SectionIndex{0};

/// Combines a section's index with its generation in the high 32 bits, so that a handle of a freed
/// section can be detected. Zero denotes no section.
using SectionHandle = std::uint64_t;

constexpr SectionIndex get_section_index(SectionHandle handle) noexcept {
  return static_cast<SectionIndex>(handle);
}

enum class SectionKind : std::uint8_t { root, rolling, once, counter, gauge };

/// Identifies a row. Only `generation`, `run`, `children` and `last_used` change during its
/// lifetime, so a thread that has its index may read the other fields without a lock.
struct Section {
  std::uint64_t key = 0;
  StoredName name;
  std::uint64_t name_hash = 0;
  SectionIndex parent = no_section;
  SectionIndex once_root = no_section;  ///< The outermost single-shot ancestor, or itself.
  std::uint32_t depth = 0;              ///< Zero for a root.
  SectionKind kind = SectionKind::root;
  std::atomic<std::uint32_t> generation{0};  ///< Zero while the entry is free.
  std::atomic<std::uint32_t> run{0};         ///< The number of calls that a `once_root` has begun.
  std::uint32_t children = 0;
  std::uint64_t last_used = 0;
};

/// Holds a name with the suffix `#ordinal`, which distinguishes siblings of the same name.
class NumberedName {
 public:
  NumberedName(const Name& name, std::uint32_t ordinal) noexcept;
  Name get_name() const noexcept { return Text(text_, size_).hashed(); }

 private:
  char text_[max_name_bytes];
  std::size_t size_;
};

/// Stores all sections and counters of one profiler, under one root for each thread tree and one
/// for the counters. Its functions require `Model::mutex`, except where noted.
class SectionTable {
 public:
  static constexpr SectionIndex frame_root = 0;
  static constexpr SectionIndex workers_root = 1;
  static constexpr SectionIndex counters_root = 2;
  static constexpr SectionIndex overflow = 3;
  static constexpr SectionIndex permanent_count = 4;

  SectionTable(Memory& memory, std::uint32_t max_sections) noexcept;
  ~SectionTable();

  /// Adds the permanent entries. Returns false without memory.
  [[nodiscard]] bool init() noexcept;

  /// Returns the child `name` of `parent`, adding it if necessary, and marks it as used in `frame`.
  /// Returns `no_section` past a limit, or if `parent` is `no_section`.
  SectionIndex find_or_add_child(SectionIndex parent, const Name& name, SectionKind kind,
                                 std::uint64_t frame) noexcept;

  /// Returns the root for the threads called `name`, adding it if necessary. An empty name, or one
  /// past the limit on thread names, gets `workers_root`.
  SectionIndex find_or_add_thread_root(const Name& name, std::uint64_t frame) noexcept;

  SectionIndex find_child(SectionIndex parent, std::uint64_t name_hash) const noexcept;

  /// Frees the section at `index`, which must have no children.
  void remove(SectionIndex index) noexcept;

  /// Returns the section at `index`. Needs no lock.
  Section& operator[](SectionIndex index) const noexcept {
    NVPROF_ASSERT(chunks_[index / chunk_size] != nullptr);
    return chunks_[index / chunk_size]->sections[index % chunk_size];
  }

  /// Returns whether the section of `handle` still exists. `handle` must be zero or from this
  /// table. Needs no lock.
  bool is_alive(SectionHandle handle) const noexcept {
    return handle != 0 && get_handle(get_section_index(handle)) == handle;
  }

  SectionHandle get_handle(SectionIndex index) const noexcept {
    const SectionHandle generation = (*this)[index].generation.load(std::memory_order_acquire);
    return generation << 32U | index;
  }

  /// Returns the `run` of the `once_root` of the section at `index`, or zero. Needs no lock.
  std::uint32_t get_once_run(SectionIndex index) const noexcept {
    const SectionIndex root = (*this)[index].once_root;
    return root != no_section ? (*this)[root].run.load(std::memory_order_relaxed) : 0;
  }

  /// Returns whether the section limit has been reached. Needs no lock.
  bool is_full() const noexcept { return is_full_.load(std::memory_order_relaxed); }

  /// Returns an upper bound, exclusive, of the indices in use.
  SectionIndex get_end_index() const noexcept { return end_index_; }
  std::size_t get_section_count() const noexcept { return section_count_; }

  std::uint32_t get_max_sections() const noexcept { return max_sections_; }

  /// Returns whether over half of a limit for `kind` is used. Idle entries are then freed, even
  /// though that loses their totals.
  bool is_near_capacity(SectionKind kind) const noexcept;

 private:
  static constexpr std::uint32_t chunk_size = 64;
  struct Chunk {
    Section sections[chunk_size];
  };

  SectionIndex add(SectionIndex parent, std::uint64_t key, const Name& name,
                   SectionKind kind) noexcept;
  SectionIndex allocate_index() noexcept;
  std::uint32_t& get_count_of_kind(SectionKind kind) noexcept;

  Memory& memory_;
  const std::uint32_t max_sections_;
  Vector<Chunk*> chunks_;  ///< Sized once, so it never moves.
  Vector<SectionIndex> free_indices_;
  KeyMap index_by_key_;
  SectionIndex end_index_ = 0;
  std::uint32_t section_count_ = 0;
  std::uint32_t once_section_count_ = 0;
  std::uint32_t counter_count_ = 0;
  std::uint32_t root_count_ = 0;
  std::uint32_t last_generation_ = 0;
  std::atomic<bool> is_full_{false};
};

}  // namespace nvprof::detail
