#pragma once

#include "base/vector.hpp"

namespace nvprof::detail {

/// A ring buffer of the newest values of a sequence. It is trivially copyable so that a `Vector`
/// can hold it, and so its owner must call `release`.
template <class T>
class Ring {
 public:
  /// Returns whether `set_capacity` has allocated storage.
  bool has_storage() const noexcept { return data_ != nullptr; }

  std::uint32_t size() const noexcept { return wrapped_ ? capacity_ : next_; }
  std::uint32_t capacity() const noexcept { return capacity_; }

  /// Returns the value that was pushed `age` values before the newest. `age` must be below `size`.
  const T& get_by_age(std::uint32_t age) const noexcept {
    return data_[(next_ > age ? next_ : next_ + capacity_) - 1 - age];
  }

  /// Returns the newest value. The ring must not be empty.
  T& get_newest() noexcept { return data_[next_ - 1]; }

  /// Appends an element for the caller to write, overwriting the oldest if the ring is full. The
  /// ring must have storage.
  NVPROF_INLINE T& advance() noexcept {
    std::uint32_t index = next_;
    if (NVPROF_UNLIKELY(index == capacity_)) {
      index = 0;
      wrapped_ = true;
    }
    next_ = index + 1;
    return data_[index];
  }

  /// Prefetches the element after the newest.
  void prefetch_next() const noexcept { prefetch(data_ + next_); }

  /// Appends `value`, as `advance` does.
  void push(const T& value) noexcept { advance() = value; }

  /// Removes all values and retains the storage.
  void clear() noexcept {
    next_ = 0;
    wrapped_ = false;
  }

  /// Reallocates from `memory` for `capacity` values, retaining the newest that fit. Returns false
  /// and changes nothing if the allocation fails.
  [[nodiscard]] NVPROF_NOINLINE bool set_capacity(Memory& memory, std::uint32_t capacity) noexcept {
    Ring resized;
    resized.data_ = static_cast<T*>(memory.allocate_bulk(std::size_t{capacity} * sizeof(T)));
    if (resized.data_ == nullptr) return false;
    resized.capacity_ = capacity;
    for (std::uint32_t age = std::min(size(), capacity); age-- > 0;) resized.push(get_by_age(age));
    release(memory);
    *this = resized;
    return true;
  }

  /// Returns the storage to `memory`.
  void release(Memory& memory) noexcept {
    memory.release(data_, std::size_t{capacity_} * sizeof(T));
    *this = {};
  }

 private:
  T* data_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t next_ = 0;  ///< The index after the newest value.
  bool wrapped_ = false;
};

}  // namespace nvprof::detail
