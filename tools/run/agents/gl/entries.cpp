#include "entries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "modules.hpp"

namespace nvprof::agent::gl {
namespace {

void* find_next_definition(const char* name) {
  void* const volatile found = get_next_dlsym()(RTLD_NEXT, name);  // Must not become a tail call.
  return found;
}

/// Returns the definition of `entry` in the global scope, or null. Ignores Mesa's GLX driver, which
/// exports GL functions that work only with its own contexts.
void* find_global_function(const Entry& entry) {
  void* found = find_next_definition(entry.function.name());
  Module module;
  const bool is_in_glx_driver =
      find_module_by_address(found, module) && std::strstr(module.path, "/libGLX_") != nullptr;
  return is_in_glx_driver ? nullptr : found;
}

/// Returns the definition of `entry` in `module` or its dependencies, or null. Skips the
/// executable, where the lookup would find the wrapper.
void* find_in_module(const Module& module, const Entry& entry) {
  void* handle = module.path[0] != '\0' ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* found = get_next_dlsym()(handle, entry.function.name());
  dlclose(handle);
  return found != get_wrapper(entry) ? found : nullptr;
}

/// Sets the real function of `entry` to `real` unless it is already set, and returns its value.
void* bind_real_function(Entry& entry, void* real) {
  pin_module(real);
  void* previous = nullptr;
  return entry.real.compare_exchange_strong(previous, real) ? real : previous;
}

/// Returns the wrapper of `entry` if it can replace `found`, and `found` otherwise. The system's GL
/// libraries have different addresses for one function, but all dispatch to the current context, so
/// one wrapper replaces them all. If the wrapper is bound to another library, that library may be
/// the caller, and the wrapper would cause infinite recursion.
void* wrap_system_function(Entry& entry, void* found) {
  void* real = entry.real.load(std::memory_order_acquire);
  if (real == nullptr) {
    void* linked = find_global_function(entry);
    real = bind_real_function(entry, linked != nullptr ? linked : found);
  }
  return real == found || is_system_gl(real) ? get_wrapper(entry) : found;
}

/// Clears the pending `dlerror` and returns `address`. The agent's lookups can fail, and the
/// application could mistake their error for its own.
void* clear_dlerror(void* address) {
  dlerror();
  return address;
}

}  // namespace

Entry* find_entry(const char* name) noexcept {
  Entry* const end = entry_table + entry_count;
  Entry* entry = std::ranges::partition_point(entry_table, end, [&](const Entry& candidate) {
    return std::strcmp(candidate.function.name(), name) < 0;
  });
  return entry != end && std::strcmp(entry->function.name(), name) == 0 ? entry : nullptr;
}

void* resolve_real_function(Entry& entry) noexcept {
  void* real = find_global_function(entry);
  // The libraries of a plugin are not in the global scope, so search each loaded module.
  Module module;
  for (const bool system_only : {true, false}) {
    for (int load_index = 0; real == nullptr && find_module_by_index(load_index, module);
         ++load_index) {
      if (!system_only || is_system_gl(module)) real = find_in_module(module, entry);
    }
  }
  return clear_dlerror(real != nullptr ? bind_real_function(entry, real) : nullptr);
}

void* intercept_get_proc_address(const Entry& getter, const char* name, void* found) noexcept {
  Entry* entry = found != nullptr && name != nullptr ? find_entry(name) : nullptr;
  if (entry == nullptr || found == get_wrapper(*entry)) return found;
  // For a function of the other window system, the dispatcher generates a no-op stub.
  if (entry->kind < EntryKind::state && entry->kind != getter.kind) return found;
  if (!is_system_gl(getter.real.load(std::memory_order_acquire))) return found;
  return clear_dlerror(wrap_system_function(*entry, found));
}

std::optional<void*> intercept_dlsym(void* handle, const char* name, const void* caller) noexcept {
  Entry* entry = find_entry(name);
  if (entry == nullptr) return std::nullopt;
  Module caller_module;
  const bool caller_known = find_module_by_address(caller, caller_module);

  if (handle == RTLD_NEXT) {
    // A search that starts before the agent would find the wrapper, even if nothing else defines
    // `name`.
    Module agent_module;
    const bool reaches_agent = caller_known && find_module_by_address(entry_table, agent_module) &&
                               caller_module.load_index <= agent_module.load_index;
    if (!reaches_agent || find_next_definition(name) != nullptr) return std::nullopt;
    return nullptr;
  }

  void* found = get_next_dlsym()(handle, name);
  if (found == get_wrapper(*entry)) {
    // Without the agent, the search would have continued in the next library.
    found = find_next_definition(name);
    if (found == nullptr && handle == RTLD_DEFAULT && caller_known) {
      found = find_in_module(caller_module, *entry);
    }
    // Repeat the failed lookup, so that dlerror reports it.
    if (found == nullptr) return find_next_definition(name);
  }
  if (found == nullptr) return std::nullopt;
  return clear_dlerror(is_system_gl(found) ? wrap_system_function(*entry, found) : found);
}

}  // namespace nvprof::agent::gl
