// The `counters` subcommand.
#pragma once

#include <string>
#include <vector>

namespace nvprof::frames {

/// Holds the command-line options of `counters`.
struct CountersOptions {
  std::string chip;  ///< Empty for this machine.
  bool list_chips = false;
  std::vector<std::string> filters;
  std::vector<std::string> passes;
  std::string cupti;
  std::string gpuperfapi;
  bool json = false;
};

/// Prints the listing that `options` selects. Throws `Failure`.
void run_counters(const CountersOptions& options);

}  // namespace nvprof::frames
