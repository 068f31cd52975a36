#pragma once

#include <random>

#include <nvprof/task.hpp>

#include "gpu/fake_provider.hpp"
#include "support/fake_counter_source.hpp"
#include "support/worker.hpp"

namespace test {

inline const std::string markup_name = "</script><img src=x onerror=\"document.title='hit'\">";
inline const std::string formula_name = "=1+1, \"\xC3\xA9\"";

/// Runs frames on the test clock that produce every kind of event. Frame 12 is a hitch. With a
/// nonzero `seed`, times vary, counters are selected, sections skip frames, and GPU results are
/// lost or arrive with varying latency.
class Scene {
 public:
  explicit Scene(nvprof::Profiler& profiler, unsigned seed = 0)
      : profiler_(profiler),
        is_randomized_(seed != 0),
        random_(seed),
        graphics_(profiler, {"graphics", 64, 1, "Fake GPU"}),
        copy_(profiler, {"copy", 64, 1, "Fake GPU"}),
        jobs_(profiler, "Jobs") {
    graphics_.clock = get_gpu_time_ns;
    graphics_.latency_frames = 2;
    if (is_randomized_)
      static_cast<void>(profiler.select_counters(counter_source_, {"widgets", "busy"}));
    worker_.run([] { nvprof::set_thread_name("Audio"); });
  }

  /// Runs a single-shot load followed by `frame_count` frames, and completes the GPU work.
  void run(int frame_count) {
    {
      NVPROF_ONCE("Load");
      advance_clock(1);
      FakeCounterSource::widgets += 12;
      run_scope(markup_name, 30);
    }
    for (int index = 0; index < frame_count; ++index) {
      run_frame(profiler_, [&] { run_update(index), run_render(index); });
      advance_clock(add_noise(0.5));
    }
    graphics_.finish();
  }

 private:
  static std::uint64_t get_gpu_time_ns() { return get_clock_ns() + 1000; }

  bool roll_one_in(unsigned denominator) { return is_randomized_ && random_() % denominator == 0; }
  double add_noise(double ms) {
    return is_randomized_ ? ms * (0.8 + static_cast<double>(random_() % 4000) / 10000) : ms;
  }

  void run_update(int index) {
    NVPROF_SCOPE("Update");
    advance_clock(add_noise(0.25));
    FakeCounterSource::widgets += index % 7;
    FakeCounterSource::busy_ns += std::int64_t{1000} * index;
    counter_source_.readable = roll_one_in(10) ? 1U : 3U;
    for (int call = 0; call < 2 && !roll_one_in(4); ++call) run_scope("Physics", add_noise(1));
    if (index == 12 || roll_one_in(40)) run_scope("Streaming", add_noise(40));
    if (index % 4 == 0) run_scope(formula_name, add_noise(0.125));
    for (int call = 0; call < 20; ++call) {
      NVPROF_SCOPE_SAMPLED("Particles", 8);
      advance_clock(0.01);
    }
    {
      nvprof::TaskScopes task;
      NVPROF_SCOPE("Script");
      advance_clock(add_noise(0.05));
      task.suspend();
      nvprof::QueueItem item = jobs_.enqueued();
      advance_clock(add_noise(0.1));
      worker_.run([&] {
        jobs_.started(item);
        run_scope("Mix", add_noise(0.4));
        jobs_.finished(item);
      });
      task.resume();
    }
    if (!roll_one_in(5)) NVPROF_COUNTER("Draws", 100 + index);
    if (index % 5 == 2) NVPROF_GAUGE("VRAM", 0.5 * index);
  }

  void run_render(int index) {
    if (is_randomized_) graphics_.latency_frames = random_() % 6;
    {
      NVPROF_SCOPE("Render");
      advance_clock(add_noise(2));
      graphics_.ticks = std::max(graphics_.ticks, get_gpu_time_ns());
      graphics_.pass("Shadows", add_noise(3));
      if (roll_one_in(15)) graphics_.span("Shadows", graphics_.ticks, graphics_.ticks - 5);
      graphics_.pass("Lighting", add_noise(6));
      if (index == 3) copy_.pass("Upload", 1.5);
    }
    NVPROF_WAIT("Present");
    advance_clock(add_noise(5));
  }

  nvprof::Profiler& profiler_;
  const bool is_randomized_;
  std::mt19937 random_;
  FakeProvider graphics_;
  FakeProvider copy_;
  nvprof::WorkQueue jobs_;
  FakeCounterSource counter_source_;
  Worker worker_;
};

}  // namespace test
