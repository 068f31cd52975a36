// Simulates an engine's CPU work, with controls that increase it.
#pragma once

#include <deque>

#include <nvprof/nvprof.hpp>

#include "scene/scene.hpp"

namespace example {

class Game {
 public:
  explicit Game(nvprof::Profiler& profiler) : uploads_(profiler, "Uploads") {}

  void simulate();
  void draw_controls();
  void inject_hitch() { hitch_requested_ = true; }

  const Workload& get_workload() const { return workload_; }

 private:
  void stream_assets();

  Workload workload_;
  int physics_steps_ = 4;
  float hitch_ms_ = 60;
  bool hitch_requested_ = false;
  std::uint64_t frame_ = 0;
  nvprof::WorkQueue uploads_;
  std::deque<nvprof::QueueItem> pending_uploads_;
};

}  // namespace example
