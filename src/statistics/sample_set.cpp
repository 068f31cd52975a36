#include "statistics/sample_set.hpp"

#include <numeric>

namespace nvprof::detail {

std::size_t SampleSet::sum_by_frame() noexcept {
  if (!is_complete_) samples_.clear();
  if (std::exchange(is_sorted_, true) || samples_.empty()) return samples_.size();
  std::ranges::sort(samples_, {}, &Sample::frame);
  Sample* sum = samples_.begin();
  for (const Sample* next = sum + 1; next != samples_.end(); ++next) {
    if (next->frame == sum->frame) {
      sum->value += next->value;
    } else {
      *++sum = *next;
    }
  }
  samples_.set_end(sum + 1);
  return samples_.size();
}

std::uint32_t SampleSet::remove_invalid() noexcept {
  sum_by_frame();
  const auto has_invalid_value = [](const Sample& sample) { return is_invalid(sample.value); };
  samples_.set_end(std::ranges::remove_if(samples_, has_invalid_value).begin());
  return static_cast<std::uint32_t>(samples_.size());
}

std::optional<double> SampleSet::get_mean() const noexcept {
  if (samples_.empty()) return std::nullopt;
  double sum = 0;
  for (const Sample& sample : samples_) sum += sample.value;
  return sum / static_cast<double>(samples_.size());
}

std::optional<ValueStats> SampleSet::summarize(std::uint32_t frame_count, double scale) noexcept {
  if (!values_.resize(samples_.size())) samples_.clear();
  const std::size_t count_with_invalid = sum_by_frame();
  const std::size_t count = remove_invalid();

  SampleTotals totals;
  for (std::size_t index = 0; index < count; ++index) {
    values_[index] = samples_[index].value *= scale;
    totals.add(samples_[index]);
  }

  // Each selection leaves the larger values after it, so the next one searches only those.
  double* first = values_.begin();
  const auto select_value = [&](std::uint64_t rank) {
    double* selected = values_.begin() + (rank - 1);
    std::nth_element(std::exchange(first, selected), selected, values_.begin() + count);
    return *selected;
  };
  return make_value_stats(totals, frame_count - (count_with_invalid - count), select_value);
}

double SampleSet::get_largest_percent_mean() const noexcept {
  NVPROF_ASSERT(!samples_.empty() && samples_.size() <= values_.size());
  // Selecting the 99th percentile has moved the largest 1% to the end.
  const std::uint64_t count = get_slowest_percent_count(samples_.size());
  const double* end = values_.begin() + samples_.size();
  return std::accumulate(end - count, end, 0.0) / static_cast<double>(count);
}

}  // namespace nvprof::detail
