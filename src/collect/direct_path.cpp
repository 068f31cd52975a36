// The loop in which `end_frame` spends most of its time.
#include "collect/direct_path.hpp"

namespace nvprof::detail {
namespace {

/// Sets `active.direct` if the node's section has a history that the loop can append to.
NVPROF_NOINLINE bool try_enable_direct_path(Statistics& statistics, ActiveNode& active) {
  active.direct = active.is_timed_rolling && statistics.has_call_history(active.section);
  if (active.direct)
    statistics.get_row(active.section).traits |= active.node->totals.traits.load_relaxed();
  return active.direct;
}

/// Adds calls until it reaches a node that has calls but is not `direct`, and returns that node.
template <bool Uncontended, bool Prefetch>
NVPROF_NOINLINE ActiveNode* add_direct_nodes(Statistics& statistics, ActiveNode* active,
                                             ActiveNode* last, std::uint64_t epoch_tag) {
  constexpr std::ptrdiff_t lookahead = 32;
  const std::uint64_t frame = statistics.get_model().frame.get_index();
  CallHistory* const histories = statistics.get_call_histories().data();
  for (; active != last; ++active) {
    if (Prefetch && last - active > lookahead) {
      prefetch(&active[lookahead].node->totals);
      if (Uncontended && active[lookahead].direct) {
        histories[active[lookahead].section].get_ring().prefetch_next();
      }
    }
    if (!has_calls(*active)) continue;
    if (NVPROF_UNLIKELY(!active->direct)) break;
    CallHistory& history = histories[active->section];
    CallSample sample{};
    if (read_new_calls<Uncontended>(*active, epoch_tag, sample, nullptr))
      history.add(frame, sample);
  }
  return active;
}

}  // namespace

ActiveNode* add_calls_directly(Statistics& statistics, const TreeCollector& collector,
                               ActiveNode* first, ActiveNode* last) noexcept {
  // Prefetch if another core caches the totals, or if there are more than `max_cached_nodes`.
  constexpr std::ptrdiff_t max_cached_nodes = 256;
  const std::uint64_t epoch_tag = collector.get_epoch_tag();
  do {
    if (!collector.is_uncontended()) {
      first = add_direct_nodes<false, true>(statistics, first, last, epoch_tag);
    } else if (last - first > max_cached_nodes) {
      first = add_direct_nodes<true, true>(statistics, first, last, epoch_tag);
    } else {
      first = add_direct_nodes<true, false>(statistics, first, last, epoch_tag);
    }
  } while (first != last && try_enable_direct_path(statistics, *first));
  return first;
}

}  // namespace nvprof::detail
