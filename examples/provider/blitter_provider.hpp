// Implements a complete provider for another API. docs/gpu-providers.md explains it.
#pragma once

#include <nvprof/gpu.hpp>

#include "blitter.hpp"

class BlitterProvider final : private nvprof::GpuProvider {
 public:
  explicit BlitterProvider(example::Blitter& blitter) : blitter_(blitter) {}

  ~BlitterProvider() {
    stream_.close();
    device_.close();  // Takes the last results. After it, the core calls nothing here.
  }

  /// After an error, scopes still time the CPU.
  nvprof::Error init(nvprof::Profiler& profiler) {
    if (nvprof::Error error = device_.attach(profiler)) return error;
    stream_.open_untimed(device_);
    if (nvprof::Error error = device_.open(*this, {"Blitter"})) return error;

    const nvprof::GpuQueueInfo info{"copy", example::Blitter::counter_bits,
                                    1e9 / example::Blitter::ticks_per_second};
    nvprof::GpuQueue queue{};
    if (nvprof::Error error = device_.add_queue(info, queue)) return error;
    stream_.open(device_, queue, nullptr);
    return {};
  }

  const nvprof::GpuWriter& writer() const { return stream_; }

 private:
  // Slots are numbered from zero and made in order, so a slot is a timer's number.
  bool create_slots(nvprof::GpuSlots slots) noexcept override {
    blitter_.add_timers(slots.count);
    return true;
  }

  void write_timestamp(void* /*target*/, nvprof::GpuSlot slot) noexcept override {
    blitter_.write_timer(slot);
  }

  nvprof::GpuReadStatus read(const nvprof::GpuRead& request,
                             std::uint64_t* ticks) noexcept override {
    for (std::uint32_t index = 0; index < request.slots.count; ++index) {
      const std::optional<std::uint64_t> value = blitter_.read_timer(request.slots.first + index);
      if (!value) return nvprof::GpuReadStatus::pending;
      ticks[index] = *value;
    }
    return nvprof::GpuReadStatus::ready;
  }

  example::Blitter& blitter_;
  nvprof::GpuDevice device_;
  nvprof::GpuStream stream_;
};

#define BLITTER_SCOPE(provider, literal) NVPROF_GPU_SCOPE((provider).writer(), literal)
