// Finds NVIDIA's CUPTI library and checks its version. It builds without the CUDA toolkit.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>

#include "dynamic_library.hpp"

namespace nvprof::detail {

#ifdef _WIN32
constexpr const char* cuda_system_driver = "nvcuda.dll";
#else
constexpr const char* cuda_system_driver = "libcuda.so.1";
#endif

/// Returns the latest CUDA version that `driver` supports, or nothing if it is not loaded or is the
/// toolkit's stub.
inline std::optional<LibraryVersion> get_cuda_version(const DynamicLibrary& driver) noexcept {
  int (*get_version)(int*) = nullptr;
  int version = 0;
  if (!driver.find({"cuDriverGetVersion"}, get_version) || get_version(&version) != 0) {
    return std::nullopt;
  }
  const auto number = static_cast<unsigned>(version);
  return LibraryVersion{.major = number / 1000, .minor = number % 1000 / 10};
}

/// Returns the version of the CUDA toolkit whose CUPTI_API_VERSION is `api_version`, as listed in
/// cupti_version.h. All versions before 11.8 are returned as 11.0.
constexpr LibraryVersion get_cupti_toolkit_version(std::uint32_t api_version) noexcept {
  if (api_version >= 130000) return {api_version / 10000, api_version / 100 % 100};
  constexpr std::uint32_t first_of_cuda_12 = 19;
  if (api_version < first_of_cuda_12) return {11, api_version == 18 ? 8U : 0U};
  constexpr unsigned minor_versions[] = {0, 2, 3, 4, 5, 6, 6, 8};
  const std::uint32_t index = api_version - first_of_cuda_12;
  return {12, index < std::size(minor_versions) ? minor_versions[index] : 9};
}

/// Call `open`, then `require` or `find` for each function, then `finish`. CUPTI starts threads
/// when it traces or profiles, so call `leave_loaded` before either.
class CuptiLibrary : public DynamicLibrary {
 public:
  CuptiLibrary() noexcept : DynamicLibrary("CUPTI") {}

  /// Loads CUPTI from `location`: a file, a directory, or null for the system's search path. On
  /// Windows the file name changes with each release, so it must be a file. Fails if the library
  /// belongs to a CUDA toolkit older than `oldest`.
  Error open(const char* location, LibraryVersion oldest) noexcept {
    DynamicLibrary driver("CUDA");
    driver.load(cuda_system_driver);
    // A driver supports every toolkit of its own major version, and all earlier toolkits.
    const unsigned driver_major = get_cuda_version(driver).value_or(LibraryVersion()).major;
    driver.leave_loaded();
    load_preferred_version(location, driver_major);

    // Without a CUDA 13 driver, every function of CUPTI 13.2 overflows the stack, including
    // cuptiGetVersion. That version is therefore recognized by a function that it introduced.
    void (*introduced_in_13_2)() = nullptr;
    if (driver_major < 13 && find({"cuptiActivityGetStructSize"}, introduced_in_13_2)) {
      reject("from CUDA 13.2 on it needs an NVIDIA driver for CUDA 13; earlier versions do not");
    }
    int (*get_version)(std::uint32_t*) = nullptr;
    require({"cuptiGetVersion"}, get_version);
    if (get_version != nullptr && get_version(&api_version_) != 0) reject("cuptiGetVersion failed");
    require_version(toolkit(), oldest);
    require({"cuptiGetResultString"}, get_result_string_);
    return finish();
  }

  /// Returns the version of the CUDA toolkit that the library belongs to.
  LibraryVersion toolkit() const noexcept { return get_cupti_toolkit_version(api_version_); }

  /// Returns an error that names `function` and `result`, unless `result` is CUPTI_SUCCESS. The
  /// library must still be in the process.
  Error check(const char* function, int result) const noexcept {
    if (result == 0) return {};
    const char* name = nullptr;
    if (get_result_string_(result, &name) != 0 || name == nullptr) name = "an unknown error";
    return format_error("CUPTI: %s failed with %s (%d)", function, name, result);
  }

 private:
  /// Prefers the version that the process has already loaded, because two copies of CUPTI would
  /// compete for the driver, and otherwise the latest that the driver supports.
  void load_preferred_version(const char* location, unsigned driver_major) noexcept {
    constexpr const char* cupti_12 = "libcupti.so.12";
    constexpr const char* cupti_13 = "libcupti.so.13";
    const bool prefers_12 =
        driver_major == 12 || (is_in_process(cupti_12) && !is_in_process(cupti_13));
    load(location,
         {prefers_12 ? cupti_12 : cupti_13, prefers_12 ? cupti_13 : cupti_12, "libcupti.so"});
  }

  std::uint32_t api_version_ = 0;
  int (*get_result_string_)(int, const char**) = nullptr;
};

}  // namespace nvprof::detail
