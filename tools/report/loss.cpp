#include "loss.hpp"

#include <string_view>
#include <utility>

namespace nvprof::frames {
namespace {

/// Lists the texts that identify problems in captures without ids. They are part of the file
/// format, so they must not change when `describe(Problem)` does. A new problem needs no entry.
constexpr std::pair<Problem, std::string_view> version_1_texts[] = {
    {Problem::invalid_config, "Config fields out of range, replaced by defaults"},
    {Problem::missing_end_frame, "begin_frame with a missing end_frame"},
    {Problem::missing_begin_frame, "end_frame with a missing begin_frame"},
    {Problem::unbalanced_end, "unbalanced ends, with no open scope on their thread"},
    {Problem::unended_scope, "scopes dropped, never ended on their thread"},
    {Problem::empty_name, "null or empty names"},
    {Problem::long_name, "long names shown cut"},
    {Problem::clock_went_back, "samples dropped, the clock went back"},
    {Problem::section_overflow, "calls in the overflow row, past a limit"},
    {Problem::counter_overflow, "counter updates dropped, past a limit"},
    {Problem::invalid_value, "counter updates dropped, not finite or too large"},
    {Problem::queue_overflow, "work queues ignored, past a limit"},
    {Problem::queue_misuse, "queue marks repeated or out of order"},
    {Problem::out_of_memory, "allocations refused"},
    {Problem::gpu_unavailable, "GPU times unavailable"},
    {Problem::gpu_overflow, "GPU spans dropped, no timestamps free"},
    {Problem::gpu_invalid, "GPU spans dropped, invalid timestamps"},
    {Problem::gpu_lost, "GPU spans lost, overwritten or never finished"},
    {Problem::gpu_abandoned, "command buffers recorded but not reported as submitted"},
    {Problem::gpu_misuse, "GPU provider calls missing or out of order"},
    {Problem::gpu_skipped, "GPU spans skipped in capture"},
    {Problem::capture_failed, "captures that could not be written"},
    {Problem::counter_unread, "readings of section counters that failed"},
    {Problem::task_unmatched, "launches or device tasks that found no match"},
    {Problem::task_overflow, "launches or device tasks dropped, past a limit"},
    {Problem::task_name_collision, "task names that share a hash"},
};

}  // namespace

std::optional<Problem> find_problem(const Loss& loss) {
  if (loss.id.empty()) {
    for (const auto& [problem, text] : version_1_texts) {
      if (text == loss.text) return problem;
    }
    return std::nullopt;
  }
  for (std::size_t index = 0; index < problem_count; ++index) {
    const auto problem = static_cast<Problem>(index);
    if (loss.id == get_problem_id(problem)) return problem;
  }
  return std::nullopt;
}

}  // namespace nvprof::frames
