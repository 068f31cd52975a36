#include <clocale>
#include <locale>
#include <random>

#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

namespace {

std::string format_row(const std::string& name) {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [&] { run_scope(name, 1); });
  nvprof::OverlayOptions options;
  options.columns = nvprof::Columns::calls;
  options.max_name_width = 8;
  return split_lines(profiler.overlay(options)).back();
}

struct CommaNumbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("names cannot break a line or emit terminal control codes") {
  CHECK(format_row("a\nb\r\t") == "a?b??          1");
  CHECK(format_row("\x1b[2J") == "?[2J           1");
  CHECK(format_row(std::string("a\0b", 3)) == "a?b            1");
  CHECK(format_row("\xC2\x9B"
                   "2J\x7F") == "?2J?           1");  // The 8-bit escape.
  // NOLINTNEXTLINE(misc-misleading-bidirectional): the override is the input under test.
  CHECK(format_row("\xE2\x80\xAE\xE2\x80\xA8") ==
        "??             1");  // Direction, line separator.
  CHECK(format_row("\xC0\xAF\xED\xA0\x80\xFF\xE2") == "?????          1");
}

TEST_CASE("names in other scripts keep their columns") {
  CHECK(format_row("Größe") == "Größe          1");
  CHECK(format_row("影の描画") == "影の描画       1");
  CHECK(format_row("影の描画パス") == "影の...        1");
  CHECK(format_row("e\xCC\x81") == "e\xCC\x81              1");
}

TEST_CASE("random bytes as names give one clean line each") {
  std::mt19937 random(11);
  const auto make_random_name = [&] {
    std::string name(8 + random() % 700, ' ');
    for (char& byte : name) byte = static_cast<char>(random());
    return name;
  };
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [&] {
    Worker().run([&] {
      nvprof::set_thread_name(make_random_name());
      for (int name = 0; name < 300; ++name) run_scope(make_random_name(), 1);
      NVPROF_COUNTER_DYNAMIC(make_random_name(), 1);
    });
  });
  const std::string text = profiler.overlay();
  const auto lines = split_lines(text);
  const auto header = std::find_if(lines.begin(), lines.end(),
                                   [](const auto& line) { return line.rfind("section", 0) == 0; });
  CHECK(lines.end() - header == 1 + 1 + 300 + 2 + 1);
  CHECK(std::none_of(text.begin(), text.end(), [](char byte) {
    const auto code = static_cast<unsigned char>(byte);
    return (code < 0x20 && code != '\n') || code == 0x7F || code == 0xC0 || code > 0xF4;
  }));
}

TEST_CASE("the overlay has the same bytes under any locale") {
  nvprof::Profiler profiler(make_config());
  run_frame(profiler, [] {
    run_scope("Größe", 12345.678);
    NVPROF_COUNTER("Bytes", 1234567.5);
  });
  const std::string expected = profiler.overlay();
  const std::locale before =
      std::locale::global(std::locale(std::locale::classic(), new CommaNumbers));
  CHECK(profiler.overlay() == expected);
  std::locale::global(before);

  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr &&
      std::setlocale(LC_ALL, "German") == nullptr) {
    skip_without_tool("there is no German locale");
  }
  CHECK(profiler.overlay() == expected);
  static_cast<void>(std::setlocale(LC_ALL, "C"));
}
