// Checks the CUDA backend: hardware_cuda [DRIVER_LIBRARY]. NVPROF_CUPTI names the CUPTI to use.
//
// Each case runs in its own process, because a kernel fault, CUPTI's clock and the number of CUPTI
// sessions all last until a process exits.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "../../backends/common/cupti_library.hpp"
#include "cuda_device.hpp"

namespace hardware::cuda {
namespace {

constexpr int no_gpu_status = 77;

struct Case {
  const char* title;  ///< It is appended to the device's name.
  void (*run)(Device&, Report&, const std::string&);
  bool uses_all_devices = false;
};

constexpr Case cases[] = {
    {.title = "", .run = check_scope_times, .uses_all_devices = true},
    {.title = ", default streams", .run = check_default_streams},
    {.title = ", clock alignment when busy", .run = check_busy_alignment},
    {.title = ", green context", .run = check_green_context},
    {.title = ", kernel fault", .run = check_kernel_fault},
    {.title = ", task of a", .run = check_task_times, .uses_all_devices = true},
    {.title = ", graph nodes", .run = check_graph_nodes},
    {.title = ", unfinished tasks", .run = check_unfinished_tasks},
    {.title = ", cost of tasks", .run = check_launch_cost},
    {.title = ", another CUPTI client", .run = check_other_tool},
    {.title = ", exit without shutdown", .run = check_exit_without_shutdown},
};

int run_case(const Case& test_case, const char* driver_file) {
  Report report("CUDA");
  Driver driver;
  int device_count = 0;
  const nvprof::Error error = driver.load_all(driver_file);
  if (!error) driver.count_devices(&device_count);
  if (device_count == 0)
    report.report_skipped("no device", error ? error.message() : "the driver lists none");
  for (int ordinal = 0; ordinal < device_count; ++ordinal) {
    char device_name[256] = "unnamed";
    driver.get_device_name(device_name, sizeof(device_name), ordinal);
    const std::string name = std::string(device_name) + test_case.title;
    report.run_check(name, [&] {
      Device device(driver, ordinal);
      test_case.run(device, report, name);
    });
    if (!test_case.uses_all_devices) break;
  }
  return report.get_exit_status();
}

/// Returns the exit status of the child, or 1 if it could not start or was killed.
int run_case_in_child(const Case& test_case, const char* driver_file) {
  const pid_t child = fork();
  if (child == 0) std::exit(run_case(test_case, driver_file));
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)) {
    return WEXITSTATUS(status);
  }
  Report("CUDA").report_check(
      std::format("process{}", test_case.title), false,
      child > 0 ? std::format("signal {}", WTERMSIG(status)) : "fork failed");
  return 1;
}

}  // namespace
}  // namespace hardware::cuda

int main(int argc, char** argv) {
  using namespace hardware::cuda;
  const char* driver_file = argc > 1 ? argv[1] : nvprof::detail::cuda_system_driver;
  bool has_failed = false;
  for (const Case& test_case : cases) {
    const int status = run_case_in_child(test_case, driver_file);
    if (status == no_gpu_status && &test_case == cases) return status;
    has_failed = has_failed || (status != 0 && status != no_gpu_status);
  }
  return has_failed ? 1 : 0;
}
