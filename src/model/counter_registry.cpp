#include "model/counter_registry.hpp"

#include "nvprof/detail/utf8.hpp"

namespace nvprof::detail {

CounterRegistry::~CounterRegistry() {
  for (CounterLabel& label : labels_) label.name.release(memory_);
}

std::optional<std::uint32_t> CounterRegistry::register_counter(std::string_view name,
                                                               CounterUnit unit) noexcept {
  name = truncate_utf8(name, max_name_bytes);
  const Lock lock(mutex_);
  for (std::uint32_t counter = 0; counter < max_section_counters; ++counter) {
    CounterLabel& label = labels_[counter];
    if (label.name.text == nullptr) {
      if (!label.name.assign(memory_, name.data(), name.size(), /*bulk=*/false)) break;
      label.unit = unit;
      memory_.set_counter_count(counter + 1);
    }
    if (label.unit == unit && label.name.get_view() == name) return counter;
  }
  return std::nullopt;
}

}  // namespace nvprof::detail
