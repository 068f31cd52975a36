#include <CLI/CLI.hpp>
#include <format>

#include "commands.hpp"
#include "common/failure.hpp"
#include "common/io.hpp"

int main(int argc, char** argv) {
  using namespace nvprof::frames;
  CLI::App app("Reports on the captures of nvprof, the frame profiler.", "nvprof-frames");
  app.set_version_flag("--version", NVPROF_FRAMES_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(24);
  app.footer(R"(Examples:
  nvprof-frames run -o level1.json -- ./game
  nvprof-frames report level1.json
  nvprof-frames compare main.json branch.json --fail-over 5
  nvprof-frames counters --chip GH100 --filter dram

Each subcommand has its own --help.
Exit status: 0 for success, 1 for a regression, 2 for bad usage or input.)");

#ifdef NVPROF_AGENT_FROM_COMMAND
  add_run_command(app, argc, argv);
#endif
  add_report_command(app);
  add_compare_command(app);
  add_counters_command(app);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
    return 0;
  } catch (const CLI::RuntimeError& status) {
    return status.get_exit_code();
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    print_diagnostic(std::format("{} (see --help)", error.what()));
  } catch (const std::bad_alloc&) {
    print_diagnostic("not enough memory");
  } catch (const std::exception& failure) {
    print_diagnostic(failure.what());
  }
  return exit_failure;
}
