// Runs the benchmarks and prints their medians as a Markdown table.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "harness.hpp"

namespace {

std::atomic<std::uint64_t> allocations{0};

void* allocate(std::size_t bytes, std::size_t alignment) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (memory == nullptr) std::abort();
  return memory;
}

double get_ns_per_tick() {
  static const double measured = [] {
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t first = bench::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    return elapsed.count() / static_cast<double>(bench::now() - first);
  }();
  return measured;
}

class TableReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      has_failed = has_failed || (run.counters.empty() && run.report_label.empty());
      const bool is_summary = run.repetitions == 1 || run.aggregate_name == "median";
      if (is_summary || run.counters.empty())
        results_.emplace(std::pair(run.family_index, run.per_family_instance_index), run);
    }
  }

  void Finalize() override {
    std::printf(
        "| Benchmark | Direct, F | With frame calls, F | With frame calls, ns | F, ns | "
        "Allocations |\n");
    std::printf("|---|--:|--:|--:|--:|--:|\n");
    std::string previous_name;
    std::string labels;
    for (const auto& [order, run] : results_) {
      const std::string name =
          run.run_name.function_name + (run.run_name.args.empty() ? "" : "/") + run.run_name.args;
      if (std::exchange(previous_name, name) == name) continue;
      const auto get_counter = [&counters = run.counters](const char* key) {
        return counters.at(key).value;
      };
      if (run.counters.contains("F")) {
        std::printf("| %s | %.2f | %.2f | %.1f | %.1f | %.0f |\n", name.c_str(),
                    get_counter("direct"), get_counter("all"),
                    get_counter("all") * get_counter("F"), get_counter("F"),
                    get_counter("allocations"));
      } else {
        labels += name + ": " + (run.report_label.empty() ? "failed" : run.report_label) + "\n";
      }
    }
    std::printf("\n%s", labels.c_str());
  }

  bool has_failed = false;

 private:
  std::multimap<std::pair<std::int64_t, std::int64_t>, Run> results_;
};

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

namespace bench {

std::uint64_t get_allocation_count() { return allocations.load(std::memory_order_relaxed); }

std::uint64_t convert_ns_to_ticks(double ns) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(ns / get_ns_per_tick()));
}

std::vector<std::string> make_names(std::size_t count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    names.push_back("ParticleSystem_" + std::to_string(100000000 + index));
  }
  return names;
}

Meter::Meter(benchmark::State& state) : state_(state) { get_ns_per_tick(); }

void Meter::add(std::uint64_t units, std::uint64_t direct_ticks, std::uint64_t frame_ticks) {
  if (bare_pairs_ == 0) first_allocation_ = get_allocation_count();
  allocations_ = get_allocation_count() - first_allocation_;
  units_ += units;
  direct_ticks_ += direct_ticks;
  frame_ticks_ += frame_ticks;

  constexpr std::uint64_t pair_count = 200;
  const std::uint64_t start = now();
  std::uint64_t last = start;
  for (std::uint64_t pair = 0; pair < pair_count; ++pair) {
    benchmark::DoNotOptimize(now());
    last = now();
    benchmark::DoNotOptimize(last);
  }
  bare_ticks_ += last - start;
  bare_pairs_ += pair_count;
}

Meter::~Meter() {
  const double pair_ticks = static_cast<double>(bare_ticks_) / static_cast<double>(bare_pairs_);
  const auto get_cost_in_f = [&](std::uint64_t ticks) {
    return static_cast<double>(ticks) / static_cast<double>(units_) / pair_ticks;
  };
  state_.counters["direct"] = get_cost_in_f(direct_ticks_);
  state_.counters["all"] = get_cost_in_f(direct_ticks_ + frame_ticks_);
  state_.counters["F"] = pair_ticks * get_ns_per_tick();
  state_.counters["allocations"] = static_cast<double>(allocations_);
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  TableReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
  return reporter.has_failed ? 1 : 0;
}
