#pragma once

#include <csignal>
#include <filesystem>

namespace nvprof::frames {

/// Detects whether a signal was sent to this process or to its process group, which `siginfo_t`
/// does not tell. An idle helper process in the same group receives the signal only in the second
/// case.
class GroupSignalDetector {
 public:
  /// Starts the helper executable `program`. If that fails, no group signal is ever detected.
  explicit GroupSignalDetector(const std::filesystem::path& program);
  ~GroupSignalDetector();
  GroupSignalDetector(const GroupSignalDetector&) = delete;
  GroupSignalDetector& operator=(const GroupSignalDetector&) = delete;

  /// Returns whether the helper also received `signal` from the same sender. Call it once for each
  /// signal that this process receives, because the helper's copy stays pending until then.
  bool consume_group_signal(const siginfo_t& signal) const;

 private:
  /// Dequeues the signal `number` in the helper, and returns its sender, or -1 if none is pending.
  pid_t take_sender(int number) const;

  pid_t helper_pid_ = 0;
  int socket_ = -1;
};

}  // namespace nvprof::frames
