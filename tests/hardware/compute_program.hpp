// Sets up the OpenGL work that the hardware check and the overhead benchmark share.
#pragma once

#include <stdexcept>
#include <string>

#include "overhead_comp.hpp"
#include "support/gl_context.hpp"

namespace hardware {

/// Throws if the current context has an error flag set.
inline void require_no_gl_error() {
  if (const GLenum error = glGetError(); error != GL_NO_ERROR) {
    throw std::runtime_error("glGetError returned " + std::to_string(error));
  }
}

/// Binds overhead.comp and its storage buffer in the current context, which owns both. The uniform
/// at location 0 is the shader's iteration count.
inline void bind_compute_program() {
  glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &overhead_comp));
  GLuint results = 0;
  glCreateBuffers(1, &results);
  glNamedBufferStorage(results, sizeof(GLuint), nullptr, 0);
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, results);
  require_no_gl_error();
}

}  // namespace hardware
