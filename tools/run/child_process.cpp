// Starts the program, and forwards signals and the exit status so that the launcher is transparent
// to its caller.
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <format>

#include "common/failure.hpp"
#include "common/io.hpp"
#include "group_signal_detector.hpp"
#include "run.hpp"

namespace nvprof::frames {
namespace {

// The exit statuses that a POSIX shell uses.
constexpr int status_not_executable = 126;
constexpr int status_not_found = 127;
constexpr int status_signal_base = 128;

constexpr timespec tick_period{0, 100'000'000};
constexpr timespec no_wait{};

/// Blocks signals for `sigtimedwait`. The job control signals that stop a process stay unblocked.
class BlockedSignals {
 public:
  BlockedSignals() : original_sigchld_handler_(std::signal(SIGCHLD, SIG_DFL)) {
    sigfillset(&blocked_);
    for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&blocked_, stop);
    sigprocmask(SIG_BLOCK, &blocked_, &original_mask_);
  }
  ~BlockedSignals() {
    // Discard pending signals, which would otherwise terminate the launcher before the summary.
    while (sigtimedwait(&blocked_, nullptr, &no_wait) > 0) {
    }
    restore();
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

  void restore() const {
    static_cast<void>(std::signal(SIGCHLD, original_sigchld_handler_));
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  }

  bool wait(siginfo_t& info) const { return sigtimedwait(&blocked_, &info, &tick_period) > 0; }

  /// Dequeues another pending signal with the number `info.si_signo` into `info`. Returns false if
  /// there is none.
  static bool dequeue_same_signal(siginfo_t& info) {
    sigset_t signal_set{};
    sigemptyset(&signal_set);
    sigaddset(&signal_set, info.si_signo);
    return sigtimedwait(&signal_set, &info, &no_wait) > 0;
  }

 private:
  void (*original_sigchld_handler_)(int);
  sigset_t blocked_{};
  sigset_t original_mask_{};
};

/// Returns whether the signal `info` was sent to the whole process group.
bool was_sent_to_group(siginfo_t info, const GroupSignalDetector& detector) {
  if (!detector.consume_group_signal(info)) return false;
  // Pending standard signals coalesce, so the helper may have received one where this process
  // dequeues several.
  while (info.si_signo < SIGRTMIN && BlockedSignals::dequeue_same_signal(info))
    detector.consume_group_signal(info);
  return true;
}

/// Returns whether the signal `info` must be forwarded to `child`. The terminal signals the child
/// directly, except for SIGHUP, which only the session leader receives.
bool should_forward_signal(const siginfo_t& info, pid_t child,
                           const GroupSignalDetector& detector) {
  if (info.si_signo == SIGCHLD) return false;
  if (was_sent_to_group(info, detector) && getpgid(child) == getpgrp()) return false;
  if (info.si_code != SI_KERNEL) return info.si_pid != child && info.si_pid != getpid();
  return info.si_signo == SIGALRM || (info.si_signo == SIGHUP && getsid(0) == getpid());
}

struct SpawnedChild {
  pid_t pid;
  int exec_error;  ///< The errno of a failed `execvp`, or 0.
};

/// Forks and executes `command` with the signal state from before `signals`. `before_exec` runs in
/// the parent while the child waits.
SpawnedChild spawn_child(std::vector<std::string> command, const BlockedSignals& signals,
                         const std::function<void()>& before_exec) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  int channel[2] = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
    throw_errno(errno, "socketpair");
  int error = 0;
  const pid_t child = fork();
  if (child < 0) throw_errno(errno, "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // SIGKILL cannot be forwarded.
    close(channel[0]);
    [[maybe_unused]] const ssize_t received = ::read(channel[1], &error, 1);
    signals.restore();
    execvp(arguments[0], arguments.data());
    error = errno;
    [[maybe_unused]] const ssize_t sent = write(channel[1], &error, sizeof(error));
    _exit(error == ENOENT ? status_not_found : status_not_executable);
  }
  close(channel[1]);
  before_exec();
  shutdown(channel[0], SHUT_WR);
  if (::read(channel[0], &error, sizeof(error)) != sizeof(error)) error = 0;
  close(channel[0]);
  return {.pid = child, .exec_error = error};
}

}  // namespace

ChildResult run_child(const std::vector<std::string>& command,
                      const std::filesystem::path& signal_helper_program,
                      const std::function<void()>& on_tick) {
  const BlockedSignals signals;
  // Started after the fork, so that it cannot receive a group signal that the child did not.
  std::optional<GroupSignalDetector> detector;
  const auto [child, error] =
      spawn_child(command, signals, [&] { detector.emplace(signal_helper_program); });
  if (error != 0)
    print_diagnostic(std::format("cannot run {}: {}", command[0], std::strerror(error)));

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    if (!signals.wait(info)) {
      on_tick();
    } else if (should_forward_signal(info, child, *detector)) {
      info.si_code == SI_QUEUE ? sigqueue(child, info.si_signo, info.si_value)
                               : kill(child, info.si_signo);
    }
  }
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.exit_status = WEXITSTATUS(status), .started = error == 0};
}

void terminate_with_signal(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t empty_set{};
  sigemptyset(&empty_set);
  sigprocmask(SIG_SETMASK, &empty_set, nullptr);
  static_cast<void>(std::raise(signal));
  _exit(status_signal_base + signal);
}

}  // namespace nvprof::frames
