#include "command/command.hpp"

#include <sys/wait.h>

#include <format>
#include <fstream>

namespace test {

std::string quote_for_shell(const std::string& path) { return '\'' + path + '\''; }

CommandResult run_command(const std::string& arguments) {
  const CaptureFile out(".out");
  const CaptureFile err(".err");
  const std::string line =
      std::format("{} >{} 2>{} {}", quote_for_shell(FRAMES_COMMAND), quote_for_shell(out.path),
                  quote_for_shell(err.path), arguments);
  const int status = std::system(line.c_str());
  REQUIRE(WIFEXITED(status));
  return {.status = WEXITSTATUS(status), .out = out.read_contents(), .err = err.read_contents()};
}

Json get_json_report(const std::string& path, const std::string& options) {
  const CommandResult run = run_command("report --json " + quote_for_shell(path) + ' ' + options);
  INFO(run.err);
  REQUIRE(run.status == 0);
  return Json::parse(run.out);
}

void check_rejected(const std::string& arguments, const std::string& cause) {
  const CommandResult run = run_command(arguments);
  INFO(arguments << '\n' << run.err << "expected cause: " << cause);
  CHECK(run.status == 2);
  CHECK(run.out.empty());
  CHECK(split_lines(run.err).size() == 1);
  CHECK(contains(run.err, cause));
}

Json get_section_json(const Json& statistics, const std::string& path) {
  for (const Json& thread : statistics.at("threads")) {
    for (const Json& section : thread.at("sections")) {
      if (section.at("path") == path) return section;
    }
  }
  FAIL("no section " << path);
  return {};
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TemporaryFile::TemporaryFile(const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(contains(text, from));
  for (std::size_t offset = text.find(from); offset != std::string::npos;
       offset = text.find(from, offset + to.size())) {
    text.replace(offset, from.size(), to);
  }
  return text;
}

}  // namespace test
