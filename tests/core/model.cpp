// Compares random multithreaded programs with a reference model of docs/statistics.md.
#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "support/test.hpp"
#include "support/worker.hpp"

using namespace test;

namespace {

struct Call {
  std::uint64_t frame;
  double ms;
  double self_ms;
};

/// Stores every call, and computes each statistic from scratch.
struct Model {
  std::map<std::string, std::vector<Call>> calls_by_path;
  std::uint64_t frame = 0;
  std::uint64_t counted_from = 0;
  std::uint64_t retained_from = 0;
  std::uint32_t window = 0;

  std::uint64_t get_oldest_retained_frame() const {
    return std::max(retained_from, frame - std::min<std::uint64_t>(frame, window));
  }
  std::uint64_t get_first_frame() const {
    return std::min(frame, std::max(counted_from, get_oldest_retained_frame()));
  }

  void check_timing(const std::optional<nvprof::Timing>& actual, const std::vector<Call>& calls,
                    double Call::* member) const {
    std::map<std::uint64_t, double> samples;
    for (const Call& call : calls) {
      if (call.frame >= get_first_frame() && call.frame < frame)
        samples[call.frame] += call.*member;
    }
    REQUIRE(actual.has_value() == !samples.empty());
    if (samples.empty()) return;
    std::vector<double> sorted;
    sorted.reserve(samples.size());
    for (const auto& sample : samples) sorted.push_back(sample.second);
    std::sort(sorted.begin(), sorted.end());
    const auto size = static_cast<double>(sorted.size());
    const auto rank = [&](double percent) {
      return sorted[static_cast<std::size_t>(std::ceil(percent * size / 100)) - 1];
    };
    const double sum = std::accumulate(sorted.begin(), sorted.end(), 0.0);
    REQUIRE(std::vector{actual->last_ms, actual->min_ms, actual->max_ms, actual->p50_ms,
                        actual->p95_ms, actual->p99_ms} ==
            std::vector{samples.rbegin()->second, sorted.front(), sorted.back(), rank(50), rank(95),
                        rank(99)});
    REQUIRE(actual->mean_ms == Approx(sum / size));
    REQUIRE(actual->per_frame_ms == Approx(sum / static_cast<double>(frame - get_first_frame())));
    REQUIRE(actual->last_frame == samples.rbegin()->first);
  }

  void check(const nvprof::Profiler& profiler) const {
    for (const auto& [path, calls] : calls_by_path) {
      INFO(path << " at frame " << frame);
      const nvprof::SectionStats stats = profiler.find(path).value_or(nvprof::SectionStats());
      check_timing(stats.cpu, calls, &Call::ms);
      check_timing(stats.self, calls, &Call::self_ms);
      nvprof::Totals totals;
      std::optional<double> longest;
      double in_window = 0;
      for (const Call& call : calls) {
        if (call.frame < counted_from || call.frame >= frame) continue;
        totals = {totals.count + 1, totals.total_ms + call.ms,
                  std::min(totals.min_ms.value_or(call.ms), call.ms),
                  std::max(totals.max_ms.value_or(0), call.ms)};
        if (call.frame < get_first_frame()) continue;
        longest = std::max(longest.value_or(0), call.ms);
        ++in_window;
      }
      REQUIRE(stats.since_reset.count == totals.count);
      REQUIRE(stats.since_reset.total_ms == totals.total_ms);
      REQUIRE(stats.since_reset.min_ms == totals.min_ms);
      REQUIRE(stats.since_reset.max_ms == totals.max_ms);
      REQUIRE(stats.longest_call_ms.value_or(-1) == Approx(longest.value_or(-1)));
      REQUIRE(stats.calls_per_frame * static_cast<double>(frame - get_first_frame()) ==
              Approx(in_window));
    }
  }
};

class ModeledThread {
 public:
  /// Without a worker, this is the frame thread.
  explicit ModeledThread(Model& model, bool has_worker)
      : model_(model), worker_(has_worker ? std::make_unique<Worker>() : nullptr) {}
  ~ModeledThread() {
    while (get_depth() != 0) end();
  }

  std::size_t get_depth() const { return stack_.size(); }

  void begin(const std::string& name) {
    stack_.push_back(
        {stack_.empty() ? name : stack_.back().path + "/" + name, get_now_ms(), 0, {}});
    run([&] { stack_.back().section = nvprof::begin_section(name); });
  }

  void end() {
    run([&] { nvprof::end_section(stack_.back().section); });
    const double ms = get_now_ms() - stack_.back().start_ms;
    model_.calls_by_path[stack_.back().path].push_back(
        {model_.frame, ms, ms - stack_.back().children_ms});
    stack_.pop_back();
    if (!stack_.empty()) stack_.back().children_ms += ms;
  }

  void run(const std::function<void()>& step) { worker_ ? worker_->run(step) : step(); }

 private:
  struct OpenCall {
    std::string path;
    double start_ms;
    double children_ms;
    nvprof::OpenSection section;
  };

  static double get_now_ms() { return static_cast<double>(get_clock_ns()) / 1e6; }

  Model& model_;
  std::unique_ptr<Worker> worker_;
  std::vector<OpenCall> stack_;
};

}  // namespace

TEST_CASE("random programs on several threads agree with a reference model") {
  const unsigned seed = GENERATE(1U, 2U, 3U, 4U, 5U, 6U);
  INFO("seed " << seed);
  std::mt19937 random(seed);
  const auto random_below = [&](std::uint32_t limit) {
    return static_cast<std::uint32_t>(random() % limit);
  };
  set_clock_ns(0);
  Model model;
  model.window = 1 + random_below(seed % 2 == 0 ? 8 : 200);
  nvprof::Profiler profiler(make_config(model.window));
  std::array<std::unique_ptr<ModeledThread>, 4> threads;
  for (auto& thread : threads)
    thread = std::make_unique<ModeledThread>(model, &thread != &threads[0]);

  profiler.begin_frame();
  for (int step = 0; step < 2500; ++step) {
    const std::uint32_t index = random_below(2) == 0 ? 0 : random_below(4);
    ModeledThread& thread = *threads[index];
    const std::uint32_t action = random_below(100);
    advance_clock(random_below(3) * random_below(9));
    if (action < 42) {
      if (thread.get_depth() < 3)
        thread.begin(std::string(1, static_cast<char>('a' + random_below(3))));
    } else if (action < 88) {
      if (thread.get_depth() != 0) thread.end();
    } else if (action < 89 && index != 0) {
      threads[index] = std::make_unique<ModeledThread>(model, true);
      threads[index]->run([&] { nvprof::set_thread_name(std::string(random_below(3), 'T')); });
    } else {
      for (std::uint32_t frames = random_below(10) == 0 ? 1 + random_below(60) : 1; frames != 0;
           --frames) {
        profiler.end_frame();
        ++model.frame;
        if (frames == 1 && random_below(40) == 0) {
          const std::uint32_t warmup = random_below(4);
          profiler.reset(warmup);
          model.counted_from = model.frame + warmup;
        }
        profiler.begin_frame();
      }
      if (random_below(40) == 0) {
        model.retained_from = model.get_oldest_retained_frame();
        REQUIRE_FALSE(profiler.set_window(model.window = 1 + random_below(150)));
      }
      if (random_below(6) == 0) model.check(profiler);
    }
  }
  CHECK(format_problems(profiler).empty());
}
