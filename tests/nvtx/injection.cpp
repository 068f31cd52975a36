// An NVTX tool that prints each call: "[name " for a push and "] " for a pop.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>

namespace {

std::string domain_name;
/// The color of the first range of each registered name.
std::map<std::string, std::uint32_t> colors;

nvtxDomainHandle_t create_domain(const char* name) {
  std::printf("domain=%s ", name);
  return reinterpret_cast<nvtxDomainHandle_t>(&(domain_name = name));
}

void check_condition(bool condition, const char* description) {
  if (!condition) std::printf("FAULT:%s ", description);
}

void check_domain(nvtxDomainHandle_t domain) {
  check_condition(static_cast<void*>(domain) == &domain_name, "domain");
}

nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char* text) {
  check_domain(domain);
  const auto [entry, inserted] = colors.emplace(text, 0);
  check_condition(inserted, "registered twice");
  return reinterpret_cast<nvtxStringHandle_t>(&*entry);
}

int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  check_domain(domain);
  check_condition(
      event->size == sizeof(*event) && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED,
      "attributes");
  auto& [name, color] = *reinterpret_cast<decltype(colors)::value_type*>(event->message.registered);
  if (color == 0) color = event->color;
  check_condition(
      event->colorType == NVTX_COLOR_ARGB && event->color == color && color >> 24U == 0xFF,
      "color");
  const bool has_payload = event->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
  std::printf("[%s%s ", name.c_str(),
              has_payload ? std::to_string(event->payload.ullValue).c_str() : "");
  return 0;
}

int pop_range(nvtxDomainHandle_t domain) {
  check_domain(domain);
  std::printf("] ");
  return 0;
}

void name_thread(std::uint32_t thread, const char* name) {
  check_condition(thread == static_cast<std::uint32_t>(gettid()), "thread id");
  std::printf("thread=%s ", name);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  const auto install_callback = [&](NvtxCallbackModule module, unsigned id, auto function) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    callbacks->GetModuleFunctionTable(module, &table, &size);
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  install_callback(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_NameOsThreadA, name_thread);
  install_callback(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA, create_domain);
  install_callback(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
  install_callback(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, push_range);
  install_callback(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, pop_range);
  return 1;
}
