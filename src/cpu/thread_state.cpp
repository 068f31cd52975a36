#include "cpu/thread_state.hpp"

#include "base/windows.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace nvprof::detail {

Cursor no_tree{Shared<std::uint32_t>(mode_off), 0, &blank_node, nullptr, 0,
               Shared<std::uint64_t>()};

namespace {

std::atomic<void (*)()> exit_handler{nullptr};

/// Prevents link-time optimization from treating the caller as pure and merging two calls of it.
NVPROF_INLINE void prevent_call_merging() {
#ifdef NVPROF_GNU_BUILTINS
  __asm__ volatile("");
#endif
}

}  // namespace
}  // namespace nvprof::detail

#ifdef _WIN32

// The state is stored in a Win32 TLS slot, because MinGW's emulation of thread_local is slow and
// frees its variables before the thread's last destructors have run.
namespace nvprof::detail {
namespace {

struct WindowsThread {
  Cursor* cursor = &no_tree;
  ThreadState state{};
};

/// Serves a thread whose allocation failed, and scopes that run after its exit notification.
thread_local WindowsThread fallback_thread;
char fallback_marker;

DWORD get_tls_index() {
  static const DWORD slot = TlsAlloc();
  return slot;
}

void* read_tls_value() {
  const DWORD host_error = GetLastError();
  void* value = TlsGetValue(get_tls_index());
  SetLastError(host_error);
  return value;
}

WindowsThread& get_windows_thread() {
  void* value = read_tls_value();
  if (NVPROF_UNLIKELY(value == nullptr)) {
    const DWORD host_error = GetLastError();
    // Avoid operator new: the host's may contain a scope, which would recurse into this function.
    void* storage = get_tls_index() != TLS_OUT_OF_INDEXES
                        ? HeapAlloc(GetProcessHeap(), 0, sizeof(WindowsThread))
                        : nullptr;
    value = storage != nullptr ? static_cast<void*>(new (storage) WindowsThread) : &fallback_marker;
    if (TlsSetValue(get_tls_index(), value) == FALSE) {
      HeapFree(GetProcessHeap(), 0, storage);
      value = &fallback_marker;
    }
    SetLastError(host_error);
  }
  return value != &fallback_marker ? *static_cast<WindowsThread*>(value) : fallback_thread;
}

void NTAPI on_loader_event(void* /*module*/, DWORD reason, void* /*reserved*/) {
  if (reason != DLL_THREAD_DETACH) return;
  void* value = read_tls_value();
  void (*handler)() = exit_handler.load();
  if (value != nullptr && handler != nullptr) handler();
  // Other modules' destructors may still run scopes, even if this thread has had none so far.
  TlsSetValue(get_tls_index(), &fallback_marker);
  if (value != nullptr && value != &fallback_marker) HeapFree(GetProcessHeap(), 0, value);
}

}  // namespace

// The loader calls the pointers in the .CRT$XL* sections in alphabetical order, so this callback
// runs after the destructors of thread-locals.
#ifdef _MSC_VER
#pragma section(".CRT$XLY", read)
#pragma comment(linker, "/INCLUDE:_tls_used")
#pragma comment(linker, "/INCLUDE:nvprof_loader_callback")
extern "C" __declspec(allocate(".CRT$XLY")) const PIMAGE_TLS_CALLBACK nvprof_loader_callback =
    on_loader_event;
#else
extern "C" __attribute__((section(".CRT$XLY"), used))
const PIMAGE_TLS_CALLBACK nvprof_loader_callback = on_loader_event;
#endif

NVPROF_NOINLINE Cursor* abi2_cursor() noexcept {
  prevent_call_merging();
  return get_windows_thread().cursor;
}

NVPROF_NOINLINE void set_cursor(Cursor& cursor) noexcept { get_windows_thread().cursor = &cursor; }

NVPROF_NOINLINE ThreadState& get_thread_state() noexcept { return get_windows_thread().state; }

void save_trees_for_exit(void (*handler)()) noexcept {
  exit_handler.store(handler);
  // A thread that uses the fallback state may get no exit notification, so it must retain no tree.
  if (read_tls_value() == &fallback_marker) fallback_thread.state.exited = true;
}

// The state is on the heap here, and is only freed after the handler has run.
void restore_saved_trees() noexcept {}

}  // namespace nvprof::detail

#else

extern "C" {
// Inline assembly in executables reads it by name.
NVPROF_API __attribute__((used)) thread_local nvprof::detail::Cursor* nvprof_abi2_cursor =
    &nvprof::detail::no_tree;
}

namespace nvprof::detail {
namespace {

thread_local ThreadState posix_thread;
pthread_key_t exit_key;
std::atomic<bool> exit_key_exists{false};

void on_exit_key_destroyed(void* saved_trees) {
  get_thread_state().trees = static_cast<ThreadTree*>(saved_trees);
  exit_handler.load()();
}

// Deletes the key when the library is unloaded, so that no thread calls its destructor afterwards.
__attribute__((destructor)) void delete_exit_key() {
  if (exit_key_exists.exchange(false)) pthread_key_delete(exit_key);
}

}  // namespace

NVPROF_NOINLINE Cursor* abi2_cursor() noexcept {
  prevent_call_merging();
  return nvprof_abi2_cursor;
}

NVPROF_NOINLINE void set_cursor(Cursor& cursor) noexcept { nvprof_abi2_cursor = &cursor; }

NVPROF_NOINLINE ThreadState& get_thread_state() noexcept {
  prevent_call_merging();
  return posix_thread;
}

void save_trees_for_exit(void (*handler)()) noexcept {
  static const bool created = [handler] {
    exit_handler.store(handler);
    exit_key_exists.store(pthread_key_create(&exit_key, on_exit_key_destroyed) == 0);
    return true;
  }();
  if (created && exit_key_exists.load()) pthread_setspecific(exit_key, posix_thread.trees);
}

void restore_saved_trees() noexcept {
  if (posix_thread.trees != nullptr || !exit_key_exists.load()) return;
  posix_thread.trees = static_cast<ThreadTree*>(pthread_getspecific(exit_key));
}

}  // namespace nvprof::detail

#endif
