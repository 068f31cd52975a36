// Measures what GPU timing costs a frame. Each API runs the same frames without timing, with bare
// timestamp pairs (the floor) and with nvprof, and this file's functions compare the three.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <nvprof/nvprof.hpp>

namespace overhead {

constexpr std::uint32_t frames_in_flight = 2;

/// Sets the size of a dispatch, which is small enough for many to run at once.
constexpr std::uint32_t workgroup_count = 4;

/// Describes how a frame's scopes are divided among command buffers.
struct Shape {
  std::uint32_t buffer_count = 1;
  std::uint32_t scopes_per_buffer = 1;

  constexpr std::uint32_t get_scope_count() const { return buffer_count * scopes_per_buffer; }
};

constexpr Shape shapes[] = {{.buffer_count = 1, .scopes_per_buffer = 100},
                            {.buffer_count = 20, .scopes_per_buffer = 10},
                            {.buffer_count = 200, .scopes_per_buffer = 1}};

enum class Instrumentation : std::uint8_t { none, bare_timestamps, profiler };

/// Describes the frames that a `Renderer` submits. Each scope contains one dispatch.
struct Workload {
  Shape shape;
  bool is_dependent = true;       ///< Whether each dispatch waits for the previous one.
  std::uint32_t work_amount = 1;  ///< Proportional to the duration of a dispatch.
  Instrumentation instrumentation = Instrumentation::none;
};

/// Submits the frames of one `Workload`. In all functions, `slot` is less than `frames_in_flight`
/// and selects the frame's resources. Failures throw.
class Renderer {
 public:
  Renderer() = default;
  virtual ~Renderer() = default;
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;

  /// Records and submits a frame without waiting for the GPU.
  virtual void submit_frame(std::uint32_t slot) = 0;

  /// Blocks until the frame that was submitted in `slot` has finished.
  virtual void wait_for_frame(std::uint32_t slot) = 0;

  /// Writes the duration of each scope of the finished frame in `slot` to `durations_ms`. It is
  /// called once for each frame, and only for `Instrumentation::bare_timestamps`.
  virtual void read_timestamps(std::uint32_t slot, std::span<double> durations_ms) = 0;
};

/// Creates a renderer. Its `profiler` is null unless the workload's instrumentation needs one.
using RendererFactory =
    std::function<std::unique_ptr<Renderer>(const Workload& workload, nvprof::Profiler* profiler)>;

/// Returns a distinct name for each `scope_index` of a frame, so that each scope is a section.
const std::string& get_scope_name(std::uint32_t scope_index);

/// Runs `frame_count` frames of `workload` and waits for the last one.
void run_frames(const Workload& workload, const RendererFactory& create_renderer,
                std::uint32_t frame_count);

/// Measures one device and prints its tables.
class Benchmark {
 public:
  /// Prints a heading with `device_name`. If `is_quick`, each table takes only a few frames and
  /// shows no verdicts, because its figures mean nothing.
  Benchmark(std::string_view device_name, bool is_quick);

  /// Finds the work amount at which a dispatch takes about 20 microseconds.
  void calibrate(const RendererFactory& create_renderer);

  /// Prints a table named `title`, with a row for each shape of dependent and of overlapping work.
  /// Throws if the floor or the profiler produces no GPU times. A missed target is only printed.
  void print_table(std::string_view title, const RendererFactory& create_renderer) const;

 private:
  void print_row(Workload workload, const RendererFactory& create_renderer) const;

  bool is_quick_;
  std::uint32_t work_amount_ = 1;
};

/// Holds the command line of a benchmark program: `[--quick] [DRIVER_LIBRARY]`.
struct Options {
  bool is_quick = false;
  const char* driver_library = nullptr;  ///< Only the CUDA benchmark uses it.
};

/// Benchmarks one API's preferred device. Returns false if the API has no usable device.
using ApiBenchmark = bool (*)(const Options& options);

/// Runs `benchmark` with the options in `argv`. Returns the exit status of the program: 0 after a
/// complete run, 1 after an exception and 77 without a device.
int run_program(const char* api, int argc, char** argv, ApiBenchmark benchmark);

}  // namespace overhead
