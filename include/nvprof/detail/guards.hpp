// The RAII guards and the functions that the scope macros expand to.
#pragma once

#include "nvprof/detail/record.hpp"
#include "nvprof/section_ref.hpp"

namespace nvprof::detail {

enum class ScopeKind : std::uint8_t { normal, wait, once };

/// Begins a wait scope, a single-shot scope or a scope with an explicit parent. If `parent` has
/// only a profiler id, the scope is recorded in that profiler. If `parent` is empty, it is
/// recorded in the thread's current profiler.
NVPROF_API ScopeHandle begin_special_scope(const Name& name, ScopeKind kind,
                                           SectionRef parent) noexcept;

NVPROF_INLINE bool can_use_fast_path(const Cursor& cursor, ScopeKind kind,
                                     SectionRef parent) noexcept {
  return kind == ScopeKind::normal && parent.handle == 0 &&
         (parent.profiler_id == cursor.profiler_id || parent.profiler_id == 0);
}

NVPROF_API void add_integer_to_counter(const Name& name, std::int64_t amount) noexcept;
NVPROF_API void add_real_to_counter(const Name& name, double amount) noexcept;
NVPROF_API void set_gauge(const Name& name, double value) noexcept;

template <class Number>
NVPROF_INLINE void add_to_counter(const Name& name, Number amount) noexcept {
  using Promoted = decltype(+amount);
  if constexpr (static_cast<Promoted>(1) / 2 == 0) {
    add_integer_to_counter(name, static_cast<std::int64_t>(amount));
  } else {
    add_real_to_counter(name, static_cast<double>(amount));
  }
}

/// Forbids copying and heap allocation, because a guard must live in the block that it times.
class ScopeGuardBase {
 public:
  ScopeGuardBase() = default;
  ScopeGuardBase(const ScopeGuardBase&) = delete;
  ScopeGuardBase& operator=(const ScopeGuardBase&) = delete;
  static void* operator new(std::size_t) = delete;
};

class Scope : ScopeGuardBase {
 public:
  template <class Source>
  NVPROF_INLINE explicit Scope(const Source& name) noexcept
      : scope_handle_(begin_scope(get_thread_cursor(), name)) {}

  template <class Source>
  NVPROF_INLINE Scope(const Source& name, ScopeKind kind, SectionRef parent) noexcept {
    Cursor& cursor = get_thread_cursor();
    scope_handle_ = can_use_fast_path(cursor, kind, parent)
                        ? begin_scope(cursor, name)
                        : begin_special_scope(name.hashed(), kind, parent);
  }

  NVPROF_INLINE ~Scope() { end_scope(scope_handle_); }

  NVPROF_INLINE void next(const Name& name) noexcept {
    scope_handle_ = next_scope(scope_handle_, name);
  }
  NVPROF_INLINE ScopeHandle scope_handle() const noexcept { return scope_handle_; }

 private:
  ScopeHandle scope_handle_;
};

class SampledScope : ScopeGuardBase {
 public:
  NVPROF_INLINE SampledScope(const Name& name, std::uint32_t period) noexcept
      : call_(begin_sampled(name, period)) {}
  NVPROF_INLINE ~SampledScope() { end_sampled(call_); }

 private:
  SampledCall call_;
};

}  // namespace nvprof::detail
