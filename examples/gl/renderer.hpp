#pragma once

#include "scene/scene.hpp"
#include "support/gl_context.hpp"

namespace example {

/// Draws the scene with two frames in flight and times each pass with the provider. Its GL objects
/// are deleted with the context.
class GlRenderer {
 public:
  explicit GlRenderer(nvprof::GlProvider& gpu);

  /// Submits one frame that shows `cubes`, with each pass repeated as `workload` specifies.
  void draw(const Scene::Cubes& cubes, const Workload& workload = {});

  /// Waits for the GPU and returns the last image, bottom row first, as RGBA.
  std::vector<std::uint32_t> read_image() const;

 private:
  struct Pass {
    GLsizei width = 0;
    GLsizei height = 0;
    bool draws_cubes = false;
    GLuint input_texture = 0;
    GLuint program = 0;
    GLuint framebuffer = 0;
    GLuint output_texture = 0;  ///< The color target, or the depth target if the pass has no color.
  };

  static Pass create_pass(Pass pass, const char* vertex_shader, const char* fragment_shader);
  static void draw_pass(const Pass& pass, int repeat_count);

  nvprof::GlProvider& gpu_;
  Pass shadows_;
  Pass scene_;
  Pass post_;
  std::array<GLsync, 2> fences_{};
  std::array<GLuint, 2> cube_buffers_{};
  std::size_t frame_ = 0;
};

}  // namespace example
