// Support for scopes that span a `co_await`. Before C++20 this header is empty.
#pragma once

#include "nvprof/task.hpp"

#ifdef __cpp_impl_coroutine
#include <coroutine>
#include <utility>

namespace nvprof::detail {

template <class Awaitable>
decltype(auto) get_awaiter(Awaitable&& awaitable) {
  if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); }) {
    return std::forward<Awaitable>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); }) {
    return operator co_await(std::forward<Awaitable>(awaitable));
  } else {
    return std::forward<Awaitable>(awaitable);
  }
}

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

/// Wraps an awaiter for `suspending`. `Awaiter` may be a reference into the `co_await` expression.
template <class Awaiter>
struct [[nodiscard]] SuspendingAwaiter {
  bool await_ready() { return awaiter.await_ready(); }

  template <class Promise>
  decltype(auto) await_suspend(std::coroutine_handle<Promise> coroutine) {
    // Suspend first: once the inner awaiter has `coroutine`, another thread may resume it.
    guard.task.suspend();
    return awaiter.await_suspend(coroutine);
  }

  decltype(auto) await_resume() {
    guard.task.resume();
    return awaiter.await_resume();
  }

  /// Resumes the scopes if the coroutine is destroyed while suspended or `await_suspend` throws,
  /// because their destructors then run on this thread.
  struct Guard {
    ~Guard() { task.resume(); }
    TaskScopes& task;
  };

  Guard guard;
  Awaiter awaiter;
};

/// Returns an awaitable that awaits `awaitable` and suspends the scopes of `task` meanwhile.
///
///     nvprof::TaskScopes task;
///     NVPROF_SCOPE("Load");
///     auto bytes = co_await nvprof::suspending(task, read_file(path));
template <class Awaitable>
auto suspending(TaskScopes& task, Awaitable&& awaitable) {
  using Awaiter = decltype(detail::get_awaiter(std::forward<Awaitable>(awaitable)));
  return SuspendingAwaiter<Awaiter>{{task},
                                    detail::get_awaiter(std::forward<Awaitable>(awaitable))};
}

NVPROF_END_NAMESPACE
#endif
