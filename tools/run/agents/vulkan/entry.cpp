// The layer's entry points for the loader, and the timing wrapper for commands without a hook.
#include <vulkan/vk_layer.h>

#include "hooks.hpp"

namespace nvprof::layer {
namespace {

template <Command Id, class Pointer = Signature<Id>::Pointer>
struct Wrapper;

template <Command Id, class Result, class Handle, class... Rest>
struct Wrapper<Id, Result(VKAPI_PTR*)(Handle, Rest...)> {
  static VKAPI_ATTR Result VKAPI_CALL call(Handle handle, Rest... rest) {
    if constexpr (get_command_info(Id).level == DispatchLevel::instance) {
      return forward_call<Id>(get_instance(handle), handle, rest...);
    } else {
      // NOLINTNEXTLINE(misc-const-correctness): work commands modify it.
      Device& device = get_device(handle);
      if constexpr (get_command_info(Id).is_work_command)
        device.command_buffers.before_work(handle);
      return forward_call<Id>(device, handle, rest...);
    }
  }
};

template <class Function>
PFN_vkVoidFunction to_void_function(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction get_wrapper(Command command) {
  static const PFN_vkVoidFunction wrappers[] = {
#define NVPROF_COMMAND(name, level, role, work) to_void_function(Wrapper<Command::name>::call),
#include "vulkan_registry.inc"
  };
  return wrappers[get_index(command)];
}

PFN_vkVoidFunction find_hook(Command command) {
  static Hooks hooks = [] {
    Hooks table;
    add_creation_hooks(table);
    add_buffer_hooks(table);
    add_pass_hooks(table);
    add_queue_hooks(table);
    return table;
  }();
  return hooks.find(command);
}

/// Returns the function that the application gets for `command`. `next_function` is the one that it
/// would get without this layer.
PFN_vkVoidFunction select_function(Command command, PFN_vkVoidFunction next_function) {
  if (next_function == nullptr) return nullptr;
  if (const PFN_vkVoidFunction hook = find_hook(command)) return hook;
  const CommandInfo& info = get_command_info(command);
  return !info.is_work_command && agent::is_filtered(info.name) ? next_function
                                                                : get_wrapper(command);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr")
    return to_void_function(get_device_proc_addr);
  const PFN_vkVoidFunction next_function = get_device(handle).get_proc_addr(handle, name);
  const std::optional<Command> command = find_command(name);
  return command && get_command_info(*command).level == DispatchLevel::device
             ? select_function(*command, next_function)
             : next_function;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle,
                                                                const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr") return to_void_function(get_instance_proc_addr);
  if (name == "vkGetDeviceProcAddr") return to_void_function(get_device_proc_addr);
  if (name == "vkCreateInstance") return to_void_function(create_instance);
  // Earlier layers in the chain may look this up with a null instance.
  if (name == "vkCreateDevice") return find_hook(Command::vkCreateDevice);
  if (handle == VK_NULL_HANDLE) return nullptr;
  Instance& instance = get_instance(handle);
  const std::optional<Command> command = find_command(name);
  if (command && is_loaded_with_instance(*command))
    return select_function(*command, instance.next[*command]);
  const PFN_vkVoidFunction next_function = instance.get_proc_addr(handle, text);
  return command ? select_function(*command, next_function) : next_function;
}

}  // namespace
}  // namespace nvprof::layer

// NOLINTBEGIN(readability-identifier-naming): the loader's names.
extern "C" NVPROF_AGENT_API VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  constexpr std::uint32_t version = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < version) return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = version;
  pVersionStruct->pfnGetInstanceProcAddr = nvprof::layer::get_instance_proc_addr;
  pVersionStruct->pfnGetDeviceProcAddr = nvprof::layer::get_device_proc_addr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
