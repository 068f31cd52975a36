#include "gl/renderer.hpp"
#include "render/checks.hpp"

using namespace test;

TEST_CASE("the example has CPU and GPU times and no debug output") {
  const auto context =
      create_context_or_skip<example::GlContext>(example::GlOptions{.debug = true});
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, example::GlContext::loader()));
  example::GlRenderer renderer(provider);
  check_renders_with_times(profiler, renderer);
  provider.shutdown();
  CHECK(glGetError() == GL_NO_ERROR);
  CHECK(context->messages == "");

  // An invalid call must produce a message, or the check above would prove nothing.
  glEnable(0);
  CHECK(context->messages != "");
}

TEST_CASE("doubling a pass doubles its GPU time and no other") {
  const auto context = create_context_or_skip<example::GlContext>(example::GlOptions{});
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, example::GlContext::loader()));
  example::GlRenderer renderer(provider);
  check_doubling(profiler, renderer, glFinish);
}

TEST_CASE("without a context init fails and scopes still time the CPU") {
  nvprof::Profiler profiler(make_config());
  nvprof::GlProvider provider;
  CHECK(contains(provider.init(profiler, {}).message(), "GlLoader"));
  CHECK(contains(provider.init(profiler, example::GlContext::loader()).message(), "no context"));
  run_frame(profiler, [&] {
    NVPROF_GL_SCOPE(provider, "Pass");
    advance_clock(2);
  });
  CHECK(get_cpu_timing(profiler, "Pass").last_ms == 2);
  CHECK_FALSE(get_section(profiler, "Pass").gpu);
}
