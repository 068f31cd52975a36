#pragma once

#include "cpu/tree_collector.hpp"
#include "statistics/statistics.hpp"

namespace nvprof::detail {

/// Adds the new calls of the nodes from `first` to `last` straight to their sections' histories,
/// which takes half the time of passing them through a batch. Returns the first node that needs
/// `TreeCollector::collect_calls` instead, or `last`. The caller must hold the statistics' lock.
ActiveNode* add_calls_directly(Statistics& statistics, const TreeCollector& collector,
                               ActiveNode* first, ActiveNode* last) noexcept;

}  // namespace nvprof::detail
