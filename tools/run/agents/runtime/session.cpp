#include "session.hpp"

#include <pthread.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <nvprof/detail/shared_profiler.hpp>
#include <utility>

#include "calls.hpp"
#include "messages.hpp"
#include "settings.hpp"
#include "system.hpp"

namespace nvprof::agent {
namespace {

constexpr std::uint64_t pause_check_period_ns = 10'000'000;
constexpr std::uint64_t overlay_period_ns = 250'000'000;

std::atomic<bool> is_forked_child{false};
thread_local bool is_starting_session = false;

/// Returns a capture path that is unique within this run, even if an earlier program had the same
/// process id before `exec`. Creating a directory is the atomic step that reserves the name.
std::string reserve_capture_path() {
  const std::string process_id = std::to_string(getpid());
  std::string path = get_settings().output;
  const std::size_t name_offset = path.rfind('/') + 1;
  for (std::size_t offset = name_offset; (offset = path.find("%p", offset)) != std::string::npos;)
    path.replace(offset, 2, process_id);
  for (;;) {
    if (mkdir(get_run_file_path("claim-" + path.substr(name_offset)).c_str(), 0700) == 0)
      return path;
    const bool already_exists = errno == EEXIST;
    const std::size_t dot = path.rfind('.');
    path.insert(dot != std::string::npos && dot > name_offset ? dot : path.size(),
                "." + process_id);
    if (!already_exists) return path;  // The launcher has exited and removed its directory.
  }
}

bool is_pause_requested() { return access(get_settings().pause_file.c_str(), F_OK) == 0; }

class Session {
 public:
  Session() : path(reserve_capture_path()), paused_(is_pause_requested()) {
    CaptureOptions options = get_settings().capture;
    options.start_paused = paused_;
    if (get_settings().stacks_ns) unlink((path + stacks_suffix).c_str());
    const Error error = profiler.start_capture(path, options);
    send_message(error ? MessageKind::error : MessageKind::capture, error ? error.message() : path);
    profiler.begin_frame();
  }

  void end_frame(Api api, Boundary boundary) {
    const std::lock_guard lock(mutex_);
    if (boundary == Boundary::present && !presenting_api_) presenting_api_ = api;
    if (presenting_api_ && (presenting_api_ != api || boundary != Boundary::present)) return;

    const std::uint64_t now = now_ns();
    if (is_due(next_pause_check_ns_, now, pause_check_period_ns) &&
        is_pause_requested() != paused_) {
      // Pause or resume between two frames, so that neither is partial.
      if (!attached_) profiler.end_frame();
      paused_ = !paused_;
      paused_ ? profiler.pause_capture() : profiler.resume_capture();
      if (!attached_) profiler.begin_frame();
    } else if (!attached_) {
      profiler.next_frame();
    }
    if (get_settings().live && is_due(next_overlay_ns_, now, overlay_period_ns)) publish_overlay();
  }

  /// Sets whether the application's `Profiler` is attached. Returns whether `attached` is a change.
  bool set_attached(bool attached) {
    const std::lock_guard lock(mutex_);
    return std::exchange(attached_, attached) != attached;
  }

  void add_exit_handler(void (*handler)()) {
    const std::lock_guard lock(mutex_);
    exit_handlers_.push_back(handler);
  }

  void finish() {
    std::unique_lock lock(mutex_);
    if (std::exchange(finished_, true)) return;
    const std::vector<void (*)()> handlers = std::move(exit_handlers_);
    lock.unlock();
    for (const auto handler : handlers) handler();
    if (const Error error = profiler.stop_capture())
      send_message(MessageKind::error, error.message());
    send_failure_counts();
  }

  Profiler profiler;
  const std::string path;

 private:
  static bool is_due(std::uint64_t& next_ns, std::uint64_t now, std::uint64_t period_ns) {
    if (now < next_ns) return false;
    next_ns = now + period_ns;
    return true;
  }

  void publish_overlay() {
    profiler.overlay(overlay_);
    const std::string temporary_path = get_run_file_path(overlay_file + std::to_string(getpid()));
    if (!write_file(temporary_path, overlay_, WriteMode::replace) ||
        std::rename(temporary_path.c_str(), get_run_file_path(overlay_file).c_str()) != 0) {
      unlink(temporary_path.c_str());
    }
  }

  std::mutex mutex_;
  bool paused_;
  bool finished_ = false;
  bool attached_ = false;  ///< The application's `Profiler` defines the frames.
  std::optional<Api> presenting_api_;
  std::uint64_t next_pause_check_ns_ = 0;
  std::uint64_t next_overlay_ns_ = 0;
  std::string overlay_;
  std::vector<void (*)()> exit_handlers_;
};

Session* get_session();

/// Registers an exit handler that finishes the session. Exit handlers run in reverse order, so each
/// call moves it ahead of those of the drivers loaded so far, which must still work when the last
/// GPU results are read.
void register_exit_handler() {
  static_cast<void>(std::atexit([] {
    if (Session* session = get_session()) session->finish();
  }));
}

Session* start_session() {
  const ErrnoGuard errno_guard;
  pthread_atfork(nullptr, nullptr, [] {
    is_forked_child.store(true);
    FunctionRegistry::skip_all();
  });
  register_exit_handler();
  is_starting_session = true;
  auto* session = new Session;
  is_starting_session = false;
  return session;
}

Session* get_session() {
  if (is_forked_child.load(std::memory_order_relaxed)) return nullptr;
  static Session* const instance = get_settings().output.empty() ? nullptr : start_session();
  return instance;
}

Profiler* attach_profiler() noexcept {
  Session* session = is_starting_session ? nullptr : get_session();
  const bool attached =
      session != nullptr && !session->profiler.setup_error() && session->set_attached(true);
  return attached ? &session->profiler : nullptr;
}

void detach_profiler() noexcept {
  if (Session* session = get_session()) session->set_attached(false);
}

__attribute__((constructor)) void install_shared_profiler_hook() {
  static constexpr detail::SharedProfilerHook hook{attach_profiler, detach_profiler};
  detail::set_shared_profiler_hook(hook);
}

}  // namespace

Profiler* get_profiler() noexcept {
  Session* session = get_session();
  return session != nullptr ? &session->profiler : nullptr;
}

const std::string& get_capture_path() noexcept { return get_session()->path; }

void end_frame(Api api, Boundary boundary) noexcept {
  Session* session = get_session();
  if (session == nullptr) return;
  const ErrnoGuard errno_guard;
  static std::once_flag first_frame;
  std::call_once(first_frame, register_exit_handler);
  session->end_frame(api, boundary);
}

void add_exit_handler(void (*handler)()) noexcept {
  Session* session = get_session();
  if (session == nullptr) return;
  session->add_exit_handler(handler);
  register_exit_handler();
}

}  // namespace nvprof::agent
