#include "gl_statistics.hpp"

namespace nvprof::detail {
namespace {

template <class Visit>
void for_each_counter(CounterSet counters, Visit visit) {
  for (std::uint32_t counter = 0; counter < pipeline_statistic_count; ++counter) {
    if (has_counter(counters, counter)) visit(counter);
  }
}

}  // namespace

void GlStatistics::detect_support() noexcept {
  for_each_counter(all_pipeline_statistics, [&](std::uint32_t counter) {
    unsupported_reasons_[counter] = gl_.get_unsupported_reason(counter);
  });
}

void GlStatistics::delete_queries() noexcept {
  end(nullptr, active_slot_, active_counters_);  // Deleting an active query does not end it.
  for (const Page* page : pages_) {
    for_each_counter(page->created_counters, [&](std::uint32_t counter) {
      gl_.delete_queries(gpu_block_slots, page->names[counter]);
    });
  }
}

Error GlStatistics::check(PipelineStatistic statistic) const noexcept {
  const char* reason = unsupported_reasons_[static_cast<std::size_t>(statistic)];
  return reason != nullptr ? Error(reason) : Error();
}

bool GlStatistics::prepare(GpuSlots block, CounterSet counters) noexcept {
  for (auto slot = static_cast<GpuSlot>(pages_.end() - pages_.begin()) * gpu_block_slots;
       slot <= block.first; slot += gpu_block_slots) {
    if (!pages_.ensure_page(slot, [](Page& /*page*/) { return true; })) return false;
  }
  Page& page = pages_.get_page(block.first);
  for_each_counter(counters & ~page.created_counters, [&](std::uint32_t counter) {
    gl_.gen_queries(gpu_block_slots, page.names[counter]);
  });
  page.created_counters |= counters;
  return true;
}

unsigned GlStatistics::get_active_query(std::uint32_t counter) const noexcept {
  int name = 0;
  gl_.get_query(statistic_targets[counter], GlEnum::current_query, &name);
  return static_cast<unsigned>(name);
}

CounterSet GlStatistics::begin(void* /*target*/, GpuSlot slot, CounterSet counters) noexcept {
  active_slot_ = slot;
  active_counters_ = 0;
  for_each_counter(counters, [&](std::uint32_t counter) {
    // Queries of one target cannot nest, and the host or another provider may have one active.
    if (get_active_query(counter) != 0) return;
    gl_.begin_query(statistic_targets[counter], get_query_name(counter, slot));
    active_counters_ |= 1U << counter;
  });
  return active_counters_;
}

CounterSet GlStatistics::end(void* /*target*/, GpuSlot slot, CounterSet counters) noexcept {
  CounterSet ended = 0;
  for_each_counter(counters, [&](std::uint32_t counter) {
    // If the host ran its own query without `pause_counting`, its glEndQuery ended this one.
    if (get_active_query(counter) != get_query_name(counter, slot)) return;
    gl_.end_query(statistic_targets[counter]);
    ended |= 1U << counter;
  });
  active_counters_ = 0;
  return ended;
}

GpuReadStatus GlStatistics::read(const GpuRead& request, const std::uint8_t* queried,
                                 GpuCounts* counts) noexcept {
  // Queries of one target finish in order, so only the newest one of each target is polled.
  CounterSet polled = 0;
  bool is_ready = true;
  for (std::uint32_t index = request.slots.count; is_ready && index-- != 0;
       polled |= queried[index]) {
    for_each_counter(queried[index] & ~polled, [&](std::uint32_t counter) {
      unsigned available = 0;
      gl_.get_query_object(get_query_name(counter, request.slots.first + index),
                           GlEnum::query_result_available, &available);
      is_ready = is_ready && available != 0;
    });
  }
  if (!is_ready) return GpuReadStatus::pending;
  for (std::uint32_t index = 0; index < request.slots.count; ++index) {
    // After a GPU reset, a robust context leaves the output unchanged.
    counts[index].fill(gpu_no_count);
    for_each_counter(queried[index], [&](std::uint32_t counter) {
      gl_.get_query_object64(get_query_name(counter, request.slots.first + index),
                             GlEnum::query_result, &counts[index][counter]);
    });
  }
  return GpuReadStatus::ready;
}

}  // namespace nvprof::detail
