// The options of `nvprof-frames counters`.
#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "common/failure.hpp"
#include "counters/listing.hpp"

namespace nvprof::frames {

void add_counters_command(CLI::App& app) {
  const auto options = std::make_shared<CountersOptions>();
  CLI::App& command =
      *app.add_subcommand("counters", "List the counters of this machine, or of a GPU chip");
  const auto add_option = [&](const char* name, const char* placeholder, auto& value,
                              const char* help) {
    const auto check = [](const std::string& text) {
      return text.empty() ? "the value is empty" : "";
    };
    return command.add_option(name, value, help)->type_name(placeholder)->check({check, ""});
  };
  CLI::Option* chip = add_option("--chip", "CHIP", options->chip,
                                 "An NVIDIA chip name, or an AMD generation or device id");
  CLI::Option* filter =
      add_option("--filter", "TEXT", options->filters,
                 "List only counters with each TEXT in their name, group or description");
  add_option("--passes", "A,B", options->passes,
             "Print how many passes these counters of the chip need")
      ->delimiter(',')
      ->needs(chip)
      ->excludes(filter);
  CLI::Option* json = command.add_flag("--json", options->json, "Print JSON");
  command.add_flag("--list-chips", options->list_chips, "List the valid values of --chip")
      ->excludes(chip, filter, json);
  add_option("--cupti", "PATH", options->cupti, "NVIDIA's CUPTI library, or its directory");
  add_option("--gpuperfapi", "PATH", options->gpuperfapi,
             "AMD's counter library, or its directory");
  command.footer(R"(A chip needs its vendor's library, but no GPU. Its counters cannot be sampled.

Examples:
  nvprof-frames counters
  nvprof-frames counters --chip GH100 --filter dram bytes
  nvprof-frames counters --chip GH100 --passes dram__bytes_read.sum,sm__throughput
  nvprof-frames counters --chip gfx11 --gpuperfapi ~/GPUPerfAPI/bin --filter cache)");
  command.callback([options] {
    if (options->chip.empty() && !options->list_chips &&
        !(options->cupti + options->gpuperfapi).empty()) {
      throw Failure("a vendor's library is used only with --chip or --list-chips");
    }
    run_counters(*options);
  });
}

}  // namespace nvprof::frames
