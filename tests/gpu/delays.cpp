// The queue delays that the GPU layer passes to the statistics.
#include "api/profiler_state.hpp"
#include "cpu/thread_tree.hpp"
#include "gpu/fake_provider.hpp"

using namespace test;
using nvprof::detail::GpuDelaySample;

namespace {

constexpr std::uint64_t ns_per_ms = 1000000;
constexpr std::uint64_t gpu_clock_offset = 5000 * ns_per_ms;

std::uint64_t get_gpu_time() { return get_clock_ns() + gpu_clock_offset; }

/// Polls the provider and returns the delay samples before the statistics consume them.
std::vector<GpuDelaySample> read_delays() {
  auto& state = static_cast<nvprof::detail::ProfilerState&>(
      static_cast<nvprof::detail::ThreadTree&>(nvprof::detail::get_thread_cursor()).model);
  const nvprof::detail::Lock lock(state.frame.mutex);
  state.collector.poll_gpu();
  return {state.batch.gpu_delays.begin(), state.batch.gpu_delays.end()};
}

}  // namespace

TEST_CASE("each submission reports its wait time and its run time while the clocks are aligned") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  const bool is_aligned = GENERATE(false, true);
  if (is_aligned) provider.clock = get_gpu_time;
  provider.hold = true;
  run_frame(profiler, [&] {
    for (const std::uint64_t start : {get_gpu_time() + 7 * ns_per_ms, get_gpu_time() + ns_per_ms}) {
      nvprof::GpuList list;
      list.open(provider.device, {});
      for (std::uint64_t scope = 0; scope < 100; ++scope) {
        provider.ticks = start + scope * ns_per_ms;
        NVPROF_GPU_SCOPE(list, "Pass");
        provider.ticks += ns_per_ms;
      }
      nvprof::GpuSlot first = 0;
      REQUIRE(list.end(first));
      advance_clock(2);
      list.submitted(provider.queue);
    }
  });
  provider.hold = false;
  const std::vector<GpuDelaySample> delays = read_delays();
  REQUIRE(delays.size() == (is_aligned ? 2 : 0));
  if (!is_aligned) return;
  CHECK(delays[0].frame == 0);
  CHECK(delays[0].wait_ns == Approx(5e6));
  CHECK(delays[0].run_ns == Approx(100e6));
  CHECK(delays[1].wait_ns == 0);  // It began before it was reported.
}

TEST_CASE("a stream reports one wait for each frame") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  provider.clock = get_gpu_time;
  provider.hold = true;
  run_frames(profiler, 3, [&](int) {
    advance_clock(1);
    provider.ticks = get_gpu_time() + (profiler.frame_index() + 4) * ns_per_ms;
    for (int scope = 0; scope < 100; ++scope) provider.pass("Pass", 0.1);
    advance_clock(15);
  });
  provider.hold = false;
  const std::vector<GpuDelaySample> delays = read_delays();
  REQUIRE(delays.size() == 3);
  for (std::size_t index = 0; index < delays.size(); ++index) {
    CHECK(delays[index].frame == index);
    CHECK(delays[index].wait_ns == Approx((index + 4) * ns_per_ms));
    CHECK(delays[index].run_ns == Approx(10e6));
  }
}
