// Implements the class of cuda_tasks.hpp.
#include "../common/device_memory.hpp"
#include "cupti_source.hpp"

NVPROF_BEGIN_NAMESPACE

Error CudaTasks::init(Profiler& profiler, const CudaTasksConfig& config) noexcept {
  shutdown();
  if (Error error = device_.attach(profiler)) return error;
  source_ = detail::create_in<detail::CuptiSource>(device_, device_, linker_);
  if (source_ == nullptr)
    return device_.report(
        format_error("CUPTI: init: cannot allocate %zu bytes", sizeof(detail::CuptiSource)));
  const Error error = source_->start(profiler, config);
  if (error) shutdown();
  return error;
}

void CudaTasks::shutdown() noexcept {
  detail::destroy_in(device_, std::exchange(source_, nullptr));
}

NVPROF_END_NAMESPACE
