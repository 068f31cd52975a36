#include "panel/window.hpp"

#include <glad/gl.h>

#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include <stdexcept>
#include <string>

namespace example {

Window::Window(const char* title, int width, int height) {
  if (glfwInit() == GLFW_TRUE) {
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 5);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    window_ = glfwCreateWindow(width, height, title, nullptr, nullptr);
  }
  if (window_ == nullptr) {
    const char* reason = nullptr;
    glfwGetError(&reason);
    const std::string message = reason != nullptr ? reason : "GLFW gave no reason";
    glfwTerminate();
    throw std::runtime_error("no window with OpenGL 4.5: " + message);
  }
  glfwMakeContextCurrent(window_);
  glfwSwapInterval(1);
  gladLoadGL(glfwGetProcAddress);

  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  ImGui_ImplGlfw_InitForOpenGL(window_, true);
  ImGui_ImplOpenGL3_Init("#version 450");
}

Window::~Window() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
  glfwTerminate();
}

bool Window::is_open() const { return glfwWindowShouldClose(window_) == GLFW_FALSE; }

void Window::begin_frame() {
  glfwPollEvents();
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
}

void Window::show_image(int source_width, int source_height, float width) const {
  int top = 0;
  glfwGetFramebufferSize(window_, nullptr, &top);
  const auto right = static_cast<int>(width * ImGui::GetIO().DisplayFramebufferScale.x);
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
  glClear(GL_COLOR_BUFFER_BIT);
  glBlitFramebuffer(0, 0, source_width, source_height, 0,
                    top - right * source_height / source_width, right, top, GL_COLOR_BUFFER_BIT,
                    GL_LINEAR);
}

void Window::draw_imgui() {
  ImGui::Render();
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

void Window::present() const { glfwSwapBuffers(window_); }

}  // namespace example
