#include <map>
#include <random>

#include "base/key_map.hpp"
#include "cpu/host_allocator.hpp"
#include "support/test.hpp"

TEST_CASE("KeyMap agrees with std::map under colliding inserts and erases") {
  nvprof::detail::Memory memory(nvprof::detail::get_process_allocator(), 1 << 20);
  nvprof::detail::KeyMap map(memory);
  std::map<std::uint64_t, std::uint32_t> model;
  std::mt19937 random(GENERATE(1U, 2U));
  for (std::uint32_t step = 0; step < 20000; ++step) {
    const std::uint64_t key = (random() % 20) * 4096 + random() % 8 - 4;  // Clusters wrap around.
    const auto known = model.find(key);
    REQUIRE(map.find(key) == (known != model.end() ? std::optional(known->second) : std::nullopt));
    if (known != model.end()) {
      map.erase(key);
      model.erase(known);
    } else {
      REQUIRE(map.reserve_additional(1));
      map.insert(key, model[key] = step);
    }
  }
}
