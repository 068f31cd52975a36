// Scopes in fibers and coroutines, which suspend inside a scope and may resume on another thread.
#pragma once

#include "nvprof/config.hpp"
#include "nvprof/scope.hpp"

namespace nvprof::detail {

/// Holds the state of an open call while its task is suspended.
struct SuspendedCall {
  SectionRef section;
  std::uint64_t name_hash;
  std::uintptr_t scope_handle;
  std::uint64_t active_ticks;
  std::uint64_t child_ticks;
  std::uint64_t suspended_ticks;  ///< The earlier suspensions minus this one's start tick.
  std::uint64_t estimated_self;
  std::uint64_t folded_calls;
  bool untimed;
  bool waiting;
};

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

/// Tracks the scopes of one fiber or coroutine. Declare it in the task, before the task's first
/// scope, and call `suspend` before and `resume` after every switch. A section's `cpu` time is then
/// the time that it was active, and `elapsed` includes the suspensions.
class NVPROF_API TaskScopes {
 public:
  /// Starts tracking the scopes that begin after this point on the calling thread.
  TaskScopes() noexcept NVPROF_IF_DISABLED();
  ~TaskScopes() NVPROF_IF_DISABLED();
  TaskScopes(const TaskScopes&) = delete;
  TaskScopes& operator=(const TaskScopes&) = delete;

  /// Removes the task's open scopes from the calling thread. Does nothing if they are suspended.
  void suspend() noexcept NVPROF_IF_DISABLED();

  /// Continues the suspended scopes on the calling thread, in their original sections. Does nothing
  /// unless they are suspended.
  void resume() noexcept NVPROF_IF_DISABLED();

 private:
  friend struct TaskScopesAccess;
  static constexpr std::uint32_t inline_capacity = 6;

  std::uintptr_t scheduler_scope_ = 0;  ///< The scheduler's innermost scope.
  std::uint32_t profiler_id_ = 0;
  std::uint32_t call_count_ = 0;
  bool suspended_ = false;
  detail::SuspendedCall inline_calls_[inline_capacity];
  detail::SuspendedCall* heap_calls_ = nullptr;  ///< Used once `inline_calls_` is too small.
  std::uint32_t capacity_ = inline_capacity;
  Allocator allocator_;
};

NVPROF_END_NAMESPACE
