#include "gpu/device.hpp"
#include "nvprof/detail/gpu_span.hpp"

namespace nvprof::detail {

GpuSpan& GpuSpan::operator=(GpuSpan&& other) noexcept {
  discard();
  writer_ = other.writer_;
  generation_ = other.generation_;
  depth_ = std::exchange(other.depth_, 0);
  return *this;
}

void GpuSpan::begin(const GpuWriter& writer, SectionRef section) noexcept {
  NVPROF_ASSERT(!is_open());
  writer_ = writer.writer_;
  if (writer_ == nullptr || !writer_->device.is_timing() || section.handle == 0) return;
  generation_ = writer_->generation.load(std::memory_order_relaxed);
  depth_ = writer_->begin_span(section.handle, 0, StoredName(), 0);
}

void GpuSpan::end() noexcept {
  if (is_open()) end_or_discard_span(*writer_, generation_, std::exchange(depth_, 0));
}

void GpuSpan::discard() noexcept {
  if (std::exchange(depth_, 0) != 0) writer_->discard_span(generation_);
}

}  // namespace nvprof::detail
