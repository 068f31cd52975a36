#include "gpa_library.hpp"

#include <format>

#include "common/failure.hpp"

namespace nvprof::frames {
namespace {

#ifdef _WIN32
constexpr const char* gpa_file_name = "GPUPerfAPICounters-x64.dll";
#else
constexpr const char* gpa_file_name = "libGPUPerfAPICounters.so";
#endif

constexpr std::uint32_t amd_vendor_id = 0x1002;
constexpr std::uint32_t any_revision = 0xFFFFFFFF;
constexpr std::uint32_t default_flags = 0;
constexpr int discrete_counters = 0;
constexpr std::uint8_t with_asic_counters = 1;
constexpr GpaLibrary::Status hardware_not_supported = -24;

// The Vulkan value of GpaApiType. Version 4 removed two enumerators before it.
constexpr int vulkan_api_v3 = 5;
constexpr int vulkan_api_v4 = 3;

}  // namespace

GpaLibrary::GpaLibrary(const std::string& path) {
  library_.load(path.c_str(), {gpa_file_name});
  Status (*get_version)(unsigned*, unsigned*, unsigned*, unsigned*) = nullptr;
  library_.require({"GpaCounterLibGetVersion"}, get_version);
  unsigned build = 0;
  unsigned update = 0;
  if (get_version != nullptr && get_version(&version.major, &version.minor, &build, &update) != 0) {
    library_.reject("GpaCounterLibGetVersion failed");
  }
  library_.require_version(version, {3, 14}, 4);
  if (version.major == 3) {
    library_.require({"GpaCounterLibOpenCounterContext"}, open_context_v3_);
  } else {
    library_.require({"GpaCounterLibOpenCounterContext"}, open_context_v4_);
  }
  library_.require({"GpaCounterLibCloseCounterContext"}, close_context);
  library_.require({"GpaCounterLibGetNumCounters"}, get_count);
  library_.require({"GpaCounterLibGetCounterName"}, get_name);
  library_.require({"GpaCounterLibGetCounterGroup"}, get_group);
  library_.require({"GpaCounterLibGetCounterDescription"}, get_description);
  library_.require({"GpaCounterLibGetCounterUsageType"}, get_usage);
  library_.require({"GpaCounterLibGetPassCount"}, get_pass_count);
  if (const Error error = library_.finish()) {
    throw Failure(std::format("{} (--gpuperfapi names the library)", error.message()));
  }
}

GpaLibrary::Context GpaLibrary::open_context(std::uint32_t device_id) const {
  const HardwareInfo hardware = {.vendor_id = amd_vendor_id,
                                 .device_id = device_id,
                                 .revision_id = any_revision,
                                 .attributes = nullptr,
                                 .attribute_count = 0};
  Context context = nullptr;
  const Status status =
      open_context_v3_ != nullptr
          ? open_context_v3_(vulkan_api_v3, hardware, default_flags, with_asic_counters, &context)
          : open_context_v4_(vulkan_api_v4, discrete_counters, hardware, default_flags, &context);
  if (status == hardware_not_supported) return nullptr;
  check_status("GpaCounterLibOpenCounterContext", status);
  return context;
}

void GpaLibrary::check_status(const char* call, Status status) {
  if (status == 0) return;
  throw Failure(std::format("GPUPerfAPI: {} failed with status {}", call, status));
}

}  // namespace nvprof::frames
