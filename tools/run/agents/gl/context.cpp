#include "context.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <utility>

#include "thread.hpp"

namespace nvprof::agent::gl {
namespace {

// Values from the Khronos registry.
constexpr unsigned gl_compile = 0x1300;
constexpr unsigned gl_compile_and_execute = 0x1301;
constexpr unsigned gl_version = 0x1F02;
constexpr unsigned gl_debug_source_third_party = 0x8249;
constexpr unsigned gl_debug_source_application = 0x824A;
constexpr unsigned gl_max_debug_group_stack_depth = 0x826C;
constexpr unsigned gl_max_debug_message_length = 0x9143;

/// Returns the driver's function `name`, so that the provider's calls are not timed.
void* load_unwrapped(const char* name) {
  // The application already pushes the debug groups; the provider must not push them again.
  if (std::strstr(name, "DebugGroup") != nullptr) return nullptr;
  const bool is_egl = this_thread.context->window_system == EntryKind::egl;
  void* get_proc_address =
      get_real_function(*find_entry(is_egl ? "eglGetProcAddress" : "glXGetProcAddressARB"));
  if (get_proc_address == nullptr) return nullptr;
  void* found = reinterpret_cast<void* (*)(const char*)>(get_proc_address)(name);
  Entry* entry = find_entry(name);
  return entry != nullptr && found == get_wrapper(*entry) ? get_real_function(*entry) : found;
}

/// Returns the current context if the provider may call GL now, or null. Outside one of the
/// application's GL calls, the context's display may already be closed.
Context* get_usable_context() {
  Context* context = this_thread.context;
  return this_thread.in_hook && context != nullptr && context->can_execute_commands() ? context
                                                                                      : nullptr;
}

}  // namespace

void Context::start() noexcept {
  if (started_ || !can_execute_commands()) return;
  started_ = true;
  get_integer_ = reinterpret_cast<decltype(get_integer_)>(load_unwrapped("glGetIntegerv"));
  if (void* get_string = load_unwrapped("glGetString")) {
    const char* text = reinterpret_cast<const char* (*)(unsigned)>(get_string)(gl_version);
    is_es_ = text != nullptr && std::string_view(text).starts_with("OpenGL ES");
  }

  char name[32];
  static_cast<void>(std::snprintf(name, sizeof(name), "context %d", number));
  GlConfig config;
  config.name = name;
  config.was_disjoint = [] { return this_thread.context->take_provider_disjoint(); };
  report_api_used(Api::gl);
  if (const Error error =
          provider_.init(*get_profiler(), {load_unwrapped, get_usable_context}, config)) {
    report_limitation(Api::gl, error.message());
  }
}

void Context::resume() noexcept {
  if (!can_execute_commands()) return;
  close_groups(valid_group_count_);
  if (!commands_) {
    task_.emplace();
    commands_.emplace(provider_.writer(), NVPROF_LITERAL("GL commands"), detail::ScopeKind::normal,
                      SectionRef());
    task_->suspend();
  }
  for (; open_group_count_ < std::min(depth_, max_timed_groups);
       valid_group_count_ = ++open_group_count_) {
    Group& group = groups_[open_group_count_];
    group.scope.emplace(provider_.writer(), detail::Text(group.name, group.size).hashed(),
                        detail::ScopeKind::normal, SectionRef());
  }
}

void Context::pause() noexcept { can_execute_commands() ? close_spans() : abandon(); }

void Context::abandon() noexcept {
  if (!commands_) return;
  provider_.context_lost();
  started_ = false;
  close_spans();
}

void Context::close_groups(int retained_count) noexcept {
  while (open_group_count_ > retained_count) groups_[--open_group_count_].scope.reset();
  valid_group_count_ = open_group_count_;
}

void Context::close_spans() noexcept {
  if (!commands_) return;
  close_groups(0);
  task_->resume();
  commands_.reset();
}

EntryKind Context::get_min_resume_kind() const noexcept {
  if (!can_execute_commands()) return EntryKind::none;
  if (open_group_count_ != valid_group_count_ ||
      open_group_count_ < std::min(depth_, max_timed_groups)) {
    return EntryKind::state;
  }
  return commands_ ? EntryKind::none : EntryKind::work;
}

int Context::query_integer(unsigned name) const noexcept {
  int value = 0;
  if (get_integer_ != nullptr) get_integer_(name, &value);
  return value;
}

void Context::push_group(unsigned source, int length, const char* name) noexcept {
  if (in_primitive_ || name == nullptr) return;
  if (source != gl_debug_source_application && source != gl_debug_source_third_party) return;
  const std::size_t size = length < 0 ? std::strlen(name) : static_cast<std::size_t>(length);
  // A query can be slow, so skip it below GL's minimum stack depth of 64, which includes the
  // default group.
  if (depth_ >= 63 && depth_ + 1 >= query_integer(gl_max_debug_group_stack_depth)) return;
  if (size >= sizeof(Group::name) &&
      size >= static_cast<std::size_t>(query_integer(gl_max_debug_message_length))) {
    return;
  }
  if (depth_ < max_timed_groups) {
    Group& group = groups_[depth_];
    group.size = std::min(size, sizeof(group.name));
    std::memcpy(group.name, name, group.size);
  } else {
    report_limitation(Api::gl, "debug groups more than 64 deep are timed as part of their parent");
  }
  ++depth_;
  resume();
}

void Context::pop_group() noexcept {
  if (in_primitive_ || depth_ == 0) return;
  valid_group_count_ = std::min(valid_group_count_, --depth_);
  if (can_execute_commands()) close_groups(valid_group_count_);
}

void Context::begin_list(unsigned list, unsigned mode) noexcept {
  if (can_execute_commands() && list != 0 &&
      (mode == gl_compile || mode == gl_compile_and_execute)) {
    list_mode_ = mode;
  }
}

void Context::end_list() noexcept {
  if (in_primitive_) return;
  list_mode_ = 0;
  close_groups(valid_group_count_);
}

void Context::set_in_primitive(bool inside) noexcept {
  if (list_mode_ != gl_compile) in_primitive_ = inside;
}

bool Context::take_application_disjoint(bool seen) noexcept {
  provider_disjoint_pending_ = provider_disjoint_pending_ || seen;
  return std::exchange(application_disjoint_pending_, false) || seen;
}

bool Context::take_provider_disjoint() noexcept {
  const bool seen = is_es_ && query_integer(gpu_disjoint) != 0;
  application_disjoint_pending_ = application_disjoint_pending_ || seen;
  return std::exchange(provider_disjoint_pending_, false) || seen;
}

}  // namespace nvprof::agent::gl
