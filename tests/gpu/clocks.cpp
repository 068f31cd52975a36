// The conversion of ticks to times: wrap-around, validity, overlap and clock alignment.
#include "gpu/fake_provider.hpp"

using namespace test;
using nvprof::Problem;

namespace {

constexpr std::uint64_t ms = 1000000;

}  // namespace

TEST_CASE("a span in which the tick counter wraps has the correct duration") {
  const std::uint32_t bits = GENERATE(30U, 36U, 63U, 64U);
  const std::uint64_t last_tick = ~std::uint64_t{0} >> (64 - bits);
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler, {"queue", bits, 52.0833});
  run_frame(profiler, [&] {
    provider.span("Wraps", last_tick - 99, 92);
    provider.span("Plain", 1000, 1192);
  });
  CHECK(get_gpu_timing(profiler, "Wraps").last_ms == Approx(0.010));
  CHECK(get_gpu_timing(profiler, "Plain").last_ms == Approx(0.010));
  CHECK(profiler.gpu_queues().at(0).span.value().last_ms == Approx(1292 * 52.0833e-6));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("spans with reversed or zero or invalid timestamps are excluded and counted") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler, {"queue", GENERATE(36U, 64U), 1});
  run_frames(profiler, 100, [&](int index) {
    const std::uint64_t begin =
        (std::uint64_t{1} << 36U) - 300 * ms + static_cast<std::uint64_t>(index) * 2 * ms;
    provider.status = index == 70 ? nvprof::GpuReadStatus::invalid : nvprof::GpuReadStatus::ready;
    const std::uint64_t end = index == 10 ? begin - 5 : begin + ms;
    provider.span("Pass", begin, index == 40 ? 0 : end);
  });
  CHECK(get_gpu_timing(profiler, "Pass").samples == 97);
  CHECK(get_gpu_timing(profiler, "Pass").mean_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "Pass").max_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "Pass").per_frame_ms == Approx(1));
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 3));
}

TEST_CASE("an invalid span invalidates only its own section's sample of the frame") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  run_frame(profiler, [&] {
    provider.pass("Twice", 1);
    provider.span("Twice", 5000, 4000);
    provider.pass("Other", 2);
  });
  CHECK_FALSE(get_section(profiler, "Twice").gpu);
  CHECK(get_gpu_timing(profiler, "Other").last_ms == Approx(2));
  CHECK_FALSE(profiler.gpu_queues().at(0).covered);
}

TEST_CASE("overlapping passes are siblings and count once in the frame") {
  nvprof::Profiler profiler(make_config());
  FakeProvider provider(profiler);
  const std::uint64_t origin = GENERATE(std::uint64_t{0}, 1000 * ms);
  run_frame(profiler, [&] {
    provider.span("C", origin + 8 * ms, origin + 9 * ms);
    provider.span("A", origin, origin + 4 * ms);
    provider.span("B", origin + 2 * ms, origin + 6 * ms);
  });
  CHECK(get_gpu_timing(profiler, "A").last_ms == Approx(4));
  CHECK(get_gpu_timing(profiler, "B").last_ms == Approx(4));
  CHECK(get_gpu_timing(profiler, "C").last_ms == Approx(1));
  const nvprof::GpuQueueStats queue = profiler.gpu_queues().at(0);
  CHECK(queue.covered.value().last_ms == Approx(7));
  CHECK(queue.span.value().last_ms == Approx(9));
  CHECK(queue.gaps.value().last_ms == Approx(2));
  CHECK_FALSE(queue.start);
}

TEST_CASE("a drifting clock stays aligned within the error bound until clock reads become slow") {
  nvprof::Profiler profiler(make_config());
  const std::uint32_t bits = GENERATE(36U, 64U);
  FakeProvider provider(profiler, {"queue", bits, 1});
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
  const auto to_gpu_time = [&](std::uint64_t cpu_ns) {
    return (cpu_ns + cpu_ns / 10000 + 777) & mask;
  };
  double clock_read_ms = 0.002;
  int clock_read_count = 0;
  provider.clock = [&] {
    ++clock_read_count;
    advance_clock(clock_read_ms);
    return to_gpu_time(get_clock_ns());
  };
  provider.latency_frames = 2;
  const auto record_frame = [&](int) {
    const std::uint64_t begin = to_gpu_time(get_clock_ns() + 3 * ms);
    provider.span("Pass", begin, (begin + ms) & mask);
    advance_clock(100);
  };

  for (int minute = 0; minute < 60; ++minute) {
    run_frames(profiler, 600, record_frame);
    const nvprof::GpuQueueStats queue = profiler.gpu_queues().at(0);
    const double bound_ms = queue.alignment_error_ms.value();
    REQUIRE(bound_ms < 0.2);
    REQUIRE(queue.start.value().min_ms > 3 - bound_ms);
    REQUIRE(queue.start.value().max_ms < 3 + bound_ms);
  }

  clock_read_ms = 5;
  clock_read_count = 0;
  run_frames(profiler, 100, record_frame);
  CHECK(clock_read_count <= 3 * 4 * 11);
  CHECK_FALSE(profiler.gpu_queues().at(0).alignment_error_ms);
  CHECK_FALSE(profiler.gpu_queues().at(0).start);
  CHECK(get_gpu_timing(profiler, "Pass").min_ms == 1);
  CHECK(get_gpu_timing(profiler, "Pass").max_ms == 1);

  clock_read_ms = 0.002;
  run_frames(profiler, 10, record_frame);
  CHECK(profiler.gpu_queues().at(0).start.value().last_ms == Approx(3).margin(0.2));
  CHECK(format_problems(profiler) == "");
}
