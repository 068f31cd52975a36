// Tests the provider on a real driver, with debug output enabled.
#include <thread>

#include "gpu/results.hpp"
#include "support/drivers.hpp"
#include "support/gl_context.hpp"

using namespace test;
using example::GlContext;

namespace {

std::unique_ptr<GlContext> create_debug_context(bool es = false) {
  return create_context_or_skip<GlContext>(example::GlOptions{.es = es, .debug = true});
}

void run_pass_and_finish(nvprof::GlProvider& provider, const char* name) {
  {
    NVPROF_GL_SCOPE_DYNAMIC(provider, name);
    glFlush();
  }
  glFinish();
}

GLint get_integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

}  // namespace

TEST_CASE("OpenGL and ES are timed and the host's error flag is unchanged") {
  const bool es = GENERATE(false, true);
  const auto context = create_debug_context(es);
  glEnable(0);
  context->messages.clear();
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
  run_frames(profiler, 100, [&](int) { run_pass_and_finish(provider, "Pass"); });
  provider.shutdown();
  CHECK(get_gpu_timing(profiler, "Pass").samples == 100);
  CHECK(get_section(profiler, "Pass").gpu_queue.api == (es ? "OpenGL ES" : "OpenGL"));
  CHECK(glGetError() == GL_INVALID_ENUM);
  CHECK(context->messages == "");
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the host's query buffer and its own timer query are undisturbed") {
  const auto context = create_debug_context();
  const std::vector<char> pattern(4096, 'x');
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_QUERY_BUFFER, buffer);
  glBufferData(GL_QUERY_BUFFER, 4096, pattern.data(), GL_DYNAMIC_READ);
  GLuint query = 0;
  glGenQueries(1, &query);
  glBeginQuery(GL_TIME_ELAPSED, query);

  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
  run_frames(profiler, 10, [&](int) { run_pass_and_finish(provider, "Pass"); });
  provider.shutdown();
  glEndQuery(GL_TIME_ELAPSED);
  CHECK(get_gpu_timing(profiler, "Pass").samples == 10);
  CHECK(get_integer(GL_QUERY_BUFFER_BINDING) == static_cast<GLint>(buffer));
  std::vector<char> contents(4096);
  glGetBufferSubData(GL_QUERY_BUFFER, 0, 4096, contents.data());
  CHECK(contents == pattern);
  CHECK(context->messages == "");
}

TEST_CASE("a context on another thread is timed while the main thread ends frames") {
  const auto loader_context = create_debug_context();
  const auto main_context = create_debug_context();
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
  nvprof::Error error;
  std::thread loader([&] {
    loader_context->make_current();
    nvprof::GlProvider loader_provider;
    error = loader_provider.init(profiler, GlContext::loader(), {.name = "loader"});
    for (int upload = 0; upload < 200; ++upload) run_pass_and_finish(loader_provider, "Upload");
    loader_provider.shutdown();
    loader_context->release();
  });
  run_frames(profiler, 100, [&](int) { run_pass_and_finish(provider, "Pass"); });
  loader.join();
  run_frame(profiler, [] {});
  CHECK_FALSE(error);
  CHECK(get_gpu_timing(profiler, "Pass").samples == 100);
  CHECK(get_section(profiler, "Upload").gpu_queue.name == "loader");
  CHECK(main_context->messages + loader_context->messages == "");
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the provider may outlive its context") {
  const auto other_context = create_debug_context();
  const auto context = create_debug_context();
  nvprof::Profiler profiler;
  {
    nvprof::GlProvider provider;
    REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
    for (int scope = 0; scope < 50; ++scope) {
      NVPROF_GL_SCOPE(provider, "Pass");
    }
    context->destroy();
    other_context->make_current();
    run_frame(profiler, [] {});
  }
  CHECK(other_context->messages == "");
  CHECK(has_only_problem(profiler, nvprof::Problem::gpu_lost, 50));
}

TEST_CASE("debug groups nest as the scopes do") {
  const auto context = create_debug_context(GENERATE(false, true));
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, GlContext::loader(), {.debug_groups = true}));
  {
    NVPROF_GL_SCOPE(provider, "Outer");
    run_pass_and_finish(provider, "Inner");
  }
  CHECK(context->messages == "Outer\nInner\nInner\nOuter\n");
  CHECK(get_integer(GL_DEBUG_GROUP_STACK_DEPTH) == 1);
  CHECK(glGetError() == GL_NO_ERROR);
}
