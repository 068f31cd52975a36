#include "series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace nvprof::frames {
namespace {

constexpr unsigned finest_bin_bits = 8;
constexpr unsigned coarsest_bin_bits = 1;
/// Values are binned in batches. With thousands of tracks, each single value would miss the cache.
constexpr std::size_t binning_batch_size = 32;

/// Returns the sign, exponent and first `bits` mantissa bits of `value`. Keys sort like values.
std::int32_t get_bin_key(double value, unsigned bits) {
  const auto pattern = std::bit_cast<std::uint64_t>(std::fabs(value));
  const auto key = static_cast<std::int32_t>(pattern >> (Distribution::exact_bits - bits));
  return value < 0 ? -key : key;
}

double get_bin_midpoint(std::int32_t key, unsigned bits) {
  if (key == 0) return 0;
  const std::uint64_t pattern = (2 * static_cast<std::uint64_t>(std::abs(key)) + 1)
                                << (Distribution::exact_bits - bits - 1);
  const auto magnitude = std::bit_cast<double>(pattern);
  return key < 0 ? -magnitude : magnitude;
}

}  // namespace

void Distribution::add(double value, unsigned bits) {
  values_.push_back(value);
  if (bits != exact_bits && values_.size() == binning_batch_size) flush_values(bits);
}

void Distribution::flush_values(unsigned bits) {
  for (const double value : values_) increment_bin(get_bin_key(value, bits));
  values_.clear();
}

void Distribution::increment_bin(std::int32_t key) {
  // A branchless binary search, because this is the hottest loop after the parser's.
  std::size_t first = 0;
  for (std::size_t size = bins_.size(); size > 1; size -= size / 2) {
    first += bins_[first + size / 2].key <= key ? size / 2 : 0;
  }
  if (!bins_.empty() && bins_[first].key == key) {
    ++bins_[first].count;
    return;
  }
  if (!bins_.empty() && bins_[first].key < key) ++first;
  if (bins_.size() == bins_.capacity()) bins_.reserve(bins_.size() + bins_.size() / 4 + 4);
  bins_.insert(bins_.begin() + static_cast<std::ptrdiff_t>(first), {.key = key, .count = 1});
}

void Distribution::coarsen(unsigned from_bits, unsigned to_bits) {
  for (const Bin& bin : std::exchange(bins_, {})) {
    const std::int32_t key = get_bin_key(get_bin_midpoint(bin.key, from_bits), to_bits);
    if (bins_.empty() || bins_.back().key != key) bins_.push_back({.key = key, .count = 0});
    bins_.back().count += bin.count;
  }
  flush_values(to_bits);
  values_.shrink_to_fit();
  bins_.shrink_to_fit();
}

double Distribution::select_value(std::uint64_t rank, unsigned bits) {
  NVPROF_ASSERT(rank != 0);
  if (bits == exact_bits) {
    NVPROF_ASSERT(rank <= values_.size());
    const auto selected = values_.begin() + static_cast<std::ptrdiff_t>(rank - 1);
    std::ranges::nth_element(values_, selected);
    return *selected;
  }
  flush_values(bits);
  auto bin = bins_.begin();
  for (; rank > bin->count && bin + 1 != bins_.end(); ++bin) rank -= bin->count;
  return get_bin_midpoint(bin->key, bits);
}

double Distribution::sum_largest(std::uint64_t count, unsigned bits) {
  if (bits == exact_bits) {
    select_value(values_.size() - count + 1, bits);
    return std::accumulate(values_.end() - static_cast<std::ptrdiff_t>(count), values_.end(), 0.0);
  }
  flush_values(bits);
  double sum = 0;
  for (auto bin = bins_.rbegin(); count != 0 && bin != bins_.rend(); ++bin) {
    const std::uint64_t included_count = std::min<std::uint64_t>(count, bin->count);
    sum += static_cast<double>(included_count) * get_bin_midpoint(bin->key, bits);
    count -= included_count;
  }
  return sum;
}

void BlockSums::extend_to(std::uint64_t position, std::size_t max_blocks) {
  for (; position >> log2_block_length_ >= max_blocks; ++log2_block_length_) {
    std::vector<double> merged((sums_.size() + 1) / 2);
    for (std::size_t index = 0; index < sums_.size(); ++index) merged[index / 2] += sums_[index];
    sums_ = std::move(merged);
  }
  sums_.resize(
      std::max(sums_.size(), static_cast<std::size_t>(position >> log2_block_length_) + 1));
}

void BlockSums::add(std::uint64_t position, double value, std::size_t max_blocks) {
  extend_to(position, max_blocks);
  sums_[static_cast<std::size_t>(position >> log2_block_length_)] += value;
}

std::optional<detail::MeanEstimate> BlockSums::estimate_mean(std::uint64_t frame_count,
                                                             double total_ns,
                                                             std::size_t max_blocks) {
  if (frame_count == 0) return std::nullopt;
  extend_to(frame_count - 1, max_blocks);
  const std::uint64_t block_length = std::uint64_t{1} << log2_block_length_;
  // Pad the last block with the mean, which leaves the overall mean unchanged.
  const auto padding_frames = static_cast<double>(sums_.size() * block_length - frame_count);
  std::vector<double> means = sums_;
  means.back() += padding_frames * total_ns / static_cast<double>(frame_count);
  for (double& mean : means) mean = detail::ns_to_ms(mean / static_cast<double>(block_length));
  std::optional<detail::MeanEstimate> result = detail::estimate_mean(means.data(), means.size());
  if (result) result->frames = static_cast<double>(frame_count);
  return result;
}

void Track::add(FramePosition frame, double value) {
  if (detail::is_invalid(value)) {
    ++invalid_count_;
    return;
  }
  totals_.add({.frame = frame.frame, .value = value});
  if (pool_->mode_ == AggregationMode::comparison) {
    return block_sums_.add(frame.position - invalid_count_, value, pool_->get_max_blocks());
  }
  const std::size_t old_bytes = distribution_.get_size_bytes();
  distribution_.add(value, pool_->bits_);
  const std::size_t new_bytes = distribution_.get_size_bytes();
  if (new_bytes != old_bytes) pool_->add_memory_use(new_bytes - old_bytes);
}

std::optional<ValueStats> Track::get_stats(std::uint64_t frame_count) {
  return detail::make_value_stats(
      totals_, frame_count - invalid_count_, [this](std::uint64_t rank) {
        if (pool_->mode_ != AggregationMode::percentiles) return detail::invalid_sample;
        return std::clamp(distribution_.select_value(rank, pool_->bits_), totals_.minimum,
                          totals_.maximum);
      });
}

std::optional<Timing> Track::get_timing(std::uint64_t frame_count) {
  return detail::to_timing(get_stats(frame_count));
}

std::optional<detail::MeanEstimate> Track::estimate_mean(std::uint64_t frame_count) {
  return block_sums_.estimate_mean(frame_count - invalid_count_, totals_.sum,
                                   pool_->get_max_blocks());
}

double Track::get_slowest_percent_ms() {
  NVPROF_ASSERT(totals_.count != 0);
  if (pool_->mode_ != AggregationMode::percentiles) return detail::invalid_sample;
  const std::uint64_t count = detail::get_slowest_percent_count(totals_.count);
  const double sum = distribution_.sum_largest(count, pool_->bits_);
  return detail::ns_to_ms(std::min(sum / static_cast<double>(count), totals_.maximum));
}

Track& TrackPool::copy_track(const Track& track) {
  Track& result = tracks_.emplace_back(track);
  add_memory_use(result.distribution_.get_size_bytes());
  return result;
}

double TrackPool::get_percentile_error() const noexcept {
  return bits_ == Distribution::exact_bits ? 0 : std::ldexp(0.5, -static_cast<int>(bits_));
}

void TrackPool::add_memory_use(std::size_t added_bytes) {
  used_bytes_ += added_bytes;
  while (used_bytes_ > budget_bytes_ && bits_ > coarsest_bin_bits) {
    const unsigned old_bits = std::exchange(bits_, std::min(bits_ - 1, finest_bin_bits));
    used_bytes_ = 0;
    for (Track& track : tracks_) {
      track.distribution_.coarsen(old_bits, bits_);
      used_bytes_ += track.distribution_.get_size_bytes();
    }
  }
}

std::size_t TrackPool::get_max_blocks() const noexcept {
  // A vector's capacity may be twice its size.
  return std::clamp<std::size_t>(budget_bytes_ / (2 * sizeof(double)) / tracks_.size(), 64, 16384);
}

}  // namespace nvprof::frames
