// The layer's state for each instance and device, and its lookup by dispatchable handle.
#pragma once

#include <atomic>

#include "command_buffer_registry.hpp"
#include "commands.hpp"

namespace nvprof::layer {

/// Holds the layer's state for a `VkInstance`. The functions belong to the next layer.
struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr get_proc_addr = nullptr;
  DispatchTable next;
};

/// Holds the layer's state for a `VkDevice`. The functions belong to the next layer.
struct Device {
  Instance* instance = nullptr;
  PFN_vkGetDeviceProcAddr get_proc_addr = nullptr;
  DispatchTable next;
  CommandBufferRegistry command_buffers;
};

/// Maps dispatchable handles to objects without a lock. The key is the pointer to the loader's
/// dispatch table at the start of each handle. An instance shares its key with its physical
/// devices, and a device with its queues and command buffers.
template <class Object>
class DispatchMap {
 public:
  /// Returns the object for `handle`, whose key must be in the map.
  static NVPROF_INLINE Object& find(const void* handle) noexcept {
    return *find_entry(handle).object;
  }

  /// Stores `object` under the key of `handle`.
  static void add(const void* handle, std::unique_ptr<Object> object) {
    for (Entry* entry = &head;; entry = entry->next.load()) {
      if (!entry->in_use.exchange(true)) {
        entry->object = object.release();
        return entry->key.store(get_dispatch_key(handle));
      }
      if (entry->next.load() != nullptr) continue;
      Entry* expected = nullptr;
      auto* new_entry = new Entry;
      if (!entry->next.compare_exchange_strong(expected, new_entry)) delete new_entry;
    }
  }

  /// Removes and returns the object for `handle`, whose key must be in the map.
  static std::unique_ptr<Object> remove(const void* handle) noexcept {
    Entry& entry = find_entry(handle);
    std::unique_ptr<Object> object(entry.object);
    entry.key.store(nullptr);
    entry.in_use.store(false);
    return object;
  }

 private:
  /// A list node. Nodes are reused but never freed, so a concurrent lookup can always traverse
  /// them.
  struct Entry {
    std::atomic<const void*> key{nullptr};
    Object* object = nullptr;
    std::atomic<Entry*> next{nullptr};
    std::atomic<bool> in_use{false};
  };

  static const void* get_dispatch_key(const void* handle) noexcept {
    return *static_cast<const void* const*>(handle);
  }

  static NVPROF_INLINE Entry& find_entry(const void* handle) noexcept {
    const void* key = get_dispatch_key(handle);
    Entry* entry = &head;
    while (NVPROF_UNLIKELY(entry->key.load() != key)) entry = entry->next.load();
    return *entry;
  }

  static inline Entry head;
};

/// Returns the state for `handle`, a `VkInstance` or `VkPhysicalDevice`.
NVPROF_INLINE Instance& get_instance(const void* handle) {
  return DispatchMap<Instance>::find(handle);
}
/// Returns the state for `handle`, a `VkDevice`, `VkQueue` or `VkCommandBuffer`.
NVPROF_INLINE Device& get_device(const void* handle) { return DispatchMap<Device>::find(handle); }

}  // namespace nvprof::layer
