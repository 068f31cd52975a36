// Implements the library that CUDA_INJECTION64_PATH names, which the driver loads in cuInit. Each
// driver call becomes a section, and the tasks that it launched become rows under that section.
#include <mutex>
#include <string>
#include <string_view>

#include "../../../../backends/cuda/cupti_source.hpp"
#include "run/agents/runtime/agent.hpp"
#include "run/agents/runtime/system.hpp"

namespace nvprof::agent {
namespace {

using detail::CudaCall;

/// Ends frames in a program that never waits, because the linker stores each frame's launches.
constexpr std::uint32_t max_launches_per_frame = 8192;

/// Describes a driver function, under one name for all its variants, such as "_v2" and "_ptsz".
struct DriverFunction {
  explicit DriverFunction(std::string_view variant)
      : name(variant.substr(0, variant.find('_'))),
        is_blocking(name.find("Synchronize") != std::string::npos || name == "cuMemcpyDtoH"),
        timed(detail::Text(name).hashed(), is_blocking ? Role::waits : Role::works) {}

  const std::string name;
  const bool is_blocking;  ///< Many programs wait for results with a blocking copy to the host.
  Function timed;
};

/// Holds a thread's stack of open calls. A library's callback can make one call inside another.
struct OpenCalls {
  struct Entry {
    std::uint32_t id;
    Call* call;
    alignas(Call) unsigned char storage[sizeof(Call)];
  };

  std::array<Entry, 8> entries;
  std::size_t count;
};

thread_local OpenCalls open_calls;

class Injection final : public detail::CudaCallObserver {
 public:
  Error start(Profiler& shared_profiler) {
    const Error error = device_.attach(shared_profiler);
    return error ? error
                 : source_.start(shared_profiler, {.cupti_library = get_cupti_path()}, this);
  }

  void finish() {
    end_frame_if_launched();
    source_.stop();
  }

  void enter_call(std::uint32_t id, const char* name) noexcept override {
    if (open_calls.count == open_calls.entries.size()) return;
    std::call_once(registration_flags_[id], [&] {
      const ErrnoGuard errno_guard;
      functions_[id] = new (std::nothrow) DriverFunction(name);
    });
    if (functions_[id] == nullptr) return;
    OpenCalls::Entry& entry = open_calls.entries[open_calls.count++];
    entry.id = id;
    entry.call = ::new (static_cast<void*>(entry.storage)) Call(functions_[id]->timed);
  }

  void exit_call(std::uint32_t id, CudaCall call, detail::CuResult result) noexcept override {
    // Tracing may have begun inside this call.
    if (open_calls.count == 0 || open_calls.entries[open_calls.count - 1].id != id) return;
    open_calls.entries[--open_calls.count].call->~Call();

    const DriverFunction& function = *functions_[id];
    const bool is_launch = detail::is_launch(call);
    if (is_launch && result != detail::CuResult::success) {
      const std::string error = "CUDA error " + std::to_string(static_cast<int>(result));
      return count_failure(function.name.c_str(), error.c_str());
    }
    const bool is_frame_full =
        is_launch && launch_count_.fetch_add(1) + 1 >= max_launches_per_frame;
    if (is_frame_full || function.is_blocking) end_frame_if_launched();
  }

 private:
  void end_frame_if_launched() {
    if (launch_count_.exchange(0) != 0) end_frame(Api::cuda, Boundary::submit);
  }

  GpuDevice device_;
  TaskLinker linker_;
  detail::CuptiSource source_{device_, linker_};
  std::array<std::once_flag, detail::max_cuda_calls> registration_flags_;
  std::array<DriverFunction*, detail::max_cuda_calls> functions_{};
  std::atomic<std::uint32_t> launch_count_{0};
};

void start_injection() {
  const ErrnoGuard errno_guard;
  Profiler* shared_profiler = get_profiler();
  if (shared_profiler == nullptr) return;
  report_api_used(Api::cuda);
  static auto* const injection = new Injection;  // Threads may call CUDA during the exit.
  if (const Error error = injection->start(*shared_profiler)) {
    report_limitation(Api::cuda, error.message());
    return report_limitation(Api::cuda,
                             "nothing of it is profiled; --cupti names the library to use");
  }
  add_exit_handler([] { injection->finish(); });
}

}  // namespace
}  // namespace nvprof::agent

/// Always returns 1, because reporting a failure would make the program's cuInit fail.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" NVPROF_AGENT_API int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, nvprof::agent::start_injection);
  return 1;
}
