#pragma once

#include "base/key_map.hpp"
#include "nvprof/detail/assert.hpp"
#include "nvprof/device_tasks.hpp"

namespace nvprof::detail {

using NameIndex = std::uint32_t;

/// A `TaskName` that refers to none of the host's memory.
struct StoredTaskName {
  enum class Kind : std::uint8_t { none, text, hash };

  /// Returns the index of the name in `TaskNames`, for `Kind::text`.
  NameIndex get_index() const noexcept {
    NVPROF_ASSERT(kind == Kind::text);
    return static_cast<NameIndex>(index_or_hash);
  }

  /// Returns the source's hash, for `Kind::hash`.
  std::uint64_t get_hash() const noexcept {
    NVPROF_ASSERT(kind == Kind::hash);
    return index_or_hash;
  }

  std::uint64_t index_or_hash = 0;
  Kind kind = Kind::none;
};

/// Interns and demangles the task names of one linker. All functions but `operator[]` require the
/// owner's lock.
class TaskNames {
 public:
  /// Stands for every name that exceeds the limit.
  static constexpr NameIndex overflow_name = 0;
  /// Stands for a task that has no name.
  static constexpr NameIndex unnamed = 1;

  explicit TaskNames(Memory& memory) noexcept
      : memory_(memory),
        entries_(memory),
        by_text_(memory),
        by_hash_(memory),
        defined_pairs_(memory) {}
  ~TaskNames();

  /// Reserves `max_names` entries. Returns false if memory is exhausted.
  [[nodiscard]] bool init(std::uint32_t max_names) noexcept;

  /// Copies `name`, and interns its text if it has any.
  StoredTaskName store_name(const TaskName& name) noexcept;

  /// Defines `text` as the name of `hash`. Returns false for a new collision with another name.
  bool define_hash(std::uint64_t hash, Text text) noexcept;

  /// Returns the name of `hash`. An undefined hash is shown as a hexadecimal number.
  NameIndex resolve_hash(std::uint64_t hash) noexcept;

  /// Returns the name at `index`. It needs no lock, because entries never move or change.
  Name operator[](NameIndex index) const noexcept {
    NVPROF_ASSERT(index < capacity_);
    const Entry& entry = entries_[index];
    return {entry.text.text, entry.text.size, entry.hash};
  }

 private:
  struct Entry {
    StoredName text;
    /// Covers the whole text, so that names that truncate alike stay distinct.
    std::uint64_t hash;
  };

  NameIndex intern_name(const Name& name) noexcept;
  NameIndex add_name(const Name& name) noexcept;
  NameIndex join_names(NameIndex first, NameIndex second) noexcept;

  Memory& memory_;
  std::size_t capacity_ = 0;
  Vector<Entry> entries_;
  KeyMap by_text_;
  KeyMap by_hash_;
  KeyMap defined_pairs_;  ///< The pairs of hash and name that `define_hash` has seen.
  std::size_t pair_count_ = 0;
};

}  // namespace nvprof::detail
