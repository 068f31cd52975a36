#pragma once

#include <cstdint>
#include <nvprof/capture.hpp>
#include <optional>
#include <string>
#include <vector>

namespace nvprof::agent {

/// Holds the launcher's options, as passed in the environment variables of protocol.hpp.
struct Settings {
  std::string output;  ///< Empty if the launcher did not start this process.
  std::string directory;
  std::string pause_file;
  CaptureOptions capture;
  std::vector<std::string> filter;
  std::optional<std::uint64_t> stacks_ns;
  bool live = false;
  bool submits = false;
  std::string cupti;
};

/// Returns the settings. They are read when the runtime is loaded, before the application can
/// change its environment.
const Settings& get_settings() noexcept;

}  // namespace nvprof::agent
