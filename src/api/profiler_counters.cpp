// The members of `Profiler` that select counters for its sections.
#include <algorithm>
#include <span>

#include "api/profiler_state.hpp"
#include "nvprof/detail/utf8.hpp"
#include "nvprof/profiler.hpp"

NVPROF_BEGIN_NAMESPACE

namespace {

Error add_counter_by_name(const CounterSource& source, std::string_view name,
                          CounterSet& counters) {
  for (std::size_t index = 0; index < std::min(source.size(), max_source_counters); ++index) {
    const CounterInfo info = source.info(index);
    if (name != info.name) continue;
    counters |= CounterSet{1} << index;
    if (!info.unavailable) return {};
    return format_error("select_counters: %s cannot be read: %s", info.name,
                        info.unavailable.message());
  }
  const std::string_view shown = detail::truncate_utf8(name, 127);
  return format_error("select_counters: source has no counter named \"%.*s\"",
                      static_cast<int>(shown.size()), shown.empty() ? "" : shown.data());
}

}  // namespace

Error Profiler::select_counters(CounterSource& source,
                                std::initializer_list<std::string_view> names) noexcept {
  return select_counters(source, names.begin(), names.size());
}

Error Profiler::select_counters(CounterSource& source, const std::string_view* names,
                                std::size_t count) noexcept {
  if (state_ == nullptr) return setup_error();
  CounterSet counters = 0;
  for (const std::string_view name : std::span(names, count)) {
    if (const Error error = add_counter_by_name(source, name, counters)) return error;
  }
  return state_->threads.counter_sampler.select(source, counters);
}

NVPROF_END_NAMESPACE
