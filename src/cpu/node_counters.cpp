#include "cpu/node_counters.hpp"

#include "cpu/thread_tree.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::detail {

// A counter that cannot be read may have missed events, so it is invalidated for all open calls.
void NodeCounters::sample(ThreadTree& tree, TreeNode& node, ScopeEdge edge,
                          CounterReading& reading) noexcept {
  tree.registry.counter_sampler.sample(edge, reading);
  for (TreeNode* open = node.get_parent(); open != &tree.get_root(); open = open->get_parent()) {
    if (!open->call.counted) continue;
    SlotSet& read = open->counts.load(std::memory_order_relaxed)->call_.read;
    if ((read & ~reading.read) == 0) break;  // Outer calls have subsets of this call's counters.
    read &= reading.read;
  }
}

void NodeCounters::begin(ThreadTree& tree, TreeNode& node) noexcept {
  NodeCounters* counts = node.counts.load(std::memory_order_relaxed);
  if (counts == nullptr) {
    void* memory = tree.model.memory.allocate_bulk(sizeof(NodeCounters));
    if (memory == nullptr) return;
    counts = new (memory) NodeCounters;
    node.counts.store(counts, std::memory_order_release);
  }
  node.call.counted = true;
  sample(tree, node, ScopeEdge::begin, counts->call_);
}

NodeCounters& NodeCounters::end(ThreadTree& tree, TreeNode& node) noexcept {
  NVPROF_ASSERT(node.counts.load(std::memory_order_relaxed) != nullptr);
  NodeCounters& counts = *node.counts.load(std::memory_order_relaxed);
  CounterReading now;
  sample(tree, node, ScopeEdge::end, now);
  CounterReading& call = counts.call_;
  call.read &= now.selection == call.selection ? now.read : 0;
  for (std::size_t slot = 0; call.read >> slot != 0; ++slot) {
    call.totals[slot] = static_cast<std::int64_t>(static_cast<std::uint64_t>(now.totals[slot]) -
                                                  static_cast<std::uint64_t>(call.totals[slot]));
  }
  return counts;
}

void NodeCounters::accumulate_calls(std::uint64_t calls) noexcept {
  if (call_.read != 0 && selection_.load_relaxed() != call_.selection) {
    selection_.store(call_.selection);
    for (Shared<std::uint64_t>& amount : amounts_) amount.store(0);
    for (Shared<std::uint64_t>& call_count : calls_) call_count.store(0);
  }
  for (std::size_t slot = 0; call_.read >> slot != 0; ++slot) {
    if (!has_counter(call_.read, slot)) continue;
    add_to_total(amounts_[slot], static_cast<std::uint64_t>(call_.totals[slot]));
    add_to_total(calls_[slot], calls);
  }
}

void NodeCounters::read(CounterDeltas& deltas) const noexcept {
  deltas.selection = selection_.load();
  for (std::size_t slot = 0; slot < max_selected_counters; ++slot) {
    deltas.slots[slot] = {amounts_[slot].load(), calls_[slot].load()};
  }
}

void NodeCounters::subtract_last_collected(CounterDeltas& deltas) noexcept {
  const CounterDeltas before = std::exchange(last_collected_, deltas);
  if (before.selection != deltas.selection) return;
  for (std::size_t slot = 0; slot < max_selected_counters; ++slot) {
    deltas.slots[slot].amount -= before.slots[slot].amount;
    deltas.slots[slot].calls -= before.slots[slot].calls;
  }
}

}  // namespace nvprof::detail
