#include "nvprof/detail/shared_profiler.hpp"
#include "api/profiler_state.hpp"

namespace nvprof::detail {
namespace {

std::atomic<const SharedProfilerHook*> installed_hook{nullptr};
std::atomic<const Profiler*> attached_profiler{nullptr};

}  // namespace

void set_shared_profiler_hook(const SharedProfilerHook& hook) noexcept {
  installed_hook.store(&hook);
}

bool SharedProfiler::begin(Profiler& profiler, const Config& config) noexcept {
  const SharedProfilerHook* hook = installed_hook.load();
  if (hook == nullptr || config.clock_ns != nullptr) return false;
  const Profiler* agent_profiler = hook->attach();
  if (agent_profiler == nullptr) return false;
  profiler.state_ = agent_profiler->state_;
  attached_profiler.store(&profiler);
  static_cast<void>(profiler.set_window(config.window_frames));
  // The application's `Profiler` now defines frame boundaries; discard the agents' open frame.
  const Lock lock(profiler.state_->frame.mutex);
  profiler.state_->frame.set_open(false);
  return true;
}

void SharedProfiler::end(Profiler& profiler) noexcept {
  profiler.set_alert_handler({});
  profiler.set_enabled(true);
  profiler.state_ = nullptr;
  attached_profiler.store(nullptr);
  installed_hook.load()->detach();
}

bool SharedProfiler::is_attached(const Profiler& profiler) noexcept {
  return attached_profiler.load() == &profiler;
}

}  // namespace nvprof::detail
