// Controls the fake CUPTI, which traces the fake driver. A call that violates a rule of
// cupti_activity.h or cupti_callbacks.h is added to the driver's violations. If FAKE_CUPTI_TAKEN is
// in the environment, another tool holds the subscription.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fake::cupti {

/// Resets all state. Call it before the other controls.
void reset();

void set_version(std::uint32_t api_version);
void give_subscription_to_another_tool();
/// Makes enabling the activity `kind` fail.
void reject_kind(int kind);
void set_next_correlation_id(std::uint32_t id);
/// Reports only the exit of the next call, as if tracing had begun inside it.
void skip_next_entry();
/// Drops the next `count` records, as if there were no space for them.
void drop_records(std::size_t count);
/// Makes iteration over a buffer fail at an unfinished record, which cupti_activity.h permits.
void stop_iteration_at_unfinished_records();
/// Gives the records of graph launches wrong correlation ids, as a second session does before CUDA
/// 13.1 Update 1.
void corrupt_graph_correlation_ids();
/// Stamps the next record with the default clock, even if another clock is installed.
void use_default_clock_for_next_record();

/// Delivers the buffers that are full and complete, as CUPTI's worker thread does.
void deliver_full_buffers();

/// Returns whether there is no subscriber and no enabled activity.
bool is_idle();
std::size_t get_flush_count();

}  // namespace fake::cupti
