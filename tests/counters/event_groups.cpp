// Tests the code for hardware counters with the kernel's software events, which need no hardware.
#include "counters/event_groups.hpp"

#include <filesystem>

#include "support/allocator.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

using nvprof::detail::EventGroups;

TEST_CASE("each thread has its own group of events and leaves no descriptor open") {
  const nvprof::detail::PerfEvent events[] = {{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
                                              {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};
  if (const nvprof::Error error = EventGroups::check_event(events[0]))
    test::skip_without_hardware(error.message());
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const test::HostAllocator allocator;
  const auto before = descriptors();
  EventGroups* groups = EventGroups::create(events);
  REQUIRE(groups != nullptr);

  EventGroups::Totals first{};
  EventGroups::Totals second{};
  REQUIRE(groups->read(first));
  const std::vector<char> pages(std::size_t{64} << 20U, 1);
  REQUIRE(groups->read(second));
  CHECK(second[0] > first[0]);
  CHECK(second[1] >= first[1] + 16 * pages.back());

  test::Worker live_worker;
  live_worker.run([&] { groups->read(first); });
  CHECK(first[1] < second[1]);
  std::thread([&] { groups->read(first); }).join();
  CHECK(descriptors() == before + 4);
  groups->destroy();
  CHECK(descriptors() == before);
  CHECK(allocator.allocated_bytes == 0);
}
