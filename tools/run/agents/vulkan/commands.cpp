#include "commands.hpp"

#include <algorithm>
#include <string>

namespace nvprof::layer {

agent::Function timed_functions[command_count] = {
#define NVPROF_COMMAND(name, level, role, work) \
  agent::Function(NVPROF_LITERAL(#name), agent::Role::role),
#include "vulkan_registry.inc"
};

std::optional<Command> find_command(std::string_view name) noexcept {
  const CommandInfo* found = std::ranges::partition_point(
      command_infos, [=](const CommandInfo& info) { return info.name < name; });
  if (found == std::end(command_infos) || found->name != name) return std::nullopt;
  return static_cast<Command>(found - command_infos);
}

void count_failure(const char* call, VkResult result) noexcept {
  static constexpr std::pair<std::int32_t, const char*> errors[] = {
#define NVPROF_ERROR(value, name) {value, name},
#include "vulkan_registry.inc"
  };
  for (const auto& [value, name] : errors) {
    if (value == result) return agent::count_failure(call, name);
  }
  agent::count_failure(call, ("VkResult " + std::to_string(result)).c_str());
}

}  // namespace nvprof::layer
