// Messages from a profiled process to the launcher.
#pragma once

#include <string>

#include "protocol.hpp"

namespace nvprof::agent {

/// Returns the path of the file `name` in the launcher's temporary directory.
std::string get_run_file_path(const std::string& name);

/// Appends a message of type `kind` with `text` to the launcher's message file.
void send_message(MessageKind kind, const std::string& text) noexcept;

/// Sends one warning for each distinct pair of function and error, with its count.
void send_failure_counts() noexcept;

}  // namespace nvprof::agent
