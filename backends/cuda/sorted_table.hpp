#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>

#include "nvprof/gpu.hpp"

namespace nvprof::detail {

/// Holds entries in the profiler's memory, sorted by their `id`. It suits ids that mostly increase,
/// for which insertion appends.
template <class Entry>
  requires std::is_trivially_copyable_v<Entry>
class SortedTable {
 public:
  static constexpr std::size_t max_size = std::size_t{1} << 18U;

  explicit SortedTable(GpuDevice& device) noexcept : device_(device) {}
  ~SortedTable() { device_.release(entries_, capacity_ * sizeof(Entry)); }
  SortedTable(const SortedTable&) = delete;
  SortedTable& operator=(const SortedTable&) = delete;

  /// Returns whether the next insertion will allocate.
  bool is_full() const noexcept { return size_ == capacity_; }

  /// Returns the entry with `id`, or null.
  Entry* find(std::uint64_t id) noexcept {
    Entry* entry = find_lower_bound(id);
    return entry != entries_ + size_ && entry->id == id ? entry : nullptr;
  }

  /// Adds `entry`, or replaces the one with the same id. Returns false past `max_size` or the
  /// profiler's memory cap.
  bool insert(const Entry& entry) noexcept {
    Entry* position = find(entry.id);
    if (position == nullptr) {
      if (is_full() && !grow()) return false;
      position = find_lower_bound(entry.id);
      std::copy_backward(position, entries_ + size_, entries_ + size_ + 1);
      ++size_;
    }
    *position = entry;
    return true;
  }

  /// Calls `predicate` once for each entry, in order, and removes those for which it is true.
  template <class Predicate>
  void erase_if(Predicate predicate) noexcept {
    std::size_t retained_count = 0;
    for (const Entry& entry : std::span(entries_, size_)) {
      if (!predicate(entry)) entries_[retained_count++] = entry;
    }
    size_ = retained_count;
  }

 private:
  Entry* find_lower_bound(std::uint64_t id) noexcept {
    return std::ranges::lower_bound(entries_, entries_ + size_, id, {}, &Entry::id);
  }

  bool grow() noexcept {
    if (capacity_ == max_size) return false;
    const std::size_t capacity = std::max<std::size_t>(2 * capacity_, 64);
    auto* entries = static_cast<Entry*>(device_.allocate(capacity * sizeof(Entry)));
    if (entries == nullptr) return false;
    std::uninitialized_copy_n(entries_, size_, entries);
    device_.release(entries_, capacity_ * sizeof(Entry));
    entries_ = entries;
    capacity_ = capacity;
    return true;
  }

  GpuDevice& device_;
  Entry* entries_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace nvprof::detail
