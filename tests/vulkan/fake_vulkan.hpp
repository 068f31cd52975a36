// A fake Vulkan device. It executes commands only on request, and records each rule violation.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <nvprof/vulkan.hpp>

namespace test {

/// The device's queue families, with one queue each.
enum Family : std::uint32_t { graphics, compute, transfer, untimed, video, family_count };

class FakeVulkan;
struct QueryPool;

struct Command {
  enum class Kind : std::uint8_t {
    work,
    shade,
    timestamp,
    begin_query,
    end_query,
    reset,
    copy_results,
    copy,
    set_event
  };

  Kind kind;
  QueryPool* pool = nullptr;
  std::uint32_t first = 0;
  std::uint64_t count = 0;  ///< Queries, bytes, nanoseconds or shading units, by `kind`.
  const char* from = nullptr;
  char* to = nullptr;
  bool waits = false;
  VkDeviceSize stride = 0;
};

struct CommandBuffer {
  VkCommandBuffer get_handle() { return reinterpret_cast<VkCommandBuffer>(this); }

  /// Records a command that takes `ms` milliseconds.
  void add_work(double ms);

  /// Appends the commands of `secondary`.
  void execute(const CommandBuffer& secondary);

  /// Records shading work. Each of the `units` is 3 vertices, a primitive, 100 fragments and 64
  /// compute invocations.
  void add_shading(std::uint64_t units) {
    commands.push_back({Command::Kind::shade, nullptr, 0, units});
  }

  /// Begins a render pass or its next subpass with `next_views` views, or ends the pass if it is 0.
  void cross_subpass(std::uint32_t next_views);

  FakeVulkan& vulkan;
  Family family;
  bool recording = true;
  bool in_render_pass = false;
  std::uint32_t views = 1;
  std::vector<Command> commands{};
  std::size_t barrier_count = 0;
  std::size_t buffer_copy_count = 0;
  std::string labels{};  ///< Such as "Outer(Inner())".
  std::optional<Command> active_query{};
  bool query_began_in_pass = false;
};

class FakeVulkan {
 public:
  /// A tick is half a nanosecond. The compute queue has 36 valid bits and is about to wrap around,
  /// and the video queue has 32.
  explicit FakeVulkan(bool host_reset);

  nvprof::VulkanConfig get_config();
  VkQueue get_queue(Family family) { return reinterpret_cast<VkQueue>(&queues_[family]); }

  void submit(const CommandBuffer& buffer);

  /// Executes the next command on the queue of `family`. Returns false if that queue is idle.
  bool execute_next_command(Family family);

  /// Executes commands until each queue has at most `remaining_count` submissions.
  void execute_submissions(std::size_t remaining_count = 0);

  std::uint64_t& get_ticks(Family family) { return queues_[family].ticks; }

  /// Adds `rule` to `rule_violations` unless `condition` is true.
  void require(bool condition, const char* rule);

  const bool host_reset;
  bool has_debug_utils = false;
  bool is_lost = false;
  bool returns_errors_when_lost = true;  ///< Vulkan also allows calls to succeed after a loss.
  /// Executes the regions of each copy after a barrier in reverse order, which Vulkan allows.
  bool reverses_copies = false;
  std::uint32_t vendor_id = 0;
  VkPhysicalDeviceType device_type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  bool has_statistics = true;
  std::atomic<std::size_t> statistics_pool_count{0};
  std::uint64_t (*clock)() = nullptr;  ///< Enables calibrated timestamps if it is not null.
  std::atomic<std::size_t> remaining_creation_count{~std::size_t{0}};
  std::size_t failed_creation_count = 0;
  std::atomic<int> live_object_count{0};
  std::atomic<std::size_t> query_count{0};
  std::size_t host_read_count = 0;
  std::atomic<std::size_t> host_reset_query_count{0};
  std::string rule_violations;

 private:
  struct Queue {
    std::deque<std::deque<Command>> submissions;
    std::uint64_t ticks = 1000;
    std::uint64_t shaded = 0;  ///< Shading units since the latest query began.
  };

  void execute(const Command& command, Family family);

  Queue queues_[family_count];
  std::mutex mutex_;
};

}  // namespace test
