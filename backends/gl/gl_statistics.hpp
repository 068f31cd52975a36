#pragma once

#include "../common/device_memory.hpp"
#include "gl_functions.hpp"

namespace nvprof::detail {

/// Owns the pipeline statistics queries: one for each selected counter of each slot. All functions
/// except `check` require the context to be current.
class GlStatistics final : public GpuCounterQueries {
 public:
  GlStatistics(GpuDevice& device, const GlFunctions& gl, std::uint32_t max_scopes) noexcept
      : gl_(gl), pages_(device, max_scopes) {}

  /// Determines which pipeline statistics the context supports.
  void detect_support() noexcept;

  /// Ends the active queries and deletes all queries.
  void delete_queries() noexcept;

  Error check(PipelineStatistic statistic) const noexcept override;
  bool prepare(GpuSlots block, CounterSet counters) noexcept override;
  CounterSet begin(void* target, GpuSlot slot, CounterSet counters) noexcept override;
  CounterSet end(void* target, GpuSlot slot, CounterSet counters) noexcept override;
  GpuReadStatus read(const GpuRead& request, const std::uint8_t* queried,
                     GpuCounts* counts) noexcept override;

 private:
  struct Page {
    CounterSet created_counters = 0;  ///< The counters whose `names` have been generated.
    unsigned names[pipeline_statistic_count][gpu_block_slots];
  };

  unsigned get_query_name(std::uint32_t counter, GpuSlot slot) const noexcept {
    return pages_.get_page(slot).names[counter][slot % gpu_block_slots];
  }
  unsigned get_active_query(std::uint32_t counter) const noexcept;

  const GlFunctions& gl_;
  PageTable<Page, gpu_block_slots> pages_;
  /// Holds null for each supported statistic.
  std::array<const char*, pipeline_statistic_count> unsupported_reasons_{};
  GpuSlot active_slot_ = 0;
  CounterSet active_counters_ = 0;
};

}  // namespace nvprof::detail
