#include "hooks.hpp"

#include <string_view>

namespace nvprof::agent::gl {
namespace {

NVPROF_NOINLINE void resume_timing() {
  const HookScope hook;
  if (hook.get_context() != nullptr) hook.get_context()->resume();
}

NVPROF_INLINE Function& prepare_call(Entry& entry) {
  if (NVPROF_UNLIKELY(entry.kind >= this_thread.min_resume_kind)) resume_timing();
  return entry.function;
}

template <class Value>
void share_disjoint_as(Context& context, void* address) {
  Value& value = *static_cast<Value*>(address);
  if (context.take_application_disjoint(value != 0)) value = 1;
}

}  // namespace

TimedCall::TimedCall(Entry& entry) noexcept : call_(prepare_call(entry)) {}
TimedCall::~TimedCall() = default;

void share_disjoint(const Entry& getter, void* value) noexcept {
  Context* context = this_thread.context;
  if (context == nullptr || !context->is_es() || value == nullptr) return;
  const std::string_view name = getter.function.name();
  if (name == "glGetBooleanv") return share_disjoint_as<std::uint8_t>(*context, value);
  if (name == "glGetFloatv") return share_disjoint_as<float>(*context, value);
  if (name == "glGetIntegerv") return share_disjoint_as<std::int32_t>(*context, value);
  share_disjoint_as<std::int64_t>(*context, value);
}

}  // namespace nvprof::agent::gl
