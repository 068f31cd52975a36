#include "cuda_functions.hpp"

#include "../common/cupti_library.hpp"

namespace nvprof::detail {

Error CudaFunctions::load(const char* library) noexcept {
  DynamicLibrary driver("CUDA");
  if (Error error = driver.load(library != nullptr ? library : cuda_system_driver)) return error;
  if (const std::optional<LibraryVersion> version = get_cuda_version(driver)) {
    driver.require_version(*version, {.major = 12});
    if (Error error = driver.finish()) return error;
  }
#define NVPROF_CUDA_REQUIRE(member, parameters, name, suffix) \
  driver.require({#name #suffix, #name}, member);
  NVPROF_CUDA_FUNCTIONS(NVPROF_CUDA_REQUIRE)
#undef NVPROF_CUDA_REQUIRE
  driver.find({"cuStreamGetCtx_v2"}, get_stream_contexts);
  if (const Error error = driver.finish()) {
    return Error(error.message(), "; a driver for CUDA 12.0 or later is needed");
  }
  driver.leave_loaded();
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `finish` has ruled out null.
  const CuResult result = init(0);
  return result == CuResult::success ? Error() : make_error("cuInit", result);
}

Error CudaFunctions::make_error(const char* operation, CuResult result) const noexcept {
  const char* name = nullptr;
  if (get_error_name(result, &name) != CuResult::success || name == nullptr) {
    name = "an unknown error";
  }
  return format_error("CUDA: %s failed with %s (%d)", operation, name, static_cast<int>(result));
}

}  // namespace nvprof::detail
