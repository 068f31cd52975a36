// The options of `nvprof-frames run`.
#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "common/failure.hpp"
#include "run/run.hpp"

namespace nvprof::frames {

void add_run_command(CLI::App& app, int& argc, char** argv) {
  const auto options = std::make_shared<RunOptions>();
  // Hide the program's arguments from CLI11, which would parse one such as "[a,b]" as a list.
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  if (separator != end && std::string_view(argv[1]) == "run") {
    options->command.assign(separator + 1, end);
    argc = static_cast<int>(separator - argv);
  }

  CLI::App& command =
      *app.add_subcommand("run", "Profile an unmodified Vulkan, OpenGL or CUDA program");
  const auto add_option = [&](const char* name, const char* placeholder, auto& value,
                              const char* help) {
    return command.add_option(name, value, help)->type_name(placeholder);
  };
  command.allow_extras();
  add_option("-o,--output", "FILE", options->output,
             "The capture (nvprof.json); %p is the process id");
  add_option("--delay", "S", options->delay_seconds, "Start S seconds after the first call");
  add_option("--duration", "S", options->duration_seconds,
             "Capture for S seconds; the program continues");
  add_option("--frames", "N", options->frames, "Capture N frames; the program continues");
  command.add_flag("--start-paused", options->start_paused,
                   "Create FILE.paused; the capture pauses while that exists");
  add_option("--filter", "LIST", options->filter_file,
             "Do not time the calls named in the file LIST");
  add_option("--flush-ms", "MS", options->flush_ms, "Flush the capture file every MS (100)");
  add_option("--stacks", "MS", options->stacks_ms,
             "Write the stacks of calls over MS to FILE.stacks.txt");
  command.add_flag("--live", options->live, "Show the overlay in the terminal during the run");
  command.add_flag("--submits", options->submits,
                   "Also show Vulkan command buffers under their submit calls");
  add_option("--cupti", "PATH", options->cupti,
             "CUPTI's file or directory, if the system does not find it");
  command.add_flag("--no-cuda", options->no_cuda, "Do not profile CUDA or load CUPTI");
  command.footer(R"(Put -- and then the program, with its arguments, after the options.

Examples:
  nvprof-frames run -o cube.json -- vkcube --c 500
  nvprof-frames run --delay 10 --frames 600 --live -- ./game --level 3

The exit status is the program's.)");
  command.callback([options, &command] {
    if (options->command.empty()) throw Failure("put -- and a program after the options of run");
    if (command.remaining_size() != 0) throw CLI::ExtrasError(command.remaining());
    const ChildResult result = run_profiled(*options);
    if (result.signal != 0) terminate_with_signal(result.signal);
    if (result.exit_status != 0) throw CLI::RuntimeError(result.exit_status);
  });
}

}  // namespace nvprof::frames
