#include "support/gl_context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace example {
namespace {

void require_success(bool succeeded, const char* function_name) {
  if (!succeeded) throw std::runtime_error(std::string(function_name) + " failed");
}

std::vector<EGLDeviceEXT> list_devices() {
  const auto query_devices =
      reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  constexpr EGLint max_device_count = 32;
  std::vector<EGLDeviceEXT> devices(max_device_count);
  EGLint count = 0;
  if (query_devices != nullptr) query_devices(max_device_count, devices.data(), &count);
  devices.resize(static_cast<std::size_t>(count));
  return devices;
}

}  // namespace

GlContext::GlContext(const GlOptions& options) {
  display_ = options.device < 0
                 ? eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr)
                 : eglGetPlatformDisplay(
                       EGL_PLATFORM_DEVICE_EXT,
                       list_devices().at(static_cast<std::size_t>(options.device)), nullptr);
  require_success(eglInitialize(display_, nullptr, nullptr) == EGL_TRUE, "eglInitialize");
  require_success(eglBindAPI(options.es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) == EGL_TRUE,
                  "eglBindAPI");
  const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                               options.es ? 3 : 4,
                               EGL_CONTEXT_MINOR_VERSION,
                               options.es ? 2 : 5,
                               EGL_CONTEXT_OPENGL_DEBUG,
                               options.debug ? EGL_TRUE : EGL_FALSE,
                               EGL_NONE};
  context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
  require_success(context_ != EGL_NO_CONTEXT, "eglCreateContext");
  make_current();
  require_success(gladLoadGL(eglGetProcAddress) != 0, "gladLoadGL");
  if (!options.debug) return;

  glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
  glDebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, nullptr, GL_TRUE);
  glDebugMessageCallback(
      [](GLenum /*source*/, GLenum /*type*/, GLuint /*id*/, GLenum /*severity*/, GLsizei length,
         const GLchar* text, const void* user) {
        static_cast<std::string*>(const_cast<void*>(user))
            ->append(text, static_cast<std::size_t>(length))
            .append("\n");
      },
      &messages);
}

void GlContext::make_current() const {
  require_success(eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_TRUE,
                  "eglMakeCurrent");
}

void GlContext::release() const {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

void GlContext::destroy() {
  if (context_ == nullptr) return;
  if (eglGetCurrentContext() == context_) release();
  eglDestroyContext(display_, context_);
  context_ = nullptr;
}

int GlContext::get_device_count() { return static_cast<int>(list_devices().size()); }

nvprof::GlLoader GlContext::loader() { return {eglGetProcAddress, eglGetCurrentContext}; }

std::string GlContext::renderer() {
  return reinterpret_cast<const char*>(glGetString(GL_RENDERER));
}

bool GlContext::is_software_renderer() {
  constexpr const char* software_names[] = {"llvmpipe",    "softpipe", "swrast",
                                            "SwiftShader", "Software", "Basic Render"};
  return std::ranges::any_of(software_names,
                             [](const char* name) { return renderer().contains(name); });
}

}  // namespace example
