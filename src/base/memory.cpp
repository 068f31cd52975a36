#include "base/memory.hpp"

#include <algorithm>

#include "nvprof/detail/utf8.hpp"

namespace nvprof::detail {

void* Memory::allocate_below(std::size_t bytes, std::size_t limit_bytes) noexcept {
  void* memory = nullptr;
  if (used_bytes_.fetch_add(bytes, std::memory_order_relaxed) + bytes <= limit_bytes) {
    memory = allocator_.allocate(allocator_.user, bytes, get_alignment(bytes));
  }
  if (memory == nullptr) {
    used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
    failure_count_.fetch_add(1, std::memory_order_relaxed);
  }
  return memory;
}

void Memory::release(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  NVPROF_ASSERT(bytes <= get_used_bytes());
  allocator_.release(allocator_.user, memory, bytes, get_alignment(bytes));
  used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
}

void Memory::set_thread_count(std::uint32_t thread_count) noexcept {
  constexpr std::size_t bytes_per_thread = std::size_t{10} << 20U;
  if (policy_ == CapPolicy::fixed) return;
  thread_allowance_bytes_.store((std::clamp(thread_count, 1U, 65U) - 1) * bytes_per_thread,
                                std::memory_order_relaxed);
}

void Memory::set_counter_count(std::uint32_t counter_count) noexcept {
  if (policy_ == CapPolicy::fixed) return;
  counter_count_.store(std::min(counter_count, 16U), std::memory_order_relaxed);
}

bool StoredName::assign(Memory& memory, const char* source, std::size_t source_size,
                        bool bulk) noexcept {
  const std::string_view prefix = truncate_utf8({source, source_size}, max_name_bytes);
  const std::size_t bytes = prefix.size() + 1;
  auto* copy = static_cast<char*>(bulk ? memory.allocate_bulk(bytes) : memory.allocate(bytes));
  if (copy == nullptr) return false;
  copy[prefix.copy(copy, prefix.size())] = '\0';
  release(memory);
  text = copy;
  size = static_cast<std::uint32_t>(prefix.size());
  return true;
}

void StoredName::release(Memory& memory) noexcept {
  memory.release(text, size + std::size_t{1});
  *this = {};
}

}  // namespace nvprof::detail
