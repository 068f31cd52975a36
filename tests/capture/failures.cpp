#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "capture/capture_file.hpp"
#include "support/allocator.hpp"

#ifdef __linux__
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#endif

using namespace test;
using nvprof::CaptureState;

TEST_CASE("an unwritable path is an error that names the cause") {
  nvprof::Profiler profiler(make_config());
  const CaptureFile directory;
  const nvprof::Error error = profiler.start_capture(directory.path + "/capture.json");
  CHECK(contains(error.message(), "/capture.json: No such file or directory (errno 2)"));
  CHECK(contains(error.message(), "start_capture: cannot create "));
  CHECK(profiler.capture_status().state == CaptureState::none);
}

TEST_CASE("after any failed allocation a capture is valid or returns an error") {
  for (std::size_t failing_request = 0;; ++failing_request) {
    INFO("request " << failing_request);
    HostAllocator allocator;
    const CaptureFile file;
    bool failed = false;
    {
      nvprof::Profiler profiler(make_config());
      run_frame(profiler, [] { run_scope("A", 1); });
      const std::size_t first = allocator.request_count + failing_request;
      allocator.fail(first, first + 1);
      const bool started = !profiler.start_capture(file.path);
      run_frames(profiler, 3, [](int) { run_scope("A", 1); });
      const bool finished = !profiler.stop_capture();
      failed = allocator.request_count > first;
      if (started && finished) {
        const double dropped = file.get_events("nvprof_losses").back()["dropped_events"];
        REQUIRE(
            static_cast<double>(file.get_events("cpu").size() + file.get_events("frame").size()) +
                dropped ==
            6);
      }
    }
    REQUIRE(allocator.allocated_bytes == 0);
    if (!failed) break;
  }
}

#ifdef __linux__

namespace {

void run_until_finished(nvprof::Profiler& profiler) {
  while (profiler.capture_status().state != CaptureState::finished) {
    run_frame(profiler, [] { run_scope("A", 1); });
    std::this_thread::yield();
  }
}

}  // namespace

TEST_CASE("a full disk stops the capture but not the profiler") {
  nvprof::Profiler profiler(make_config());
  const CaptureFile file;
  const bool has_size_limit = GENERATE(false, true);
  rlimit unlimited{};
  getrlimit(RLIMIT_FSIZE, &unlimited);
  const rlimit limit{5000, unlimited.rlim_max};
  if (has_size_limit) setrlimit(RLIMIT_FSIZE, &limit);  // Exceeding it also raises SIGXFSZ.
  const nvprof::Error started = profiler.start_capture(has_size_limit ? file.path : "/dev/full");
  if (!started) run_until_finished(profiler);
  setrlimit(RLIMIT_FSIZE, &unlimited);

  CHECK(contains(profiler.capture_status().error.message(),
                 has_size_limit ? "File too large" : "No space left"));
  run_frame(profiler, [] { run_scope("B", 1); });
  CHECK(profiler.find("B"));
  CHECK(contains(profiler.overlay(), "! captures that could not be written: 1"));
  CHECK(profiler.stop_capture());
}

TEST_CASE("frames continue and drops are counted while the writer is blocked") {
  const CaptureFile pipe(".pipe");
  REQUIRE(mkfifo(pipe.path.c_str(), 0600) == 0);
  nvprof::Profiler profiler(make_config());
  CHECK(profiler.start_capture(pipe.path));  // The pipe has no reader yet.
  const int reader = open(pipe.path.c_str(), O_RDONLY | O_NONBLOCK);
  nvprof::CaptureOptions options;
  options.buffer_bytes = 1 << 20;
  REQUIRE_FALSE(profiler.start_capture(pipe.path, options));
  run_frames(profiler, 1000, [](int) {
    for (int call = 0; call < 99; ++call) run_scope("A", 1);
  });
  CHECK(profiler.capture_status().dropped_events > 10000);

  const CaptureFile file;
  std::thread copier([&] { std::ofstream(file.path) << std::ifstream(pipe.path).rdbuf(); });
  while (profiler.capture_status().bytes_written < 500000) std::this_thread::yield();
  REQUIRE_FALSE(profiler.stop_capture());
  copier.join();
  close(reader);

  const std::string outline = file.get_outline();
  const auto written = static_cast<double>(std::ranges::count(outline, ' '));
  CHECK(written + file.get_events("nvprof_losses").back()["dropped_events"] == 100000);
  std::size_t calls = 0;
  std::istringstream tokens(outline);
  for (std::string token; tokens >> token;) {
    if (token == "A") {
      ++calls;
    } else if (std::exchange(calls, 0) != 99) {
      REQUIRE(token.back() == '?');
    }
  }
}

TEST_CASE("after SIGKILL the flushed events are valid JSON") {
  const CaptureFile file;
  const pid_t child = fork();
  if (child == 0) {
    nvprof::Profiler profiler(make_config());
    nvprof::CaptureOptions options;
    options.flush_interval_ms = 1;
    if (profiler.start_capture(file.path, options)) _exit(1);
    run_frames(profiler, 2, [](int) { run_scope("A", 1); });
    run_scope("Final scope", 1);
    while (!contains(file.read_contents(), R"("name":"Final scope","sec")"))
      std::this_thread::yield();
    static_cast<void>(raise(SIGKILL));
  }
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE(WIFSIGNALED(status));
  CHECK(file.get_outline() == "A |0 A |1 Final scope ");
  CHECK(file.get_events("nvprof_end").empty());
}

#endif
