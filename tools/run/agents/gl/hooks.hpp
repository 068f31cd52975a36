// The bodies of the generated wrappers; generate.py assigns one to each command. The template
// arguments are the command's result and parameter types. The function arguments are the command's
// arguments, followed by its `Entry`.
#pragma once

#include <type_traits>

#include "context.hpp"
#include "thread.hpp"

namespace nvprof::agent::gl {

/// Times one call, after resuming GPU timing if necessary. It is not inline, which keeps the
/// hundreds of instantiations of `forward_call` cheap to compile.
class TimedCall {
 public:
  explicit TimedCall(Entry& entry) noexcept;
  ~TimedCall();

 private:
  Call call_;
};

/// Calls the real function of `entry` with `arguments`, and times the call.
template <class Result, class... Types>
NVPROF_NOINLINE Result forward_call(Types... arguments, Entry& entry) {
  void* real = get_real_function(entry);
  if (NVPROF_UNLIKELY(real == nullptr)) return Result();  // No loaded library defines it.
  const TimedCall call(entry);
  return reinterpret_cast<Result (*)(Types...)>(real)(arguments...);
}

/// Implements `glXGetProcAddress` and `eglGetProcAddress` for the function `name`.
template <class Result, class Name>
Result get_proc_address(Name name, Entry& entry) {
  void* found = forward_call<Result, Name>(name, entry);
  if (this_thread.in_hook) return found;  // The caller is the driver.
  return intercept_get_proc_address(entry, static_cast<const char*>(name), found);
}

/// Swaps the buffers, and ends the frame if that succeeds.
template <class Result, class... Types>
Result swap_buffers(Types... arguments, Entry& entry) {
  const HookScope hook;
  hook.before_swap();
  if constexpr (std::is_void_v<Result>) {
    forward_call<Result, Types...>(arguments..., entry);
    hook.after_swap();
  } else {
    const Result result = forward_call<Result, Types...>(arguments..., entry);
    const auto failure = static_cast<Result>(entry.kind == EntryKind::egl ? 0 : -1);
    if (result != failure) hook.after_swap();
    return result;
  }
}

/// Changes the current context. The first of `arguments` is the display and the last is the
/// context, except for `eglReleaseThread`, which has none.
template <class Result, class... Types>
Result make_current(Types... arguments, Entry& entry) {
  void* const pointers[] = {arguments..., nullptr};
  void* const handle = pointers[sizeof...(Types) == 0 ? 0 : sizeof...(Types) - 1];
  const HookScope hook;
  hook.before_switch(entry.kind, handle);
  const Result result = forward_call<Result, Types...>(arguments..., entry);
  if (result != 0) hook.after_switch(entry.kind, handle, pointers[0]);
  return result;
}

/// Creates a context, and removes any stale record with the same handle: closing an X display
/// destroys its contexts without a call that the agent intercepts.
template <class Result, class... Types>
Result create_context(Types... arguments, Entry& entry) {
  const HookScope hook;
  void* handle = forward_call<Result, Types...>(arguments..., entry);
  hook.remove_context(entry.kind, handle);
  return handle;
}

/// Destroys the context `handle`. Its record is removed first, because another thread's new context
/// may reuse the handle afterwards.
template <class Result, class Display, class Handle>
Result destroy_context(Display display, Handle handle, Entry& entry) {
  const HookScope hook;
  hook.remove_context(entry.kind, handle);
  return forward_call<Result, Display, Handle>(display, handle, entry);
}

/// Implements `eglTerminate`, which destroys all contexts of `display`.
template <class Result, class Display>
Result terminate_display(Display display, Entry& entry) {
  const HookScope hook;
  hook.remove_egl_contexts(display);
  return forward_call<Result, Display>(display, entry);
}

/// Pauses GPU timing before a flush or fence: the context may become idle, and the span of a
/// context that never swaps would otherwise never end.
template <class Result, class... Types>
Result flush_commands(Types... arguments, Entry& entry) {
  const HookScope hook;
  Context* context = hook.get_context();
  if (context != nullptr && context->can_execute_commands() && !context->has_groups())
    context->pause();
  return forward_call<Result, Types...>(arguments..., entry);
}

/// Pushes the debug group `name` and opens its span.
template <class Result, class... Types>
void push_group(unsigned source, unsigned id, int length, void* name, Entry& entry) {
  const HookScope hook;
  if (hook.get_context() != nullptr) hook.get_context()->resume();
  forward_call<Result, Types...>(source, id, length, name, entry);
  if (hook.get_context() != nullptr) {
    hook.get_context()->push_group(source, length, static_cast<const char*>(name));
  }
}

/// Closes the span of the innermost debug group and pops the group.
template <class Result>
void pop_group(Entry& entry) {
  const HookScope hook;
  if (hook.get_context() != nullptr) hook.get_context()->pop_group();
  forward_call<Result>(entry);
}

/// Implements `glNewList`. No timestamp is written while `list` is compiled.
template <class Result, class... Types>
void begin_list(unsigned list, unsigned mode, Entry& entry) {
  forward_call<Result, Types...>(list, mode, entry);
  if (this_thread.context != nullptr) this_thread.context->begin_list(list, mode);
}

/// Implements `glEndList`.
template <class Result>
void end_list(Entry& entry) {
  forward_call<Result>(entry);
  const HookScope hook;
  if (hook.get_context() != nullptr) hook.get_context()->end_list();
}

/// Implements `glBegin`. GL forbids timestamps until `glEnd`.
template <class Result, class Mode>
void begin_primitive(Mode mode, Entry& entry) {
  forward_call<Result, Mode>(mode, entry);
  if (this_thread.context != nullptr) this_thread.context->set_in_primitive(true);
}

/// Implements `glEnd`.
template <class Result>
void end_primitive(Entry& entry) {
  forward_call<Result>(entry);
  if (this_thread.context != nullptr) this_thread.context->set_in_primitive(false);
}

/// Makes a disjoint event visible to both the application and the provider. `value` points to the
/// result of the state query `getter`, and may be modified.
void share_disjoint(const Entry& getter, void* value) noexcept;

/// Queries the state `name` into `value`.
template <class Result, class... Types>
void get_state(unsigned name, void* value, Entry& entry) {
  forward_call<Result, Types...>(name, value, entry);
  if (name == Context::gpu_disjoint) share_disjoint(entry, value);
}

}  // namespace nvprof::agent::gl
