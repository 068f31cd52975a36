// Consecutive frame times are autocorrelated, so the sample variance understates the error of their
// mean. That error is determined by the spectral density at frequency zero. It is estimated from
// the lowest harmonics of a cosine transform, which are nearly independent, so that Student's t
// applies.
#include "analysis/difference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace nvprof::detail {
namespace {

constexpr std::size_t max_harmonics = 12;

/// Returns the lag-1 autocorrelation, corrected for its bias towards zero in a short series. Noise
/// masks slow drift at lag 1, so the value implied by lag 4 is used if it is greater.
double estimate_autocorrelation(const double* values, std::size_t count, double mean) {
  const auto covariance = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t index = lag; index < count; ++index)
      sum += (values[index] - mean) * (values[index - lag] - mean);
    return sum;
  };
  const double sum_of_squares = covariance(0);
  if (sum_of_squares <= 0) return 0;
  const double observed =
      std::max(covariance(1) / sum_of_squares,
               std::sqrt(std::sqrt(std::max(0.0, covariance(4) / sum_of_squares))));
  return std::min(observed + (1 + 4 * observed) / static_cast<double>(count), 0.97);
}

/// Returns the variance of `series`, raised to what the longer series `other` would have at the
/// same length. A short series cannot show slow drift and would understate its variance.
double get_adjusted_variance(const MeanEstimate& series, const MeanEstimate& other) {
  if (series.frames >= other.frames || other.mean <= 0) return series.variance;
  const double scale = std::min(1.0, series.mean / other.mean);
  return std::max(series.variance, other.variance * scale * scale * other.frames / series.frames);
}

/// Returns the two-sided 99% quantile of Student's t from its expansion in 1 / `degrees`. Using 99%
/// for a 95% interval allows for the error in the estimated autocorrelation.
double get_critical_t(double degrees) {
  return 2.5758 + (4.9165 + (8.8348 + (12.144 + 12.06 / degrees) / degrees) / degrees) / degrees;
}

}  // namespace

std::optional<MeanEstimate> estimate_mean(const double* values, std::size_t count) noexcept {
  if (count < min_comparison_frames) return std::nullopt;
  const auto frames = static_cast<double>(count);
  // Summing offsets from the first value makes the mean of a constant series exact.
  double offset = 0;
  for (std::size_t index = 0; index < count; ++index) offset += values[index] - values[0];
  const double mean = values[0] + offset / frames;

  // Each harmonic is a unit phasor that rotates by a fixed angle per frame, which avoids calling
  // `cos` in the inner loop.

  std::array<double, max_harmonics> phasor_cos{}, phasor_sin{}, step_cos{}, step_sin{}, amplitude{};
  for (std::size_t harmonic = 0; harmonic < max_harmonics; ++harmonic) {
    const double half_angle = std::numbers::pi * static_cast<double>(harmonic + 1) / (2 * frames);
    phasor_cos[harmonic] = std::cos(half_angle);
    phasor_sin[harmonic] = std::sin(half_angle);
    step_cos[harmonic] = 1 - 2 * phasor_sin[harmonic] * phasor_sin[harmonic];
    step_sin[harmonic] = 2 * phasor_cos[harmonic] * phasor_sin[harmonic];
  }
  for (std::size_t index = 0; index < count; ++index) {
    const double value = values[index] - mean;
    for (std::size_t harmonic = 0; harmonic < max_harmonics; ++harmonic) {
      amplitude[harmonic] += value * phasor_cos[harmonic];
      const double next_cos =
          phasor_cos[harmonic] * step_cos[harmonic] - phasor_sin[harmonic] * step_sin[harmonic];
      phasor_sin[harmonic] =
          phasor_cos[harmonic] * step_sin[harmonic] + phasor_sin[harmonic] * step_cos[harmonic];
      phasor_cos[harmonic] = next_cos;
    }
  }

  // Autocorrelation attenuates higher frequencies. An AR(1) model scales the power of each harmonic
  // back to frequency zero.
  const double rho = estimate_autocorrelation(values, count, mean);
  const std::size_t harmonic_count = std::clamp<std::size_t>(count / 12, 4, max_harmonics);
  double power = 0;
  for (std::size_t harmonic = 0; harmonic < harmonic_count; ++harmonic) {
    const double attenuation = 1 + 2 * rho * (1 - step_cos[harmonic]) / ((1 - rho) * (1 - rho));
    power += attenuation * 2 * amplitude[harmonic] * amplitude[harmonic] / frames;
  }
  const auto degrees = static_cast<double>(harmonic_count);
  return MeanEstimate{.mean = mean,
                      .variance = power / degrees / frames,
                      .degrees_of_freedom = degrees,
                      .frames = frames};
}

Difference compute_difference(const MeanEstimate& before, const MeanEstimate& after) noexcept {
  const double before_variance = get_adjusted_variance(before, after);
  const double variance = before_variance + get_adjusted_variance(after, before);
  double margin = 1e-12 * (std::fabs(before.mean) + std::fabs(after.mean));  // Rounding error.
  if (variance > 0) {
    const double share = before_variance / variance;
    const double welch_degrees = 1 / (share * share / before.degrees_of_freedom +
                                      (1 - share) * (1 - share) / after.degrees_of_freedom);
    margin += get_critical_t(welch_degrees) * std::sqrt(variance);
  }
  const double change = after.mean - before.mean;
  Difference result{.before_ms = before.mean,
                    .after_ms = after.mean,
                    .change_ms = change,
                    .low_ms = change - margin,
                    .high_ms = change + margin};
  if (result.low_ms > 0) result.change = Change::slower;
  if (result.high_ms < 0) result.change = Change::faster;
  return result;
}

}  // namespace nvprof::detail
