#include "live_view.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <format>
#include <sstream>

#include "common/io.hpp"

namespace nvprof::frames {

LiveView::~LiveView() {
  if (!displayed_text_.empty()) std::fputs("\x1b[J", stderr);
}

void LiveView::refresh() {
  const std::optional<std::string> text = read_text_file(source_);
  if (!text || *text == displayed_text_) return;
  displayed_text_ = *text;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3) size.ws_row = 24;

  // Erase below the cursor, and disable line wrapping.
  std::string output = "\x1b[J\x1b[?7l";
  std::istringstream lines(displayed_text_);
  int row_count = 0;
  for (std::string line; row_count + 2 < size.ws_row && std::getline(lines, line); ++row_count) {
    output += "\n\r" + line;
  }
  // Enable line wrapping again, and move the cursor back up.
  output += std::format("\x1b[?7h\r\x1b[{}A", row_count);
  std::fputs(output.c_str(), stderr);
}

}  // namespace nvprof::frames
