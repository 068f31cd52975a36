// Defines the scene of both GPU examples: cubes that worker threads animate, drawn in three passes.
#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace example {

constexpr std::uint32_t image_width = 640;
constexpr std::uint32_t image_height = 360;
constexpr std::uint32_t shadow_size = 1024;
constexpr std::uint32_t cube_vertices = 36;

/// Specifies how many times each pass is drawn in a frame.
struct Workload {
  int shadows = 1;
  int scene = 1;
  int post = 1;
};

struct Cube {
  float x, y, z, half_size;
};

class Scene {
 public:
  static constexpr std::uint32_t side = 24;
  static constexpr std::uint32_t cube_count = side * side;
  using Cubes = std::array<Cube, cube_count>;

  Scene();
  ~Scene();

  /// Advances the animation by one frame on the worker threads, and returns the cubes.
  const Cubes& update();

 private:
  static constexpr std::uint32_t worker_count = 2;

  void run_worker(std::uint32_t worker);
  void animate_row(std::uint32_t row);

  Cubes cubes_{};
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::uint32_t frame_ = 0;
  std::uint32_t busy_workers_ = 0;
  bool should_quit_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace example
