// Exports a snapshot for other programs. docs/formats.md lists the fields. Numbers have full
// precision and do not depend on the locale.
#pragma once

#include "nvprof/snapshot.hpp"

NVPROF_BEGIN_NAMESPACE

/// Selects the optional parts of `to_json`.
struct JsonOptions {
  /// Adds each frame's sample to the frame, the sections, the counters and the GPU queues.
  bool history = false;
};

/// Returns `snapshot` as one JSON object in UTF-8, with the parts that `options` select. Keys are
/// named like the fields of the API, and unknown values are `null`.
NVPROF_FREE_API std::string to_json(const Snapshot& snapshot, const JsonOptions& options = {})
    NVPROF_IF_DISABLED({});

/// Returns `snapshot` as CSV, with a header and one row per measure of each frame, section,
/// counter, queue and problem. Unknown values are empty. A name that a spreadsheet would evaluate
/// as a formula is prefixed with an apostrophe.
NVPROF_FREE_API std::string to_csv(const Snapshot& snapshot) NVPROF_IF_DISABLED({});

NVPROF_END_NAMESPACE
