// Declares the subset of gpu_perf_api_counters.h that the listing uses.
#pragma once

#include <cstdint>
#include <string>

#include "common/dynamic_library.hpp"

namespace nvprof::frames {

/// Loads AMD's GPUPerfAPI counter library, and hides the differences between versions 3 and 4.
class GpaLibrary {
 public:
  using Status = int;  ///< Zero is success.
  using Context = void*;
  using TextQuery = Status (*)(Context, std::uint32_t, const char**);

  /// Loads the library from `path`: a file, a directory, or empty to use the system's search path.
  /// Throws `Failure`.
  explicit GpaLibrary(const std::string& path);

  /// Opens the Vulkan counter context for any revision of `device_id`. Returns null if the library
  /// does not support the device. Throws `Failure`.
  Context open_context(std::uint32_t device_id) const;

  /// Throws a `Failure` that names `call` unless `status` is success.
  static void check_status(const char* call, Status status);

  detail::LibraryVersion version;
  Status (*close_context)(Context) = nullptr;
  Status (*get_count)(Context, std::uint32_t*) = nullptr;
  TextQuery get_name = nullptr;
  TextQuery get_group = nullptr;
  TextQuery get_description = nullptr;
  Status (*get_usage)(Context, std::uint32_t, int*) = nullptr;
  Status (*get_pass_count)(Context, const std::uint32_t*, std::uint32_t, std::uint32_t*) = nullptr;

 private:
  struct HardwareInfo {
    std::uint32_t vendor_id;
    std::uint32_t device_id;
    std::uint32_t revision_id;
    void* attributes;
    std::uint32_t attribute_count;
  };

  detail::DynamicLibrary library_{"GPUPerfAPI"};
  // GpaCounterLibOpenCounterContext has different parameters in versions 3 and 4.
  Status (*open_context_v3_)(int api, HardwareInfo, std::uint32_t flags, std::uint8_t asic,
                             Context*) = nullptr;
  Status (*open_context_v4_)(int api, int sample_type, HardwareInfo, std::uint32_t flags,
                             Context*) = nullptr;
};

}  // namespace nvprof::frames
