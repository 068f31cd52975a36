#include "base/clock.hpp"

#include <chrono>

#include "support/test.hpp"

using nvprof::detail::Clock;

TEST_CASE("without a steady counter the OS clock is used") {
  const auto os_ns = [] {
    return static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
  };
  const Clock clock = Clock::select(nullptr, false);
  CHECK_FALSE(clock.is_cycle_counter());
  CHECK(clock.get_ns_per_tick() == 1);
  const std::uint64_t before = os_ns();
  const std::uint64_t now = clock.now();
  CHECK(before <= now);
  CHECK(now <= os_ns());
}
