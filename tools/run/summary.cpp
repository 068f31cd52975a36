// The summary that the launcher prints after the program has ended.
#include <algorithm>
#include <format>
#include <sstream>

#include "common/io.hpp"
#include "report/capture_reader.hpp"
#include "report/report.hpp"
#include "run.hpp"
#include "run/agents/runtime/protocol.hpp"

namespace nvprof::frames {
namespace {

namespace fs = std::filesystem;

constexpr TextOptions short_report_options{.depth = 0, .top = 5, .lists_hitches = false};
/// Limits the summary, because a script may start hundreds of programs.
constexpr std::size_t max_reports = 4;

struct ProfiledProcess {
  std::string id;
  std::string capture;
  bool used_graphics = false;
  bool used_cuda = false;
  std::vector<std::string> warnings;
};

std::vector<ProfiledProcess> read_messages(const fs::path& directory) {
  std::vector<ProfiledProcess> processes;
  std::istringstream records(read_text_file(directory / agent::messages_file).value_or(""));
  for (std::string record; std::getline(records, record, '\0');) {
    const std::size_t space = record.find(' ');
    if (space == std::string::npos || space + 2 > record.size()) continue;
    const std::string id = record.substr(0, space);
    const auto kind = static_cast<agent::MessageKind>(record[space + 1]);
    std::string text = record.substr(space + 2);

    const auto existing =
        std::ranges::find(processes.rbegin(), processes.rend(), id, &ProfiledProcess::id);
    // After `exec`, the same process id has a second capture.
    const bool is_new = existing == processes.rend() || kind == agent::MessageKind::capture;
    ProfiledProcess& process = is_new ? processes.emplace_back() : *existing;
    process.id = id;
    if (kind == agent::MessageKind::capture) {
      process.capture = std::move(text);
    } else if (kind == agent::MessageKind::api) {
      (text == agent::cuda_name ? process.used_cuda : process.used_graphics) = true;
    } else {
      process.warnings.push_back(std::move(text));
    }
  }
  return processes;
}

std::string format_no_capture_reason(const RunOptions& options, const RunPaths& paths) {
  std::string text = format_diagnostic("no capture was written: " + options.command[0] +
                                       " made no Vulkan, OpenGL or CUDA call that could be seen");
  for (const char* library : {agent::vulkan_library, agent::gl_library}) {
    if (!fs::exists(paths.agent_directory / library))
      text += format_diagnostic(std::format("this build has no {}", library));
  }
  return text + format_diagnostic(
                    "calls are hidden in a program that is static, 32-bit, setuid or sandboxed, "
                    "that clears its environment, or that leaves the work to a running process");
}

std::string get_no_frames_reason(const RunOptions& options, const ProfiledProcess& process,
                                 bool cut_off) {
  if (cut_off) return "the program stopped before one was flushed";
  if (options.start_paused || options.delay_seconds > 0) {
    return "no frame ended while the capture was running";
  }
  if (process.used_graphics && process.used_cuda) {
    return "the program presented no frame, and no CUDA launch was seen";
  }
  if (process.used_cuda) return "no CUDA launch was seen";
  return process.used_graphics ? "the program presented no frame"
                               : "the program made no Vulkan device and no OpenGL context";
}

std::string format_capture_summary(const RunOptions& options, const ProfiledProcess& process,
                                   bool include_report) {
  const fs::path relative_path = fs::path(process.capture).lexically_proximate(fs::current_path());
  const std::string name =
      *relative_path.begin() == ".." ? process.capture : relative_path.string();
  std::string text = format_diagnostic("wrote " + name);
  if (include_report) {
    const std::unique_ptr<Replay> replay = replay_file(process.capture, {});
    if (replay->get_frame_count() != 0) {
      text = '\n' + format_text_report(Report(name, *replay), short_report_options) + '\n' +
             format_diagnostic("for the whole tree: nvprof-frames report " + name);
    } else {
      text =
          format_diagnostic(name + " has no whole frame: " +
                            get_no_frames_reason(options, process, replay->get_metadata().cut_off));
    }
  }
  if (options.stacks_ms) {
    text += format_diagnostic(fs::exists(process.capture + agent::stacks_suffix)
                                  ? "the stacks of slow calls are in " + name + agent::stacks_suffix
                                  : "no call was slower than --stacks");
  }
  return text;
}

}  // namespace

std::string format_run_summary(const RunOptions& options, const RunPaths& paths) {
  const std::vector<ProfiledProcess> processes = read_messages(paths.temporary_directory);
  if (processes.empty()) return format_no_capture_reason(options, paths);
  std::string text;
  std::size_t report_count = 0;
  for (const ProfiledProcess& process : processes) {
    try {
      if (!process.capture.empty())
        text += format_capture_summary(options, process, report_count++ < max_reports);
    } catch (const std::exception& failure) {
      text += format_diagnostic(failure.what());  // Must not change the exit status.
    }
    for (const std::string& warning : process.warnings) text += format_diagnostic(warning);
  }
  return text;
}

}  // namespace nvprof::frames
