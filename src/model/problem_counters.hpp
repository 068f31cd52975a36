#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "nvprof/diagnostics.hpp"

namespace nvprof::detail {

using ProblemCounts = std::array<std::uint64_t, problem_count>;

/// Counts lost data and API misuse by cause. Any thread may use it without a lock.
class ProblemCounters {
 public:
  void add(Problem problem, std::uint64_t count = 1) noexcept {
    counts_[std::to_underlying(problem)].fetch_add(count, std::memory_order_relaxed);
  }

  ProblemCounts get_counts() const noexcept {
    ProblemCounts result{};
    std::ranges::transform(counts_, result.begin(),
                           [](const auto& count) { return count.load(std::memory_order_relaxed); });
    return result;
  }

 private:
  std::array<std::atomic<std::uint64_t>, problem_count> counts_{};
};

}  // namespace nvprof::detail
