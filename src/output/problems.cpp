#include "nvprof/diagnostics.hpp"

NVPROF_BEGIN_NAMESPACE

const char* describe(Problem problem) noexcept {
  switch (problem) {
    case Problem::invalid_config: return "Config fields out of range, replaced by defaults";
    case Problem::missing_end_frame: return "begin_frame with a missing end_frame";
    case Problem::missing_begin_frame: return "end_frame with a missing begin_frame";
    case Problem::unbalanced_end: return "unbalanced ends, with no open scope on their thread";
    case Problem::unended_scope: return "scopes dropped, never ended on their thread";
    case Problem::empty_name: return "null or empty names";
    case Problem::long_name: return "long names shown cut";
    case Problem::clock_went_back: return "samples dropped, the clock went back";
    case Problem::section_overflow: return "calls in the overflow row, past a limit";
    case Problem::counter_overflow: return "counter updates dropped, past a limit";
    case Problem::invalid_value: return "counter updates dropped, not finite or too large";
    case Problem::queue_overflow: return "work queues ignored, past a limit";
    case Problem::queue_misuse: return "queue marks repeated or out of order";
    case Problem::out_of_memory: return "allocations refused";
    case Problem::gpu_unavailable: return "GPU times unavailable";
    case Problem::gpu_overflow: return "GPU spans dropped, no timestamps free";
    case Problem::gpu_invalid: return "GPU spans dropped, invalid timestamps";
    case Problem::gpu_lost: return "GPU spans lost, overwritten or never finished";
    case Problem::gpu_abandoned: return "command buffers recorded but not reported as submitted";
    case Problem::gpu_misuse: return "GPU provider calls missing or out of order";
    case Problem::gpu_skipped: return "GPU spans skipped in capture";
    case Problem::capture_failed: return "captures that could not be written";
    case Problem::counter_unread: return "readings of section counters that failed";
    case Problem::task_unmatched: return "launches or device tasks that found no match";
    case Problem::task_overflow: return "launches or device tasks dropped, past a limit";
    case Problem::task_name_collision: return "task names that share a hash";
  }
  return "unknown problem";
}

const char* get_problem_id(Problem problem) noexcept {
  switch (problem) {
    case Problem::invalid_config: return "invalid_config";
    case Problem::missing_end_frame: return "missing_end_frame";
    case Problem::missing_begin_frame: return "missing_begin_frame";
    case Problem::unbalanced_end: return "unbalanced_end";
    case Problem::unended_scope: return "unended_scope";
    case Problem::empty_name: return "empty_name";
    case Problem::long_name: return "long_name";
    case Problem::clock_went_back: return "clock_went_back";
    case Problem::section_overflow: return "section_overflow";
    case Problem::counter_overflow: return "counter_overflow";
    case Problem::invalid_value: return "invalid_value";
    case Problem::queue_overflow: return "queue_overflow";
    case Problem::queue_misuse: return "queue_misuse";
    case Problem::out_of_memory: return "out_of_memory";
    case Problem::gpu_unavailable: return "gpu_unavailable";
    case Problem::gpu_overflow: return "gpu_overflow";
    case Problem::gpu_invalid: return "gpu_invalid";
    case Problem::gpu_lost: return "gpu_lost";
    case Problem::gpu_abandoned: return "gpu_abandoned";
    case Problem::gpu_misuse: return "gpu_misuse";
    case Problem::gpu_skipped: return "gpu_skipped";
    case Problem::capture_failed: return "capture_failed";
    case Problem::counter_unread: return "counter_unread";
    case Problem::task_unmatched: return "task_unmatched";
    case Problem::task_overflow: return "task_overflow";
    case Problem::task_name_collision: return "task_name_collision";
  }
  return "unknown";
}

NVPROF_END_NAMESPACE
