// Compiled into the core when NVTX's headers are found, so that Nsight needs no change to a
// program.
#include "cpu/markers.hpp"

#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <nvtx3/nvToolsExt.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace nvprof::detail {
namespace {

nvtxDomainHandle_t nvtx_domain = nullptr;

const void* nvtx_register_name(const char* name) {
  return nvtxDomainRegisterStringA(nvtx_domain, name);
}

void nvtx_push(const Marker& marker) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof(attributes);
  attributes.colorType = NVTX_COLOR_ARGB;
  attributes.color = marker.color;
  if (marker.registered != nullptr) {
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered =
        static_cast<nvtxStringHandle_t>(const_cast<void*>(marker.registered));
  } else {
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = marker.text;
  }
  if (marker.payload) {
    attributes.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    attributes.payload.ullValue = *marker.payload;
  }
  nvtxDomainRangePushEx(nvtx_domain, &attributes);
}

void nvtx_pop() { nvtxDomainRangePop(nvtx_domain); }

void nvtx_name_thread([[maybe_unused]] const char* name) {
#if defined(_WIN32)
  nvtxNameOsThreadA(GetCurrentThreadId(), name);
#elif defined(__linux__)
  nvtxNameOsThreadA(static_cast<std::uint32_t>(syscall(SYS_gettid)), name);
#endif
}

}  // namespace

const MarkerTool* find_nvtx_tool() noexcept {
  static constexpr MarkerTool tool{nvtx_register_name, nvtx_push, nvtx_pop, nvtx_name_thread};
  // The first call loads the tool, if there is one. Without one, NVTX itself returns null here.
  nvtx_domain = nvtxDomainCreateA("nvprof");
  return nvtx_domain != nullptr ? &tool : nullptr;
}

}  // namespace nvprof::detail
