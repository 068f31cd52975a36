// Tests of the report's internals that would need too much time or too large a file through the
// command line.
#include <numeric>
#include <random>

#include "command/command.hpp"
#include "exercise.hpp"

using namespace nvprof::frames;

TEST_CASE("every truncation of a capture is read up to its last complete frame") {
  const std::string capture = test::read_file(test::fixture_v1);
  const std::size_t header_end = capture.find('}') + 1;
  const std::size_t first_frame_end = capture.find('\n', capture.find(R"("cat":"frame")"));
  std::uint64_t previous_frame_count = 0;
  // Later events are like those of the first frame, so a sample of their truncations suffices.
  for (std::size_t size = 0; size < capture.size(); size += size < first_frame_end ? 1 : 499) {
    CAPTURE(size);
    const std::string truncated = capture.substr(0, size);
    if (size < header_end) {
      CHECK_THROWS_AS(test::replay_all_outputs(truncated, AggregationMode::comparison), Failure);
      continue;
    }
    const std::uint64_t frame_count = test::replay_all_outputs(
        truncated, size % 8 == 0 ? AggregationMode::percentiles : AggregationMode::comparison);
    REQUIRE(frame_count >= std::exchange(previous_frame_count, frame_count));
  }
  CHECK(previous_frame_count >= 19);
}

TEST_CASE("a series over its memory budget has exact totals and a bounded percentile error") {
  const std::size_t budget_bytes = GENERATE(1U << 20U, 1U << 15U, 1U << 11U);
  const double shift = GENERATE(0.0, -1500.0);
  TrackPool pool(AggregationMode::percentiles, budget_bytes);
  Track& track = pool.create_track();
  std::mt19937 random(7);
  std::vector<double> values(20000);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = shift + std::round(1000 * std::exp(static_cast<double>(random() % 1000) / 400));
    track.add({.frame = index, .position = index}, values[index]);
  }
  std::ranges::sort(values);

  const double error = pool.get_percentile_error();
  CHECK((error == 0) == (budget_bytes == 1U << 20U));
  CHECK(error < 0.07);
  const nvprof::ValueStats stats = track.get_stats(values.size()).value();
  CHECK(stats.mean == std::accumulate(values.begin(), values.end(), 0.0) / 20000);
  CHECK(stats.minimum == values.front());
  CHECK(stats.maximum == values.back());
  for (const auto& [actual, expected] :
       {std::pair(stats.p50, values[9999]), std::pair(stats.p95, values[18999]),
        std::pair(stats.p99, values[19799])}) {
    CHECK(std::fabs(actual - expected) <= error * std::fabs(expected));
  }
}

TEST_CASE("a series summed in blocks has an exact mean and a calibrated confidence interval") {
  std::mt19937 random(11);
  const auto estimate = [&](double mean_ns) {
    TrackPool pool(AggregationMode::comparison, 0);
    Track& track = pool.create_track();
    for (std::uint64_t frame = 0; frame < 3001; frame += 2) {
      track.add({.frame = frame, .position = frame},
                2 * mean_ns + static_cast<double>(random() % 200'000) - 100'000);
    }
    const nvprof::detail::MeanEstimate result = track.estimate_mean(3001).value();
    CHECK(result.mean == Approx(track.get_totals().sum / 3001 / 1e6).epsilon(1e-12));
    return result;
  };
  int false_positive_count = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto before = estimate(1e6);
    false_positive_count +=
        compute_difference(before, estimate(1e6)).change != nvprof::Change::not_measurable ? 1 : 0;
    CHECK(compute_difference(before, estimate(1.02e6)).change == nvprof::Change::slower);
  }
  CHECK(false_positive_count <= 5);
}
