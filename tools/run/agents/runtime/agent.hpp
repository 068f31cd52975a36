// The shared runtime of the agents, which are the libraries that `nvprof-frames run` loads into an
// application.
//
// To add an agent, call this in the CMakeLists.txt of a sibling directory:
//
//     nvprof_agent(nvprof_gl_agent BACKEND gl)
//
// This builds libnvprof_gl_agent.so from the directory's sources and the backend's, and links it to
// this runtime and to the shared core library. An agent exports only C functions with default
// visibility, and is never unloaded.
//
// Agents are built and installed in <libdir>/nvprof, which the launcher locates relative to its
// executable. The launcher preloads this runtime and, if it exists, libnvprof_gl_agent.so. It
// passes its options in the environment variables of protocol.hpp; without them the runtime does
// nothing.
//
// Every function may be called from any thread, and preserves errno.
#pragma once

#include <atomic>
#include <nvprof/nvprof.hpp>

#define NVPROF_AGENT_API __attribute__((visibility("default")))

namespace nvprof::agent {

/// Identifies the API that an agent intercepts.
enum class Api : std::uint8_t { vulkan, gl, cuda };

/// Returns the process's `Profiler`, which is never destroyed. The first call, or the first `Call`,
/// starts the capture, so a process that uses neither writes no file. Returns null outside the
/// launcher, and in a child forked after the capture started; an agent must then only forward
/// calls.
NVPROF_AGENT_API Profiler* get_profiler() noexcept;

/// Tells which event ends a frame. `submit` is ignored once the process has presented.
enum class Boundary : std::uint8_t { present, submit };

/// Ends the current frame at a `boundary` of `api`, and begins the next. Call it after the
/// presenting `Call` has ended. If one API is layered on another, the first to present defines the
/// frames. If the application has its own `Profiler`, that defines them instead.
NVPROF_AGENT_API void end_frame(Api api, Boundary boundary = Boundary::present) noexcept;

/// Returns whether the function `name` matches a pattern of `--filter`. `Call` applies the filter
/// itself; an agent uses this to return the real function instead of a wrapper.
NVPROF_AGENT_API bool is_filtered(const char* name) noexcept;

/// Returns whether `--submits` was given.
NVPROF_AGENT_API bool should_link_submits() noexcept;
/// Returns the path given with `--cupti`, or null.
NVPROF_AGENT_API const char* get_cupti_path() noexcept;

/// Counts a failure of the function `call` for the capture and the summary. `result` names the
/// error, such as "VK_ERROR_DEVICE_LOST".
NVPROF_AGENT_API void count_failure(const char* call, const char* result) noexcept;

/// Tells the launcher that the application has created a context or device of `api`.
NVPROF_AGENT_API void report_api_used(Api api) noexcept;

/// Adds `reason` to the summary: one line on why `api`, or a part of it, is not measured. Duplicate
/// lines are dropped.
NVPROF_AGENT_API void report_limitation(Api api, const char* reason) noexcept;

/// Registers `handler` to run once at `exit`, before the capture is closed, so that it can collect
/// the remaining GPU results.
NVPROF_AGENT_API void add_exit_handler(void (*handler)()) noexcept;

/// Tells whether the time spent in a function counts as CPU work or as waiting.
enum class Role : std::uint8_t { works, waits };

/// Holds the timing state of one API function. It needs static storage duration, and is
/// constant-initialized:
///
///     Function swap{NVPROF_LITERAL("glXSwapBuffers"), Role::waits};
class Function {
 public:
  /// Describes the function `name`, whose calls are timed according to `role`.
  constexpr explicit Function(const detail::Name& name, Role role = Role::works) noexcept
      : name_(name), role_(role) {}

  /// Returns the function's name.
  const char* name() const noexcept { return name_.text; }

 private:
  friend class Call;
  friend class FunctionRegistry;
  /// `unknown` until the first call. Waits and calls under `--stacks` take the slow path.
  enum class InterceptMode : std::uint8_t { unknown, fast_path, slow_path, skipped };

  detail::Name name_;
  Role role_;
  std::atomic<InterceptMode> intercept_mode_{InterceptMode::unknown};
  Function* next_ = nullptr;
};

/// Times the enclosing block as one call, and writes its stack trace if it exceeds `--stacks`.
class Call : detail::ScopeGuardBase {
 public:
  /// Begins a call of `function`.
  NVPROF_INLINE explicit Call(Function& function) noexcept {
    if (NVPROF_LIKELY(function.intercept_mode_.load(std::memory_order_relaxed) ==
                      Function::InterceptMode::fast_path)) {
      scope_handle_ = detail::begin_scope(detail::get_thread_cursor(), function.name_);
    } else {
      begin_slow_path(function);
    }
  }

  NVPROF_INLINE ~Call() {
    if (NVPROF_UNLIKELY(traced_function_ != nullptr)) {
      end_traced_call();
    } else {
      detail::end_scope(scope_handle_);
    }
  }

 private:
  NVPROF_AGENT_API void begin_slow_path(Function& function) noexcept;
  NVPROF_AGENT_API void end_traced_call() noexcept;

  detail::ScopeHandle scope_handle_ = 0;
  const Function* traced_function_ = nullptr;  ///< Set only under `--stacks`.
  std::uint64_t begin_ns_ = 0;
};

}  // namespace nvprof::agent
