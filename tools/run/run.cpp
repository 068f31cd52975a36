#include "run.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <format>

#include "common/failure.hpp"
#include "common/io.hpp"
#include "live_view.hpp"
#include "run/agents/runtime/protocol.hpp"

namespace nvprof::frames {
namespace {

namespace fs = std::filesystem;

fs::path find_agent_directory() {
  fs::path directory =
      (fs::read_symlink("/proc/self/exe").parent_path() / NVPROF_AGENT_FROM_COMMAND)
          .lexically_normal();
  for (const char* file : {agent::runtime_library, agent::signal_helper_program}) {
    if (!fs::exists(directory / file)) {
      throw Failure((directory / file).string() + " is missing from this installation");
    }
  }
  return directory;
}

fs::path validate_output_path(const std::string& name) {
  if (name.empty() || name == "-") throw Failure("--output must name a file");
  fs::path output = fs::absolute(name);
  std::error_code ignored;
  const bool exists = fs::exists(output, ignored);
  if (exists && !fs::is_regular_file(output)) throw Failure(name + " is not a regular file");
  if (access((exists ? output : output.parent_path() / "").c_str(), W_OK) != 0) {
    throw_errno(errno, "cannot write {}", name);
  }
  return output;
}

/// Creates the temporary directory of a run, and removes it and the pause file on destruction.
class TemporaryRunFiles {
 public:
  explicit TemporaryRunFiles(const std::string& output) {
    paths.output = validate_output_path(output);
    paths.pause_file = paths.output.string() + ".paused";
    paths.agent_directory = find_agent_directory();
    std::string directory = fs::absolute(fs::temp_directory_path() / "nvprof-XXXXXX");
    if (mkdtemp(directory.data()) == nullptr) {
      throw_errno(errno, "cannot create {}", directory);
    }
    paths.temporary_directory = directory;
    remove_pause_file();  // A stale pause file would pause this run.
  }
  ~TemporaryRunFiles() {
    std::error_code ignored;
    fs::remove_all(paths.temporary_directory, ignored);
    remove_pause_file();
  }
  TemporaryRunFiles(const TemporaryRunFiles&) = delete;
  TemporaryRunFiles& operator=(const TemporaryRunFiles&) = delete;

  RunPaths paths;

 private:
  void remove_pause_file() const { unlink(paths.pause_file.c_str()); }
};

ChildResult run_with_live_view(const RunOptions& options, const RunPaths& paths) {
  LiveView view(paths.temporary_directory / agent::overlay_file);
  return run_child(options.command, paths.agent_directory / agent::signal_helper_program, [&] {
    if (options.live) view.refresh();
  });
}

}  // namespace

ChildResult run_profiled(const RunOptions& options) {
  if (options.live && isatty(STDERR_FILENO) == 0) {
    throw Failure("--live needs a terminal on standard error");
  }
  const TemporaryRunFiles files(options.output);
  prepare_environment(options, files.paths);
  if (options.start_paused) {
    write_file(files.paths.pause_file, "");
    print_diagnostic(std::format("paused until {} is removed", files.paths.pause_file.string()));
  }
  const ChildResult result = run_with_live_view(options, files.paths);
  if (!result.started) return result;
  if (result.signal != 0)
    print_diagnostic(
        std::format("{} was killed: {}", options.command[0], strsignal(result.signal)));
  std::fputs(format_run_summary(options, files.paths).c_str(), stderr);
  return result;
}

}  // namespace nvprof::frames
