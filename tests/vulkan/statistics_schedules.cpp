// Random scopes, passes, pauses and selections, checked against a model that sums the work.
#include <random>

#include "vulkan/fake_counts.hpp"

using namespace test;
using nvprof::GpuPause;

namespace {

/// Maps each section to its shading units, or to NaN if they are unknown.
using Units = std::map<std::string, double>;

struct ModelBuffer {
  Recording recording;
  bool counts;
  bool one_time;
  Units sections{};
  double total = 0;
};

class RandomRecorder {
 public:
  RandomRecorder(FakeHost& host, unsigned seed) : host_(host), random_(seed) {}

  std::size_t get_random_below(std::size_t limit) { return random_() % limit; }

  std::shared_ptr<ModelBuffer> record_buffer(bool secondary) {
    if (!secondary && get_random_below(3) == 0) secondary_ = record_buffer(true);
    const bool counts = get_random_below(12) != 0;
    const nvprof::VulkanBufferInfo info{
        .queue_family = graphics,
        .one_time_submit = !secondary && get_random_below(2) == 0,
        .counting = counts ? nvprof::VulkanCounting::all : nvprof::VulkanCounting::none};
    auto buffer = std::make_shared<ModelBuffer>(ModelBuffer{
        secondary ? host_.begin_secondary(info) : host_.begin(info), counts, info.one_time_submit});
    has_executed_secondary_ = secondary;
    const double total = add_steps(*buffer, "", secondary);
    buffer->total = counts ? total : NAN;
    if (!secondary) cross_subpass(*buffer, 0);
    buffer->recording.end();
    return buffer;
  }

 private:
  void cross_subpass(ModelBuffer& buffer, std::uint32_t views) {
    nvprof::VulkanCommands& timed = buffer.recording.timed;
    const std::size_t order = get_random_below(3);
    const std::uint32_t mask = views == 32 ? ~0U : (1U << views) - 1;
    if (order == 0) timed.set_view_mask(mask);
    timed.pause_counting(GpuPause::idle);
    buffer.recording.buffer->cross_subpass(views);
    if (order == 1) timed.set_view_mask(mask);
    timed.resume_counting();
    if (order == 2) timed.set_view_mask(mask);
  }

  /// Returns the units that it adds to the open scopes.
  double add_steps(ModelBuffer& buffer, const std::string& path, bool secondary) {
    Recording& recording = buffer.recording;
    double sum = 0;
    for (std::size_t steps = get_random_below(path.size() < 8 ? 9 : 2); steps != 0; --steps) {
      const std::size_t kind = get_random_below(40);
      if (kind < 14) {
        const std::uint64_t units = 1 + get_random_below(9);
        recording.buffer->add_shading(units);
        sum += static_cast<double>(units);
      } else if (kind < 30) {
        const std::string name(1, static_cast<char>((secondary ? 's' : 'a') + get_random_below(2)));
        NVPROF_VK_SCOPE_DYNAMIC(recording.timed, name);
        const double units = add_steps(buffer, path + name + "/", secondary);
        buffer.sections[path + name] += buffer.counts ? units : NAN;
        sum += units;
      } else if (kind == 30 && get_random_below(4) == 0) {
        recording.timed.pause_counting(GpuPause::uncounted);
        recording.buffer->add_shading(1);
        recording.timed.resume_counting();
        sum = NAN;
      } else if (kind < 37 && !secondary) {
        constexpr std::uint32_t views[] = {0, 0, 1, 1, 1, 2, 3, 0, 0, 1, 2, 32};
        // Without host reset, 32 views would exceed the queries that the buffer has reset.
        cross_subpass(
            buffer, views[get_random_below(std::size(views) - (host_.vulkan.host_reset ? 0 : 1))]);
      } else if (secondary_ && !std::exchange(has_executed_secondary_, true)) {
        cross_subpass(buffer, 0);
        recording.timed.pause_counting(GpuPause::idle);
        recording.execute(secondary_->recording);
        recording.timed.resume_counting();
        for (const auto& [name, units] : secondary_->sections) buffer.sections[name] += units;
        sum += secondary_->total;
      }
    }
    return sum;
  }

  FakeHost& host_;
  std::mt19937 random_;
  std::shared_ptr<ModelBuffer> secondary_;
  bool has_executed_secondary_ =
      false;  ///< A primary buffer executes a secondary one at most once.
};

}  // namespace

TEST_CASE("random buffers have exactly the counts of a model, or none if queries run out") {
  const bool has_low_cap = GENERATE(false, true);
  std::size_t known = 0;
  std::size_t unknown = 0;
  for (unsigned seed = 0; seed < 16; ++seed) {
    INFO("seed " << seed);
    nvprof::Profiler profiler(make_config());
    FakeHost host(profiler, seed % 2 == 0, has_low_cap ? 384 : 16384);
    const bool vertices = seed % 4 < 2;
    const char* name = vertices ? "vertices" : "compute_invocations";
    select(profiler, host.provider.counters(), {name});
    RandomRecorder recorder(host, seed);
    std::shared_ptr<ModelBuffer> buffers[3];
    for (int index = 0; index < 12; ++index) {
      // Buffers in flight then have different result layouts.
      if (index == 4) select_all_statistics(profiler, host.provider.counters());
      if (index == 8) select(profiler, host.provider.counters(), {name, "primitives"});
      Units expected;
      run_frame(profiler, [&] {
        for (auto& buffer : buffers) {
          if (!buffer || buffer->one_time || recorder.get_random_below(3) != 0)
            buffer = recorder.record_buffer(false);
          host.submit(buffer->recording);
          for (const auto& [path, units] : buffer->sections) expected[path] += units;
        }
        host.vulkan.execute_submissions();
      });
      for (const auto& [path, units] : expected) {
        INFO(path << " in frame " << index << "; " << format_problems(profiler));
        const Counts counts = get_last_counts(profiler, path);
        if (!has_low_cap) REQUIRE(counts.count(name) == (std::isnan(units) ? 0 : 1));
        for (const auto& [counter, value] : counts)
          REQUIRE(value == get_expected_counts(units)[counter]);
        ++(counts.empty() ? unknown : known);
      }
    }
    CHECK(get_problem_count(profiler, nvprof::Problem::gpu_misuse) == 0);
  }
  CHECK(known > 500);
  CHECK(unknown > 100);
}
