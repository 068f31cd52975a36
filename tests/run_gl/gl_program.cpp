// Renders ten frames with debug groups, display lists and three contexts, and prints every debug
// message, query result and error.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <cstdio>
#include <initializer_list>
#include <thread>

namespace {

void push_group(const char* name) { glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name); }

void clear_in_group(const char* group) {
  push_group(group);
  glClear(GL_COLOR_BUFFER_BIT);
  glPopDebugGroup();
}

class Window {
 public:
  Window(EGLDisplay display, EGLConfig config) : display_(display) {
    eglBindAPI(EGL_OPENGL_API);
    const EGLint size[] = {EGL_WIDTH, 32, EGL_HEIGHT, 32, EGL_NONE};
    surface_ = eglCreatePbufferSurface(display, config, size);
    context_ = eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr);
  }
  bool make_current() const { return eglMakeCurrent(display_, surface_, surface_, context_) != 0; }
  void swap_buffers() const { eglSwapBuffers(display_, surface_); }
  void destroy() const { eglDestroyContext(display_, context_); }

 private:
  EGLDisplay display_;
  EGLSurface surface_;
  EGLContext context_;
};

void print_message(GLenum /*source*/, GLenum type, GLuint /*id*/, GLenum /*severity*/,
                   GLsizei /*length*/, const GLchar* text, const void* /*user*/) {
  std::printf("%x %s\n", type, text);
}

}  // namespace

int main() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  const EGLint config_attributes[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                      EGL_OPENGL_BIT, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  eglInitialize(display, nullptr, nullptr);
  eglChooseConfig(display, config_attributes, &config, 1, &count);
  const Window first(display, config);
  const Window second(display, config);
  if (!first.make_current()) return 1;
  glEnable(GL_DEBUG_OUTPUT);
  glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
  glDebugMessageCallback(print_message, nullptr);
  GLuint query = 0;
  glGenQueries(1, &query);

  glNewList(1, GL_COMPILE);
  push_group("Compiled");
  glRectf(-1, -1, 1, 1);
  glPopDebugGroup();
  glEndList();

  std::thread([&] {
    const Window third(display, config);
    third.make_current();
    clear_in_group("Worker");
    glFinish();
    third.destroy();
    eglReleaseThread();
  }).join();

  for (int frame = 0; frame < 10; ++frame) {
    push_group("Scene");
    clear_in_group("Shadows");
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glCallList(1);
    glEndQuery(GL_SAMPLES_PASSED);
    second.make_current();
    clear_in_group("Other");
    glFinish();
    first.make_current();
    glBegin(GL_POINTS);
    push_group("Rejected");
    glEnd();
    glPopDebugGroup();
    GLuint samples = 0;
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
    glFinish();
    first.swap_buffers();
    std::printf("%u samples, error %x\n", samples, glGetError());
  }
  for (const Window* window : {&first, &second}) {
    window->make_current();
    glFinish();
  }
  eglReleaseThread();
  eglTerminate(display);
}
