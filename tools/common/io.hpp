// File and terminal input and output for all subcommands.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace nvprof::frames {

/// Closes a file, unless it is standard input or standard output.
struct CloseFile {
  void operator()(std::FILE* file) const noexcept {
    if (file != stdin && file != stdout) static_cast<void>(std::fclose(file));
  }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Returns the contents of the file `path`, or `std::nullopt` if it cannot be read.
std::optional<std::string> read_text_file(const std::filesystem::path& path);

/// Writes `text` to the file `path`, or to standard output if `path` is "-". Throws `Failure`.
void write_file(const std::string& path, std::string_view text);

/// Returns `message` as one printable line that starts with the command's name.
std::string format_diagnostic(std::string_view message);

/// Prints `format_diagnostic(message)` to standard error.
void print_diagnostic(std::string_view message);

/// Returns `text` with its terminal control characters replaced.
std::string make_printable(std::string_view text);

}  // namespace nvprof::frames
