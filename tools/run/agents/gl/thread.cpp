#include "thread.hpp"

#include <pthread.h>

#include <mutex>
#include <new>
#include <utility>

#include "context.hpp"

namespace nvprof::agent::gl {

__thread ThreadState this_thread{
    .context = nullptr, .min_resume_kind = EntryKind::none, .in_hook = false};

namespace {

/// Lists the contexts that have been current, sorted by number. It is never destroyed.
class ContextRegistry {
 public:
  /// Returns the record for `handle` and marks it current, or returns null if allocation fails. A
  /// new context takes the lowest free number, so an application that recreates its context keeps
  /// the same GPU queue name.
  Context* acquire(EntryKind window_system, void* handle, void* display) {
    const std::lock_guard lock(mutex_);
    for (Record* record = first_; record != nullptr; record = record->next) {
      if (record->destroyed || record->window_system != window_system || record->handle != handle)
        continue;
      record->current = true;
      return record;
    }
    int number = 1;
    Record** link = &first_;
    for (; *link != nullptr && (*link)->number == number; link = &(*link)->next) ++number;
    auto* record = new (std::nothrow) Record(window_system, handle, display, number);
    if (record != nullptr) record->next = std::exchange(*link, record);
    return record;
  }

  void release(Context& context) {
    const std::lock_guard lock(mutex_);
    static_cast<Record&>(context).current = false;
    delete_unused_records();
  }

  template <class Predicate>
  void destroy(Predicate predicate) {
    const std::lock_guard lock(mutex_);
    for (Record* record = first_; record != nullptr; record = record->next) {
      record->destroyed = record->destroyed || predicate(*record);
    }
    delete_unused_records();
  }

 private:
  struct Record : Context {
    using Context::Context;
    Record* next = nullptr;
    bool current = true;
    bool destroyed = false;
  };

  void delete_unused_records() {
    for (Record** link = &first_; *link != nullptr;) {
      if ((*link)->destroyed && !(*link)->current) {
        delete std::exchange(*link, (*link)->next);
      } else {
        link = &(*link)->next;
      }
    }
  }

  std::mutex mutex_;
  Record* first_ = nullptr;
};

ContextRegistry context_registry;

void release_current() {
  this_thread.min_resume_kind = EntryKind::none;
  Context* context = std::exchange(this_thread.context, nullptr);
  if (context == nullptr || get_profiler() == nullptr) return;
  context->abandon();
  context_registry.release(*context);
}

void release_at_thread_exit() {
  static pthread_key_t key;
  static const bool created = pthread_key_create(&key, [](void*) { release_current(); }) == 0;
  if (created) pthread_setspecific(key, &key);
}

/// Returns whether making `handle` current leaves `context` in effect. Releasing a context of one
/// window system does not release that of the other.
bool stays_current(const Context* context, EntryKind window_system, const void* handle) {
  if (context == nullptr) return handle == nullptr;
  return context->window_system == window_system ? context->handle == handle : handle == nullptr;
}

}  // namespace

HookScope::HookScope() noexcept
    : outermost_(!std::exchange(this_thread.in_hook, true)),
      active_(outermost_ && get_profiler() != nullptr) {
  this_thread.min_resume_kind = EntryKind::none;
}

HookScope::~HookScope() {
  if (outermost_) this_thread.in_hook = false;
  if (const Context* current = get_context())
    this_thread.min_resume_kind = current->get_min_resume_kind();
}

void HookScope::before_switch(EntryKind window_system, void* handle) const noexcept {
  if (get_context() == nullptr || stays_current(get_context(), window_system, handle)) return;
  // The context may never be current again. Poll first, so that finished results do not wait behind
  // the timestamps that `pause` writes.
  get_profiler()->poll_gpu();
  get_context()->pause();
}

void HookScope::after_switch(EntryKind window_system, void* handle, void* display) const noexcept {
  if (!active_ || stays_current(get_context(), window_system, handle)) return;
  release_current();
  if (handle == nullptr) return;
  this_thread.context = context_registry.acquire(window_system, handle, display);
  if (get_context() == nullptr)
    return report_limitation(Api::gl, "not enough memory to time a context");
  release_at_thread_exit();
  get_context()->start();
}

void HookScope::remove_context(EntryKind window_system, void* handle) const noexcept {
  if (!active_) return;
  context_registry.destroy([&](const Context& candidate) {
    return candidate.window_system == window_system && candidate.handle == handle;
  });
}

void HookScope::remove_egl_contexts(void* display) const noexcept {
  if (!active_) return;
  context_registry.destroy([&](const Context& candidate) {
    return candidate.window_system == EntryKind::egl && candidate.display == display;
  });
}

void HookScope::before_swap() const noexcept {
  if (get_context() != nullptr) get_context()->pause();
}

void HookScope::after_swap() const noexcept {
  if (get_context() != nullptr) get_context()->start();
  if (active_) end_frame(Api::gl);
}

}  // namespace nvprof::agent::gl
