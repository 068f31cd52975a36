// Prints the results of symbol lookups without linking GL. The output must be the same with and
// without the agent.
#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

namespace {

constexpr const char* names[] = {
    "glClear", "glXSwapBuffers", "eglSwapBuffers", "glNothing", "eglSwapBuffersRegionNOK",
    "glob",    "malloc",         "dlsym",          "main"};

void print_lookups(void* handle) {
  for (const char* name : names) {
    const bool found = dlsym(handle, name) != nullptr;
    std::printf("%s: found %d, error %d\n", name, found ? 1 : 0, dlerror() != nullptr ? 1 : 0);
  }
}

}  // namespace

int main() {
  // The addresses differ if the RTLD_NEXT search wrongly starts after the agent, which defines
  // dlsym.
  std::printf("%d\n", dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym") ? 1 : 0);
  for (void* handle : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_LAZY)}) print_lookups(handle);
  for (const char* library : {"libEGL.so.1", "libGL.so.1", "libGLESv2.so.2"}) {
    void* handle = dlopen(library, RTLD_LAZY);
    if (handle == nullptr) return 1;
    print_lookups(handle);
    print_lookups(RTLD_DEFAULT);
    for (const char* getter : {"eglGetProcAddress", "glXGetProcAddressARB"}) {
      const auto get_proc_address = reinterpret_cast<void* (*)(const char*)>(dlsym(handle, getter));
      if (get_proc_address == nullptr) continue;
      for (const char* name : names)
        std::printf("%s: %d\n", name, get_proc_address(name) != nullptr ? 1 : 0);
    }
    dlclose(handle);
  }
}
