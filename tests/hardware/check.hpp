// Checks the profiler's GPU time for some work against the time that the CPU waited for that work.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <nvprof/nvprof.hpp>

namespace hardware {

/// Runs `amount` units of work in one GPU scope called "Work" on an idle device. It returns the
/// `wall_ms` of submitting the work and waiting for it, and throws on failure.
using Work = std::function<double(std::uint32_t amount)>;

/// Returns the wall-clock duration of `body` in milliseconds.
double measure_wall_ms(const std::function<void()>& body);

/// Runs `body` as one frame of `profiler`, and returns the section at `path` once it has that
/// frame's GPU time. Throws after a timeout of five seconds.
nvprof::SectionStats run_frame(nvprof::Profiler& profiler, const char* path,
                               const std::function<void()>& body);

/// Throws the message of `error`, unless it is a success.
void require_no_error(const nvprof::Error& error);

/// Prints a line for each check and accumulates the program's exit status.
class Report {
 public:
  explicit Report(const char* api) : api_(api) {}

  /// Increases the amount of `work` until it takes about 100 ms, and then checks that the GPU time
  /// of the section at `path` is within 3% of the wall-clock time. `software` is true for a driver
  /// that renders on the CPU.
  void compare_times(const std::string& device, bool software, nvprof::Profiler& profiler,
                     const Work& work, const char* path = "Work");

  /// Reports a check of `device` that has `passed` or failed, with `detail` as its description.
  void report_check(const std::string& device, bool passed, const std::string& detail);

  /// Runs `work` once with `counter` of `source` selected, and checks that the counter increases by
  /// `per_amount` for each unit of work.
  void check_counter(const std::string& device, nvprof::Profiler& profiler,
                     nvprof::CounterSource& source, const std::string& counter,
                     std::uint32_t per_amount, const Work& work);

  /// Runs `body`, and reports an exception from it as a failed check of `device`.
  void run_check(const std::string& device, const std::function<void()>& body);

  /// Reports that `device` was not checked because of `reason`.
  void report_skipped(const std::string& device, const std::string& reason) const;

  /// Returns 1 after any failure. Otherwise it returns 0 if a real GPU was checked, and 77 if not.
  int get_exit_status() const;

 private:
  void print(const char* verdict, const std::string& device, const std::string& detail) const;

  const char* api_;
  bool has_failed_ = false;
  bool has_checked_hardware_ = false;
};

}  // namespace hardware
