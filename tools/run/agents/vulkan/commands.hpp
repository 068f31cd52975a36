// The table of all Vulkan commands that take a dispatchable handle, generated from vk.xml, and the
// functions that time a call and forward it down the layer chain.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "run/agents/runtime/agent.hpp"

namespace nvprof::layer {

/// Identifies a Vulkan command. The enumerators are sorted by name.
enum class Command : std::uint16_t {
#define NVPROF_COMMAND(name, level, role, work) name,
#include "vulkan_registry.inc"
  count
};
constexpr auto command_count = static_cast<std::size_t>(Command::count);

/// Tells which dispatch table holds a command.
enum class DispatchLevel : std::uint8_t { instance, device };

/// Describes one `Command`.
struct CommandInfo {
  const char* name;
  DispatchLevel level;
  bool is_work_command;  ///< It is an action or synchronization command.
};

inline constexpr CommandInfo command_infos[] = {
#define NVPROF_COMMAND(name, level, role, work) {#name, DispatchLevel::level, work},
#include "vulkan_registry.inc"
};

/// Maps a `Command` to its function pointer type, `Pointer`.
template <Command>
struct Signature;
#define NVPROF_COMMAND(name, level, role, work) \
  template <>                                   \
  struct Signature<Command::name> {             \
    using Pointer = PFN_##name;                 \
  };
#include "vulkan_registry.inc"

/// Returns the index of `command` in the generated tables.
constexpr std::size_t get_index(Command command) { return std::to_underlying(command); }
/// Returns the description of `command`.
constexpr const CommandInfo& get_command_info(Command command) {
  return command_infos[get_index(command)];
}

/// Returns whether `command` is loaded at instance creation. Other commands are loaded on demand,
/// because each lookup through the instance can consume one of the loader's dispatch slots.
constexpr bool is_loaded_with_instance(Command command) {
  const CommandInfo& info = get_command_info(command);
  return info.level == DispatchLevel::instance ||
         std::string_view(info.name).contains("DebugUtils");
}

/// Returns the command called `name`, or `std::nullopt` if vk.xml does not list it.
std::optional<Command> find_command(std::string_view name) noexcept;

/// Holds the CPU timing state of each command, indexed by `get_index`.
__attribute__((visibility("hidden"))) extern agent::Function timed_functions[command_count];

/// Counts one failure of the command named `call`, under the enumerator name of `result`.
void count_failure(const char* call, VkResult result) noexcept;

/// Holds one function pointer for each `Command`.
class DispatchTable {
 public:
  /// Returns the untyped entry for `command`.
  PFN_vkVoidFunction& operator[](Command command) noexcept { return table_[get_index(command)]; }

  /// Returns the entry for `Id` with its declared type.
  template <Command Id>
  auto get() const noexcept {
    return reinterpret_cast<Signature<Id>::Pointer>(table_[get_index(Id)]);
  }

 private:
  std::array<PFN_vkVoidFunction, command_count> table_{};
};

/// Calls `function` with `arguments`, times the call as `timed`, and counts a negative `VkResult`.
template <class Result, class... Parameters, class... Arguments>
NVPROF_INLINE Result call_timed(agent::Function& timed, Result(VKAPI_PTR* function)(Parameters...),
                                Arguments... arguments) {
  const auto call = [&]() __attribute__((always_inline)) {
    const agent::Call timer(timed);
    return function(arguments...);
  };
  if constexpr (std::is_same_v<Result, VkResult>) {
    const VkResult result = call();
    if (NVPROF_UNLIKELY(result < VK_SUCCESS)) count_failure(timed.name(), result);
    return result;
  } else {
    return call();
  }
}

/// Forwards the application's call of `Id` to the next layer or the driver, and times it. `owner`
/// is an `Instance` or a `Device`.
template <Command Id, class Owner, class... Arguments>
NVPROF_INLINE auto forward_call(const Owner& owner, Arguments... arguments) {
  return call_timed(timed_functions[get_index(Id)], owner.next.template get<Id>(), arguments...);
}

/// Returns the first structure in the `pNext` list `chain` whose `sType` is `type`, or null.
template <class Structure>
const Structure* find_in_chain(const void* chain, VkStructureType type) noexcept {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Structure*>(link);
}

}  // namespace nvprof::layer
