#pragma once

#include <functional>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <ucontext.h>
#endif

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace test {

/// Runs a function on a fiber that any thread may resume.
class Fiber {
 public:
  explicit Fiber(std::function<void(Fiber&)> body) : body_(std::move(body)) {
#ifdef _WIN32
    context_ = CreateFiber(0, [](void* fiber) { static_cast<Fiber*>(fiber)->run(); }, this);
#else
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack_.data();
    context_.uc_stack.ss_size = stack_.size();
    makecontext(&context_, [] { starting->run(); }, 0);
#endif
  }
  ~Fiber() {
#if defined(_WIN32)
    DeleteFiber(context_);
#elif defined(__SANITIZE_THREAD__)
    __tsan_destroy_fiber(tsan_fiber_);
#endif
  }
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the fiber until it yields or ends.
  void resume() {
#ifdef _WIN32
    caller_context_ = ConvertThreadToFiber(nullptr);
    SwitchToFiber(context_);
    ConvertFiberToThread();
#else
    starting = this;
#if defined(__SANITIZE_THREAD__)
    tsan_caller_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(tsan_fiber_, 0);
#endif
    swapcontext(&caller_context_, &context_);
#endif
  }

  void yield() {
#ifdef _WIN32
    SwitchToFiber(caller_context_);
#else
#if defined(__SANITIZE_THREAD__)
    __tsan_switch_to_fiber(tsan_caller_, 0);
#endif
    swapcontext(&context_, &caller_context_);
#endif
  }

 private:
  void run() {
    body_(*this);
    yield();
  }

  std::function<void(Fiber&)> body_;
#ifdef _WIN32
  void* context_ = nullptr;
  void* caller_context_ = nullptr;
#else
  static inline thread_local Fiber* starting = nullptr;
  std::vector<char> stack_ = std::vector<char>(1 << 18);
  ucontext_t context_{};
  ucontext_t caller_context_{};
#endif
#if defined(__SANITIZE_THREAD__)
  void* tsan_fiber_ = __tsan_create_fiber(0);
  void* tsan_caller_ = nullptr;
#endif
};

}  // namespace test
