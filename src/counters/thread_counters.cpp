#include <cerrno>
#include <chrono>
#include <iterator>
#include <utility>

#include "base/clock.hpp"
#include "base/windows.hpp"
#include "counters/event_groups.hpp"
#include "nvprof/counters.hpp"

#ifndef _WIN32
#include <sys/resource.h>

#include <ctime>
#endif

namespace nvprof::detail {
namespace {

enum ThreadCounter : std::uint8_t {
  thread_cpu_time,
  thread_descheduled,
  thread_page_faults,
  thread_context_switches,
  first_hardware_event,
};

struct ThreadCounterText {
  const char* name;
  const char* description;
};

constexpr ThreadCounterText thread_counter_texts[] = {
    {"cpu_time", "Time for which the thread ran"},
    {"descheduled", "Time for which the thread was blocked or waited for a core"},
    {"page_faults", "Page faults, minor and major"},
    {"context_switches", "Times that the thread gave up or lost its core"},
    {"cycles", "CPU cycles in user space"},
    {"instructions", "Instructions retired in user space"},
    {"cache_misses", "Cache misses in user space, on most CPUs of the last level"},
};

constexpr CounterSet time_counters = 1U << thread_cpu_time | 1U << thread_descheduled;
[[maybe_unused]] constexpr CounterSet usage_counters =
    1U << thread_page_faults | 1U << thread_context_switches;
[[maybe_unused]] constexpr CounterSet hardware_counters = 7U << first_hardware_event;

bool read_cpu_time(std::int64_t& ns) {
#ifdef _WIN32
  // GetThreadTimes has a resolution of 15 ms. On x86-64, QueryThreadCycleTime returns ticks of the
  // cycle counter.
#if defined(_M_X64) || defined(__x86_64__)
  static const Clock clock = Clock::select(nullptr, Clock::has_steady_counter());
  const DWORD host_error = GetLastError();
  ULONG64 ticks = 0;
  const bool read = QueryThreadCycleTime(GetCurrentThread(), &ticks) != FALSE;
  SetLastError(host_error);
  ns = static_cast<std::int64_t>(clock.to_ns(static_cast<double>(ticks)));
  return read && ticks != 0 && clock.is_cycle_counter();
#else
  ns = 0;
  return false;
#endif
#else
  timespec time{};
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) != 0) return false;
  ns = std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  return true;
#endif
}

/// Reads `cpu_time` and `descheduled`. A thread is often preempted when a system call returns. The
/// elapsed time is read closest to the scope, so that it excludes such a wait, as the scope's time
/// does.
CounterSet sample_times(CounterSet selected, ScopeEdge edge, CounterTotals& totals) {
  if ((selected & time_counters) == 0) return 0;
  const auto read_elapsed = [&] {
    if (!has_counter(selected, thread_descheduled)) return std::chrono::nanoseconds();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch());
  };
  std::chrono::nanoseconds elapsed{};
  if (edge == ScopeEdge::end) elapsed = read_elapsed();
  if (!read_cpu_time(totals[thread_cpu_time])) return 0;
  if (edge == ScopeEdge::begin) elapsed = read_elapsed();
  totals[thread_descheduled] = elapsed.count() - totals[thread_cpu_time];
  return selected & time_counters;
}

#ifdef __linux__

constexpr PerfEvent hardware_events[] = {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                                         {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
                                         {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}};

CounterSet sample_usage(CounterTotals& totals) {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return 0;
  totals[thread_page_faults] = usage.ru_minflt + usage.ru_majflt;
  totals[thread_context_switches] = usage.ru_nvcsw + usage.ru_nivcsw;
  return usage_counters;
}

CounterSet sample_hardware(EventGroups& groups, CounterSet selected, CounterTotals& totals) {
  EventGroups::Totals read{};
  if (!groups.read(read)) return 0;
  std::size_t next = 0;
  for (std::size_t index = first_hardware_event; selected >> index != 0; ++index) {
    if (has_counter(selected, index)) totals[index] = read[next++];
  }
  return selected & hardware_counters;
}

#endif

Error get_unavailable_reason(std::size_t index) {
  if (index <= thread_descheduled) {
    std::int64_t ns = 0;
    return read_cpu_time(ns) ? Error() : Error("this system has no precise thread CPU clock");
  }
#ifdef __linux__
  if (index >= first_hardware_event) {
    return EventGroups::check_event(hardware_events[index - first_hardware_event]);
  }
  // Every process has page faults, so a zero means that a sandbox does not report them.
  rusage usage{};
  const bool counted = getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_minflt != 0;
  return counted ? Error() : Error("getrusage does not report it on this kernel");
#else
  return Error("only Linux counts it for each thread");
#endif
}

}  // namespace
}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

ThreadCounters::~ThreadCounters() {
  detach();
  ThreadCounters::select(0);
}

std::size_t ThreadCounters::size() const noexcept {
  return std::size(detail::thread_counter_texts);
}

CounterInfo ThreadCounters::info(std::size_t index) const noexcept {
  if (index >= size()) return {};
  const auto [name, description] = detail::thread_counter_texts[index];
  return {name, description,
          index <= detail::thread_descheduled ? CounterUnit::nanoseconds : CounterUnit::count,
          detail::get_unavailable_reason(index)};
}

Error ThreadCounters::select(CounterSet counters) noexcept {
#ifdef __linux__
  std::array<detail::PerfEvent, detail::EventGroups::capacity> events{};
  std::size_t count = 0;
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (has_counter(counters, detail::first_hardware_event + event))
      events[count++] = detail::hardware_events[event];
  }
  auto* groups = count != 0 ? detail::EventGroups::create(std::span(events).first(count)) : nullptr;
  if (count != 0 && groups == nullptr) {
    return format_error(
        "ThreadCounters::select: no memory or pthread key for %zu hardware counters", count);
  }
  if (auto* old = std::exchange(events_, groups)) old->destroy();
#endif
  selected_ = counters;
  return {};
}

CounterSet ThreadCounters::sample(ScopeEdge edge, CounterTotals& totals) noexcept {
  const int host_errno = errno;
  CounterSet read = edge == ScopeEdge::end ? detail::sample_times(selected_, edge, totals) : 0;
#ifdef __linux__
  if ((selected_ & detail::usage_counters) != 0) read |= detail::sample_usage(totals);
  if (events_ != nullptr) read |= detail::sample_hardware(*events_, selected_, totals);
#endif
  if (edge == ScopeEdge::begin) read |= detail::sample_times(selected_, edge, totals);
  errno = host_errno;
  return read;
}

NVPROF_END_NAMESPACE
