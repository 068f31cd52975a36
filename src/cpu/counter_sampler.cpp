#include "cpu/counter_sampler.hpp"

#include <span>
#include <thread>

#include "base/singleton.hpp"
#include "cpu/thread_tree.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {
namespace {

/// Guards all selection changes and each `CounterSource::sampler_`. It is global because either a
/// source or its profiler may be destroyed first.
struct SelectionLock {
  Mutex mutex;
};

}  // namespace

CounterSampler::CounterSampler(ThreadRegistry& threads) noexcept
    : threads_(threads), model_(threads.model) {}

Error CounterSampler::add_slots(Selection& selection, CounterSource& source,
                                CounterSet counters) noexcept {
  for (std::uint32_t index = 0; index < max_source_counters; ++index) {
    if (!has_counter(counters, index)) continue;
    const CounterInfo info = source.info(index);
    if (selection.size == max_selected_counters) {
      return format_error("select_counters: selecting \"%s\" exceeds max_selected_counters (%zu)",
                          info.name, max_selected_counters);
    }
    const std::optional<std::uint32_t> counter =
        model_.counters.register_counter(info.name, info.unit);
    if (!counter) {
      return format_error(
          "select_counters: cannot register \"%s\": out of memory, or over max_section_counters "
          "(%zu)",
          info.name, max_section_counters);
    }
    if (std::ranges::contains(std::span(selection.slots).first(selection.size), *counter,
                              &Slot::counter)) {
      return format_error("select_counters: a counter named \"%s\" is already selected", info.name);
    }
    selection.slots[selection.size++] = {.source = &source, .index = index, .counter = *counter};
  }
  return {};
}

void CounterSampler::publish_selection(const Selection& selection) noexcept {
  const Lock lock(model_.mutex);
  selection_ = selection;
  threads_.set_mode_bits(mode_counted, selection.size != 0);
}

std::uint64_t CounterSampler::measure_sample_cost() noexcept {
  std::uint64_t min_ticks = ~std::uint64_t{0};
  CounterReading reading;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::uint64_t start = model_.clock.now();
    sample(ScopeEdge::begin, reading);
    min_ticks = std::min(min_ticks, model_.clock.now() - start);
  }
  return min_ticks;
}

/// Waits until no thread is sampling, and then replaces the slots of `source` by `counters`.
Error CounterSampler::replace_selection(CounterSource& source, CounterSet counters) noexcept {
  NVPROF_ASSERT(get_singleton<SelectionLock>().mutex.is_locked_by_caller());
  Selection next;
  next.number = selection_.number + 1;
  for (std::uint32_t slot = 0; slot < selection_.size; ++slot) {
    const Slot& existing = selection_.slots[slot];
    if (existing.source != &source) next.slots[next.size++] = existing;
  }
  if (counters == 0 && next.size == selection_.size) return {};
  if (const Error error = add_slots(next, source, counters)) return error;

  // After a fork, the threads that `sampling_state_` counts do not exist in the child.
  if (std::exchange(process_id_, get_process_id()) != get_process_id()) sampling_state_.store(0);
  sampling_state_.fetch_or(changing_bit);
  while (sampling_state_.load() != changing_bit) std::this_thread::yield();
  const Error error = source.select(counters);
  if (!error || counters == 0) {
    publish_selection(next);
    source.sampler_ = counters != 0 ? this : nullptr;
  }
  sampling_state_.fetch_and(~changing_bit);
  model_.counters.set_sample_cost_ticks(
      selection_.size != 0 && !model_.clock.is_host_clock() ? measure_sample_cost() : 0);
  return error;
}

Error CounterSampler::select(CounterSource& source, CounterSet counters) noexcept {
  if (!source.supports_profiler(model_)) {
    return Error("select_counters: the provider of source belongs to another profiler");
  }
  if (source.counts_on_device()) return source.select(counters);
  const Lock lock(get_singleton<SelectionLock>().mutex);
  if (source.sampler_ != nullptr && source.sampler_ != this) {
    return Error("select_counters: source already has counters selected in another profiler");
  }
  return replace_selection(source, counters);
}

void CounterSampler::detach(CounterSource& source) noexcept {
  const Lock lock(get_singleton<SelectionLock>().mutex);
  if (source.sampler_ != nullptr) source.sampler_->replace_selection(source, 0);
}

void CounterSampler::deselect_all() noexcept {
  const Lock lock(get_singleton<SelectionLock>().mutex);
  while (selection_.size != 0) replace_selection(*selection_.slots[0].source, 0);
}

void CounterSampler::sample(ScopeEdge edge, CounterReading& reading) noexcept {
  reading.selection = reading.read = 0;
  if ((sampling_state_.fetch_add(1, std::memory_order_acquire) & changing_bit) == 0) {
    reading.selection = selection_.number;
    CounterTotals totals;
    CounterSet read = 0;
    const CounterSource* sampled = nullptr;
    for (std::uint32_t slot = 0; slot < selection_.size; ++slot) {
      const auto [source, index, counter] = selection_.slots[slot];
      if (std::exchange(sampled, source) != source) read = source->sample(edge, totals);
      if (!has_counter(read, index)) continue;
      reading.totals[slot] = totals[index];
      reading.read |= 1U << slot;
    }
    if (reading.read != (1U << selection_.size) - 1) model_.problems.add(Problem::counter_unread);
  }
  sampling_state_.fetch_sub(1, std::memory_order_release);
}

}  // namespace nvprof::detail

NVPROF_BEGIN_NAMESPACE

void CounterSource::detach() noexcept { detail::CounterSampler::detach(*this); }

NVPROF_END_NAMESPACE
