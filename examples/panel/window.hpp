// A GLFW window with a GL context and Dear ImGui. Nothing here is particular to nvprof.
#pragma once

struct GLFWwindow;

namespace example {

class Window {
 public:
  /// Opens the window and makes its context current. Throws `std::runtime_error` on failure.
  Window(const char* title, int width, int height);
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  bool is_open() const;

  /// Polls input and begins an ImGui frame.
  static void begin_frame();

  /// Clears the window and copies the bound framebuffer to its top left, `width` points wide.
  void show_image(int source_width, int source_height, float width) const;

  static void draw_imgui();
  void present() const;

 private:
  GLFWwindow* window_ = nullptr;
};

}  // namespace example
