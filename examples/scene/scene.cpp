#include "scene/scene.hpp"

#include <cmath>

#include <nvprof/scope.hpp>

namespace example {

Scene::Scene() {
  for (std::uint32_t worker = 0; worker < worker_count; ++worker) {
    workers_.emplace_back([this, worker] { run_worker(worker); });
  }
}

Scene::~Scene() {
  {
    const std::lock_guard lock(mutex_);
    should_quit_ = true;
  }
  state_changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

const Scene::Cubes& Scene::update() {
  NVPROF_SCOPE("Update");
  std::unique_lock lock(mutex_);
  ++frame_;
  busy_workers_ = worker_count;
  state_changed_.notify_all();
  state_changed_.wait(lock, [this] { return busy_workers_ == 0; });
  return cubes_;
}

void Scene::run_worker(std::uint32_t worker) {
  nvprof::set_thread_name("Jobs");
  std::unique_lock lock(mutex_);
  for (std::uint32_t finished_frame_count = 0;; ++finished_frame_count) {
    state_changed_.wait(lock, [&] { return should_quit_ || frame_ != finished_frame_count; });
    if (should_quit_) return;
    lock.unlock();
    for (std::uint32_t row = worker; row < side; row += worker_count) animate_row(row);
    lock.lock();
    if (--busy_workers_ == 0) state_changed_.notify_all();
  }
}

void Scene::animate_row(std::uint32_t row) {
  NVPROF_SCOPE("Animate");
  const auto get_coordinate = [](std::uint32_t index) {
    return 1.2F * (static_cast<float>(index) - side / 2.0F);
  };
  const float time = 0.02F * static_cast<float>(frame_);
  for (std::uint32_t column = 0; column < side; ++column) {
    const float x = get_coordinate(column);
    const float z = get_coordinate(row);
    float height = 0;
    for (int wave = 1; wave <= 32; ++wave) {
      const auto order = static_cast<float>(wave);
      height += 1.5F * std::sin(0.3F * order * std::hypot(x - order, z) - time) / (order * order);
    }
    cubes_[row * side + column] = {x, height, z, 0.5F};
  }
}

}  // namespace example
