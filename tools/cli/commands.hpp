// The subcommands of nvprof-frames. Each runs from its CLI11 callback, which throws `Failure` for
// an error, or `CLI::RuntimeError` to exit with a status and no message.
#pragma once

namespace CLI {
class App;
}

namespace nvprof::frames {

/// Adds `report` to `app`.
void add_report_command(CLI::App& app);
/// Adds `compare` to `app`.
void add_compare_command(CLI::App& app);
/// Adds `counters` to `app`.
void add_counters_command(CLI::App& app);
/// Adds `run` to `app`. Reduces `argc` to exclude "--" and the program's command line from `argv`.
void add_run_command(CLI::App& app, int& argc, char** argv);

}  // namespace nvprof::frames
