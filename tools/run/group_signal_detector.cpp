#include "group_signal_detector.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

namespace nvprof::frames {

GroupSignalDetector::GroupSignalDetector(const std::filesystem::path& program) {
  int sockets[2] = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) return;
  socket_ = sockets[0];

  posix_spawn_file_actions_t file_actions{};
  posix_spawn_file_actions_init(&file_actions);
  posix_spawn_file_actions_adddup2(&file_actions, sockets[1], STDIN_FILENO);
  sigset_t all_signals{};
  sigfillset(&all_signals);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::string name = program.filename();
  char* const arguments[] = {name.data(), nullptr};
  char* const no_environment[] = {nullptr};  // The launcher's would preload the agents.
  if (posix_spawn(&helper_pid_, program.c_str(), &file_actions, &attributes, arguments,
                  no_environment) != 0) {
    helper_pid_ = 0;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&file_actions);
  close(sockets[1]);
}

GroupSignalDetector::~GroupSignalDetector() {
  if (socket_ >= 0) close(socket_);
  if (helper_pid_ == 0) return;
  kill(helper_pid_, SIGKILL);
  waitpid(helper_pid_, nullptr, 0);
}

pid_t GroupSignalDetector::take_sender(int number) const {
  pid_t sender = -1;
  const bool has_reply = send(socket_, &number, sizeof(number), MSG_NOSIGNAL) == sizeof(number) &&
                         recv(socket_, &sender, sizeof(sender), MSG_WAITALL) == sizeof(sender);
  return has_reply ? sender : -1;
}

bool GroupSignalDetector::consume_group_signal(const siginfo_t& signal) const {
  if (helper_pid_ == 0) return false;
  // This call changes nothing, but it waits for the kernel lock under which a group signal is
  // delivered to each member, so the helper has its copy afterwards.
  setpgid(0, getpgrp());

  siginfo_t stop_info{};
  waitid(P_PID, static_cast<id_t>(helper_pid_), &stop_info, WSTOPPED | WNOHANG);
  if (stop_info.si_pid != 0) {  // The group was stopped, and only this process was resumed.
    kill(helper_pid_, SIGCONT);
    take_sender(SIGCONT);
  }
  const pid_t sender = take_sender(signal.si_signo);
  return sender != -1 && sender == signal.si_pid;
}

}  // namespace nvprof::frames
