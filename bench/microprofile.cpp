// Runs the scope workloads on microprofile, the fastest other profiler with in-process statistics.
#include <net/if.h>

#include <cstdio>

#include <microprofile.h>

#define BENCH_SCOPE(literal) MICROPROFILE_SCOPEI("bench", literal, 0)
#include "workloads.hpp"

namespace {

struct MicroprofileFrames {
  MicroprofileFrames() {
    MicroProfileInit();
    MicroProfileSetEnableAllGroups(1);
  }

  static void begin_frame() {}
  static void end_frame() { MicroProfileFlip(nullptr); }
  static void on_thread_exit() { MicroProfileOnThreadExit(); }

  static void check_samples(benchmark::State& state) {
    for (int frame = 0; frame < 20; ++frame) {  // Its results arrive a few frames late.
      bench::nested<100>();
      end_frame();
    }
    if (MicroProfileGetTime("bench", "Pass00") <= 0) bench::fail(state, "no samples");
  }
};

/// Returns whether loopback is the only network interface. microprofile's web server listens on all
/// interfaces, so its rows run only then.
bool has_only_loopback() {
  struct if_nameindex* interfaces = if_nameindex();
  const bool is_isolated =
      interfaces != nullptr && interfaces[0].if_index != 0 && interfaces[1].if_index == 0;
  if (interfaces != nullptr) if_freenameindex(interfaces);
  if (!is_isolated) {
    static_cast<void>(std::fputs("microprofile is skipped: run under `unshare -rn`.\n", stderr));
  }
  return is_isolated;
}

const bool registered =
    has_only_loopback() && bench::register_workloads<MicroprofileFrames>("microprofile");

}  // namespace
