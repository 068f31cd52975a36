#pragma once

#include <mutex>

#include "cupti_buffer_pool.hpp"
#include "cupti_records.hpp"
#include "sorted_table.hpp"

namespace nvprof::detail {

/// Names the row that spans all nodes of a graph launch.
constexpr const char* graph_task_name = "Graph";

/// Reports the nodes of launched graphs to a linker, each under the section that was open when it
/// was captured. It is thread-safe.
///
/// The number of records of a launch is unknown, and they may be spread over several buffers. CUPTI
/// reserves a task's record during the launch call, so the launch is complete once CUPTI has
/// returned every buffer that it held at the end of that call.
class GraphTracker {
 public:
  GraphTracker(GpuDevice& device, TaskLinker& linker, CuptiBufferPool& buffers) noexcept
      : linker_(linker), buffers_(buffers), nodes_(device), launches_(device) {}

  /// Records that the node `node_id` was captured inside `section`.
  void add_node(std::uint64_t node_id, SectionRef section) noexcept;

  /// Gives `node_id` the section of `original_id`. Instantiating a graph clones its nodes.
  void clone_node(std::uint64_t node_id, std::uint64_t original_id) noexcept;

  /// Removes `node_id` once the records that may still refer to it have arrived.
  void retire_node(std::uint64_t node_id) noexcept;

  /// Starts collecting the records of the launch `id`, which can arrive before its call returns.
  void begin_launch(std::uint32_t id) noexcept;

  /// Records that the call of the launch `id` has returned. `was_reported` is false if the launch
  /// was not passed to the linker, because it failed or was captured.
  void end_launch(std::uint32_t id, bool was_reported) noexcept;

  /// Reports the task of one graph node to the linker. Returns false, and reports nothing, if its
  /// id belongs to no open launch.
  bool report_node(const CuptiTask& node_task) noexcept;

  /// Reports the "Graph" task of each launch whose records have all arrived.
  void report_completed_launches() noexcept;

 private:
  static constexpr std::uint64_t no_sequence = ~std::uint64_t{0};

  struct Node {
    std::uint64_t id = 0;
    SectionRef section = {};
    /// Once the node is destroyed, only buffers below this sequence number can refer to it.
    std::uint64_t end_sequence = no_sequence;
  };

  struct Launch {
    std::uint64_t id = 0;
    /// Once the call has returned, all records are in buffers below this sequence number.
    std::uint64_t end_sequence = no_sequence;
    std::uint64_t lowest_node_id = 0;  ///< Zero until a record has arrived.
    TaskStream stream = {};  ///< That of `lowest_node_id`, so that it is the same in each launch.
    std::uint64_t begin_ticks = gpu_no_time;
    std::uint64_t end_ticks = 0;  ///< It is `gpu_no_time` if any node has no valid times.
  };

  void insert_node(const Node& node) noexcept;

  TaskLinker& linker_;
  CuptiBufferPool& buffers_;
  std::mutex mutex_;
  SortedTable<Node> nodes_;
  SortedTable<Launch> launches_;
};

}  // namespace nvprof::detail
