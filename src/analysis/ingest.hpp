// Feeds batches of samples to the statistics, and lets the analyzer examine each frame while it is
// the newest one, however many frames a batch holds. The live profiler and `report` both use this.
#pragma once

#include "analysis/analyzer.hpp"

namespace nvprof::detail {

/// Ingests `batch`. `section_end` is `SectionTable::get_end_index` from when the batch was
/// complete.
void ingest_batch(const SampleBatch& batch, SectionIndex section_end, Statistics& statistics,
                  Analyzer& analyzer) noexcept;

/// Ingests `batch`, which must precede the `SampleBatch` that has the same frames.
void ingest_batch(const WorkQueueBatch& batch, Statistics& statistics, Analyzer& analyzer) noexcept;

}  // namespace nvprof::detail
