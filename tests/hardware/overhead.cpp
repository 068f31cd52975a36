#include "overhead.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <format>
#include <print>
#include <stdexcept>
#include <utility>
#include <vector>

namespace overhead {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double target_dispatch_us = 20;
constexpr double max_frame_ratio = 1.01;
constexpr double max_cpu_ratio = 1.2;
constexpr auto row_duration = std::chrono::milliseconds(650);
constexpr std::uint32_t min_round_count = 3;
constexpr std::uint32_t frames_per_round = 12;

double to_us(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

double get_median(std::vector<double> samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

/// Drives one renderer with `frames_in_flight` frames in flight and collects its samples.
class FrameLoop {
 public:
  FrameLoop(const Workload& workload, const RendererFactory& create_renderer)
      : profiler_(workload.instrumentation == Instrumentation::profiler
                      ? std::make_unique<nvprof::Profiler>()
                      : nullptr),
        renderer_(create_renderer(workload, profiler_.get())),
        durations_ms_(workload.instrumentation == Instrumentation::bare_timestamps
                          ? workload.shape.get_scope_count()
                          : 0) {}

  /// Runs `frame_count` frames and leaves the GPU idle. The frames that fill the pipeline give no
  /// samples, so the first sample needs `2 * frames_in_flight + 1` frames.
  void run_frames(std::uint32_t frame_count) {
    std::array<Clock::time_point, frames_in_flight> start_times;
    for (std::uint32_t frame = 0; frame < frame_count + frames_in_flight; ++frame) {
      const std::uint32_t slot = frame % frames_in_flight;
      const bool has_previous_frame = frame >= frames_in_flight;
      if (has_previous_frame) renderer_->wait_for_frame(slot);

      const Clock::time_point start = Clock::now();
      if (has_previous_frame && !durations_ms_.empty()) {
        renderer_->read_timestamps(slot, durations_ms_);
      }
      if (frame >= frame_count) continue;
      if (profiler_) profiler_->begin_frame();
      renderer_->submit_frame(slot);
      if (profiler_) profiler_->end_frame();
      const Clock::time_point end = Clock::now();

      // Overlapping frames can finish in pairs, so an interval spans one frame of each slot.
      const Clock::time_point previous_start = std::exchange(start_times[slot], start);
      if (frame < 2 * frames_in_flight) continue;
      frame_samples_us_.push_back(to_us(start - previous_start) / frames_in_flight);
      cpu_samples_us_.push_back(to_us(end - start));
    }
  }

  void clear_samples() {
    frame_samples_us_.clear();
    cpu_samples_us_.clear();
  }

  double get_frame_us() const { return get_median(frame_samples_us_); }
  double get_cpu_us() const { return get_median(cpu_samples_us_); }

  /// Throws if this loop is instrumented and has no GPU times, because it would then look cheap.
  void require_gpu_times() const {
    if (!durations_ms_.empty() && std::ranges::max(durations_ms_) <= 0) {
      throw std::runtime_error("all bare timestamp pairs have a duration of 0");
    }
    if (!profiler_) return;
    profiler_->poll_gpu();
    const auto stats = profiler_->find(get_scope_name(0));
    if (!stats || !stats->gpu) {
      throw std::runtime_error("the profiler has no GPU times; it reports:" + format_problems());
    }
  }

  /// Returns the id and count of each problem that the profiler reports, each after a space.
  std::string format_problems() const {
    const nvprof::Diagnostics diagnostics = profiler_->diagnostics();
    std::string text;
    for (std::size_t index = 0; index < nvprof::problem_count; ++index) {
      if (diagnostics.counts[index] == 0) continue;
      text += std::format(" {}={}", nvprof::get_problem_id(static_cast<nvprof::Problem>(index)),
                          diagnostics.counts[index]);
    }
    return text;
  }

 private:
  std::unique_ptr<nvprof::Profiler> profiler_;
  std::unique_ptr<Renderer> renderer_;
  std::vector<double> durations_ms_;  ///< Empty unless the workload has bare timestamps.
  std::vector<double> frame_samples_us_;
  std::vector<double> cpu_samples_us_;
};

constexpr std::uint32_t min_frame_count = 2 * frames_in_flight + 1;

}  // namespace

const std::string& get_scope_name(std::uint32_t scope_index) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> result(
        std::ranges::max(shapes, {}, &Shape::get_scope_count).get_scope_count());
    for (std::size_t index = 0; index < result.size(); ++index) {
      result[index] = std::format("Pass {}", index);
    }
    return result;
  }();
  return names[scope_index];
}

void run_frames(const Workload& workload, const RendererFactory& create_renderer,
                std::uint32_t frame_count) {
  FrameLoop(workload, create_renderer).run_frames(frame_count);
}

Benchmark::Benchmark(std::string_view device_name, bool is_quick) : is_quick_(is_quick) {
  std::println("\nOverhead on {}", device_name);
  if (is_quick) {
    std::println("This short run only shows that the benchmark works. Its times mean nothing.");
  } else {
    std::println(
        "Times are medians in microseconds. The targets for ours/floor are {} for the frame and {} "
        "for the CPU.",
        max_frame_ratio, max_cpu_ratio);
  }
}

void Benchmark::calibrate(const RendererFactory& create_renderer) {
  if (is_quick_) return;
  // The iterations also give the GPU time to raise its clock frequency.
  constexpr Shape shape = shapes[0];
  double amount = 1000;
  double dispatch_us = 0;
  for (int iteration = 0; iteration < 10; ++iteration) {
    work_amount_ = static_cast<std::uint32_t>(std::clamp(std::round(amount), 1.0, 1e7));
    FrameLoop loop({.shape = shape, .work_amount = work_amount_}, create_renderer);
    loop.run_frames(frames_per_round);
    dispatch_us = loop.get_frame_us() / shape.get_scope_count();
    amount = work_amount_ * target_dispatch_us / dispatch_us;
  }
  std::println("A dependent dispatch takes {:.1f} microseconds.", dispatch_us);
}

void Benchmark::print_table(std::string_view title, const RendererFactory& create_renderer) const {
  std::println("\n{}", title);
  std::println("{:<20}{:>12}{:>7}{:>7}{:>11}      {:>10}{:>7}{:>7}{:>11}", "buffers x scopes",
               "frame: none", "floor", "ours", "ours/floor", "CPU: none", "floor", "ours",
               "ours/floor");
  for (const bool is_dependent : {true, false}) {
    for (const Shape& shape : shapes) {
      print_row({.shape = shape, .is_dependent = is_dependent, .work_amount = work_amount_},
                create_renderer);
    }
  }
}

void Benchmark::print_row(Workload workload, const RendererFactory& create_renderer) const {
  const auto create_loop = [&](Instrumentation instrumentation) {
    workload.instrumentation = instrumentation;
    return FrameLoop(workload, create_renderer);
  };
  std::array loops{create_loop(Instrumentation::none),
                   create_loop(Instrumentation::bare_timestamps),
                   create_loop(Instrumentation::profiler)};

  // The first frames create queries and sections.
  for (FrameLoop& loop : loops) {
    loop.run_frames(min_frame_count);
    if (!is_quick_) loop.clear_samples();
  }
  // The loops take turns, in an order that rotates, so that a drift affects all three equally.
  const Clock::time_point deadline = Clock::now() + row_duration;
  for (std::uint32_t round = 0; !is_quick_ && (round < min_round_count || Clock::now() < deadline);
       ++round) {
    for (std::size_t index = 0; index < loops.size(); ++index) {
      loops[(round + index) % loops.size()].run_frames(frames_per_round);
    }
  }
  for (const FrameLoop& loop : loops) loop.require_gpu_times();

  const auto format_columns = [&](double (FrameLoop::*get_us)() const, double max_ratio) {
    const double floor_us = (loops[1].*get_us)();
    const double profiler_us = (loops[2].*get_us)();
    const double ratio = profiler_us / floor_us;
    const char* verdict = ratio <= max_ratio ? "met" : "MISS";
    return std::format("{:>10.0f}{:>7.0f}{:>7.0f}{:>11.3f} {:<5}", (loops[0].*get_us)(), floor_us,
                       profiler_us, ratio, is_quick_ ? "" : verdict);
  };
  std::println("{:>3} x {:<3} {:<12}{}{}{}", workload.shape.buffer_count,
               workload.shape.scopes_per_buffer,
               workload.is_dependent ? "dependent" : "overlapping",
               format_columns(&FrameLoop::get_frame_us, max_frame_ratio),
               format_columns(&FrameLoop::get_cpu_us, max_cpu_ratio), loops[2].format_problems());
  static_cast<void>(std::fflush(stdout));
}

int run_program(const char* api, int argc, char** argv, ApiBenchmark benchmark) {
  Options options;
  for (const char* argument : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    if (std::string_view(argument) == "--quick") {
      options.is_quick = true;
    } else {
      options.driver_library = argument;
    }
  }
  try {
    return benchmark(options) ? 0 : 77;
  } catch (const std::exception& error) {
    std::println("FAILED  {} overhead: {}", api, error.what());
    return 1;
  }
}

}  // namespace overhead
