#include "check.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <stdexcept>

namespace hardware {
namespace {

constexpr double target_ms = 100;
constexpr double tolerance = 0.03;
constexpr std::uint32_t max_amount = 1U << 25U;
constexpr int min_runs = 5;
constexpr int max_runs = 40;

struct Run {
  double gpu_ms = 0;
  double wall_ms = 1;

  double get_relative_error() const { return gpu_ms / wall_ms - 1; }
};

Run run_once(nvprof::Profiler& profiler, const char* path, const Work& work, std::uint32_t amount) {
  Run run;
  run.gpu_ms = run_frame(profiler, path, [&] { run.wall_ms = work(amount); }).gpu->last_ms;
  return run;
}

}  // namespace

nvprof::SectionStats run_frame(nvprof::Profiler& profiler, const char* path,
                               const std::function<void()>& body) {
  const std::uint64_t frame = profiler.frame_index();
  profiler.begin_frame();
  body();
  profiler.end_frame();
  for (const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
       std::chrono::steady_clock::now() < deadline; profiler.poll_gpu()) {
    const auto stats = profiler.find(path);
    if (stats && stats->gpu && stats->gpu->last_frame == frame) return *stats;
  }
  throw std::runtime_error(std::string("no GPU time for ") + path + " within 5 s\n" +
                           profiler.overlay());
}

double measure_wall_ms(const std::function<void()>& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void require_no_error(const nvprof::Error& error) {
  if (error) throw std::runtime_error(error.message());
}

void Report::compare_times(const std::string& device, bool software, nvprof::Profiler& profiler,
                           const Work& work, const char* path) {
  std::uint32_t amount = 1;
  run_once(profiler, path, work, amount);  // The first run may include shader compilation.
  // The wall-clock time also includes submission and wake-up latency, so the run with the lowest
  // latency is the most accurate. A busy machine gets up to `max_runs` attempts to produce one.
  Run best;
  for (int runs = 0;
       runs < max_runs && (runs < min_runs || best.get_relative_error() < -tolerance);) {
    const Run run = run_once(profiler, path, work, amount);
    if (run.wall_ms < 0.7 * target_ms && amount < max_amount) {
      const double scaled_amount = std::ceil(amount * std::min(target_ms / run.wall_ms, 8.0));
      amount = static_cast<std::uint32_t>(std::min<double>(scaled_amount, max_amount));
      runs = 0;
      continue;
    }
    if (runs++ == 0 || run.get_relative_error() > best.get_relative_error()) best = run;
  }

  has_checked_hardware_ = has_checked_hardware_ || !software;
  char detail[128];
  static_cast<void>(std::snprintf(detail, sizeof(detail), "%.2f ms, CPU's clock %.2f ms, %+.2f%%%s",
                                  best.gpu_ms, best.wall_ms, 100 * best.get_relative_error(),
                                  software ? " (software driver)" : ""));
  report_check(device, std::fabs(best.get_relative_error()) <= tolerance, detail);
}

void Report::report_check(const std::string& device, bool passed, const std::string& detail) {
  has_failed_ = has_failed_ || !passed;
  print(passed ? "ok" : "FAILED", device, detail);
}

void Report::check_counter(const std::string& device, nvprof::Profiler& profiler,
                           nvprof::CounterSource& source, const std::string& counter,
                           std::uint32_t per_amount, const Work& work) {
  if (const auto error = profiler.select_counters(source, {counter})) {
    return report_skipped(device, error.message());
  }
  constexpr std::uint32_t amount = 7;
  run_once(profiler, "Work", work, amount);
  const nvprof::SectionStats stats = profiler.find("Work").value();
  if (stats.counter(counter) == nullptr) {
    throw std::runtime_error("the section has no sample of " + counter);
  }
  const auto counted = static_cast<std::uint64_t>(stats.counter(counter)->last);
  const std::uint64_t expected = std::uint64_t{amount} * per_amount;
  report_check(device, counted == expected,
               std::to_string(counted) + " " + counter + " of " + std::to_string(expected));
}

void Report::run_check(const std::string& device, const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& error) {
    report_check(device, false, error.what());
  }
}

void Report::report_skipped(const std::string& device, const std::string& reason) const {
  print("skipped", device, reason);
}

int Report::get_exit_status() const {
  if (has_failed_) return 1;
  return has_checked_hardware_ ? 0 : 77;
}

void Report::print(const char* verdict, const std::string& device,
                   const std::string& detail) const {
  std::printf("%-7s %-6s %s: %s\n", verdict, api_, device.c_str(), detail.c_str());
  static_cast<void>(std::fflush(stdout));
}

}  // namespace hardware
