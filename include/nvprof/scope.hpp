// The instrumentation macros. They work on any thread, and do nothing without a Profiler.
#pragma once

#include "nvprof/detail/function_name.hpp"
#include "nvprof/section_ref.hpp"

#ifndef NVPROF_DISABLE
#include "nvprof/detail/guards.hpp"
#endif

#ifdef NVPROF_DISABLE

namespace nvprof::detail {
template <class... Arguments>
constexpr bool ignore_arguments(const Arguments&... /*unused*/) noexcept {
  return true;
}
}  // namespace nvprof::detail

// Evaluates nothing, but keeps the host's variables and functions from becoming unused.
#define NVPROF_IGNORE(...) \
  static_cast<void>(false && ::nvprof::detail::ignore_arguments(__VA_ARGS__))

#define NVPROF_SCOPE(literal) NVPROF_IGNORE("" literal "")
#define NVPROF_SCOPE_DYNAMIC(name) NVPROF_IGNORE(name)
#define NVPROF_FUNCTION() static_cast<void>(0)
#define NVPROF_SCOPE_UNDER(parent, literal) NVPROF_IGNORE(parent, "" literal "")
#define NVPROF_SCOPE_UNDER_DYNAMIC(parent, name) NVPROF_IGNORE(parent, name)
#define NVPROF_WAIT(literal) NVPROF_IGNORE("" literal "")
#define NVPROF_ONCE(literal) NVPROF_IGNORE("" literal "")
#define NVPROF_ONCE_DYNAMIC(name) NVPROF_IGNORE(name)
#define NVPROF_PHASES(variable, literal) NVPROF_IGNORE("" literal "")
#define NVPROF_NEXT(variable, literal) NVPROF_IGNORE("" literal "")
#define NVPROF_SCOPE_SAMPLED(literal, period) NVPROF_IGNORE("" literal "", period)
#define NVPROF_COUNTER(literal, amount) NVPROF_IGNORE("" literal "", amount)
#define NVPROF_COUNTER_DYNAMIC(name, amount) NVPROF_IGNORE(name, amount)
#define NVPROF_GAUGE(literal, value) NVPROF_IGNORE("" literal "", value)
#define NVPROF_GAUGE_DYNAMIC(name, value) NVPROF_IGNORE(name, value)

#else

#define NVPROF_GUARD(Type, ...) \
  ::nvprof::detail::Type const NVPROF_UNIQUE(nvprof_guard_) { __VA_ARGS__ }
#define NVPROF_SPECIAL(name, kind, parent) \
  NVPROF_GUARD(Scope, name, ::nvprof::detail::ScopeKind::kind, parent)

/// Times the rest of the enclosing block as the section `literal`, which must be a string literal.
#define NVPROF_SCOPE(literal) NVPROF_GUARD(Scope, NVPROF_LITERAL(literal))

/// Times the rest of the block as the section `name`: a `const char*`, `std::string` or
/// `std::string_view`, which is copied.
#define NVPROF_SCOPE_DYNAMIC(name) NVPROF_GUARD(Scope, ::nvprof::detail::Text(name))

/// Times the rest of the block as a section that is named `Class::method` after the function.
#define NVPROF_FUNCTION() NVPROF_FUNCTION_AS(NVPROF_UNIQUE(nvprof_name_))
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator.
#define NVPROF_FUNCTION_AS(variable)                                                         \
  constexpr auto variable = ::nvprof::detail::get_function_name(NVPROF_SIGNATURE, __func__); \
  NVPROF_GUARD(Scope, variable)
// NOLINTEND(bugprone-macro-parentheses)

/// Times the rest of the block as a child of `parent`, a `SectionRef`, on whichever thread it runs.
#define NVPROF_SCOPE_UNDER(parent, literal) NVPROF_SPECIAL(NVPROF_LITERAL(literal), normal, parent)
/// Works like NVPROF_SCOPE_UNDER with a run-time `name`, which is copied.
#define NVPROF_SCOPE_UNDER_DYNAMIC(parent, name) \
  NVPROF_SPECIAL(::nvprof::detail::Text(name), normal, parent)

/// Times the rest of the block as a wait. On the frame thread it is excluded from the frame's work.
#define NVPROF_WAIT(literal) NVPROF_SPECIAL(NVPROF_LITERAL(literal), wait, ::nvprof::SectionRef())

/// Times the rest of the block as a single-shot section, inside or outside a frame. The section and
/// its children can be found as soon as it ends, and retain that sample until it runs again. It
/// takes a lock, so it is unsuitable for hot code.
#define NVPROF_ONCE(literal) NVPROF_SPECIAL(NVPROF_LITERAL(literal), once, ::nvprof::SectionRef())
/// Works like NVPROF_ONCE with a run-time `name`, which is copied.
#define NVPROF_ONCE_DYNAMIC(name) \
  NVPROF_SPECIAL(::nvprof::detail::Text(name), once, ::nvprof::SectionRef())

/// Declares a scope called `variable` for the section `literal`, which NVPROF_NEXT can advance.
#define NVPROF_PHASES(variable, literal) \
  ::nvprof::detail::Scope variable { NVPROF_LITERAL(literal) }
/// Ends the phase of `variable` and begins its sibling `literal`, with a single clock read.
#define NVPROF_NEXT(variable, literal) (variable).next(NVPROF_LITERAL(literal))

/// Counts every call of the section `literal`, times about one in `period` and estimates the rest.
#define NVPROF_SCOPE_SAMPLED(literal, period) \
  NVPROF_GUARD(SampledScope, NVPROF_LITERAL(literal), static_cast<std::uint32_t>(period))

/// Adds `amount` to this frame's sum of the counter `literal`. Counter and gauge names are global.
#define NVPROF_COUNTER(literal, amount) \
  ::nvprof::detail::add_to_counter(NVPROF_LITERAL(literal), amount)
/// Adds `amount` to a counter with a run-time `name`, which is copied.
#define NVPROF_COUNTER_DYNAMIC(name, amount) \
  ::nvprof::detail::add_to_counter(::nvprof::detail::Text(name).hashed(), amount)

/// Sets the gauge `literal` to `value`, which it retains until it is set again.
#define NVPROF_GAUGE(literal, value) \
  ::nvprof::detail::set_gauge(NVPROF_LITERAL(literal), static_cast<double>(value))
/// Sets a gauge with a run-time `name`, which is copied, to `value`.
#define NVPROF_GAUGE_DYNAMIC(name, value) \
  ::nvprof::detail::set_gauge(::nvprof::detail::Text(name).hashed(), static_cast<double>(value))

#endif

NVPROF_BEGIN_NAMESPACE

/// Names the calling thread; threads with the same name share a tree. The first 63 bytes of `name`
/// are copied. An empty `name` makes the thread unnamed again.
NVPROF_FREE_API void set_thread_name(detail::Text name) noexcept NVPROF_IF_DISABLED();

/// Separates the following sibling scopes from earlier ones of the same name, until the enclosing
/// scope (or, without one, the frame) ends. A second "draw" is then listed and found as "draw#2".
NVPROF_FREE_API void split() noexcept NVPROF_IF_DISABLED();

/// Returns the section of the calling thread's innermost scope, for NVPROF_SCOPE_UNDER.
NVPROF_FREE_API SectionRef current_section() noexcept NVPROF_IF_DISABLED({});

/// Represents a call that `begin_section` opened, for code that cannot use a block. End it on the
/// thread where it began. If it is destroyed or overwritten first, the call is dropped and counted.
class [[nodiscard]] OpenSection {
 public:
  OpenSection() = default;
  OpenSection(OpenSection&& other) noexcept
      : scope_handle_(other.scope_handle_), open_(other.open_) {
    other.open_ = false;
  }
  OpenSection& operator=(OpenSection&& other) noexcept {
    if (this != &other) replace(other);
    return *this;
  }
  ~OpenSection() {
    if (open_) abandon();
  }

 private:
  friend struct OpenSectionAccess;

  NVPROF_API void abandon() noexcept NVPROF_IF_DISABLED();
  NVPROF_API void replace(OpenSection& other) noexcept NVPROF_IF_DISABLED();

  std::uintptr_t scope_handle_ = 0;
  bool open_ = false;
};

/// Begins a call of the section `name`, which is copied.
NVPROF_FREE_API OpenSection begin_section(detail::Text name) noexcept NVPROF_IF_DISABLED({});

/// Ends the call `section`. If it is not open, this is counted as `Problem::unbalanced_end`.
NVPROF_FREE_API void end_section(OpenSection& section) noexcept NVPROF_IF_DISABLED();

NVPROF_END_NAMESPACE
