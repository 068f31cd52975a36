#pragma once

#include <cstdint>
#include <optional>

#include "base/vector.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

/// Maps hashed keys to indices by linear probing. It reports allocation failure without exceptions.
class KeyMap {
 public:
  explicit KeyMap(Memory& memory) noexcept : memory_(memory), entries_(memory) {}

  std::optional<std::uint32_t> find(std::uint64_t key) const noexcept {
    if (entries_.empty()) return std::nullopt;
    const Entry& entry = entries_[find_index(key)];
    return entry.used ? std::optional(entry.value) : std::nullopt;
  }

  /// Reserves capacity for `count` more insertions. Returns false without memory.
  [[nodiscard]] bool reserve_additional(std::size_t count) noexcept {
    if (2 * (size_ + count) <= entries_.size()) return true;
    Vector<Entry> old_entries(memory_);
    if (!old_entries.resize(std::max<std::size_t>(64, 2 * entries_.size()))) return false;
    entries_.swap(old_entries);
    for (const Entry& entry : old_entries) {
      if (entry.used) entries_[find_index(entry.key)] = entry;
    }
    return true;
  }

  /// Maps `key`, which must be absent, to `value`. The capacity must have been reserved.
  void insert(std::uint64_t key, std::uint32_t value) noexcept {
    NVPROF_ASSERT(2 * (size_ + 1) <= entries_.size() && !find(key));
    entries_[find_index(key)] = {.key = key, .value = value, .used = true};
    ++size_;
  }

  /// Removes `key`, which must be present. Later entries of its cluster shift back, so the table
  /// needs no tombstones.
  void erase(std::uint64_t key) noexcept {
    NVPROF_ASSERT(find(key).has_value());
    const std::size_t mask = entries_.size() - 1;
    std::size_t hole = find_index(key);
    for (std::size_t index = (hole + 1) & mask; entries_[index].used; index = (index + 1) & mask) {
      if (((index - entries_[index].key) & mask) < ((index - hole) & mask)) continue;
      entries_[hole] = entries_[index];
      hole = index;
    }
    entries_[hole].used = false;
    --size_;
  }

 private:
  struct Entry {
    std::uint64_t key;
    std::uint32_t value;
    bool used;
  };

  /// Returns the index of the entry for `key`, or of the free entry where it would be inserted.
  std::size_t find_index(std::uint64_t key) const noexcept {
    const std::size_t mask = entries_.size() - 1;
    std::size_t index = key & mask;
    while (entries_[index].used && entries_[index].key != key) index = (index + 1) & mask;
    return index;
  }

  Memory& memory_;
  Vector<Entry> entries_;
  std::size_t size_ = 0;
};

}  // namespace nvprof::detail
