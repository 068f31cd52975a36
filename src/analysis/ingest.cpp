#include "analysis/ingest.hpp"

namespace nvprof::detail {
namespace {

void ingest_cpu_frames(const SampleBatch& batch, Statistics& statistics, Analyzer& analyzer) {
  std::size_t first_call = 0;
  std::size_t first_value = 0;
  const OnceSample* once = batch.once.begin();
  for (const FrameSample& frame : batch.frames) {
    const bool counted = statistics.add_frame(
        frame, {batch.calls.begin() + first_call, batch.calls.begin() + frame.calls_end},
        {batch.values.begin() + first_value, batch.values.begin() + frame.values_end});
    for (; once != batch.once.end() && once->frame <= frame.index; ++once) {
      statistics.add_once(*once);
    }
    if (counted) analyzer.on_frame_recorded(frame);
    first_call = frame.calls_end;
    first_value = frame.values_end;
  }
  for (; once != batch.once.end(); ++once) statistics.add_once(*once);
}

/// Each queue's spans are in frame order, so a frame is complete at its queue's first later span.
void ingest_gpu_frames(const SampleBatch& batch, Statistics& statistics, Analyzer& analyzer) {
  const GpuSample* first = batch.gpu.begin();
  for (const GpuFrameSample& frame : batch.gpu_frames) {
    const GpuSample* last = std::find_if(first, batch.gpu.end(), [&](const GpuSample& span) {
      return span.queue == frame.queue && span.frame > frame.frame;
    });
    statistics.add_gpu_spans({std::exchange(first, last), last});
    if (statistics.add_gpu_frame(frame)) analyzer.on_gpu_frame_recorded(frame.queue, frame.frame);
  }
  statistics.add_gpu_spans({first, batch.gpu.end()});
}

}  // namespace

void ingest_batch(const SampleBatch& batch, SectionIndex section_end, Statistics& statistics,
                  Analyzer& analyzer) noexcept {
  statistics.reserve_rows(section_end);
  ingest_cpu_frames(batch, statistics, analyzer);
  if (!batch.gpu.empty() || !batch.gpu_frames.empty()) {
    ingest_gpu_frames(batch, statistics, analyzer);
  }
  if (!batch.counts.empty()) statistics.add_counts(batch.counts);
  for (const GpuDelaySample& sample : batch.gpu_delays) {
    if (const std::optional<ItemFrame> items = statistics.add_gpu_delay(sample)) {
      analyzer.on_gpu_items_recorded(sample.queue, *items);
    }
  }
  for (const GpuProgress& progress : batch.gpu_progress) statistics.set_gpu_progress(progress);
  analyzer.on_batch_recorded();
}

void ingest_batch(const WorkQueueBatch& batch, Statistics& statistics,
                  Analyzer& analyzer) noexcept {
  const ItemSample* first = batch.items.begin();
  for (const WorkQueueSample& sample : batch.frames) {
    const ItemSample* last = batch.items.begin() + sample.items_end;
    if (statistics.add_work_items(sample, {std::exchange(first, last), last})) {
      analyzer.on_work_items_recorded(sample.name, sample.items);
    }
  }
}

}  // namespace nvprof::detail
