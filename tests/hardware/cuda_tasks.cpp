// The cases of the hardware check for `CudaTasks`.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <format>
#include <vector>

#include <nvprof/cuda_tasks.hpp>

#include "../../backends/cuda/cupti_functions.hpp"
#include "cuda_device.hpp"

namespace hardware::cuda {
namespace {

using nvprof::Problem;

// Like a host's globals, these are constructed before the driver and CUPTI are loaded.
nvprof::Profiler* global_profiler = nullptr;
nvprof::CudaProvider global_provider;
nvprof::CudaTasks global_tasks;

nvprof::CudaTasksConfig make_tasks_config() {
  return {.cupti_library = std::getenv("NVPROF_CUPTI")};
}

/// Returns false, and reports the case as skipped, if `tasks` cannot start.
bool start_tasks(nvprof::CudaTasks& tasks, nvprof::Profiler& profiler, Report& report,
                 const std::string& name) {
  const nvprof::Error error = tasks.init(profiler, make_tasks_config());
  if (error) report.report_skipped(name, error.message());
  return !error;
}

/// Returns the last sample of `counter` in the row `path`, or zero.
double get_last_count(const Device& device, const char* path, const char* counter) {
  const auto stats = device.profiler.find(path);
  return stats && stats->counter(counter) != nullptr ? stats->counter(counter)->last : 0;
}

/// Returns the GPU time of a task that runs for 20 ms.
double time_task(Device& device) {
  return run_frame(device.profiler, "Work/spin", [&] { device.time_kernel(20); }).gpu->last_ms;
}

}  // namespace

void check_task_times(Device& device, Report& report, const std::string& name) {
  nvprof::CudaTasks tasks;
  if (!start_tasks(tasks, device.profiler, report, name + " kernel")) return;
  report.compare_times(
      name + " kernel", false, device.profiler,
      [&](std::uint32_t ms) { return device.time_kernel(ms); }, "Work/spin");
  report.compare_times(
      name + " graph", false, device.profiler,
      [&](std::uint32_t ms) { return device.time_graph(ms); }, "Work/Graph");

  const Driver& driver = device.driver;
  const std::vector<char> data(std::size_t{1} << 20U);
  unsigned long long memory = 0;
  driver.require_success(driver.allocate(&memory, data.size()), "cuMemAlloc");
  const nvprof::SectionStats copy = run_frame(device.profiler, "Work/Copy to device", [&] {
    device.time_work([&] {
      driver.require_success(driver.upload(memory, data.data(), data.size(), device.stream),
                             "cuMemcpyHtoDAsync");
    });
  });
  tasks.shutdown();
  const auto bytes =
      static_cast<std::size_t>(get_last_count(device, "Work/Copy to device", "bytes"));
  const nvprof::TaskCounts counts = tasks.counts();
  const std::uint64_t lost_count =
      counts.unmatched_launches + counts.unmatched_tasks + counts.dropped;
  report.report_check(
      name + " copy", bytes == data.size() && copy.counter("queued") != nullptr && lost_count == 0,
      std::format("{} of {} bytes, {} records lost or unmatched", bytes, data.size(), lost_count));
}

/// The graph begins with a host node, its records span several buffers, and it is destroyed while
/// it runs. CUPTI before 13.1 Update 1 treats graphs differently in its second session.
void check_graph_nodes(Device& device, Report& report, const std::string& name) {
  constexpr int step_count = 200;
  const Driver& driver = device.driver;
  for (const bool is_first_session : {true, false}) {
    const char* session = is_first_session ? " in the first session" : " in the second session";
    nvprof::CudaTasks tasks;
    if (!start_tasks(tasks, device.profiler, report, name)) return;
    CUgraphExec_st* graph = device.capture_graph([&] {
      driver.launch_host_function(device.capture_stream, [](void* /*data*/) {}, nullptr);
      {
        NVPROF_SCOPE("Prepare");
        device.launch(device.capture_stream, 5);
      }
      NVPROF_SCOPE("Solve");
      for (int step = 0; step < step_count; ++step) device.launch(device.capture_stream, 0.05);
    });
    const auto launch_twice = [&] {
      NVPROF_SCOPE("Launch");
      device.launch_graph(graph);
      device.launch_graph(graph);
    };
    device.profiler.begin_frame();
    launch_twice();
    device.profiler.end_frame();
    device.synchronize(device.stream);
    device.profiler.poll_gpu();
    const std::string message = device.profiler.diagnostics().gpu_error.message();
    if (!is_first_session && message.contains("first CUPTI session")) {
      return report.report_skipped(name + session, message);
    }
    const nvprof::SectionStats whole = run_frame(device.profiler, "Launch/Graph", [&] {
      launch_twice();
      driver.destroy_executable_graph(graph);
    });
    const auto prepare = device.profiler.find("Prepare/spin");
    const double prepare_ms = prepare && prepare->gpu ? prepare->gpu->last_ms : 0;
    const double solve_count = get_last_count(device, "Solve/spin", "tasks");
    const std::string problems = device.format_problems();
    report.report_check(
        name + session,
        std::fabs(prepare_ms - 10) < 0.3 && solve_count == 2 * step_count &&
            whole.gpu->last_ms >= 29.5 &&
            whole.gpu_queue.name.starts_with(std::format("GPU {} ", device.ordinal)) &&
            problems.empty(),
        std::format("{:.2f} of 10 ms, {} of {} kernels, {:.2f} ms in all on {}{}", prepare_ms,
                    solve_count, 2 * step_count, whole.gpu->last_ms, whole.gpu_queue.name,
                    problems));
  }
}

/// Each task must be either measured or counted as a loss when a capture ends before it has run.
void check_unfinished_tasks(Device& device, Report& report, const std::string& name) {
  constexpr std::uint64_t short_count = 20;
  nvprof::CudaTasks tasks;
  if (!start_tasks(tasks, device.profiler, report, name)) return;
  time_task(device);
  require_no_error(device.profiler.start_capture("/dev/null"));
  device.profiler.begin_frame();
  {
    NVPROF_SCOPE("Long");
    device.launch(device.capture_stream, 500);
  }
  for (std::uint64_t index = 0; index < short_count; ++index) {
    NVPROF_SCOPE("Short");
    device.launch(device.stream, 0.01);
  }
  device.synchronize(device.stream);
  device.profiler.end_frame();
  require_no_error(device.profiler.stop_capture());
  const nvprof::TaskCounts counts = tasks.counts();
  device.synchronize(device.capture_stream);
  report.report_check(
      name, counts.linked + counts.unmatched_launches == short_count + 2,
      std::format("{} linked and {} unmatched of {}{}", counts.linked, counts.unmatched_launches,
                  short_count + 2, device.format_problems()));
}

/// Prints the cost of tracing, and checks that no record is lost at the highest launch rate.
void check_launch_cost(Device& device, Report& report, const std::string& name) {
  constexpr int frame_count = 20;
  constexpr int launch_count = 500;
  const auto launch_kernels = [&](CudaStream stream) {
    for (int index = 0; index < launch_count; ++index) device.launch(stream, 0);
  };
  const auto measure_us = [&](const std::function<void()>& body) {
    double min_ms = 1e9;
    for (int frame = 0; frame < frame_count; ++frame) {
      min_ms = std::min(min_ms, measure_wall_ms([&] {
                          device.profiler.begin_frame();
                          body();
                          device.synchronize(device.stream);
                          device.profiler.end_frame();
                          device.profiler.poll_gpu();
                        }));
    }
    return min_ms * 1000 / launch_count;
  };
  const auto measure_both_us = [&] {
    CUgraphExec_st* graph = device.capture_graph([&] { launch_kernels(device.capture_stream); });
    return std::pair(measure_us([&] { launch_kernels(device.stream); }),
                     measure_us([&] { device.launch_graph(graph); }));
  };
  const auto [untraced_launch_us, untraced_node_us] = measure_both_us();
  nvprof::CudaTasks tasks;
  if (!start_tasks(tasks, device.profiler, report, name)) return;
  const auto [launch_us, node_us] = measure_both_us();
  tasks.shutdown();
  const std::string problems = device.format_problems();
  report.report_check(
      name, tasks.counts().linked == frame_count * (2 * launch_count + 1) && problems.empty(),
      std::format("an empty kernel takes {:.2f} us instead of {:.2f}, and in a graph {:.2f} "
                  "instead of {:.2f}{}",
                  launch_us, untraced_launch_us, node_us, untraced_node_us, problems));
}

/// The other client acts as torch.profiler does: it does not subscribe, installs a clock that does
/// not count nanoseconds, replaces the buffer callbacks, and disables the records when it ends.
void check_other_tool(Device& device, Report& report, const std::string& name) {
  using namespace nvprof::detail;
  nvprof::CudaTasks tasks;
  if (!start_tasks(tasks, device.profiler, report, name)) return;
  time_task(device);

  static CuptiFunctions cupti;
  static int record_count = 0;
  static std::deque<std::vector<std::uint8_t>> buffers;
  CuptiLibrary library;
  CuptiResult (*register_clock)(std::uint64_t (*)()) = nullptr;
  require_no_error(cupti.load(make_tasks_config().cupti_library));
  library.open(make_tasks_config().cupti_library, {});
  library.require({"cuptiActivityRegisterTimestampCallback"}, register_clock);
  require_no_error(library.finish());
  register_clock([] {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    return 3 * static_cast<std::uint64_t>(now.count());
  });
  cupti.register_buffer_callbacks(
      [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
        *bytes = std::size_t{1} << 20U;
        *buffer = buffers.emplace_back(*bytes).data();
        *max_records = 0;
      },
      [](CuContext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t valid_bytes) {
        CuptiRecord* record = nullptr;
        while (cupti.get_next_record(buffer, valid_bytes, &record) == CuptiResult::success) {
          ++record_count;
        }
      });
  constexpr int launch_count = 200;
  for (int index = 0; index < launch_count; ++index) {
    if (index == launch_count / 2) tasks.shutdown();
    device.profiler.begin_frame();
    device.time_work([&] { device.launch(device.stream, 0.05); });
    device.profiler.end_frame();
  }
  cupti.disable_activity(CuptiKind::concurrent_kernel);
  cupti.flush_all(cupti_flush_forced);
  const std::string message = device.profiler.diagnostics().gpu_error.message();
  report.report_check(
      name + " during its session",
      message.contains("torch.profiler") && record_count == launch_count,
      std::format("it got {} of {} records; {}", record_count, launch_count, message));

  require_no_error(tasks.init(device.profiler, make_tasks_config()));
  const double task_ms = time_task(device);
  report.report_check(name + " after its session", std::fabs(task_ms - 20) < 0.2,
                      std::format("{:.2f} ms for a kernel of 20 ms", task_ms));
}

/// The parent process reports a crash during the exit.
void check_exit_without_shutdown(Device& device, Report& report, const std::string& name) {
  global_profiler = new nvprof::Profiler;
  require_no_error(global_provider.init(*global_profiler, {.driver_library = device.driver.file}));
  const bool has_tasks = !global_tasks.init(*global_profiler, make_tasks_config());
  nvprof::detail::CuContext context = nullptr;
  device.driver.retain_primary(&context, device.ordinal);  // The context lives until the exit.
  const auto launch = [&] {
    NVPROF_CUDA_SCOPE(global_provider, device.stream, "Work");
    device.launch(device.stream, 20);
  };
  const nvprof::SectionStats stats = run_frame(*global_profiler, "Work", launch);
  launch();
  report.report_check(name, stats.gpu->last_ms >= 19.9,
                      has_tasks ? "a provider and tasks are running" : "a provider is running");
}

}  // namespace hardware::cuda
