// Preformatted text for the HTML report, so that its scripts format no statistic themselves.
#pragma once

#include "output/export_writers.hpp"

namespace nvprof::detail {

/// Writes these members into the current object of `json`. Every leaf is a string to display, and
/// an unknown number is "-".
///
/// - `frame`: `verdict`, `mean_ms`, `p99_ms`, `max_ms`, `fps`, `low_percent_fps`, `cpu_ms`,
/// `gpu_ms`, `cpu_headroom_ms` and `gpu_headroom_ms`.
/// - `hitches`: `interval_ms`, `usual_ms` and `causes`, each with a `label` and an `extra` time.
/// - `counters`: `name`, `per_frame`, `last`, `minimum`, `p99` and `maximum`.
/// - `queues`, for those with items: `name`, `per_second`, and `wait` and `run`, each with
/// `mean_ms`, `p99_ms` and `max_ms`.
///
/// `hitches` and `counters` are in the order of `snapshot`.
NVPROF_API void write_display_text(JsonWriter& json, const Snapshot& snapshot);

}  // namespace nvprof::detail
