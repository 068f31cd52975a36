#pragma once

#include <algorithm>

#include "gpu/results.hpp"
#include "vulkan/fake_vulkan.hpp"

namespace test {

/// A fake command buffer and the object that times it.
struct Recording {
  /// Records a scope called `name` around `ms` milliseconds of work.
  void add_scope(std::string_view name, double ms) {
    NVPROF_VK_SCOPE_DYNAMIC(timed, name);
    buffer->add_work(ms);
  }

  void add_scopes(int scopes, std::string_view name, double ms) {
    for (int scope = 0; scope < scopes; ++scope) add_scope(name, ms);
  }

  void end() {
    timed.end();
    buffer->recording = false;
  }

  /// Includes and executes `secondary`.
  void execute(const Recording& secondary) {
    timed.include(secondary.timed);
    buffer->execute(*secondary.buffer);
  }

  std::unique_ptr<CommandBuffer> buffer;
  nvprof::VulkanCommands timed;
};

/// A host on the fake device. Its destructor checks for rule violations and leaked objects.
struct FakeHost {
  explicit FakeHost(bool host_reset) : vulkan(host_reset) {}
  FakeHost(nvprof::Profiler& profiler, bool host_reset,
           std::uint32_t max_scopes = nvprof::VulkanConfig().max_scopes_in_flight)
      : vulkan(host_reset) {
    nvprof::VulkanConfig options = vulkan.get_config();
    options.max_scopes_in_flight = max_scopes;
    REQUIRE_FALSE(provider.init(profiler, options));
  }

  ~FakeHost() {
    vulkan.execute_submissions();
    provider.shutdown();
    CHECK(vulkan.rule_violations == "");
    CHECK(vulkan.live_object_count == 0);
  }

  Recording begin(const nvprof::VulkanBufferInfo& info = {graphics}) {
    Recording recording = allocate_buffer(info);
    recording.timed = provider.begin(recording.buffer->get_handle(), info);
    return recording;
  }

  Recording begin_secondary(const nvprof::VulkanBufferInfo& info = {graphics}) {
    Recording recording = allocate_buffer(info);
    recording.buffer->in_render_pass = true;
    recording.timed = provider.begin_secondary(recording.buffer->get_handle(), info);
    return recording;
  }

  /// Returns an ended buffer with `scopes` scopes of `ms` milliseconds each, in a render pass.
  Recording record_buffer(std::string_view name, double ms, int scopes = 1,
                          const nvprof::VulkanBufferInfo& info = {graphics}) {
    Recording recording = begin(info);
    recording.buffer->in_render_pass = true;
    recording.add_scopes(scopes, name, ms);
    recording.buffer->in_render_pass = false;
    recording.end();
    return recording;
  }

  void submit(const Recording& recording) {
    vulkan.submit(*recording.buffer);
    provider.submitted(vulkan.get_queue(recording.buffer->family), recording.timed);
  }

  /// Executes all submissions and reads their results.
  void wait_and_poll(nvprof::Profiler& profiler) {
    vulkan.execute_submissions();
    profiler.poll_gpu();
  }

  Recording allocate_buffer(const nvprof::VulkanBufferInfo& info) {
    const CommandBuffer buffer{vulkan, static_cast<Family>(info.queue_family)};
    return {std::make_unique<CommandBuffer>(buffer), {}};
  }

  FakeVulkan vulkan;
  nvprof::VulkanProvider provider;
};

/// Returns a history of the first `count` frames, with `ms` in each.
inline History make_constant_history(std::uint64_t count, double ms) {
  History history;
  for (std::uint64_t frame = 0; frame < count; ++frame) history[frame] = ms;
  return history;
}

/// Returns the number of commands of `kind` in `recording`.
inline std::size_t count_commands(const Recording& recording, Command::Kind kind) {
  return static_cast<std::size_t>(
      std::ranges::count(recording.buffer->commands, kind, &Command::kind));
}

}  // namespace test
