#pragma once

#include <functional>

#include <nvprof/gpu.hpp>

#include "gpu/results.hpp"

namespace test {

/// A provider whose timestamps, latency and clock the test controls. It fails the test if a slot is
/// written or reset before its last value was read.
class FakeProvider final : public nvprof::GpuProvider {
 public:
  explicit FakeProvider(nvprof::Profiler& profiler, const nvprof::GpuQueueInfo& queue_info = {},
                        const nvprof::GpuDeviceInfo& info = {})
      : profiler_(profiler) {
    if (device.attach(profiler) || device.open(*this, info) ||
        device.add_queue(queue_info, queue)) {
      stream.open_untimed(device);
    } else {
      stream.open(device, queue, nullptr);
    }
  }

  ~FakeProvider() {
    stream.close();
    device.close();
    CHECK(misused_slot_count_ == 0);
  }

  /// Runs the scope `name` with the timestamps `begin` and `end`.
  void span(std::string_view name, std::uint64_t begin, std::uint64_t end) {
    ticks = begin;
    NVPROF_GPU_SCOPE_DYNAMIC(stream, name);
    ticks = end;
  }

  /// Runs the scope `name` for `ms`, directly after the previous one. Ticks must be nanoseconds.
  void pass(std::string_view name, double ms) {
    span(name, ticks, ticks + static_cast<std::uint64_t>(std::llround(ms * 1e6)));
  }

  /// Completes all pending work and polls its results.
  void finish() {
    is_finishing_ = true;
    profiler_.poll_gpu();
    is_finishing_ = false;
  }

  bool create_slots(nvprof::GpuSlots slots) noexcept override {
    slots_.resize(slots.first + slots.count);
    return true;
  }

  void reset_slots(nvprof::GpuSlots slots) noexcept override {
    for (std::uint32_t index = 0; index < slots.count; ++index) {
      if (slots_[slots.first + index].is_unread) ++misused_slot_count_;
    }
  }

  void write_timestamp(void* /*target*/, nvprof::GpuSlot slot) noexcept override {
    if (slots_[slot].is_unread) ++misused_slot_count_;
    ++timestamps;
    due_frame_ = std::max(due_frame_, profiler_.frame_index() + 1 + latency_frames);
    slots_[slot] = {ticks, due_frame_, status, true};
  }

  nvprof::GpuReadStatus read(const nvprof::GpuRead& request,
                             std::uint64_t* values) noexcept override {
    Slot* slots = &slots_[request.slots.first];
    const Slot& last = slots[request.slots.count - 1];
    if (hold || (!is_finishing_ && profiler_.frame_index() < last.due_frame))
      return nvprof::GpuReadStatus::pending;
    for (std::uint32_t index = 0; index < request.slots.count; ++index) {
      if (!std::exchange(slots[index].is_unread, false)) ++misused_slot_count_;
      values[index] = slots[index].ticks;
    }
    return last.status;
  }

  bool read_clock(nvprof::GpuQueue /*queue*/, std::uint64_t& value) noexcept override {
    if (clock) value = clock();
    return static_cast<bool>(clock);
  }

  std::size_t slot_count() const { return slots_.size(); }

  // These apply to the timestamps that are written next.
  std::uint64_t ticks = 1000;
  std::uint64_t latency_frames = 0;
  nvprof::GpuReadStatus status = nvprof::GpuReadStatus::ready;

  bool hold = false;  ///< All reads are pending while this is set.
  std::function<std::uint64_t()> clock;
  std::size_t timestamps = 0;

  nvprof::GpuDevice device;
  nvprof::GpuQueue queue{};
  nvprof::GpuStream stream;

 private:
  struct Slot {
    std::uint64_t ticks;
    std::uint64_t due_frame;
    nvprof::GpuReadStatus status;
    bool is_unread;
  };

  nvprof::Profiler& profiler_;
  std::vector<Slot> slots_;
  std::uint64_t due_frame_ = 0;
  std::size_t misused_slot_count_ = 0;
  bool is_finishing_ = false;
};

}  // namespace test
