#include "calls.hpp"

#include <execinfo.h>

#include <array>
#include <cstdlib>

#include "messages.hpp"
#include "session.hpp"
#include "settings.hpp"
#include "system.hpp"

namespace nvprof::agent {
namespace {

constexpr std::uint32_t max_stack_traces = 10000;
constexpr int max_stack_depth = 64;

std::atomic<Function*> registered_functions{nullptr};
std::atomic<std::uint32_t> stack_trace_count{0};

bool try_reserve_stack_trace(const Profiler& shared_profiler) {
  if (stack_trace_count.load() > max_stack_traces ||
      shared_profiler.capture_status().state != CaptureState::running) {
    return false;
  }
  const std::uint32_t previous_count = stack_trace_count.fetch_add(1);
  if (previous_count == max_stack_traces)
    send_message(MessageKind::warning, "only the first 10,000 stack traces were written");
  return previous_count < max_stack_traces;
}

}  // namespace

void FunctionRegistry::register_function(Function& function) noexcept {
  using InterceptMode = Function::InterceptMode;
  const ErrnoGuard errno_guard;
  InterceptMode mode = InterceptMode::fast_path;
  if (function.role_ == Role::waits || get_settings().stacks_ns) mode = InterceptMode::slow_path;
  if (get_profiler() == nullptr || is_filtered(function.name())) mode = InterceptMode::skipped;

  InterceptMode unknown = InterceptMode::unknown;
  if (!function.intercept_mode_.compare_exchange_strong(unknown, mode)) return;
  function.next_ = registered_functions.load();
  while (!registered_functions.compare_exchange_weak(function.next_, &function)) {
  }
}

void FunctionRegistry::skip_all() noexcept {
  for (Function* function = registered_functions.load(); function != nullptr;
       function = function->next_) {
    function->intercept_mode_.store(Function::InterceptMode::skipped);
  }
}

void Call::begin_slow_path(Function& function) noexcept {
  if (function.intercept_mode_.load() == Function::InterceptMode::unknown)
    FunctionRegistry::register_function(function);
  if (function.intercept_mode_.load() == Function::InterceptMode::skipped) return;
  if (get_settings().stacks_ns) {
    traced_function_ = &function;
    begin_ns_ = now_ns();
  }
  scope_handle_ = function.role_ == Role::waits
                      ? detail::begin_special_scope(function.name_, detail::ScopeKind::wait, {})
                      : detail::begin_scope(detail::get_thread_cursor(), function.name_);
}

void Call::end_traced_call() noexcept {
  detail::end_scope(scope_handle_);
  const std::uint64_t duration_ns = now_ns() - begin_ns_;
  if (duration_ns <= get_settings().stacks_ns) return;
  const ErrnoGuard errno_guard;
  const Profiler* shared_profiler = get_profiler();
  if (shared_profiler == nullptr || !try_reserve_stack_trace(*shared_profiler)) return;

  std::array<void*, max_stack_depth> addresses{};
  const int depth = backtrace(addresses.data(), max_stack_depth);
  char** symbols = backtrace_symbols(addresses.data(), depth);
  std::string text = std::string(traced_function_->name()) + " took " +
                     std::to_string(duration_ns / 1000) + " us in frame " +
                     std::to_string(shared_profiler->frame_index()) + '\n';
  constexpr int agent_frame_count = 2;  // Skips this function and the wrapper.
  for (int level = agent_frame_count; symbols != nullptr && level < depth; ++level) {
    text.append("  ").append(symbols[level]).append("\n");
  }
  std::free(static_cast<void*>(symbols));
  write_file(get_capture_path() + stacks_suffix, text, WriteMode::append);
}

}  // namespace nvprof::agent
