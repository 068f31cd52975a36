// Includes Catch2 2 or 3, and declares the test clock and common helpers.
#pragma once

#if CATCH_MAJOR < 3
#include <catch2/catch.hpp>
#else
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
using Catch::Approx;
#endif

#include <string>
#include <vector>

#include <nvprof/nvprof.hpp>

namespace test {

/// Returns the time of the test clock, which all threads share. It starts at zero, and only
/// `set_clock_ns` and `advance_clock` change it.
std::uint64_t get_clock_ns();
void set_clock_ns(std::uint64_t ns);
void advance_clock(double ms);

/// Returns a default `Config` with the test clock and `window_frames`.
nvprof::Config make_config(std::uint32_t window_frames = 128);

/// Runs a scope called `name` that advances the test clock by `ms`.
void run_scope(std::string_view name, double ms);

template <class Body>
void run_frames(nvprof::Profiler& profiler, int count, Body body) {
  for (int index = 0; index < count; ++index) {
    profiler.begin_frame();
    body(index);
    profiler.end_frame();
  }
}

template <class Body>
void run_frame(nvprof::Profiler& profiler, Body body) {
  run_frames(profiler, 1, [&](int /*index*/) { body(); });
}

/// Return a result for the section at `path`. If it is absent, they fail and print the overlay.
nvprof::SectionStats get_section(const nvprof::Profiler& profiler, std::string_view path);
nvprof::Timing get_cpu_timing(const nvprof::Profiler& profiler, std::string_view path);
nvprof::Timing get_self_timing(const nvprof::Profiler& profiler, std::string_view path);
nvprof::Timing get_gpu_timing(const nvprof::Profiler& profiler, std::string_view path);

/// Returns a line for each problem that `profiler` has counted, or an empty string.
std::string format_problems(const nvprof::Profiler& profiler);
std::uint64_t get_problem_count(const nvprof::Profiler& profiler, nvprof::Problem problem);

std::vector<std::string> split_lines(const std::string& text);
bool contains(std::string_view text, std::string_view part);

/// Ends the process as a skipped test, and prints `reason`.
[[noreturn]] void skip_without_hardware(const std::string& reason);
/// Does the same, except in CI, where a missing tool fails the test.
[[noreturn]] void skip_without_tool(const std::string& reason);

}  // namespace test
