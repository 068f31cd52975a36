// Tests how `CudaTasks` shows the nodes of launched graphs.
#if __has_include(<cupti_activity.h>)  // The linter also reads this file without a toolkit.

#include "task_fixture.hpp"

using namespace test;
using nvprof::Problem;

namespace {

struct GraphFixture : TasksFixture {
  /// Captures a copy of 0.5 ms in "Upload", a kernel of 1 ms in "Solve", one of 2 ms in
  /// "Solve/Smooth", and one of 4 ms in no further scope.
  CUgraphExec capture_solver() {
    return capture_graph(stream, [&] {
      {
        NVPROF_SCOPE("Upload");
        cuMemcpyHtoDAsync(1, nullptr, 500'000, stream);
      }
      {
        NVPROF_SCOPE("Solve");
        launch_kernel(stream, "k", 1);
        NVPROF_SCOPE("Smooth");
        launch_kernel(stream, "k", 2);
      }
      launch_kernel(stream, "k", 4);
    });
  }

  void launch_in_frames(int frame_count, CUgraphExec graph) {
    run_frames(profiler, frame_count, [&](int /*index*/) {
      NVPROF_SCOPE("Launch");
      cuGraphLaunch(graph, stream);
      finish_and_allow_flush();
    });
  }
};

}  // namespace

TEST_CASE_METHOD(GraphFixture, "graph nodes appear under the scopes that captured them") {
  CUgraphExec graph = capture_solver();
  launch_in_frames(300, graph);  // The capturing scopes have been idle for a long time.
  CHECK(get_sample_count("Solve/k") == 300);
  CHECK(get_last_ms("Upload/Copy to device") == Approx(0.5));
  CHECK(get_last_count(profiler, "Upload/Copy to device", "bytes") == 500'000);
  CHECK(get_last_ms("Solve/k") == Approx(1));
  CHECK(get_last_ms("Solve/Smooth/k") == Approx(2));
  CHECK(get_last_ms("Launch/Graph/k") == Approx(4));
  CHECK(get_last_ms("Launch/Graph") == Approx(7.5));
  CHECK(profiler.gpu_queues().at(0).covered.value().last_ms == Approx(7.5));
  CHECK(contains(profiler.overlay(), "Smooth"));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(GraphFixture,
                 "a graph that is captured in a single-shot scope has frame samples") {
  CUgraphExec graph = nullptr;
  {
    NVPROF_ONCE("Load");
    graph = capture_solver();
  }
  launch_in_frames(3, graph);
  CHECK(get_gpu_history(profiler, "Launch/Graph/Solve/Smooth/k") ==
        History{{0, 2}, {1, 2}, {2, 2}});
  CHECK(get_last_ms("Launch/Graph/k") == Approx(4));
  CHECK(contains(profiler.overlay(), "Smooth"));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(GraphFixture, "a single-shot launch of a graph adds nothing to frames") {
  CUgraphExec graph = capture_solver();
  {
    NVPROF_ONCE("Warm up");
    cuGraphLaunch(graph, stream);
  }
  finish_and_allow_flush();
  profiler.poll_gpu();
  CHECK(get_last_ms("Warm up/Graph/Solve/Smooth/k") == Approx(2));
  CHECK_FALSE(profiler.find("Solve/Smooth/k"));
}

TEST_CASE_METHOD(GraphFixture, "a graph that was captured before init appears under its launch") {
  tasks.shutdown();
  CUgraphExec graph = capture_solver();
  REQUIRE(start_tasks().empty());
  launch_in_frames(1, graph);
  CHECK(get_last_ms("Launch/Graph/k") == Approx(7));
}

TEST_CASE_METHOD(GraphFixture, "a frame waits for graph records that span several buffers") {
  CUgraphExec graph = capture_graph(stream, [&] {
    NVPROF_SCOPE("Solve");
    for (int index = 0; index < 150; ++index) launch_kernel(stream, "k", 0.1);
  });
  launch_kernel(stream, "ahead", 7);  // Each frame then ends while its graph is half finished.
  run_frames(profiler, 50, [&](int /*index*/) {
    cuGraphLaunch(graph, stream);
    fake::run_for(15);
  });
  const nvprof::Timing timing = get_gpu_timing(profiler, "Solve/k");
  CHECK(timing.samples >= 48);
  CHECK(timing.min_ms == Approx(15));
  CHECK(timing.max_ms == Approx(15));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(GraphFixture, "graphs that are destroyed while they run use bounded memory") {
  const auto run_temporary_graphs = [&] {
    run_frames(profiler, 1100, [&](int /*index*/) {
      CUgraphExec graph = capture_solver();
      cuGraphLaunch(graph, stream);
      cuGraphExecDestroy(graph);
      cuGraphExecDestroy(capture_solver());
      finish_and_allow_flush();
    });
    return profiler.diagnostics().memory_bytes;
  };
  const std::size_t steady_bytes = run_temporary_graphs();
  CHECK(run_temporary_graphs() == steady_bytes);
  CHECK(get_sample_count("Solve/Smooth/k") == 1024);
  CHECK(get_gpu_timing(profiler, "Graph/k").max_ms == Approx(4));
}

TEST_CASE_METHOD(GraphFixture, "a graph that begins on the host is listed on its GPU") {
  const bool has_kernel = GENERATE(true, false);
  CUgraphExec graph = capture_graph(stream, [&] {
    cuLaunchHostFunc(stream, nullptr, nullptr);
    if (has_kernel) launch_kernel(stream, "k", 1);
  });
  run_frame(profiler, [&] {
    cuGraphLaunch(graph, stream);
    launch_kernel(stream, "after", 2);
    finish_and_allow_flush();
  });
  CHECK(get_last_ms("after") == Approx(2));  // A graph without tasks does not delay its frame.
  CHECK(profiler.find("Graph").has_value() == has_kernel);
  REQUIRE(profiler.gpu_queues().size() == 1);
  CHECK(profiler.gpu_queues()[0].queue.name == "GPU 0 stream 7");
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(GraphFixture, "graph records with wrong ids are explained and delay no frame") {
  fake::cupti::corrupt_graph_correlation_ids();
  launch_in_frames(1, capture_graph(stream, 3));
  run_frame(profiler, [&] {
    launch_kernel(stream, "k", 2);
    finish_and_allow_flush();
  });
  CHECK(get_gpu_history(profiler, "k") == History{{1, 2}});
  CHECK(tasks.counts().dropped == 2);
  CHECK(contains(profiler.diagnostics().gpu_error.message(), "first CUPTI session"));
}

TEST_CASE_METHOD(GraphFixture, "a graph with an unfinished node has no time") {
  CUgraphExec graph = capture_graph(stream, 4);
  run_frame(profiler, [&] {
    cuGraphLaunch(graph, stream);
    fake::run_for(3);
  });
  tasks.shutdown();
  profiler.poll_gpu();
  CHECK_FALSE(get_section(profiler, "Graph").gpu);
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 2));
}

#endif
