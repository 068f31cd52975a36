#pragma once

#include <nvprof/device_tasks.hpp>

#include "gpu/results.hpp"

namespace test {

/// A task source whose clock is the test clock plus seven seconds.
class Source final : public nvprof::TaskSource {
 public:
  static std::uint64_t now() { return get_clock_ns() + 7'000'000'000; }

  bool read_clock(std::uint64_t& ticks) noexcept override {
    ++clock_reads;
    ticks = now() & clock_mask;
    return has_clock;
  }

  int clock_reads = 0;
  bool has_clock = true;
  std::uint64_t clock_mask = ~std::uint64_t{0};
};

/// Returns a task that begins `after_ms` from now and runs for `ms`.
inline nvprof::DeviceTask task(std::uint64_t id, nvprof::TaskName name, double ms,
                               double after_ms = 0) {
  const std::uint64_t begin = Source::now() + static_cast<std::uint64_t>(after_ms * 1e6);
  return {.id = id,
          .name = name,
          .where = {.device = 0, .stream = 7},
          .begin_ticks = begin,
          .end_ticks = begin + static_cast<std::uint64_t>(ms * 1e6)};
}

/// A profiler with a running `TaskLinker` on a `Source`.
struct LinkerFixture {
  explicit LinkerFixture(const nvprof::TaskLinkerConfig& linker_config = {},
                         const nvprof::Config& profiler_config = make_config())
      : profiler(profiler_config) {
    REQUIRE_FALSE(linker.init(profiler, source, linker_config));
  }

  /// Reports the launch `id` from a scope called `section_name`.
  void launch(std::string_view section_name, std::uint64_t id) {
    NVPROF_SCOPE_DYNAMIC(section_name);
    linker.launched({id});
  }

  /// Reports the launch of `device_task` from a scope called `section_name`, and then the task.
  void run(std::string_view section_name, nvprof::DeviceTask device_task) {
    launch(section_name, device_task.id);
    linker.finished(device_task);
  }

  /// Ends frames until every waiting record has timed out.
  void advance_past_timeout() {
    run_frames(profiler, 2,
               [](int /*index*/) { advance_clock(nvprof::TaskLinkerConfig().max_wait_ms + 1); });
  }

  nvprof::Profiler profiler;
  Source source;
  nvprof::TaskLinker linker;
};

/// Returns the last sample of `counter` in the section `path`.
inline double get_last_count(const nvprof::Profiler& profiler, std::string_view path,
                             std::string_view counter) {
  const nvprof::SectionStats stats = get_section(profiler, path);
  REQUIRE(stats.counter(counter) != nullptr);
  return stats.counter(counter)->last;
}

}  // namespace test
