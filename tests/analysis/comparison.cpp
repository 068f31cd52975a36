#include <algorithm>
#include <numbers>
#include <random>

#include "analysis/difference.hpp"
#include "delayed_gpu.hpp"

using namespace test;
using nvprof::Change;

namespace {

/// Describes the noise of a series of frame times whose mean is 1.
struct Noise {
  double drift;              ///< The standard deviation of the autoregressive component.
  double correlation;        ///< The lag-1 autocorrelation of that component.
  double jitter;             ///< The standard deviation of the independent component.
  double spike_probability;  ///< The probability that a frame takes twice as long.
};

/// Generates noisy frame times. It avoids the standard distributions, whose output differs between
/// standard libraries.
class FrameTimeGenerator {
 public:
  explicit FrameTimeGenerator(const Noise& noise) : noise_(noise), state_(draw_normal()) {}

  std::vector<double> generate_times(std::size_t count, double mean) {
    std::vector<double> values(count);
    const double rho = noise_.correlation;
    for (double& value : values) {
      state_ = rho * state_ + std::sqrt(1 - rho * rho) * draw_normal();
      const double jitter = noise_.jitter * draw_normal();
      value = mean * (1 + noise_.drift * state_ + jitter +
                      (draw_uniform() < noise_.spike_probability ? 1 : 0));
    }
    return values;
  }

 private:
  double draw_uniform() { return (static_cast<double>(random_()) + 0.5) / 4294967296.0; }
  double draw_normal() {
    const double radius = std::sqrt(-2 * std::log(draw_uniform()));
    return radius * std::cos(2 * std::numbers::pi * draw_uniform());
  }

  std::mt19937 random_{7};
  Noise noise_;
  double state_;
};

/// Holds the fractions of trials whose confidence interval excludes the true change, and whose
/// result is `Change::slower`.
struct DetectionRates {
  double missed = 0;
  double slower = 0;
};

DetectionRates simulate_comparisons(const Noise& noise, std::size_t before_count,
                                    std::size_t after_count, double change) {
  constexpr int trials = 1000;
  FrameTimeGenerator source(noise);
  DetectionRates rates;
  for (int trial = 0; trial < trials; ++trial) {
    const auto estimate = [&](std::size_t count, double level) {
      return nvprof::detail::estimate_mean(source.generate_times(count, level).data(), count)
          .value();
    };
    const nvprof::detail::MeanEstimate before = estimate(before_count, 1);
    const nvprof::Difference result = compute_difference(before, estimate(after_count, 1 + change));
    if (result.low_ms > change || result.high_ms < change) rates.missed += 1.0 / trials;
    if (result.change == Change::slower) rates.slower += 1.0 / trials;
  }
  UNSCOPED_INFO("correlation " << noise.correlation << ", jitter " << noise.jitter << ", "
                               << after_count << " frames");
  return rates;
}

}  // namespace

TEST_CASE("the false positive rate of a comparison is at most five percent") {
  const Noise noise =
      GENERATE(Noise{0.05, 0, 0, 0}, Noise{0.05, 0.5, 0, 0}, Noise{0.05, 0.8, 0, 0},
               Noise{0.05, 0.95, 0, 0}, Noise{0.03, 0.9, 0.03, 0}, Noise{0.03, 0.5, 0, 0.02});
  const std::size_t after = GENERATE(16U, 48U, 128U, 512U);
  const double missed =
      simulate_comparisons(noise, std::max<std::size_t>(after, 128), after, 0).missed;
  CHECK(missed <= 0.05);
}

TEST_CASE("a change of five percent is detected under typical noise") {
  CHECK(simulate_comparisons({0.05, 0, 0, 0}, 128, 128, 0.05).slower >= 0.99);
  CHECK(simulate_comparisons({0.03, 0.5, 0, 0}, 128, 128, 0.05).slower >= 0.99);
  CHECK(simulate_comparisons({0.05, 0.5, 0, 0}, 128, 128, 0.05).slower >= 0.85);
  CHECK(simulate_comparisons({0.02, 0.8, 0.02, 0}, 128, 128, 0.05).slower >= 0.95);
  CHECK(simulate_comparisons({0.05, 0.8, 0, 0}, 512, 512, 0.05).slower >= 0.9);
}

TEST_CASE("a live comparison shows what changed and what did not") {
  nvprof::Profiler profiler(make_config());
  DelayedGpu gpu(profiler, 2);
  const auto run_scene = [&](int count, bool changed) {
    run_frames(profiler, count, [&](int index) {
      run_scope("Physics", 2 + 0.1 * (index % 3));
      run_scope("Cull", changed ? 1.05 : 1);
      run_scope(changed ? "New" : "Old", 0.5);
      gpu.run_pass("Shadows", changed ? 3 : 4);
      run_wait(5);
    });
  };
  run_scene(15, false);
  CHECK(profiler.mark_baseline());
  CHECK_FALSE(profiler.comparison());
  run_scene(150, false);
  REQUIRE_FALSE(profiler.mark_baseline());
  run_scene(15, true);
  CHECK(contains(profiler.overlay(), "against the baseline   too few frames yet\n"));
  if (GENERATE(false, true)) profiler.reset();
  run_scene(45, true);

  const nvprof::Comparison result = profiler.snapshot().comparison.value();
  CHECK(result.frames_before == 128);
  CHECK(result.gpu.value().change_ms == -1);
  const auto find_row = [&](std::string_view name) {
    const auto found = std::ranges::find(result.rows, name, &nvprof::ComparisonRow::name);
    REQUIRE(found != result.rows.end());
    return *found;
  };
  CHECK(find_row("Physics").cpu.value().change == Change::not_measurable);
  CHECK(find_row("Present").cpu.value().change == Change::not_measurable);
  CHECK(find_row("Old").cpu.value().change == Change::faster);
  CHECK(find_row("New").cpu.value().change_ms == 0.5);
  CHECK(profiler.difference(find_row("Shadows").section).gpu.value().change == Change::faster);
  CHECK(contains(profiler.overlay(), "  CPU no measurable change\nCull "));
  CHECK(contains(profiler.overlay(), "  CPU +0.050 ms (+0.050 to +0.050)\n"));

  profiler.clear_baseline();
  CHECK_FALSE(profiler.frame_comparison());
  CHECK_FALSE(contains(profiler.overlay(), "baseline"));
}
