// Counters and gauges. Each is a node of the thread's tree that is never opened, so the collector
// reads it as it does a section.
#include "cpu/calls.hpp"
#include "cpu/thread_attachment.hpp"
#include "cpu/value_totals.hpp"

namespace nvprof::detail {
namespace {

template <class Write>
NVPROF_NOINLINE void update_value_slow_path(const Name& name, NodeRole role, bool valid,
                                            Write write) {
  ThreadTree* tree = get_recording_tree(Problem::counter_overflow);
  if (tree == nullptr) return;
  Model& model = tree->model;
  if (!valid) {
    model.problems.add(Problem::invalid_value);
  } else if (TreeNode* node =
                 find_or_add_node(*tree, tree->get_root(), {validate_name(model, name), role})) {
    accumulate_calls(*tree, *node, 1, [&](NodeTotals& totals) { write(*tree, totals); });
  } else {
    model.problems.add(Problem::counter_overflow);
  }
  if ((tree->mode.load_relaxed() & mode_library_only) != 0) release_unneeded_trees();
}

template <class Write>
NVPROF_INLINE void update_value(const Name& name, NodeRole role, bool valid, Write write) {
  Cursor& cursor = get_thread_cursor();
  if (NVPROF_LIKELY(valid && (cursor.mode.load_relaxed() & ~(mode_traced | mode_counted)) == 0)) {
    auto& tree = static_cast<ThreadTree&>(cursor);
    if (TreeNode* node = tree.find(tree.get_root(), {name, role})) {
      return accumulate_calls(tree, *node, 1, [&](NodeTotals& totals) { write(tree, totals); });
    }
  }
  update_value_slow_path(name, role, valid, write);
}

}  // namespace

void add_integer_to_counter(const Name& name, std::int64_t amount) noexcept {
  update_value(name, NodeRole::counter, true, [=](ThreadTree& /*tree*/, NodeTotals& totals) {
    add_counter_amount(totals, {.whole = amount});
  });
}

void add_real_to_counter(const Name& name, double amount) noexcept {
  const bool valid = !is_invalid(amount) && std::fabs(amount) < 9e18;
  update_value(name, NodeRole::counter, valid, [=](ThreadTree& /*tree*/, NodeTotals& totals) {
    add_counter_amount(totals, CounterAmount::from_real(amount));
  });
}

void set_gauge(const Name& name, double value) noexcept {
  update_value(name, NodeRole::gauge, !is_invalid(value),
               [=](ThreadTree& tree, NodeTotals& totals) {
                 const std::uint64_t order =
                     tree.registry.gauge_update_count.fetch_add(1, std::memory_order_relaxed) + 1;
                 set_gauge_value(totals, {.value = value, .order = order});
               });
}

}  // namespace nvprof::detail
