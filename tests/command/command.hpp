// Runs nvprof-frames as a user does.
#pragma once

#include <nlohmann/json.hpp>

#include "capture/capture_file.hpp"

namespace test {

using Json = nlohmann::json;

inline const std::string fixture_v1 = FIXTURES "/version-1.json";

/// Holds the exit status, standard output and standard error of one run.
struct CommandResult {
  int status;
  std::string out;
  std::string err;
};

/// Runs the command with `arguments`, which a shell interprets.
CommandResult run_command(const std::string& arguments);
/// Returns `path` in single quotes, for the shell.
std::string quote_for_shell(const std::string& path);

/// Returns the parsed output of `report --json` for `path` with `options`. The command must
/// succeed.
Json get_json_report(const std::string& path, const std::string& options = "");

/// Checks that `arguments` give exit status 2, no output, and one error line that contains `cause`.
void check_rejected(const std::string& arguments, const std::string& cause);

/// Returns the section `path` of any thread in `statistics`. Fails the test if there is none.
Json get_section_json(const Json& statistics, const std::string& path);

/// Returns the bytes of the file `path`.
std::string read_file(const std::string& path);

/// Creates a temporary file that contains `bytes`.
struct TemporaryFile : CaptureFile {
  explicit TemporaryFile(const std::string& bytes);
};

/// Returns `text` with every `from` replaced by `to`. Fails the test if `from` does not occur.
std::string replace_all(std::string text, const std::string& from, const std::string& to);

}  // namespace test
