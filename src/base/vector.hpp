#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>

#include "base/memory.hpp"

namespace nvprof::detail {

/// Holds a dynamic array of trivially copyable values. Unlike `std::vector`, it reports a failed
/// allocation by returning false, and is then unchanged.
template <class T>
class Vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Vector(Memory& memory) noexcept : memory_(&memory) {}
  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;
  ~Vector() { release(); }

  [[nodiscard]] bool reserve(std::size_t count) noexcept {
    return count <= capacity_ || grow(count);
  }

  /// Reserves capacity for `count` more elements.
  [[nodiscard]] bool reserve_additional(std::size_t count) noexcept {
    return reserve(size_ + count);
  }

  [[nodiscard]] bool push(const T& value) noexcept {
    if (!reserve_additional(1)) return false;
    push_reserved(value);
    return true;
  }

  /// Appends `value` if there is memory. `Memory` counts the failure otherwise.
  void push_or_drop(const T& value) noexcept { static_cast<void>(push(value)); }

  void push_reserved(const T& value) noexcept {
    NVPROF_ASSERT(size_ < capacity_);
    new (data_ + size_++) T(value);
  }

  [[nodiscard]] bool resize(std::size_t count, const T& fill = T{}) noexcept {
    if (!reserve(count)) return false;
    if (count > size_) std::uninitialized_fill(data_ + size_, data_ + count, fill);
    size_ = count;
    return true;
  }

  /// Sets the size so that the array ends at `end`, within the capacity. Nothing is initialized.
  void set_end(const T* end) noexcept {
    size_ = static_cast<std::size_t>(end - data_);
    NVPROF_ASSERT(size_ <= capacity_);
  }
  void erase(T* first, T* last) noexcept { set_end(std::copy(last, end(), first)); }
  void pop() noexcept {
    NVPROF_ASSERT(size_ != 0);
    --size_;
  }
  void clear() noexcept { size_ = 0; }

  void release() noexcept {
    memory_->release(data_, capacity_ * element_bytes);
    data_ = nullptr;
    size_ = capacity_ = 0;
  }

  void swap(Vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* begin() noexcept { return data_; }
  T* end() noexcept { return data_ + size_; }
  const T* begin() const noexcept { return data_; }
  const T* end() const noexcept { return data_ + size_; }
  T& back() noexcept { return (*this)[size_ - 1]; }
  T& operator[](std::size_t index) noexcept {
    NVPROF_ASSERT(index < size_);
    return data_[index];
  }
  const T& operator[](std::size_t index) const noexcept {
    NVPROF_ASSERT(index < size_);
    return data_[index];
  }

 private:
  static constexpr std::size_t element_bytes = sizeof(T[1]);

  NVPROF_NOINLINE bool grow(std::size_t count) noexcept {
    const std::size_t capacity = std::max({count, capacity_ + capacity_ / 2, std::size_t{8}});
    auto* data = static_cast<T*>(memory_->allocate(capacity * element_bytes));
    if (data == nullptr) return false;
    if (size_ != 0) std::memcpy(static_cast<void*>(data), data_, size_ * element_bytes);
    memory_->release(data_, capacity_ * element_bytes);
    data_ = data;
    capacity_ = capacity;
    return true;
  }

  Memory* memory_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace nvprof::detail
