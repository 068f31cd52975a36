#include <filesystem>

#include <nvprof/task.hpp>

#include "support/fiber.hpp"
#include "support/test.hpp"
#include "support/worker.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif

using namespace test;

namespace {

class Plugin {
 public:
  using Update = void(void (*)(void*), void*);

#ifdef _WIN32
  explicit Plugin(const char* path) : module_(LoadLibraryA(path)) {
    REQUIRE(module_ != nullptr);
    update = reinterpret_cast<Update*>(
        reinterpret_cast<void (*)()>(GetProcAddress(module_, "plugin_update")));
  }
  ~Plugin() { FreeLibrary(module_); }
  static bool is_loaded(const char* path) { return GetModuleHandleA(path) != nullptr; }
#else
  explicit Plugin(const char* path) : module_(dlopen(path, RTLD_NOW)) {
    REQUIRE(module_ != nullptr);
    update = reinterpret_cast<Update*>(dlsym(module_, "plugin_update"));
  }
  ~Plugin() { dlclose(module_); }
  static bool is_loaded(const char* path) {
    return dlopen(path, RTLD_NOW | RTLD_NOLOAD) != nullptr;
  }
#endif

  Update* update = nullptr;

 private:
#ifdef _WIN32
  HMODULE module_;
#else
  void* module_;
#endif
};

}  // namespace

#ifdef NVPROF_SHARED

TEST_CASE("modules share one tree whatever their visibility") {
  nvprof::Profiler profiler;
  const Plugin visible(VISIBLE_PLUGIN);
  const Plugin hidden(HIDDEN_PLUGIN);
  run_frames(profiler, 3, [&](int) {
    NVPROF_SCOPE("Host");
    visible.update(nullptr, nullptr);
    hidden.update(nullptr, nullptr);
  });
  CHECK(get_section(profiler, "Host/Plugin").calls_per_frame == 2);
  CHECK(get_section(profiler, "Host/Plugin/Shown").calls_per_frame == 1);
  CHECK(get_section(profiler, "Host/Plugin/Masks").calls_per_frame == 1);
  CHECK(format_problems(profiler).empty());
}

TEST_CASE("a plugin reloads under one path and its results stay") {
  const std::string path = std::string(VISIBLE_PLUGIN) + ".hot";
  nvprof::Profiler profiler;
  Worker worker;
  for (const char* version : {VISIBLE_PLUGIN, HIDDEN_PLUGIN, VISIBLE_PLUGIN}) {
    std::filesystem::remove(path);
    std::filesystem::copy_file(version, path);
    run_frame(profiler, [&] {  // It is unloaded before its calls are collected.
      const Plugin plugin(path.c_str());
      plugin.update(nullptr, nullptr);
      worker.run([&] { plugin.update(nullptr, nullptr); });
    });
    REQUIRE_FALSE(Plugin::is_loaded(path.c_str()));
  }
  CHECK(get_section(profiler, "Plugin/Shown").since_reset.count == 4);
  CHECK(get_section(profiler, "Plugin/Masks").since_reset.count == 2);
  CHECK(profiler.find_counter("Masks").value().total == 2);
  CHECK(contains(profiler.overlay(), "Masks"));
}

TEST_CASE("a fiber moves between threads inside a plugin's scope") {
  nvprof::Profiler profiler;
  const Plugin plugin(HIDDEN_PLUGIN);
  Worker first;
  Worker second;
  run_frames(profiler, 3, [&](int) {
    Fiber job([&](Fiber& fiber) {
      nvprof::TaskScopes task;
      std::function<void()> yield_task = [&] {
        task.suspend();
        fiber.yield();
        task.resume();
      };
      plugin.update([](void* step) { (*static_cast<std::function<void()>*>(step))(); },
                    &yield_task);
    });
    first.run([&] { job.resume(); });
    second.run([&] { job.resume(); });
  });
  CHECK(profiler.diagnostics().sections == 3);
  CHECK(get_section(profiler, "Plugin").elapsed.value().samples == 3);
  CHECK(format_problems(profiler).empty());
}

#else

TEST_CASE("a plugin with its own static copy is harmless and unloads") {
  nvprof::Profiler profiler;
  Worker worker;
  run_frame(profiler, [&] {
    NVPROF_SCOPE("Host");
    const Plugin plugin(VISIBLE_PLUGIN);
    worker.run([&] { plugin.update(nullptr, nullptr); });
  });
  CHECK_FALSE(Plugin::is_loaded(VISIBLE_PLUGIN));
  CHECK(profiler.diagnostics().sections == 1);
}

#endif
