#include "capture_reader.hpp"

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <format>

#include "common/failure.hpp"
#include "common/io.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

namespace nvprof::frames {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{128} << 10U;
constexpr std::chrono::milliseconds progress_period{250};

#ifdef _WIN32
bool is_stderr_terminal() { return _isatty(_fileno(stderr)) != 0; }

std::FILE* get_binary_stdin() {
  _setmode(_fileno(stdin), _O_BINARY);
  return stdin;
}
#else
bool is_stderr_terminal() { return isatty(STDERR_FILENO) != 0; }
std::FILE* get_binary_stdin() { return stdin; }
#endif

/// Shows progress on standard error if that is a terminal and reading is slow. The destructor
/// erases the line.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& path) : path_(make_printable(path)) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error) total_text_ = std::format(" of {}", size / 1'000'000);
  }
  ~ProgressLine() {
    if (!line_.empty()) std::fprintf(stderr, "\r%*s\r", static_cast<int>(line_.size()), "");
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void add_bytes(std::size_t bytes) {
    bytes_read_ += bytes;
    if (!is_enabled_ || Clock::now() < next_update_) return;
    next_update_ = Clock::now() + progress_period;
    line_ = std::format("reading {}: {}{} MB", path_, bytes_read_ / 1'000'000, total_text_);
    std::fprintf(stderr, "\r%s", line_.c_str());
  }

 private:
  using Clock = std::chrono::steady_clock;

  const bool is_enabled_ = is_stderr_terminal();
  const std::string path_;
  std::string total_text_;
  std::string line_;
  std::uint64_t bytes_read_ = 0;
  Clock::time_point next_update_ = Clock::now() + 2 * progress_period;
};

}  // namespace

std::unique_ptr<Replay> replay_file(const std::string& path, const ReplayOptions& options) {
  try {
    const File file(path == "-" ? get_binary_stdin() : std::fopen(path.c_str(), "rb"));
    if (!file) throw_errno(errno, "cannot open");
    ProgressLine progress(path);
    std::vector<char> chunk(chunk_bytes);
    const auto read_chunk = [&] {
      const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get());
      if (std::ferror(file.get()) != 0) throw_errno(errno, "cannot read");
      progress.add_bytes(size);
      return std::string_view(chunk.data(), size);
    };
    return std::make_unique<Replay>(read_chunk, options);
  } catch (const Failure& failure) {
    throw Failure(std::format("{}: {}", path == "-" ? "standard input" : path, failure.what()));
  }
}

}  // namespace nvprof::frames
