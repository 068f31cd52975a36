#include "model/model.hpp"

namespace nvprof::detail {
namespace {

std::uint32_t allocate_profiler_id() {
  static std::atomic<std::uint32_t> last_id{0};
  return last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

Model::Model(const Config& config, const Allocator& allocator, Deleter deleter) noexcept
    : profiler_id(allocate_profiler_id()),
      clock(Clock::select(config.clock_ns, Clock::has_steady_counter())),
      memory(allocator, get_memory_cap_bytes(config),
             config.max_memory_bytes == 0 ? CapPolicy::automatic : CapPolicy::fixed),
      sections(memory, config.max_sections),
      batch(memory),
      deleter_(deleter) {}

std::size_t Model::get_memory_cap_bytes(const Config& config) noexcept {
  if (config.max_memory_bytes != 0) return config.max_memory_bytes;
  constexpr double mebibyte = 1024 * 1024;
  const Config defaults;
  const double scale =
      std::max(1.0, static_cast<double>(config.window_frames) / defaults.window_frames) *
      std::max(1.0, static_cast<double>(config.max_sections) / defaults.max_sections);
  return static_cast<std::size_t>(std::min(96 * scale, 2048.0) * mebibyte);
}

void Model::report_gpu_error(const Error& error) noexcept {
  problems.add(Problem::gpu_unavailable);
  const Lock lock(mutex);
  gpu_error_ = error;
}

Diagnostics Model::get_lifetime_diagnostics() noexcept {
  Diagnostics result;
  result.counts = problems.get_counts();
  result.counts[std::to_underlying(Problem::out_of_memory)] += memory.get_failure_count();
  result.memory_bytes = memory.get_used_bytes();
  const Lock lock(mutex);
  result.gpu_error = gpu_error_;
  result.retired_calls = retired_calls;
  result.sections = sections.get_section_count();
  return result;
}

Diagnostics Model::get_diagnostics() noexcept {
  Diagnostics result = get_lifetime_diagnostics();
  for (std::size_t index = 0; index < problem_count; ++index) {
    result.counts[index] -= cleared_counts_[index];
  }
  return result;
}

void Model::clear_diagnostics() noexcept {
  cleared_counts_ = get_lifetime_diagnostics().counts;
  const Lock lock(mutex);
  retired_calls = 0;
}

}  // namespace nvprof::detail
