#include "overhead_vulkan_commands.hpp"

#include <string_view>
#include <utility>

namespace overhead {
namespace {

CommandCounts command_counts;

/// Wraps the command whose loader export is `Export`, and counts its calls in `Count`.
template <auto Export, auto Count, class Function = decltype(Export)>
struct CountingCommand;

template <auto Export, auto Count, class... Parameters>
struct CountingCommand<Export, Count, void(VKAPI_PTR*)(Parameters...)> {
  static VKAPI_ATTR void VKAPI_CALL record(Parameters... arguments) {
    ++(command_counts.*Count);
    Export(arguments...);
  }
};

PFN_vkVoidFunction wrap_function(std::string_view name, PFN_vkVoidFunction function);

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_counting_device_proc_addr(VkDevice device,
                                                                       const char* name) {
  return wrap_function(name, vkGetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction wrap_function(std::string_view name, PFN_vkVoidFunction function) {
  if (function == nullptr) return nullptr;
  if (name == "vkGetDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(get_counting_device_proc_addr);
  }
#define WRAP_COMMAND(command, count)                                                           \
  if (name == #command) {                                                                      \
    return reinterpret_cast<PFN_vkVoidFunction>(                                               \
        CountingCommand<&command, &CommandCounts::count>::record); /* NOLINT(*-parentheses) */ \
  }
  WRAP_COMMAND(vkCmdWriteTimestamp, timestamps)
  WRAP_COMMAND(vkCmdResetQueryPool, resets)
  WRAP_COMMAND(vkCmdPipelineBarrier, barriers)
  WRAP_COMMAND(vkCmdSetEvent, barriers)
  WRAP_COMMAND(vkCmdResetEvent, barriers)
  WRAP_COMMAND(vkCmdWaitEvents, barriers)
  WRAP_COMMAND(vkCmdCopyQueryPoolResults, transfers)
  WRAP_COMMAND(vkCmdCopyBuffer, transfers)
  WRAP_COMMAND(vkCmdFillBuffer, transfers)
  WRAP_COMMAND(vkCmdUpdateBuffer, transfers)
#undef WRAP_COMMAND
  return function;
}

}  // namespace

CommandCounts take_command_counts() { return std::exchange(command_counts, {}); }

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_counting_proc_addr(VkInstance instance,
                                                                const char* name) {
  return wrap_function(name, vkGetInstanceProcAddr(instance, name));
}

}  // namespace overhead
