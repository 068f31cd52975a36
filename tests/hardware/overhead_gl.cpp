// Runs the overhead benchmark on OpenGL. It has no command buffers, so a glFlush ends each
// "buffer".
#include <array>
#include <stdexcept>
#include <vector>

#include "check.hpp"
#include "compute_program.hpp"
#include "overhead.hpp"
#include "support/gl_context.hpp"

namespace overhead {
namespace {

using example::GlContext;

class GlRenderer final : public Renderer {
 public:
  GlRenderer(const Workload& workload, nvprof::Profiler* profiler) : workload_(workload) {
    if (profiler != nullptr) {
      hardware::require_no_error(provider_.init(*profiler, GlContext::loader()));
    }
    if (workload.instrumentation != Instrumentation::bare_timestamps) return;
    for (Frame& frame : frames_) {
      frame.queries.resize(std::size_t{2} * workload.shape.get_scope_count());
      glGenQueries(static_cast<GLsizei>(frame.queries.size()), frame.queries.data());
    }
  }

  ~GlRenderer() override {
    for (const Frame& frame : frames_) {
      glDeleteQueries(static_cast<GLsizei>(frame.queries.size()), frame.queries.data());
    }
  }

  void submit_frame(std::uint32_t slot) override {
    Frame& frame = frames_[slot];
    glUniform1ui(0, workload_.work_amount);
    for (std::uint32_t scope = 0; scope < workload_.shape.get_scope_count(); ++scope) {
      if (scope != 0 && scope % workload_.shape.scopes_per_buffer == 0) glFlush();
      dispatch_scope(frame, scope);
    }
    frame.fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
  }

  void wait_for_frame(std::uint32_t slot) override {
    const GLenum status = glClientWaitSync(frames_[slot].fence, 0, GL_TIMEOUT_IGNORED);
    glDeleteSync(frames_[slot].fence);
    if (status == GL_WAIT_FAILED) throw std::runtime_error("glClientWaitSync failed");
  }

  // The frame's fence has signaled, so no query needs to be polled.
  void read_timestamps(std::uint32_t slot, std::span<double> durations_ms) override {
    const std::vector<GLuint>& queries = frames_[slot].queries;
    for (std::size_t scope = 0; scope < durations_ms.size(); ++scope) {
      GLuint64 begin_ns = 0;
      GLuint64 end_ns = 0;
      glGetQueryObjectui64v(queries[2 * scope], GL_QUERY_RESULT, &begin_ns);
      glGetQueryObjectui64v(queries[2 * scope + 1], GL_QUERY_RESULT, &end_ns);
      durations_ms[scope] = static_cast<double>(end_ns - begin_ns) / 1e6;
    }
  }

 private:
  struct Frame {
    GLsync fence = nullptr;
    std::vector<GLuint> queries;  ///< Empty unless the workload has bare timestamps.
  };

  void dispatch_scope(const Frame& frame, std::uint32_t scope) {
    switch (workload_.instrumentation) {
      case Instrumentation::none: dispatch(); break;
      case Instrumentation::bare_timestamps:
        glQueryCounter(frame.queries[std::size_t{2} * scope], GL_TIMESTAMP);
        dispatch();
        glQueryCounter(frame.queries[std::size_t{2} * scope + 1], GL_TIMESTAMP);
        break;
      case Instrumentation::profiler: {
        NVPROF_GL_SCOPE_DYNAMIC(provider_, get_scope_name(scope));
        dispatch();
      }
    }
  }

  void dispatch() const {
    glDispatchCompute(workgroup_count, 1, 1);
    if (workload_.is_dependent) glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  }

  const Workload workload_;
  nvprof::GlProvider provider_;
  std::array<Frame, frames_in_flight> frames_;
};

/// Returns a current context on the first GPU, or else on a software driver, or else null.
std::unique_ptr<GlContext> create_preferred_context() {
  std::unique_ptr<GlContext> context;
  for (int device = 0; device < GlContext::get_device_count(); ++device) {
    try {
      context = std::make_unique<GlContext>(example::GlOptions{.device = device});
    } catch (const std::exception&) {
      continue;  // hardware_gl reports the devices that have no OpenGL 4.5.
    }
    if (!GlContext::is_software_renderer()) break;
  }
  if (context) context->make_current();
  return context;
}

bool benchmark_gl(const Options& options) {
  const std::unique_ptr<GlContext> context = create_preferred_context();
  if (!context) return false;
  hardware::bind_compute_program();

  const auto create_renderer = [](const Workload& workload, nvprof::Profiler* profiler) {
    return std::make_unique<GlRenderer>(workload, profiler);
  };
  Benchmark benchmark("OpenGL, " + GlContext::renderer(),
                      options.is_quick || GlContext::is_software_renderer());
  benchmark.calibrate(create_renderer);
  benchmark.print_table("A glFlush ends each buffer", create_renderer);
  hardware::require_no_gl_error();
  return true;
}

}  // namespace
}  // namespace overhead

int main(int argc, char** argv) {
  return overhead::run_program("OpenGL", argc, argv, overhead::benchmark_gl);
}
