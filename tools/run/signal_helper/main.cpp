// The helper process of `GroupSignalDetector`; agents/runtime/protocol.hpp describes its queries.
// It starts with all signals blocked. It is a separate executable, because `killall` and `pidof`
// would also match a fork of the launcher.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

int main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 0; read(STDIN_FILENO, &number, sizeof(number)) == sizeof(number);) {
    sigset_t signal_set{};
    sigemptyset(&signal_set);
    sigaddset(&signal_set, number);
    siginfo_t info{};
    const timespec no_wait{};
    const pid_t sender = sigtimedwait(&signal_set, &info, &no_wait) > 0 ? info.si_pid : -1;
    if (write(STDIN_FILENO, &sender, sizeof(sender)) != sizeof(sender)) return 1;
  }
}
