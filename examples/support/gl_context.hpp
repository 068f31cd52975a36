// Creates a GL context without a window, for the examples, tests and benchmarks. Failures throw.
#pragma once

#include <glad/gl.h>

#include <string>

#include <nvprof/gl.hpp>

namespace example {

struct GlOptions {
  bool es = false;     ///< Requests OpenGL ES 3.2 instead of OpenGL 4.5.
  bool debug = false;  ///< Collects debug output in `GlContext::messages`.
  /// Selects an EGL device by its index. By default, the surfaceless platform chooses the device.
  int device = -1;
};

class GlContext {
 public:
  /// Creates a context with `options` and makes it current.
  explicit GlContext(const GlOptions& options = {});
  ~GlContext() { destroy(); }
  GlContext(const GlContext&) = delete;
  GlContext& operator=(const GlContext&) = delete;

  /// Makes the context current on the calling thread.
  void make_current() const;

  /// Leaves the calling thread without a current context.
  void release() const;

  /// Destroys the context before this object. Further calls do nothing.
  void destroy();

  /// Returns the number of EGL devices.
  static int get_device_count();

  /// Returns EGL's functions for `GlProvider::init`.
  static nvprof::GlLoader loader();

  /// Returns the current context's GL_RENDERER string.
  static std::string renderer();

  /// Returns whether the current context renders on the CPU.
  static bool is_software_renderer();

  /// Holds all debug output so far, with one line for each message.
  std::string messages;

 private:
  void* display_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace example
