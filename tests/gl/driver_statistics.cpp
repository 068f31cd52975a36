// Tests that pipeline statistics are exact on a real driver, with debug output enabled.
#include "gpu/counts.hpp"
#include "support/drivers.hpp"
#include "support/gl_context.hpp"

using namespace test;
using example::GlContext;
using nvprof::Problem;

namespace {

constexpr GLenum vertices_submitted = 0x82EE;
constexpr GLenum statistic_targets[] = {vertices_submitted, 0x82EF, 0x82F4, 0x82F5};
constexpr int target_size = 64;

/// Returns the statistics of drawing `triangles` and dispatching `groups`.
Counts get_expected_counts(double triangles, double groups = 0) {
  return make_counts(3 * triangles, triangles, triangles * target_size * target_size, 8 * groups);
}

GLuint create_program(GLenum stage, const char* source) {
  return glCreateShaderProgramv(stage, 1, &source);
}

/// Draws `triangles`, each of which covers the whole render target.
void draw(int triangles) { glDrawArrays(GL_TRIANGLES, 0, 3 * triangles); }
void dispatch(GLuint groups) { glDispatchCompute(groups, 1, 1); }

/// Sets up a context with all statistics selected. Its destructor checks that no query is active
/// and that the GL error which the constructor raised is still pending.
struct CountingContext {
  CountingContext() {
    GLuint name = 0;
    glCreateProgramPipelines(1, &name);
    glUseProgramStages(name, GL_VERTEX_SHADER_BIT, create_program(GL_VERTEX_SHADER, R"(#version 450
        out gl_PerVertex { vec4 gl_Position; };
        void main() {
          const vec2 corners[] = {vec2(-1, -1), vec2(1, -1), vec2(-1, 1)};
          gl_Position = vec4(corners[gl_VertexID % 3], 0, 1);
        })"));
    glUseProgramStages(name, GL_FRAGMENT_SHADER_BIT,
                       create_program(GL_FRAGMENT_SHADER, R"(#version 450
        out vec4 color;
        void main() { color = gl_FragCoord; })"));
    glUseProgramStages(name, GL_COMPUTE_SHADER_BIT,
                       create_program(GL_COMPUTE_SHADER, R"(#version 450
        layout(local_size_x = 8) in;
        void main() {})"));
    glBindProgramPipeline(name);
    glCreateVertexArrays(1, &name);
    glBindVertexArray(name);
    glCreateFramebuffers(1, &name);
    glBindFramebuffer(GL_FRAMEBUFFER, name);
    glCreateRenderbuffers(1, &name);
    glNamedRenderbufferStorage(name, GL_RGBA8, target_size, target_size);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
    // Clipping would split a triangle, and llvmpipe counts the blocks along the cut twice.
    glViewport(0, 0, 4 * target_size, 4 * target_size);
    REQUIRE(glGetError() == GL_NO_ERROR);

    glEnable(0);
    context->messages.clear();
    REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
    select_all_statistics(profiler, provider.counters());
  }

  ~CountingContext() {
    for (const GLenum target : statistic_targets) {
      GLint active = -1;
      glGetQueryiv(target, GL_CURRENT_QUERY, &active);
      CHECK(active == 0);
    }
    provider.shutdown();
    CHECK(glGetError() == GL_INVALID_ENUM);
    CHECK(context->messages == "");
  }

  template <class Body>
  void run_frame(Body body) {
    test::run_frame(profiler, [&] {
      body();
      glFinish();
    });
  }

  std::unique_ptr<GlContext> context =
      create_context_or_skip<GlContext>(example::GlOptions{.debug = true});
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
};

}  // namespace

TEST_CASE_METHOD(CountingContext, "nested GL scopes and loops have exact counts") {
  GLuint buffer = 0;
  glCreateBuffers(1, &buffer);
  glNamedBufferStorage(buffer, 64, nullptr, 0);
  glBindBuffer(GL_QUERY_BUFFER, buffer);
  for (int frame = 1; frame <= 3; ++frame) {
    run_frame([&] {
      draw(9);  // These triangles are outside all scopes.
      NVPROF_GL_SCOPE(provider, "Frame");
      draw(frame);
      for (int object = 0; object < 70; ++object) {
        NVPROF_GL_SCOPE(provider, "Object");
        draw(1);
        {
          NVPROF_GL_SCOPE(provider, "Cull");
          dispatch(2);
        }
        NVPROF_GL_SCOPE(provider, "Nothing");
      }
      dispatch(5);
    });
    CHECK(get_last_counts(profiler, "Frame") == get_expected_counts(70 + frame, 145));
    CHECK(get_last_counts(profiler, "Frame/Object") == get_expected_counts(70, 140));
    CHECK(get_last_counts(profiler, "Frame/Object/Cull") == get_expected_counts(0, 140));
    CHECK(get_last_counts(profiler, "Frame/Object/Nothing") == get_expected_counts(0));
  }
  GLint bound = 0;
  glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
  CHECK(bound == static_cast<GLint>(buffer));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CountingContext, "the host's own GL statistics query is undisturbed") {
  GLuint host_query = 0;
  glGenQueries(1, &host_query);
  Counts counts_without_vertices = get_expected_counts(7);
  counts_without_vertices.erase("vertices");

  SECTION("around a scope, which keeps the other counters") {
    run_frame([&] {
      glBeginQuery(vertices_submitted, host_query);
      {
        NVPROF_GL_SCOPE(provider, "Frame");
        draw(7);
      }
      glEndQuery(vertices_submitted);
    });
    CHECK(get_last_counts(profiler, "Frame") == counts_without_vertices);
  }
  SECTION("in a pause inside a scope") {
    run_frame([&] {
      NVPROF_GL_SCOPE(provider, "Frame");
      provider.pause_counting();
      glBeginQuery(vertices_submitted, host_query);
      draw(7);
      glEndQuery(vertices_submitted);
      provider.resume_counting();
      NVPROF_GL_SCOPE(provider, "After");
      draw(2);
    });
    CHECK(get_last_counts(profiler, "Frame") == Counts());
    CHECK(get_last_counts(profiler, "Frame/After") == get_expected_counts(2));
  }
  GLuint vertices = 0;
  glGetQueryObjectuiv(host_query, GL_QUERY_RESULT, &vertices);
  CHECK(vertices == 21);
  CHECK(has_only_problem(profiler, Problem::counter_unread, 1));
}

TEST_CASE_METHOD(CountingContext, "a host that forgets to pause gets no count that is too low") {
  GLuint host_query = 0;
  glGenQueries(1, &host_query);
  run_frame([&] {
    NVPROF_GL_SCOPE(provider, "Frame");
    glBeginQuery(vertices_submitted, host_query);
    glEndQuery(vertices_submitted);
    CHECK(split_lines(std::exchange(context->messages, "")).size() == 1);
    draw(1);
  });
  CHECK(get_last_counts(profiler, "Frame").count("vertices") == 0);
  CHECK(has_only_problem(profiler, Problem::counter_unread, 1));
}

TEST_CASE_METHOD(CountingContext, "the selection may change inside a GL scope") {
  const auto run_with_selection = [&](std::initializer_list<std::string_view> names) {
    run_frame([&] {
      NVPROF_GL_SCOPE(provider, "Work");
      draw(1);
      select(profiler, provider.counters(), names);
      NVPROF_GL_SCOPE(provider, "Rest");
      draw(1);
    });
    return get_last_counts(profiler, "Work");
  };
  CHECK(run_with_selection({"primitives"}) == Counts{{"primitives", 2}});
  CHECK(run_with_selection({"primitives", "vertices"}) == Counts{{"primitives", 2}});
  CHECK(run_with_selection({"primitives", "vertices"}) ==
        Counts{{"primitives", 2}, {"vertices", 6}});
  CHECK(run_with_selection({}) == Counts());
  CHECK(run_with_selection({"vertices"}) == Counts());
  CHECK(run_with_selection({"vertices"}) == Counts{{"vertices", 6}});
  CHECK(get_gpu_timing(profiler, "Work").samples == 6);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(CountingContext, "shutting down inside a GL scope leaves no query active") {
  NVPROF_GL_SCOPE(provider, "Open");
  draw(1);
  provider.shutdown();
}

TEST_CASE("OpenGL ES reports that it has no pipeline statistics") {
  const auto context =
      create_context_or_skip<GlContext>(example::GlOptions{.es = true, .debug = true});
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  REQUIRE_FALSE(provider.init(profiler, GlContext::loader()));
  CHECK(get_unavailable_reason(profiler, provider.counters()) ==
        "OpenGL ES has no pipeline statistics");
  CHECK(context->messages == "");
}
