#pragma once

#include <array>
#include <atomic>

#include <nvprof/counters.hpp>

namespace test {

/// Provides counters with thread-local totals that only the test changes.
class FakeCounterSource final : public nvprof::CounterSource {
 public:
  ~FakeCounterSource() { detach(); }

  static inline thread_local std::int64_t widgets = 0;
  static inline thread_local std::int64_t busy_ns = 0;

  std::size_t size() const noexcept override { return 3; }

  nvprof::CounterInfo info(std::size_t index) const noexcept override {
    if (index == 0) return {widgets_name, "Widgets made", nvprof::CounterUnit::count, {}};
    if (index == 1) return {"busy", "Time spent busy", nvprof::CounterUnit::nanoseconds, {}};
    return {"broken", "Never works", nvprof::CounterUnit::bytes, nvprof::Error("it is unplugged")};
  }

  nvprof::CounterSet sample(nvprof::ScopeEdge /*edge*/,
                            nvprof::CounterTotals& totals) noexcept override {
    ++samples;
    totals[0] = widgets;
    totals[1] = busy_ns;
    return readable;
  }

  const char* widgets_name = "widgets";
  std::atomic<nvprof::CounterSet> readable{3};
  std::atomic<std::uint64_t> samples{0};
};

}  // namespace test
