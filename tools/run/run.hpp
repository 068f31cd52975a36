// The launcher behind `nvprof-frames run`: it starts a program with the agents loaded, forwards
// signals to it, and summarizes its captures.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace nvprof::frames {

/// Holds the command-line options of `run`.
struct RunOptions {
  std::vector<std::string> command;
  std::string output = "nvprof.json";
  std::optional<double> delay_seconds;
  std::optional<double> duration_seconds;
  std::optional<std::int64_t> frames;
  std::optional<std::int64_t> flush_ms;
  std::optional<double> stacks_ms;
  std::string filter_file;
  bool start_paused = false;
  bool live = false;
  bool submits = false;
  bool no_cuda = false;
  std::string cupti;
};

/// Describes how the program ended.
struct ChildResult {
  int exit_status = 0;
  int signal = 0;       ///< The signal that terminated it, or 0.
  bool started = true;  ///< False if `exec` failed.
};

/// Profiles `options.command` and prints the summary. Throws `Failure` only before the program
/// starts.
ChildResult run_profiled(const RunOptions& options);

/// Holds the absolute paths of one run.
struct RunPaths {
  std::filesystem::path output;
  std::filesystem::path pause_file;
  std::filesystem::path agent_directory;
  std::filesystem::path temporary_directory;  ///< Temporary; see agents/runtime/protocol.hpp.
};

/// Sets the environment variables that make child processes load the agents from `paths` and apply
/// `options`. Throws `Failure` for an invalid option.
void prepare_environment(const RunOptions& options, const RunPaths& paths);

/// Runs `command`, forwards signals to it, and calls `on_tick` about every 100 ms until it ends.
/// `signal_helper` is the executable for the `GroupSignalDetector`.
ChildResult run_child(const std::vector<std::string>& command,
                      const std::filesystem::path& signal_helper,
                      const std::function<void()>& on_tick);

/// Terminates this process with `signal`, without a core dump.
[[noreturn]] void terminate_with_signal(int signal);

/// Returns the text for standard error that summarizes the agents' captures and messages.
std::string format_run_summary(const RunOptions& options, const RunPaths& paths);

}  // namespace nvprof::frames
