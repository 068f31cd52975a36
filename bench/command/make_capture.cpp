// Writes a large capture with the library: make_capture FILE SECTIONS MEGABYTES
#include <chrono>
#include <cstdio>
#include <random>
#include <thread>

#include <nvprof/nvprof.hpp>

namespace {

std::uint64_t now_ns = 0;

/// Runs each of `names` once, in groups of ten. One call for each section gives a capture the
/// largest number of samples for its size.
void run_frame(const std::vector<std::string>& names, std::minstd_rand& random) {
  const std::uint64_t mean_duration_ns = 10'000'000 / names.size();
  for (std::size_t group = 0; group < names.size(); group += 10) {
    NVPROF_SCOPE_DYNAMIC(names[group]);
    for (std::size_t index = group + 1; index < std::min(group + 10, names.size()); ++index) {
      now_ns += random() % 50;
      NVPROF_SCOPE_DYNAMIC(names[index]);
      now_ns += mean_duration_ns / 2 + random() % mean_duration_ns;
    }
  }
  if (random() % 1000 == 0) now_ns += 30'000'000;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: make_capture FILE SECTIONS MEGABYTES\n", stderr);
    return 2;
  }
  std::vector<std::string> names(std::stoul(argv[2]));
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = "System " + std::to_string(index);
  const std::uint64_t bytes = std::stoull(argv[3]) * 1'000'000;

  nvprof::Config config;
  config.clock_ns = [] { return now_ns; };
  config.window_frames = 1;
  nvprof::Profiler profiler(config);
  nvprof::Error error = profiler.start_capture(argv[1]);
  std::minstd_rand random;
  for (std::uint64_t written = 0; !error && written < bytes;) {
    for (std::size_t events = 0; events < 500'000; events += names.size() + 1) {
      profiler.begin_frame();
      run_frame(names, random);
      profiler.end_frame();
    }
    // These frames take no real time, so wait for the writer, which would otherwise drop events.
    do {
      written = profiler.capture_status().bytes_written;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } while (written != profiler.capture_status().bytes_written);
    error = profiler.capture_status().error;
  }
  if (!error) error = profiler.stop_capture();
  if (error) std::fprintf(stderr, "%s\n", error.message());
  return error ? 1 : 0;
}
