#include "gl/renderer.hpp"

#include <stdexcept>

#include "shader_sources.hpp"

namespace example {
namespace {

void attach_shader(GLuint program, GLenum stage, const char* source) {
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &source, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glDeleteShader(shader);
}

}  // namespace

GlRenderer::Pass GlRenderer::create_pass(Pass pass, const char* vertex_shader,
                                         const char* fragment_shader) {
  glCreateFramebuffers(1, &pass.framebuffer);
  const auto add_target = [&](GLenum format, GLenum attachment) {
    glCreateTextures(GL_TEXTURE_2D, 1, &pass.output_texture);
    glTextureStorage2D(pass.output_texture, 1, format, pass.width, pass.height);
    glTextureParameteri(pass.output_texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(pass.output_texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTextureParameteri(pass.output_texture, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTextureParameteri(pass.output_texture, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glNamedFramebufferTexture(pass.framebuffer, attachment, pass.output_texture, 0);
  };
  if (pass.draws_cubes) add_target(GL_DEPTH_COMPONENT16, GL_DEPTH_ATTACHMENT);
  if (fragment_shader != nullptr) add_target(GL_RGBA8, GL_COLOR_ATTACHMENT0);

  pass.program = glCreateProgram();
  attach_shader(pass.program, GL_VERTEX_SHADER, vertex_shader);
  if (fragment_shader != nullptr) attach_shader(pass.program, GL_FRAGMENT_SHADER, fragment_shader);
  glLinkProgram(pass.program);
  GLint linked = GL_FALSE;
  glGetProgramiv(pass.program, GL_LINK_STATUS, &linked);
  if (linked == GL_FALSE) throw std::runtime_error("a shader did not compile or link");
  return pass;
}

GlRenderer::GlRenderer(nvprof::GlProvider& gpu)
    : gpu_(gpu),
      shadows_(create_pass({.width = shadow_size, .height = shadow_size, .draws_cubes = true},
                           shadow_vert, nullptr)),
      scene_(create_pass({.width = image_width,
                          .height = image_height,
                          .draws_cubes = true,
                          .input_texture = shadows_.output_texture},
                         scene_vert, scene_frag)),
      post_(create_pass(
          {.width = image_width, .height = image_height, .input_texture = scene_.output_texture},
          post_vert, post_frag)) {
  for (GLuint& buffer : cube_buffers_) {
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, sizeof(Scene::Cubes), nullptr, GL_DYNAMIC_STORAGE_BIT);
  }
  GLuint vertex_array = 0;
  glCreateVertexArrays(1, &vertex_array);
  glBindVertexArray(vertex_array);
  glEnableVertexAttribArray(0);
  glVertexAttribFormat(0, 4, GL_FLOAT, GL_FALSE, 0);
  glVertexBindingDivisor(0, 1);
  glEnable(GL_DEPTH_TEST);
}

// Mesa's software driver attributes work to the wrong scope unless a glFlush separates the work
// from each timestamp. A real GPU does not need these flushes.
void GlRenderer::draw_pass(const Pass& pass, int repeat_count) {
  glFlush();
  glBindFramebuffer(GL_FRAMEBUFFER, pass.framebuffer);
  glViewport(0, 0, pass.width, pass.height);
  glUseProgram(pass.program);
  glBindTextureUnit(0, pass.input_texture);
  for (int repeat = 0; repeat < repeat_count; ++repeat) {
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glDrawArraysInstanced(GL_TRIANGLES, 0, pass.draws_cubes ? cube_vertices : 3,
                          pass.draws_cubes ? Scene::cube_count : 1);
    glFlush();
  }
  NVPROF_COUNTER("Draws", repeat_count);
}

void GlRenderer::draw(const Scene::Cubes& cubes, const Workload& workload) {
  const std::size_t slot = frame_++ % fences_.size();
  if (fences_[slot] != nullptr) {
    NVPROF_WAIT("Wait for GPU");
    glClientWaitSync(fences_[slot], GL_SYNC_FLUSH_COMMANDS_BIT, GL_TIMEOUT_IGNORED);
    glDeleteSync(fences_[slot]);
  }
  glNamedBufferSubData(cube_buffers_[slot], 0, sizeof(cubes), cubes.data());
  glBindVertexBuffer(0, cube_buffers_[slot], 0, sizeof(Cube));
  {
    NVPROF_GL_SCOPE(gpu_, "Render");
    {
      NVPROF_GL_SCOPE(gpu_, "Shadows");
      draw_pass(shadows_, workload.shadows);
    }
    {
      NVPROF_GL_SCOPE(gpu_, "Scene");
      draw_pass(scene_, workload.scene);
    }
    {
      NVPROF_GL_SCOPE(gpu_, "Post");
      draw_pass(post_, workload.post);
    }
  }
  glFlush();
  fences_[slot] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

std::vector<std::uint32_t> GlRenderer::read_image() const {
  std::vector<std::uint32_t> pixels(std::size_t{image_width} * image_height);
  glGetTextureImage(post_.output_texture, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                    static_cast<GLsizei>(pixels.size() * sizeof(pixels[0])), pixels.data());
  return pixels;
}

}  // namespace example
