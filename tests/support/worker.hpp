#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace test {

/// Owns a thread that runs one step at a time while the caller waits, so that tests can interleave
/// threads deterministically.
class Worker {
 public:
  Worker() : thread_([this] { run_steps(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    run([this] { quit_ = true; });
    thread_.join();
  }

  void run(std::function<void()> step) {
    std::unique_lock lock(mutex_);
    step_ = std::move(step);
    changed_.notify_all();
    changed_.wait(lock, [this] { return !step_; });
  }

 private:
  void run_steps() {
    std::unique_lock lock(mutex_);
    while (!quit_) {
      changed_.wait(lock, [this] { return static_cast<bool>(step_); });
      step_();
      step_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> step_;
  bool quit_ = false;
  std::thread thread_;
};

}  // namespace test
