#include "support/test.hpp"

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace test {
namespace {

std::atomic<std::uint64_t> now_ns{0};

template <class Value>
Value require_value(const std::optional<Value>& value, const nvprof::Profiler& profiler,
                    std::string_view path) {
  if (!value) FAIL("nothing for " << path << " in\n" << profiler.overlay().substr(0, 2000));
  return *value;
}

[[noreturn]] void exit_with_message(const char* outcome, const std::string& reason, int status) {
  std::printf("%s: %s\n", outcome, reason.c_str());
  static_cast<void>(std::fflush(stdout));
  std::_Exit(status);
}

}  // namespace

std::uint64_t get_clock_ns() { return now_ns.load(); }
void set_clock_ns(std::uint64_t ns) { now_ns.store(ns); }
void advance_clock(double ms) { now_ns += static_cast<std::uint64_t>(std::llround(ms * 1e6)); }

nvprof::Config make_config(std::uint32_t window_frames) {
  nvprof::Config result;
  result.window_frames = window_frames;
  result.clock_ns = get_clock_ns;
  return result;
}

void run_scope(std::string_view name, double ms) {
  NVPROF_SCOPE_DYNAMIC(name);
  advance_clock(ms);
}

nvprof::SectionStats get_section(const nvprof::Profiler& profiler, std::string_view path) {
  return require_value(profiler.find(path), profiler, path);
}

nvprof::Timing get_cpu_timing(const nvprof::Profiler& profiler, std::string_view path) {
  return require_value(get_section(profiler, path).cpu, profiler, path);
}

nvprof::Timing get_self_timing(const nvprof::Profiler& profiler, std::string_view path) {
  return require_value(get_section(profiler, path).self, profiler, path);
}

nvprof::Timing get_gpu_timing(const nvprof::Profiler& profiler, std::string_view path) {
  return require_value(get_section(profiler, path).gpu, profiler, path);
}

std::string format_problems(const nvprof::Profiler& profiler) {
  std::string text;
  const nvprof::Diagnostics diagnostics = profiler.diagnostics();
  for (std::size_t index = 0; index < nvprof::problem_count; ++index) {
    if (diagnostics.counts[index] == 0) continue;
    text += describe(static_cast<nvprof::Problem>(index));
    text += ": " + std::to_string(diagnostics.counts[index]) + "\n";
  }
  return text;
}

std::uint64_t get_problem_count(const nvprof::Profiler& profiler, nvprof::Problem problem) {
  return profiler.diagnostics().count(problem);
}

std::vector<std::string> split_lines(const std::string& text) {
  std::vector<std::string> result;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) result.push_back(line);
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void skip_without_hardware(const std::string& reason) { exit_with_message("skipped", reason, 77); }

void skip_without_tool(const std::string& reason) {
  if (std::getenv("CI") != nullptr)
    exit_with_message("CI must have what this test needs", reason, 1);
  exit_with_message("skipped", reason, 77);
}

}  // namespace test
