#pragma once

#include "analysis/analyzer.hpp"

namespace nvprof::frames {

/// Holds the consumer half of a profiler, which a replay feeds with the samples of a capture. Its
/// clock ticks in nanoseconds.
class ReplayState : public detail::Model {
 public:
  /// Constructs a state for up to `max_sections`. Throws `std::bad_alloc` without memory.
  explicit ReplayState(std::uint32_t max_sections) : ReplayState(make_config(max_sections)) {}
  ~ReplayState() { analyzer.release(); }

  detail::Statistics statistics;
  detail::Query query{statistics};
  detail::Analyzer analyzer{query};

 private:
  explicit ReplayState(const Config& config)
      : Model(config, {.allocate = allocate, .release = release}, nullptr),
        statistics(*this, config) {
    if (!sections.init() || !statistics.init() || !analyzer.init()) throw std::bad_alloc();
  }

  static Config make_config(std::uint32_t max_sections) {
    Config config;
    config.window_frames = 1;
    config.clock_ns = [] { return std::uint64_t{0}; };
    config.max_sections = max_sections;
    config.max_memory_bytes = std::size_t{1} << 30U;
    return config;
  }

  static void* allocate(void* /*user*/, std::size_t bytes, std::size_t alignment) {
    return ::operator new(bytes, std::align_val_t{alignment}, std::nothrow);
  }

  static void release(void* /*user*/, void* memory, std::size_t /*bytes*/, std::size_t alignment) {
    ::operator delete(memory, std::align_val_t{alignment});
  }
};

}  // namespace nvprof::frames
