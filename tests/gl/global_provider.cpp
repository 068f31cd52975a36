// Exits with a global provider that was never shut down, after the window system's library has been
// "unloaded". Any call into that library from a destructor would crash a real program, and ends
// this one with status 1.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <nvprof/gl.hpp>
#include <nvprof/nvprof.hpp>

namespace {

bool is_library_loaded = true;

void require_loaded_library() {
  if (is_library_loaded) return;
  std::puts("the provider called the unloaded library");
  static_cast<void>(std::fflush(stdout));
  std::_Exit(1);
}

/// Stays non-null, like the handle of a context that is still current when its driver shuts down.
void* get_current_context() {
  require_loaded_library();
  return &is_library_loaded;
}

void* get_proc_address(const char* text) {
  const auto erase_type = [](auto function) { return reinterpret_cast<void*>(+function); };
  const std::string_view name = text;
  if (name == "glGetString") return erase_type([](unsigned) { return "3.3"; });
  if (name == "glGetIntegerv") return erase_type([](unsigned, int* value) { *value = 0; });
  if (name == "glGetQueryiv") return erase_type([](unsigned, unsigned, int* bits) { *bits = 64; });
  if (name == "glGenQueries") return erase_type([](int, unsigned*) {});
  if (name == "glQueryCounter") return erase_type([](unsigned, unsigned) {});
  if (name == "glDeleteQueries") {
    return erase_type([](int, const unsigned*) { require_loaded_library(); });
  }
  if (name == "glGetQueryObjectuiv") {
    return erase_type([](unsigned, unsigned, unsigned*) { require_loaded_library(); });
  }
  if (name == "glGetQueryObjectui64v") {
    return erase_type([](unsigned, unsigned, std::uint64_t*) { require_loaded_library(); });
  }
  return nullptr;
}

// One provider is destroyed after the profiler and one before it.
nvprof::GlProvider outer_provider;
nvprof::Profiler profiler;
nvprof::GlProvider inner_provider;

}  // namespace

int main() {
  for (nvprof::GlProvider* provider : {&outer_provider, &inner_provider}) {
    if (const auto error = provider->init(profiler, {get_proc_address, get_current_context})) {
      std::puts(error.message());
      return 1;
    }
    NVPROF_GL_SCOPE(*provider, "Pending");
  }
  is_library_loaded = false;
}
