#pragma once

#include <atomic>
#include <new>

#include <nvprof/config.hpp>

namespace test {

/// Installs itself as the profilers' allocator for its lifetime. It counts and can inject failures.
class HostAllocator {
 public:
  HostAllocator() { nvprof::set_allocator({allocate, release, this}); }
  ~HostAllocator() { nvprof::set_allocator({}); }
  HostAllocator(const HostAllocator&) = delete;
  HostAllocator& operator=(const HostAllocator&) = delete;

  /// Makes the requests from `first` up to, but excluding, `end` fail. They are numbered from zero.
  void fail(std::size_t first, std::size_t end = ~std::size_t{0}) {
    fail_first_ = first;
    fail_end_ = end;
  }

  // The allocation callbacks update these, also on a `const` instance.
  mutable std::atomic<std::size_t> request_count{0};
  mutable std::atomic<std::size_t> allocated_bytes{0};

 private:
  static void* allocate(void* user, std::size_t bytes, std::size_t alignment) {
    auto& self = *static_cast<HostAllocator*>(user);
    const std::size_t request = self.request_count++;
    if (request >= self.fail_first_ && request < self.fail_end_) return nullptr;
    self.allocated_bytes += bytes;
    return ::operator new(bytes, std::align_val_t{alignment});
  }

  static void release(void* user, void* memory, std::size_t bytes, std::size_t alignment) {
    static_cast<HostAllocator*>(user)->allocated_bytes -= bytes;
    ::operator delete(memory, std::align_val_t{alignment});
  }

  std::atomic<std::size_t> fail_first_{0};
  std::atomic<std::size_t> fail_end_{0};
};

}  // namespace test
