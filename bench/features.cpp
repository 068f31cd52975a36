// Measures the recording features other than a literal scope, and the queries that read results.
#include <random>
#include <string>
#include <vector>

#include <nvprof/nvprof.hpp>
#include <nvprof/task.hpp>

#include "harness.hpp"

namespace {

constexpr std::uint64_t calls_per_frame = 1000;

using bench::make_names;

std::uint64_t run_named_scopes(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    NVPROF_SCOPE_DYNAMIC(name);
  }
  return names.size();
}

template <class Operation>
void measure_repeated(benchmark::State& state, std::uint64_t units_per_call, Operation operation,
                      bool enabled = true) {
  nvprof::Profiler profiler;
  profiler.set_enabled(enabled);
  bench::run_frames(state, profiler, [&] {
    for (std::uint64_t call = 0; call < calls_per_frame; ++call) operation();
    return calls_per_frame * units_per_call;
  });
}

void dynamic_names(benchmark::State& state) {
  nvprof::Profiler profiler;
  const auto names = make_names(static_cast<std::size_t>(state.range(0)));
  bench::run_frames(state, profiler, [&] { return run_named_scopes(names); });
}
BENCHMARK(dynamic_names)
    ->Name("run-time name of 24 characters")
    ->Arg(10)
    ->Arg(100)
    ->Arg(1000)
    ->Arg(16000);

/// Runs a tree of sections whose parents are chosen uniformly among the earlier nodes. Names have 4
/// to 64 characters.
class RandomTree {
 public:
  explicit RandomTree(std::size_t sections) : children_(sections + 1) {
    std::mt19937 random(11);
    for (std::size_t node = 1; node <= sections; ++node) {
      std::string name(4 + random() % 61, ' ');
      for (char& letter : name) letter = static_cast<char>('a' + random() % 26);
      children_[random() % node].push_back({name, node});
    }
    flatten(0);
  }

  std::uint64_t operator()() const {
    run(calls_.data(), calls_.data() + calls_.size());
    return calls_.size();
  }

 private:
  struct Call {
    std::string name;
    std::size_t subtree_size = 0;  ///< The number of calls in its subtree, including itself.
  };

  struct Child {
    std::string name;
    std::size_t node = 0;
  };

  void flatten(std::size_t node) {
    for (const Child& child : children_[node]) {
      const std::size_t index = calls_.size();
      calls_.push_back({.name = child.name});
      flatten(child.node);
      calls_[index].subtree_size = calls_.size() - index;
    }
  }

  static void run(const Call* call, const Call* end) {
    for (; call != end; call += call->subtree_size) {
      NVPROF_SCOPE_DYNAMIC(call->name);
      if (call->subtree_size > 1) run(call + 1, call + call->subtree_size);
    }
  }

  std::vector<std::vector<Child>> children_;
  std::vector<Call> calls_;
};

void random_tree(benchmark::State& state) {
  nvprof::Profiler profiler;
  bench::run_frames(state, profiler, RandomTree(static_cast<std::size_t>(state.range(0))));
}
BENCHMARK(random_tree)->Name("random tree, names of 4 to 64 characters")->Arg(300)->Arg(5000);

void explicit_calls(benchmark::State& state) {
  measure_repeated(state, 1, [] {
    nvprof::OpenSection section = nvprof::begin_section("Explicit");
    nvprof::end_section(section);
  });
}
BENCHMARK(explicit_calls)->Name("begin_section and end_section");

void phases(benchmark::State& state) {
  nvprof::Profiler profiler;
  bench::run_frames(state, profiler, [] {
    NVPROF_PHASES(step, "a");
    for (std::uint64_t call = 0; call < calls_per_frame; call += 2) {
      NVPROF_NEXT(step, "b");
      NVPROF_NEXT(step, "a");
    }
    return calls_per_frame;
  });
}
BENCHMARK(phases)->Name("NVPROF_NEXT");

void sampled(benchmark::State& state) {
  nvprof::Profiler profiler;
  bench::run_frames(state, profiler, [] {
    for (std::uint64_t call = 0; call < calls_per_frame; ++call) {
      NVPROF_SCOPE_SAMPLED("Hot", 16);
    }
    return calls_per_frame;
  });
}
BENCHMARK(sampled)->Name("scope sampled 1 in 16");

void wait(benchmark::State& state) {
  measure_repeated(state, 1, [] { NVPROF_WAIT("Fence"); });
}
BENCHMARK(wait)->Name("NVPROF_WAIT");

void counter(benchmark::State& state) {
  measure_repeated(state, 1, [] { NVPROF_COUNTER("Draws", 3); });
}
BENCHMARK(counter)->Name("NVPROF_COUNTER");

void gauge(benchmark::State& state) {
  measure_repeated(state, 1, [] { NVPROF_GAUGE("VRAM", 3.5); });
}
BENCHMARK(gauge)->Name("NVPROF_GAUGE");

void suspension(benchmark::State& state) {
  measure_repeated(state, 1, [] {
    nvprof::TaskScopes task;
    NVPROF_SCOPE("Job");
    task.suspend();
    task.resume();
  });
}
BENCHMARK(suspension)->Name("scope that is suspended and resumed once");

void disabled_scope(benchmark::State& state) {
  measure_repeated(state, 1, [] { NVPROF_SCOPE("Off"); }, false);
}
BENCHMARK(disabled_scope)->Name("scope, switched off");

void empty_frame(benchmark::State& state) {
  nvprof::Profiler profiler;
  profiler.begin_frame();
  run_named_scopes(make_names(static_cast<std::size_t>(state.range(0))));
  profiler.end_frame();
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) {
    const std::uint64_t start = bench::now();
    for (std::uint64_t frame = 0; frame < calls_per_frame; ++frame) {
      profiler.begin_frame();
      profiler.end_frame();
    }
    meter.add(calls_per_frame, 0, bench::now() - start);
  }
}
BENCHMARK(empty_frame)->Name("empty frame, after this many sections")->Arg(0)->Arg(16000);

void few_active_sections(benchmark::State& state) {
  nvprof::Profiler profiler;
  auto names = make_names(16000);
  profiler.begin_frame();
  run_named_scopes(names);
  profiler.end_frame();
  names.resize(100);
  // The idle sections are freed during these frames, which keeps that cost out of the measurement.
  while (profiler.frame_index() < std::uint64_t{2} * nvprof::idle_frames) {
    profiler.next_frame();
    run_named_scopes(names);
  }
  profiler.end_frame();
  bench::run_frames(state, profiler, [&] { return run_named_scopes(names); });
}
BENCHMARK(few_active_sections)->Name("run-time name, 100 that run of 16,000 seen");

/// Measures one call of `read` after each frame. `read` returns its number of operations.
template <class Read>
void measure_reader(benchmark::State& state, Read read) {
  nvprof::Profiler profiler;
  const auto names = make_names(static_cast<std::size_t>(state.range(0)));
  const auto run_frame = [&] {
    profiler.begin_frame();
    run_named_scopes(names);
    profiler.end_frame();
  };
  for (int frame = 0; frame < bench::warmup_frames; ++frame) run_frame();
  read(profiler, names);
  bench::Meter meter(state);
  for ([[maybe_unused]] auto iteration : state) {
    run_frame();
    const std::uint64_t start = bench::now();
    const std::uint64_t units = read(profiler, names);
    meter.add(units, bench::now() - start, 0);
  }
}

void overlay(benchmark::State& state) {
  std::string text;
  measure_reader(state, [&](const nvprof::Profiler& profiler, const auto& names) {
    profiler.overlay(text);
    return names.size();
  });
}
BENCHMARK(overlay)->Name("overlay, for each row")->Arg(100)->Arg(1000)->Arg(16000);

void find(benchmark::State& state) {
  measure_reader(state, [](const nvprof::Profiler& profiler, const auto& names) {
    benchmark::DoNotOptimize(profiler.find(names[names.size() / 2]));
    return std::uint64_t{1};
  });
}
BENCHMARK(find)->Name("find")->Arg(100)->Arg(16000);

void snapshot(benchmark::State& state) {
  measure_reader(state, [](const nvprof::Profiler& profiler, const auto& names) {
    benchmark::DoNotOptimize(profiler.snapshot());
    return names.size();
  });
}
BENCHMARK(snapshot)->Name("snapshot, for each section")->Arg(100);

void memory(benchmark::State& state) {
  const auto names = make_names(100);
  for ([[maybe_unused]] auto iteration : state) {
    nvprof::Profiler profiler;
    std::string label = "100 sections hold";
    for (const std::uint64_t frame_count : {1000U, 1000000U}) {
      while (profiler.frame_index() < frame_count) {
        profiler.next_frame();
        run_named_scopes(names);
      }
      label += " " + std::to_string(profiler.diagnostics().memory_bytes / 1024) + " KiB after " +
               std::to_string(frame_count) + " frames;";
    }
    state.SetLabel(label);
  }
}
BENCHMARK(memory)->Iterations(1)->Repetitions(1);

}  // namespace
