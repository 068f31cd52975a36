// Tests pipeline statistics in the cases that only the fake context can produce.
#include "gl/fake_gl.hpp"
#include "gpu/counts.hpp"

using namespace test;
using nvprof::PipelineStatistic;

TEST_CASE("an unsupported GL counter reports the reason") {
  nvprof::Profiler profiler(make_config());
  FakeGl gl;
  nvprof::GlProvider provider;
  const auto get_reason = [&](PipelineStatistic statistic) {
    REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
    return get_unavailable_reason(profiler, provider.counters(), statistic);
  };
  CHECK(get_reason(PipelineStatistic::compute_invocations) == "");
  gl.statistics_bits = 0;
  CHECK(contains(get_reason(PipelineStatistic::vertices), "0 bits"));
  gl.statistics_bits = 32;
  gl.version = "3.3";
  CHECK(contains(get_reason(PipelineStatistic::vertices), "GL_ARB_pipeline_statistics_query"));
  gl.extensions = {"GL_ARB_pipeline_statistics_query"};
  CHECK(get_reason(PipelineStatistic::vertices) == "");
  CHECK(contains(get_reason(PipelineStatistic::compute_invocations), "no compute shaders"));
}

TEST_CASE("delayed GL counts are attributed to their own frames without a blocking read") {
  nvprof::Profiler profiler(make_config());
  FakeGl gl;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  const std::size_t timestamp_queries = [&] {
    run_frame(profiler, [&] { gl.record_pass(provider, "Uncounted", 1); });
    return gl.get_live_query_count();
  }();
  CHECK(timestamp_queries == nvprof::gpu_block_slots);
  select(profiler, provider.counters(), {"primitives"});
  for (std::uint64_t index = 1; index <= 20; ++index) {
    run_frame(profiler, [&] {
      NVPROF_GL_SCOPE(provider, "Outer");
      gl.shade(1000 * index);
      for (int object = 0; object < 50; ++object) {
        NVPROF_GL_SCOPE(provider, "Object");
        gl.shade(index);
      }
      gl.run(150);
    });
    if (index < 3) continue;
    const auto completed_frame = static_cast<double>(index - 2);
    CHECK(get_frame_counts(profiler, "Outer", index - 2) ==
          Counts{{"primitives", 1050 * completed_frame}});
    CHECK(get_frame_counts(profiler, "Outer/Object", index - 2) ==
          Counts{{"primitives", 50 * completed_frame}});
  }
  CHECK(format_problems(profiler) == "");
  provider.shutdown();
  CHECK(gl.get_live_query_count() == 0);
}

TEST_CASE(
    "a GL scope that outlasts frames has all its counts, or none if it outlasts a selection") {
  nvprof::Profiler profiler(make_config());
  FakeGl gl;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  select(profiler, provider.counters(), {"primitives"});
  const bool interrupted = GENERATE(false, true);
  {
    NVPROF_GL_SCOPE(provider, "Long");
    for (int index = 0; index < 4; ++index) {
      if (interrupted && index == 1) select(profiler, provider.counters(), {});
      if (index == 2) select(profiler, provider.counters(), {"primitives"});
      run_frame(profiler, [&] {
        NVPROF_GL_SCOPE(provider, "Step");
        gl.shade(5);
      });
      gl.shade(1);
      gl.run();
      profiler.poll_gpu();
    }
  }
  run_frame(profiler, [&] { gl.run(); });
  CHECK(get_last_counts(profiler, "Long") == (interrupted ? Counts() : Counts{{"primitives", 24}}));
  CHECK(has_only_problem(profiler, nvprof::Problem::counter_unread, interrupted ? 1 : 0));
}
