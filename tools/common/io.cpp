#include "io.hpp"

#include <cerrno>
#include <cstdio>
#include <format>
#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "failure.hpp"
#include "output/number_format.hpp"

namespace nvprof::frames {

std::optional<std::string> read_text_file(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, ignored)) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void write_file(const std::string& path, std::string_view text) {
  const File file(path == "-" ? stdout : std::fopen(path.c_str(), "wb"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0) {
    throw_errno(errno, "cannot write {}",
                path == "-" ? std::string_view("to standard output") : path);
  }
}

std::string format_diagnostic(std::string_view message) {
  return std::format("nvprof-frames: {}\n", make_printable(message));
}

void print_diagnostic(std::string_view message) {
  // Unlike std::print, this does not throw if standard error is closed.
  std::fputs(format_diagnostic(message).c_str(), stderr);
}

std::string make_printable(std::string_view text) {
  std::string result;
  detail::append_printable(result, text, detail::unlimited_width);
  return result;
}

}  // namespace nvprof::frames
