#include "gl/fake_gl.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("delayed results are attributed to their own frames without a blocking read") {
  FakeGl gl;
  gl.counter_bits = GENERATE(30, 64);
  gl.time_ns = (1U << 30U) - 2000001;
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  History expected;
  run_frames(profiler, 100, [&](int index) {
    gl.record_pass(provider, "Pass", expected[profiler.frame_index()] = (index + 1) / 1000.0);
    if (index < 50 || index > 59) gl.run(4);
  });
  gl.run();
  provider.shutdown();
  profiler.poll_gpu();
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(gl.get_live_query_count() == 0);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a scope is two timestamps and availability is polled in batches") {
  FakeGl gl;
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  const std::size_t scope_count = GENERATE(10U, 10000U);
  run_frames(profiler, 5, [&](int) {
    gl.run();
    for (std::size_t scope = 0; scope < scope_count; ++scope) gl.record_pass(provider, "Pass", 1);
  });
  CHECK(gl.timestamp_count == 5 * 2 * scope_count);
  CHECK(gl.poll_count <= 5 * (3 + scope_count / 64));
  CHECK(get_gpu_timing(profiler, "Pass").samples == 4);
  CHECK(get_gpu_timing(profiler, "Pass").min_ms == static_cast<double>(scope_count));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a disjoint event invalidates only the spans in flight") {
  FakeGl gl;
  gl.version = GENERATE("OpenGL ES 2.0", "OpenGL ES 3.2 Fake");
  gl.extensions = {"GL_EXT_disjoint_timer_query"};
  static bool host_flag = false;
  const bool host_owns_flag = GENERATE(false, true);
  nvprof::GlConfig options;
  if (host_owns_flag) options.was_disjoint = [] { return std::exchange(host_flag, false); };
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader(), options));
  run_frames(profiler, 100, [&](int index) {
    gl.record_pass(provider, "Pass", index == 50 ? 900 : 1);
    if (index == 50) gl.disjoint = host_flag = true;
    gl.run(4);
  });
  host_flag = false;
  CHECK(get_gpu_timing(profiler, "Pass").max_ms == 1);
  CHECK(get_gpu_timing(profiler, "Pass").samples == 98 - 3);
  CHECK(get_section(profiler, "Pass").gpu_queue.api == "OpenGL ES");
  CHECK(has_only_problem(profiler, Problem::gpu_invalid, 3));
  CHECK(gl.disjoint == host_owns_flag);
}

TEST_CASE("a context without timestamps reports the reason and still times the CPU") {
  FakeGl gl;
  const std::string reason =
      GENERATE("0 bits", "GL_ARB_timer_query", "GL_EXT_disjoint_timer_query", "glQueryCounter");
  if (reason == "0 bits") gl.counter_bits = 0;
  if (reason == "GL_ARB_timer_query") gl.version = "2.1";
  if (reason == "GL_EXT_disjoint_timer_query") gl.version = "OpenGL ES 3.0";
  gl.missing_function = reason;
  gl.extensions = {"GL_ARB_timer_query_lookalike"};
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  CHECK(contains(provider.init(profiler, FakeGl::loader()).message(), reason));
  const std::size_t previous_call_count = gl.call_count;
  run_frame(profiler, [&] {
    NVPROF_GL_SCOPE(provider, "Pass");
    advance_clock(2);
  });
  CHECK(gl.call_count == previous_call_count);
  CHECK(get_cpu_timing(profiler, "Pass").last_ms == 2);
  CHECK_FALSE(get_section(profiler, "Pass").gpu);
  CHECK(contains(profiler.overlay(), "GPU times unavailable"));
}

TEST_CASE("OpenGL 2 with the timer extension is timed") {
  FakeGl gl;
  gl.version = "2.1 Fake";
  gl.extensions = {"GL_ARB_sync", "GL_ARB_timer_query"};
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  run_frame(profiler, [&] {
    gl.record_pass(provider, "Pass", 3);
    gl.run();
  });
  CHECK(get_gpu_timing(profiler, "Pass").last_ms == 3);
}

TEST_CASE("shutdown does not wait for pending queries") {
  enum ContextState { current, gone, replaced };
  const ContextState state = GENERATE(current, gone, replaced);
  FakeGl gl;
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  run_frames(profiler, 50, [&](int) { gl.record_pass(provider, "Pass", 1); });
  const std::size_t previous_call_count = gl.call_count;
  if (state == gone) FakeGl::current = nullptr;
  if (state == replaced) provider.context_lost();
  provider.shutdown();
  run_frame(profiler, [&] { gl.record_pass(provider, "Pass", 1); });
  CHECK(gl.call_count - previous_call_count <= (state == current ? 200 : 0));
  CHECK((gl.get_live_query_count() == 0) == (state == current));
  CHECK(get_cpu_timing(profiler, "Pass").samples == 51);
  CHECK(has_only_problem(profiler, Problem::gpu_lost, 50));
}

TEST_CASE("a context may be replaced inside a scope") {
  FakeGl first;  // NOLINT(misc-const-correctness): the fake GL functions modify it.
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
  std::optional<FakeGl> second;
  run_frame(profiler, [&] {
    NVPROF_GL_SCOPE(provider, "Frame");
    provider.context_lost();
    second.emplace();
    REQUIRE_FALSE(provider.init(profiler, FakeGl::loader()));
    second->record_pass(provider, "Pass", 2);
    second->run();
  });
  CHECK(get_gpu_timing(profiler, "Frame/Pass").last_ms == 2);
  CHECK_FALSE(get_section(profiler, "Frame").gpu);
  provider.shutdown();
}

TEST_CASE("each of several contexts is read only while it is current") {
  FakeGl contexts[2];
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider providers[2];
  for (const int index : {0, 1}) {
    FakeGl::current = &contexts[index];
    REQUIRE_FALSE(providers[index].init(profiler, FakeGl::loader()));
  }
  const bool ends_without_context = GENERATE(false, true);
  run_frames(profiler, 20, [&](int) {
    for (const int index : {0, 1}) {
      FakeGl::current = &contexts[index];
      contexts[index].record_pass(providers[index], index == 0 ? "Main" : "Preview", index + 1);
      contexts[index].run();
    }
    if (ends_without_context) FakeGl::current = nullptr;
  });
  CHECK(get_gpu_timing(profiler, "Main").samples == 19);
  CHECK(get_gpu_timing(profiler, "Main").per_frame_ms == Approx(1));
  CHECK(get_gpu_timing(profiler, "Preview").samples == (ends_without_context ? 19 : 20));
  CHECK(get_gpu_timing(profiler, "Preview").per_frame_ms == Approx(2));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE(
    "debug groups appear for a debugger or on request and respect the stack and length limits") {
  FakeGl gl;
  const bool debugger = GENERATE(false, true);
  if (debugger) gl.extensions = {"GL_EXT_debug_tool"};
  nvprof::GlConfig options;
  options.debug_groups = GENERATE(false, true);
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, FakeGl::loader(), options));
  {
    NVPROF_GL_SCOPE(provider, "A name that is far too long");
    NVPROF_GL_SCOPE(provider, "B");
    NVPROF_GL_SCOPE(provider, "C");
    NVPROF_GL_SCOPE(provider, "D");
    NVPROF_GL_SCOPE(provider, "Too deep");
  }
  CHECK(gl.groups == (debugger || options.debug_groups ? "A name that is (B(C(D())))" : ""));
}
