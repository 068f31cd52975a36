// Makes samples from the differences of a tree's totals.
#include "cpu/tree_collector.hpp"

#include "cpu/call_tracing.hpp"
#include "cpu/thread_state.hpp"
#include "cpu/value_totals.hpp"
#include "trace/collected_events.hpp"

namespace nvprof::detail {

TreeCollector::TreeCollector(ThreadTree& tree, bool counted) noexcept
    : tree_(tree),
      model_(tree.model),
      frame_(model_.frame.get_index()),
      epoch_tag_(tree.epoch_tag.load_relaxed()),
      counter_count_(tree.registry.counter_sampler.size()),
      counted_(counted),
      uncontended_(tree.owner_thread == nullptr || tree.owner_thread == get_thread_id()) {
  NVPROF_ASSERT(model_.mutex.is_locked_by_caller());
}

void TreeCollector::discard_calls(ActiveNode& active) noexcept {
  CallSample sample{};
  OptionalTotals optional_totals;
  if (!read_new_calls<false>(active, epoch_tag_, sample, &optional_totals)) return;
  active.node->collected_suspended_ticks = optional_totals.suspended_ticks;
  model_.problems.add(
      holds_value(active.node->role) ? Problem::counter_overflow : Problem::section_overflow,
      sample.calls);
}

void TreeCollector::collect_calls(ActiveNode& active) noexcept {
  TreeNode& node = *active.node;
  SampleBatch& batch = model_.batch;
  if (!active.is_timed_rolling) link_node(active);
  const bool has_capacity =
      holds_value(node.role)
          ? active.section != no_section && batch.values.reserve_additional(1)
          : batch.calls.reserve_additional(1) && batch.counts.reserve_additional(counter_count_);
  if (!has_capacity) return discard_calls(active);

  CallSample sample{};
  std::optional<CounterDeltas> deltas;
  OptionalTotals optional_totals{.deltas = counter_count_ != 0 ? &deltas.emplace() : nullptr};
  if (!read_new_calls<false>(active, epoch_tag_, sample, &optional_totals)) return;
  if (node.role == NodeRole::counter) {
    return batch.values.push_reserved(
        {.section = sample.section, .value = get_counter_amount(sample).to_real()});
  }
  if (node.role == NodeRole::gauge) {
    const GaugeValue gauge = get_gauge_value(active.last_collected);
    return batch.values.push_reserved(
        {.section = sample.section, .value = gauge.value, .order = gauge.order});
  }

  sample.traits = node.totals.traits.load_relaxed();
  if (is_negative_duration(sample.ticks)) sample.ticks = 0;  // A sampled scope's estimate can be.
  // A saturated longest call took over an hour, so it is nearly all of its frame's total.
  if (sample.longest == longest_tagged_ticks) sample.longest = sample.ticks;
  if (tree_.registry.is_tracing() && counted_ &&
      (sample.section == no_section || is_traced_by_sums(node))) {
    trace_sum(model_, tree_.trace,
              sample.section != no_section ? sample : to_overflow_sample(sample));
  }
  const std::uint64_t suspended = optional_totals.suspended_ticks;
  add_calls(sample, suspended - std::exchange(node.collected_suspended_ticks, suspended));
  if (deltas) add_counts(node, sample, *deltas);
}

void TreeCollector::add_counts(TreeNode& node, const CallSample& calls,
                               CounterDeltas& deltas) noexcept {
  // The selection number is zero if the node had no counter storage yet when it was read.
  if (deltas.selection != 0)
    node.counts.load(std::memory_order_acquire)->subtract_last_collected(deltas);
  if (calls.section == no_section) return;
  const std::uint32_t run = model_.sections.get_once_run(calls.section);
  if (run == 0 && !counted_) return;
  const CounterSampler& sampler = tree_.registry.counter_sampler;
  Vector<CountSample>& counts = model_.batch.counts;
  for (std::uint32_t index = 0; index < counter_count_; ++index) {
    const CounterDelta& delta = deltas.slots[index];
    // The sample is invalid unless the counter was read for every call.
    const bool is_complete =
        deltas.selection == sampler.get_selection_number() && delta.calls == calls.calls;
    // A counter that is the difference of two clocks, such as descheduled time, can step back.
    const double amount = std::max(0.0, get_signed_difference(delta.amount, 0));
    counts.push_reserved({.section = model_.sections.get_handle(calls.section),
                          .frame = frame_,
                          .value = is_complete ? amount : invalid_sample,
                          .counter = sampler.get_counter_index(index),
                          .queue = no_queue,
                          .once_run = run});
  }
  if (tree_.registry.is_tracing()) {
    trace_counts(model_, tree_.trace, std::span(counts).last(counter_count_));
  }
}

void TreeCollector::add_calls(CallSample sample, std::uint64_t suspended_ticks) noexcept {
  SampleBatch& batch = model_.batch;
  if (sample.section == no_section) {
    // Its children have no section either, so the sum of their self times counts nothing twice.
    model_.problems.add(Problem::section_overflow, sample.calls);
    return batch.calls.push_reserved(to_overflow_sample(sample));
  }
  if (model_.sections[sample.section].kind == SectionKind::once) {
    if (!batch.once.push({.calls = sample,
                          .run = model_.sections.get_once_run(sample.section),
                          .frame = frame_,
                          .suspended_ticks = static_cast<double>(suspended_ticks)})) {
      model_.problems.add(Problem::section_overflow, sample.calls);
    }
    return;
  }
  batch.calls.push_reserved(sample);
  if (suspended_ticks != 0) {
    batch.values.push_or_drop(
        {.section = sample.section, .value = static_cast<double>(suspended_ticks)});
  }
}

}  // namespace nvprof::detail
