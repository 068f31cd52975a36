// Allocates a backend's objects and tables from the profiler's memory.
#pragma once

#include <new>
#include <utility>

#include "nvprof/gpu.hpp"

namespace nvprof::detail {

/// Constructs a `T` from `arguments` in memory from `device`. Returns null if allocation fails.
template <class T, class... Arguments>
T* create_in(GpuDevice& device, Arguments&&... arguments) noexcept {
  // NOLINTNEXTLINE(misc-const-correctness): placement new writes to it.
  void* memory = device.allocate(sizeof(T));
  return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

/// Destroys `object`, which is null or came from `create_in` with the same `device`.
template <class T>
void destroy_in(GpuDevice& device, T* object) noexcept {
  if (object == nullptr) return;
  object->~T();
  device.release(object, sizeof(T));
}

/// Holds one `Page` for each range of `PageSlots` timestamp slots. Pages never move, so a thread
/// can use the page of a slot that it owns while another thread adds pages.
template <class Page, std::uint32_t PageSlots>
class PageTable {
 public:
  PageTable(GpuDevice& device, std::uint32_t max_scopes) noexcept
      : device_(device), capacity_(std::size_t{2} * max_scopes / PageSlots + 2) {}
  PageTable(const PageTable&) = delete;
  PageTable& operator=(const PageTable&) = delete;

  ~PageTable() {
    for (Page* page : *this) destroy_in(device_, page);
    device_.release(static_cast<void*>(pages_), get_table_bytes());
  }

  /// Ensures that `slot`, which is at most one page past the last, has a page. A new page is passed
  /// to `initialize_page`, which returns false on failure and must then hold no resources.
  template <class InitializePage>
  bool ensure_page(GpuSlot slot, InitializePage initialize_page) noexcept {
    if (slot / PageSlots < size_) return true;
    if (pages_ == nullptr) pages_ = static_cast<Page**>(device_.allocate(get_table_bytes()));
    Page* page = pages_ != nullptr && size_ < capacity_ ? create_in<Page>(device_) : nullptr;
    if (page == nullptr || !initialize_page(*page)) {
      destroy_in(device_, page);
      return false;
    }
    pages_[size_++] = page;
    return true;
  }

  /// Returns the page of `slot`, for which `cover` has succeeded.
  Page& get_page(GpuSlot slot) const noexcept { return *pages_[slot / PageSlots]; }
  Page* const* begin() const noexcept { return pages_; }
  Page* const* end() const noexcept { return pages_ + size_; }

 private:
  std::size_t get_table_bytes() const noexcept { return capacity_ * sizeof(void*); }

  GpuDevice& device_;
  const std::size_t capacity_;
  Page** pages_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace nvprof::detail
